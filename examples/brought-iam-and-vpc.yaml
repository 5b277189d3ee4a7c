# yaml-language-server: $schema=../schema.json
# Another team owns IAM and the network: nothing of theirs is made, changed or deleted.
# Put in your own ids. `eks-install policy --roles` describes the roles to ask for.

name: brought
region: us-west-2

iam:
  create: false
  clusterRoleArn: arn:aws:iam::111122223333:role/eks-cluster
  nodeRoleArn: arn:aws:iam::111122223333:role/eks-nodes

network:
  vpcId: vpc-0123456789abcdef0
  privateSubnetIds: [subnet-0aaaaaaaaaaaaaaa1, subnet-0aaaaaaaaaaaaaaa2]
  publicSubnetIds: [subnet-0bbbbbbbbbbbbbbb1, subnet-0bbbbbbbbbbbbbbb2]

nodeGroups:
  - name: general
  - name: legacy
    type: self-managed
    instanceProfileName: eks-nodes
    desired: 1
