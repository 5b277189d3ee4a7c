# yaml-language-server: $schema=../schema.json
# Pods and Services get IPv6 addresses, so the VPC never runs out. The family cannot be changed later.

name: ipv6
region: us-west-2

network:
  ipFamily: ipv6
