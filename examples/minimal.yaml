# yaml-language-server: $schema=../schema.json
# The defaults: a VPC over three zones, two private managed nodes, and you as administrator.

name: minimal
region: us-west-2
