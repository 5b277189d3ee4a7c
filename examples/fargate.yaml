# yaml-language-server: $schema=../schema.json
# No nodes: each pod gets a machine of its own. A pod that no group selects stays Pending.

name: fargate
region: us-west-2

nodeGroups:
  - { name: system, type: fargate, namespaces: [default, kube-system] }
  - name: apps
    type: fargate
    selectors:
      - { namespace: apps, labels: { tier: web } }

# Pods on Fargate get their roles through IRSA: `up` prints the annotation for the service account.
podIdentities:
  - namespace: default
    serviceAccount: reports
    policyArns: [arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess]
