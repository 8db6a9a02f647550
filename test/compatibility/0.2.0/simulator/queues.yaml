apiVersion: bobbin.io/v1
defaultQueue: adhoc
queues:
  - { name: prod, capacity: 60% }
  - { name: adhoc, capacity: 40% }
