apiVersion: bobbin.io/v1
defaultQueue: adhoc
policy: fair
nodePolicy: most-allocated
schedulerName: batch
partitionLabel: example.com/pool
clusterSize: { "": { cpu: 100 }, gpu: { cpu: 768, memory: 6Ti, nvidia.com/gpu: 64 } }
sortInterval: 500ms
metricsInterval: 1m
metricsStaleAfter: 1h30m
grants: { maxOutstanding: 64, lapseAfter: 7s, backoff: 3s, maxBackoff: 1m }
autoscaler: { podsPerQueue: 0 }
reservations: { enabled: no, after: 0, moveAfter: 2m, maxNodes: "20 %", maxPerQueue: 3 }
gangs: { timeout: 1d, bindTimeout: 10s }
locality: { rackLabel: example.com/rack, nodeDelay: 1s, rackDelay: 2s }
opportunistic: { admitBelow: 70, evictAbove: 90%, warmUp: 1m, promote: false }
reclaim: { enabled: true, observeOnly: true, grace: 1m, tolerance: 0.5%, stuckAfter: 45s }
placement:
  - { namespace: "etl-*", queue: prod.etl }
  - namespace: "team-*"
    queue: teams
    perNamespace: { limit: 200, idleAfter: 10m, template: { max: { cpu: 64 }, maxRunningApps: 10 } }
queues:
  - name: prod
    capacity: 60%
    max: { cpu: 400, nvidia.com/gpu: 16, pods: 500 }
    opportunisticMax: 50%
    partitions: { gpu: { capacity: 75%, max: 90%, opportunisticMax: { cpu: 500m } } }
    namespaces: [prod, "etl-*"]
    policy: fifo
    nodePolicy: least-allocated
    preemptible: false
    reservations: false
    localityDelay: false
    evictionWarnings: false
    trustUserAnnotation: true
    queues:
      - &leaf { name: etl, weight: 2, priority: -3, minUserLimitPercent: 25, userLimitFactor: 1.5 }
      - { <<: *leaf, name: ml, policy: fair, maxRunningApps: 20, maxPerApp: 50%, maxDriverShare: 10% }
  - { name: teams }
  - { name: adhoc, capacity: { memory: 2Ti }, state: stopped }
