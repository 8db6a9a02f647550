# Four hours in two zones. Ad hoc work keeps the nodes busy, and production's pods cannot go just anywhere.
seed: 1
nodes:
  - { name: east, count: 4, resources: { cpu: 16, memory: 64Gi }, labels: { zone: east } }
  - { name: west, count: 2, resources: { cpu: 16, memory: 64Gi }, labels: { zone: west } }
  - name: leaving
    resources: { cpu: 16, memory: 64Gi }
    labels: { zone: west }
    softTaints: [DeletionCandidateOfClusterAutoscaler]
jobs:
  - name: notebook
    queue: adhoc
    count: 480
    every: { mean: 30s }
    duration: { min: 5m, max: 35m }
    resources: { cpu: 2, memory: 6Gi }
  - name: database # one to a node, and evenly over the zones
    queue: prod
    pods: 4
    start: 20m
    duration: 220m
    resources: { cpu: 2, memory: 16Gi }
    antiAffinity: [{ topologyKey: kubernetes.io/hostname }]
    spread: [{ topologyKey: zone }]
  - name: training # in one zone, with a port on each member's node
    queue: prod
    count: 4
    pods: 4
    gang: true
    start: 30m
    every: 45m
    duration: 20m
    resources: { cpu: 6, memory: 24Gi }
    affinity: [{ topologyKey: zone }]
    hostPorts: [29500]
  - name: etl # away from the database
    queue: prod
    count: 7
    pods: 3
    start: 30m
    every: 30m
    duration: { min: 4m, max: 8m }
    resources: { cpu: 4, memory: 16Gi }
    antiAffinity: [{ topologyKey: kubernetes.io/hostname, job: database }]
