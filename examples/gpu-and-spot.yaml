# yaml-language-server: $schema=../schema.json
# On-demand nodes for the system, spot for batch work, and GPUs that an autoscaler can take down to none.

name: gpu-and-spot
region: us-west-2

nodeGroups:
  - name: system
  - name: batch
    instanceTypes: [m6i.large, m6a.large, m5.large] # several pools make interruptions rarer
    spot: true
    min: 0
    max: 20
    labels: { workload: batch }
  - name: gpu
    instanceTypes: [g5.xlarge] # the image with NVIDIA's drivers follows from the type
    min: 0
    desired: 1
    max: 4
    disk: { size: 200 }
    taints: [{ key: nvidia.com/gpu, effect: NoSchedule }]

podIdentities:
  - preset: cluster-autoscaler
