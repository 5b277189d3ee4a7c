# yaml-language-server: $schema=../schema.json
# A guarded cluster that survives the loss of a zone, with storage, ingress and autoscaling.

name: production
region: us-west-2
# account: "111122223333"   # refuse credentials for any other
tags: { team: platform, environment: production }

deletionProtection: true
encryption: true
zonalShift: true
logs:
  types: [api, audit, authenticator, controllerManager, scheduler]
  retentionDays: 365

endpoint:
  # allowedCidrs: [203.0.113.0/24]   # your offices and CI runners
  privateCidrs: [10.8.0.0/16] # the VPN

network:
  cidr: 10.20.0.0/16
  nat: per-zone
  prefixDelegation: true

# access:
#   - { permissionSet: PlatformAdmin, policy: admin }
#   - { principal: "arn:aws:iam::111122223333:role/developers", policy: edit, namespaces: [apps] }

nodeGroups:
  - name: system
    instanceTypes: [m7g.large]
    os: bottlerocket
    min: 3
    max: 6
  - name: apps
    instanceTypes: [m7i.xlarge]
    min: 3
    max: 20
    disk: { size: 100 }
    labels: { tier: apps }
    kubeletExtraArgs: --eviction-hard='memory.available<500Mi,nodefs.available<10%'
    update: { maxUnavailablePercentage: 25 }
    ssm: true

addons:
  - aws-ebs-csi-driver
  - { name: coredns, values: { replicaCount: 3 } }

podIdentities:
  - preset: aws-load-balancer-controller
  - preset: cluster-autoscaler
  - namespace: apps
    serviceAccount: api
    policy:
      Version: "2012-10-17"
      Statement:
        - { Effect: Allow, Action: [s3:GetObject], Resource: "arn:aws:s3:::example-assets/*" }
