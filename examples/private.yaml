# yaml-language-server: $schema=../schema.json
# No way in from the internet and no way out: nodes reach AWS through VPC endpoints, and pull images from ECR only.
# kubectl works from the VPC, and from the ranges under privateCidrs once you route them to it.

name: private
region: us-west-2

endpoint:
  public: false
  privateCidrs: [10.8.0.0/16]

network:
  nat: none
  endpoints: [logs]
