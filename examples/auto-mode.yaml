# yaml-language-server: $schema=../schema.json
# EKS starts, patches and removes nodes as pods need them, and runs storage and load balancing too.

name: auto-mode
region: us-west-2
autoMode: true
