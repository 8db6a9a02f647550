# Bobbin's config file; see docs/queues.md. A change is reloaded without a restart.
# With no `queues`, there is one queue, `default`.
config: {}
#  defaultQueue: adhoc
#  placement:
#    - { namespace: "etl-*", queue: prod }
#  queues:
#    - { name: prod, capacity: 60% }
#    - { name: adhoc, capacity: 40% }
#  adopt: { from: [kueue, volcano], schedulerNames: [volcano] } # see docs/adopt.md

# Or the file's own text, as in `--set-file configFile=queues.yaml`.
configFile: ""

# Runs `bobbin validate` in a pod before `helm install` and `helm upgrade`, which fail if it does.
validateConfig: true

# The image that you build from the Dockerfile and push.
image:
  repository: bobbin
  tag: "" # default: the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads. The others serve the webhook and stand by.
replicas: 2
logLevel: info
# Where the webhook's port listens, and with status.open the status port. "[::]" on an IPv6 cluster.
listenAddress: 0.0.0.0
# Enough for 5,000 nodes and 150,000 pods; see docs/performance.md.
resources:
  requests: { cpu: 500m, memory: 512Mi }
  limits: { memory: 1Gi }
# Bobbin has a minute to start. Allow more on a very slow node.
probes:
  startup: { periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 30 }
  liveness: { periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6 }
  readiness: { periodSeconds: 2, timeoutSeconds: 3, failureThreshold: 3 }

scheduler:
  image:
    repository: registry.k8s.io/kube-scheduler
    tag: "" # default: the cluster's version at the time of `helm install` or `helm upgrade`
    pullPolicy: IfNotPresent
  qps: 1000
  burst: 2000
  # Bobbin picks the node, so kube-scheduler needs only its smallest sample: 100 feasible nodes.
  percentageOfNodesToScore: 1
  # kube-scheduler's own preemption, which knows nothing of queues. Bobbin vetoes what its rules forbid.
  preemption: false
  extraArgs: []
  resources:
    requests: { cpu: 500m, memory: 512Mi }
  # These ask Bobbin. The more they allow, the longer a replica whose Bobbin is dead keeps the Lease.
  probes:
    startup: { periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 10 }
    liveness: { periodSeconds: 4, timeoutSeconds: 4, failureThreshold: 3 }

webhook:
  # Without it, pods must name the scheduler themselves, and none is gated or shaped.
  enabled: true
  # The APIService and the standbys use this port and this certificate too, also without the webhook.
  port: 9443
  timeoutSeconds: 10
  certificate:
    # helm:         made at install, valid for ten years, kept by upgrades
    # cert-manager: issued by `issuerRef`, or by a self-signed authority of the chart's
    # secret:       you provide the Secret RELEASE-webhook, and its authority as `caBundle`
    source: helm
    issuerRef: {}
    caBundle: "" # PEM

# Who can read queues, pods and usage; see docs/security.md.
status:
  # Serves them through the API server, to each user as RBAC allows. While no replica is ready, deleting a namespace waits.
  apiService: true
  # Serves every tenant's work on port 9080 to whoever reaches it. Only for a site with its own login in front.
  open: false

guards:
  # Admission policies that keep tenants from editing what quota depends on; see docs/security.md.
  enabled: true
  # Whether tenants may resize queued pods. Resizes that race each other can pass a max.
  allowResize: true
  # Namespace globs in which every pod must go through a queue.
  strictNamespaces: []

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may reach port 9080: Prometheus, and with status.open your login proxy. Empty admits all.
  statusFrom: []
  # Peers that may reach the webhook and the APIService, beside Bobbin's own pods: the API server's addresses. Empty admits all.
  webhookFrom: []

# Has the API server serve Bobbin's Lease with the cluster's own elections, apart from other requests.
flowSchema:
  enabled: true

history:
  # Saves past use in the ConfigMap RELEASE-history, for historyHalfLife and `bobbin usage`; see docs/history.md.
  # Also saves the records of finished applications in RELEASE-records; see docs/records.md.
  enabled: true

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
# A ConfigMap for Grafana's dashboard sidecar.
grafanaDashboard:
  enabled: false
  labels: { grafana_dashboard: "1" }

# Runs `bobbin release-all` on `helm uninstall`.
releaseOnDelete: true

priorityClassName: system-cluster-critical
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
# Default: over nodes and over zones, where there are several.
topologySpreadConstraints: []
# On OpenShift, which assigns the user and the group, 1000 is left out.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  seccompProfile: { type: RuntimeDefault }
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
