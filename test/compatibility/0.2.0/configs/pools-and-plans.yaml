apiVersion: bobbin.io/v1
partitionLabel: example.com/pool
partitionTolerations:
  spot: [{ key: example.com/spot, operator: Exists }]
countsAs:
  nvidia.com/mig-3g.40gb: { nvidia.com/gpu: 0.43 }
reclaim: { enabled: true, maxTerminationGrace: 10m }
defragment: { enabled: true }
jobs: { hold: true, podsAhead: 64, startTimeout: 1h }
autoscaler: { provisioningClass: best-effort-atomic-scale-up.autoscaling.x-k8s.io }
windows:
  - { name: firmware, nodeSelector: { pool: h100 }, start: 2030-01-05T03:00:00Z, duration: 2h, every: 28d }
  - { name: benchmark, nodeSelector: { pool: a100 }, start: 2030-01-10T09:00:00+01:00, duration: 1d, queue: research }
queues:
  - name: research
    partitionOrder: [h100, a100, spot]
    totalMax: { nvidia.com/gpu: 32 }
    budget: { hours: { nvidia.com/gpu: 5000 }, period: month, whenSpent: hold }
  - { name: product, capacity: { nvidia.com/gpu: 8 }, lendingLimit: { nvidia.com/gpu: 2 } }
  - { name: retired, state: paused }
