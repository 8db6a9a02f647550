# A short form of the example.
seed: 1
nodes:
  - { name: worker, count: 6, resources: { cpu: 16, memory: 64Gi } }
jobs:
  - name: notebook
    queue: adhoc
    count: 20
    every: { mean: 30s }
    duration: { min: 5m, max: 35m }
    resources: { cpu: 2, memory: 6Gi }
    usage: 30%
  - name: etl
    queue: prod
    count: 2
    pods: 6
    start: 30m
    every: 30m
    duration: { min: 4m, max: 8m }
    resources: { cpu: 4, memory: 16Gi }
    usage: { cpu: 80%, memory: 60% }
  - name: training
    queue: prod
    count: 1
    pods: 2
    gang: true
    start: 45m
    every: 2h
    duration: 20m
    resources: { cpu: 16, memory: 48Gi }
    usage: 90%
  - name: backfill
    queue: adhoc
    class: opportunistic
    count: 4
    every: { mean: 3m }
    duration: { mean: 8m, max: 30m }
    resources: { cpu: 2, memory: 4Gi }
    usage: 70%
