apiVersion: bobbin.io/v1
policy: shortest
devicePolicy: none
adopt:
  from: [kueue, volcano]
  schedulerNames: [volcano]
  localQueues: { team-a/main: teams.vision }
devices:
  - { deviceClass: gpu.nvidia.com, driver: gpu.nvidia.com, resource: nvidia.com/gpu }
autoscaler: { protectNodes: [reserved] }
gangs: { autoSize: true }
reservations: { maxIdle: 20% }
topology: { levels: [example.com/block, example.com/rack], wait: 2m }
queues:
  - name: teams
    policy: fair
    historyHalfLife: 7d
    queues:
      - { name: vision, defaultTimeLimit: 2h, maxTimeLimit: 1d, minRunTime: 10m, devicePolicy: pack }
      - { name: speech, policy: shortest }
