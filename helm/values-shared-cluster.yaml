# A start for a cluster whose tenants do not trust each other; see docs/security.md. Copy it, put in your own teams, and
# pass it to Helm with -f. Here a team's namespaces are named after it, as team-a or team-a-dev.
config:
  # A pod needs no annotation: its namespace decides its queue.
  placement:
    - { namespace: team-a, queue: team-a }
    - { namespace: "team-a-*", queue: team-a }
    - { namespace: team-b, queue: team-b }
    - { namespace: "team-b-*", queue: team-b }
  # Each queue is closed to other namespaces, which can neither use it nor see its totals in `bobbin queues`.
  # A team may borrow idle room up to its max.
  queues:
    - { name: team-a, capacity: 50%, max: 90%, namespaces: [team-a, "team-a-*"] }
    - { name: team-b, capacity: 50%, max: 90%, namespaces: [team-b, "team-b-*"] }
  # Borrowed room is taken back, by eviction, when its owner needs it.
  reclaim:
    enabled: true

guards:
  # No pod in these namespaces can get round the queues. A new team's pods are refused until it has a queue above.
  strictNamespaces: ["team-*"]
  # Resizes that race each other can pass a max.
  allowResize: false
