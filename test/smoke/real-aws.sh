#!/usr/bin/env bash
# Makes the default cluster in a real AWS account, checks it, and destroys it however the checks end.
set -euo pipefail

: "${SMOKE_ACCOUNT:?Set SMOKE_ACCOUNT to the id of the AWS account to use. The cluster costs money while it exists.}"
: "${AWS_REGION:?Set AWS_REGION.}"

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
cd "$work"
export KUBECONFIG=$work/kubeconfig
name=smoke-$(date +%s)
printf 'name: %s\naccount: "%s"\naddons: [aws-ebs-csi-driver]\n' "$name" "$SMOKE_ACCOUNT" > eks-install.yaml
cli() { node "$root/bin/eks-install.js" "$@"; }

clean_up() {
  local result=$?
  trap - EXIT
  for _ in 1 2 3; do
    cli unlock --yes || true
    if cli destroy --yes --delete-volumes; then
      rm -rf "$work"
      exit "$result"
    fi
    sleep 60
  done
  echo "Could not clean up. Run: eks-install destroy --name $name --region $AWS_REGION" >&2
  exit 1
}
trap clean_up EXIT
trap 'exit 130' INT TERM HUP

cli up --yes
kubectl wait --for=condition=Ready nodes --all --timeout=60s
cli status
cli preview --exit-code
