# Made from the Helm chart by `npm run manifests`. See docs/install.md.
apiVersion: v1
kind: Namespace
metadata:
  name: bobbin-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  namespace: "bobbin-system"
  name: bobbin
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: bobbin
      app.kubernetes.io/instance: "bobbin"
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 9080 }]
    - ports: [{ port: 9443 }]
---
# Some clusters, GKE among them, admit a system priority only in a namespace that has a quota for it.
apiVersion: v1
kind: ResourceQuota
metadata:
  namespace: "bobbin-system"
  name: bobbin-priority
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  hard: { pods: "1k" }
  scopeSelector:
    matchExpressions:
      - { scopeName: PriorityClass, operator: In, values: [system-cluster-critical] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  namespace: "bobbin-system"
  name: bobbin
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: bobbin
      app.kubernetes.io/instance: "bobbin"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: "bobbin-system"
  name: bobbin
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: "bobbin-system"
  name: bobbin
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
  # The webhook checks an edit of this config only while that image runs.
  annotations:
    bobbin.io/image: "bobbin:0.2.0"
data:
  config.yaml: |
    apiVersion: bobbin.io/v1
    defaultQueue: default
    queues:
    - name: default
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: "bobbin-system"
  name: bobbin-scheduler
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
data:
  scheduler.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    clientConnection:
      qps: 1000
      burst: 2000
    leaderElection:
      leaderElect: true
      resourceNamespace: "bobbin-system"
      resourceName: bobbin
      leaseDuration: 15s
      renewDeadline: 10s
      # A standby sees the last renewal late and the expiry late, each by up to 2.2 times this.
      retryPeriod: 500ms
    percentageOfNodesToScore: 1
    # Bobbin wakes a pod when its turn has come, and a long back-off would outlast the grant.
    podInitialBackoffSeconds: 1
    podMaxBackoffSeconds: 1
    profiles:
      - schedulerName: "bobbin"
        plugins:
          multiPoint:
            disabled:
              - name: DefaultPreemption
          # A pod's own preferences (6 and more) outweigh Bobbin's ranking (3), which outweighs
          # kube-scheduler's two resource scores (1 each).
          score:
            enabled:
              - { name: TaintToleration, weight: 9 }
              - { name: NodeAffinity, weight: 6 }
              - { name: InterPodAffinity, weight: 6 }
              - { name: PodTopologySpread, weight: 6 }
    extenders:
      - urlPrefix: http://127.0.0.1:8888
        filterVerb: filter
        prioritizeVerb: prioritize
        bindVerb: bind
        preemptVerb: preempt
        weight: 3
        nodeCacheCapable: true
        ignorable: false
        # A gang's members wait for each other at /bind.
        httpTimeout: 30s
---
# What Bobbin itself calls.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bobbin
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [pods/binding, pods/eviction]
    verbs: [create]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, patch]
  # For the pods that a held Job will make.
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/resize]
    verbs: [patch]
  - apiGroups: [""]
    resources: [nodes, namespaces, limitranges, resourcequotas, persistentvolumeclaims, persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  - apiGroups: [metrics.k8s.io]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch]
  - apiGroups: [jobset.x-k8s.io]
    resources: [jobsets]
    verbs: [list, watch]
  - apiGroups: [kubeflow.org]
    resources: [pytorchjobs, tfjobs, mpijobs]
    verbs: [list, watch]
  - apiGroups: [leaderworkerset.x-k8s.io]
    resources: [leaderworkersets]
    verbs: [list, watch]
  - apiGroups: [ray.io]
    resources: [rayclusters]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceclaims, resourceslices]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    # From Kubernetes 1.36, clearing a claim's allocation needs both.
    resources: [resourceclaims/status, resourceclaims/binding]
    verbs: [patch]
---
# Bobbin learns from this ConfigMap in kube-system how to recognize the API server. A ClusterRole grants it, since some
# GitOps projects may make nothing in that namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bobbin-authn
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [extension-apiserver-authentication]
    verbs: [list, watch]
---
# A ClusterRoleBinding to this gives the whole view, and a RoleBinding one namespace's. It is part of the built-in roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bobbin-viewer
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [status.bobbin.io]
    resources: ["*"]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bobbin
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "bobbin" }
subjects:
  - { kind: ServiceAccount, name: bobbin, namespace: "bobbin-system" }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bobbin-scheduler
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kube-scheduler" }
subjects:
  - { kind: ServiceAccount, name: bobbin, namespace: "bobbin-system" }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bobbin-volumes
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:volume-scheduler" }
subjects:
  - { kind: ServiceAccount, name: bobbin, namespace: "bobbin-system" }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bobbin-authn
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bobbin-authn }
subjects:
  - { kind: ServiceAccount, name: bobbin, namespace: "bobbin-system" }
---
# Bobbin makes both ConfigMaps itself, so that no upgrade or rollback touches them. Its server-side apply needs `create`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: "bobbin-system"
  name: bobbin-history
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [bobbin-history, bobbin-records]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: "bobbin-system"
  name: bobbin-lease
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [bobbin]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: "bobbin-system"
  name: bobbin-history
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: bobbin-history }
subjects:
  - { kind: ServiceAccount, name: bobbin, namespace: "bobbin-system" }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: "bobbin-system"
  name: bobbin-lease
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: bobbin-lease }
subjects:
  - { kind: ServiceAccount, name: bobbin, namespace: "bobbin-system" }
---
apiVersion: v1
kind: Service
metadata:
  namespace: "bobbin-system"
  name: bobbin
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  selector:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
  ports:
    - { name: status, port: 9080, targetPort: status }
---
apiVersion: v1
kind: Service
metadata:
  namespace: "bobbin-system"
  name: bobbin-webhook
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  selector:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
  ports:
    - { name: webhook, port: 443, targetPort: webhook }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: "bobbin-system"
  name: bobbin
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 2
  # An heir waits 13 s for its predecessor's writes. Stopped before it has led, it would make the next wait again.
  minReadySeconds: 15
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      app.kubernetes.io/name: bobbin
      app.kubernetes.io/instance: "bobbin"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: bobbin
        app.kubernetes.io/name: bobbin
        app.kubernetes.io/version: 0.2.0
      annotations:
        kubectl.kubernetes.io/default-container: bobbin
        # kube-scheduler reads its file once. Bobbin's own has no checksum, since it is reloaded.
        checksum/scheduler: b51604e8e5bb64709bff359edf463af22efb5e625b49be0a911cb32ccd3bcd57
    spec:
      serviceAccountName: bobbin
      priorityClassName: "system-cluster-critical"
      securityContext:
        runAsGroup: 1000
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile:
          type: RuntimeDefault
      # Above gangs.bindTimeout, so that binds in flight end first.
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: bobbin
              app.kubernetes.io/instance: "bobbin"
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: bobbin
              app.kubernetes.io/instance: "bobbin"
      containers:
        - name: bobbin
          image: "bobbin:0.2.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --config=/etc/bobbin/config/config.yaml
            - --lease=bobbin-system/bobbin
            - --history=bobbin-system/bobbin-history
            - --records=bobbin-system/bobbin-records
            - --log-level=info
            - --extender-listen=127.0.0.1:8888
            # Two listeners on one port. Only `kubectl port-forward` reaches the first, which shows every tenant's work.
            - --status-listen=127.0.0.1:9080
            - --metrics-listen=[$(POD_IP)]:9080
            - --webhook-listen=0.0.0.0:9443
            - --api-listen=0.0.0.0:9443
            - --tls-cert=/etc/bobbin/tls/tls.crt
            - --tls-key=/etc/bobbin/tls/tls.key
          env:
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
          ports:
            - { name: status, containerPort: 9080 }
            - { name: webhook, containerPort: 9443 }
          startupProbe:
            httpGet: { path: /healthz, port: 9080 }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: { path: /healthz, port: 9080 }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: 9080 }
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 3
          # The API server goes on calling the webhook until it sees that this pod has left the Service.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 500m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          # Whole folders: the kubelet never updates a subPath mount.
          volumeMounts:
            - { name: config, mountPath: /etc/bobbin/config, readOnly: true }
            - { name: tls, mountPath: /etc/bobbin/tls, readOnly: true }
        - name: kube-scheduler
          image: "registry.k8s.io/kube-scheduler:v1.34.3"
          imagePullPolicy: IfNotPresent
          command: [kube-scheduler]
          args:
            - --config=/etc/bobbin/scheduler/scheduler.yaml
            - --secure-port=0
          # Both probes ask Bobbin, so that a replica whose Bobbin is dead gives up the Lease.
          startupProbe:
            httpGet: { path: /healthz, port: 9080 }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 10
          livenessProbe:
            httpGet: { path: /healthz, port: 9080 }
            periodSeconds: 4
            timeoutSeconds: 4
            failureThreshold: 3
          resources:
            requests:
              cpu: 500m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - { name: scheduler, mountPath: /etc/bobbin/scheduler, readOnly: true }
      volumes:
        - name: config
          configMap: { name: bobbin }
        - name: scheduler
          configMap: { name: bobbin-scheduler }
        - name: tls
          secret: { secretName: bobbin-webhook }
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.status.bobbin.io
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  group: status.bobbin.io
  version: v1
  # Below every other group's, so that kubectl never takes `pods`, `jobs` or `queues` to mean these.
  groupPriorityMinimum: 10
  versionPriority: 10
  service: { name: bobbin-webhook, namespace: "bobbin-system", port: 443 }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: bobbin
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
webhooks:
  # Refuses a config that a replica could not start on, for those who change it without Helm's hooks.
  - name: config.bobbin.io
    failurePolicy: Ignore
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 2
    clientConfig:
      service: { name: bobbin-webhook, namespace: "bobbin-system", path: /config, port: 443 }
    rules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps] }
    namespaceSelector:
      matchLabels: { kubernetes.io/metadata.name: "bobbin-system" }
    matchConditions:
      - name: a-new-config
        expression: >-
          object.metadata.?name.orValue('') == 'bobbin'
          && (oldObject == null || object.?data != oldObject.?data)
      # A config that comes with another image may have keys that the running one does not know.
      - name: for-this-image
        expression: >-
          object.metadata.?annotations[?'bobbin.io/image'].orValue('') in ['', "bobbin:0.2.0"]
  - name: warnings.bobbin.io
    rules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [replicationcontrollers, podtemplates] }
      - { apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, replicasets, statefulsets] }
      - { apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [cronjobs] }
      # A new Job gets its warnings from jobs.bobbin.io.
      - { apiGroups: [batch], apiVersions: [v1], operations: [UPDATE], resources: [jobs] }
    failurePolicy: Ignore
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 2
    clientConfig:
      service: { name: bobbin-webhook, namespace: "bobbin-system", path: /warn, port: 443 }
    matchConditions:
      - name: written-by-hand
        expression: >-
          !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))
      - name: not-by-bobbin
        expression: >-
          !(request.userInfo.username in ['system:serviceaccount:bobbin-system:bobbin', 'system:serviceaccount:bobbin-system:bobbin-release'])
      - name: has-a-key-like-ours
        expression: >-
          [object.?metadata.?annotations.orValue({}), object.?metadata.?labels.orValue({})].exists(keys, keys.exists(key, key.matches('(?i)^bob+i*n+[./]')))
          || [object.?template.?metadata.?annotations.orValue({}), object.?template.?metadata.?labels.orValue({})].exists(keys, keys.exists(key, key.matches('(?i)^bob+i*n+[./]')))
          || [object.?spec.?template.?metadata.?annotations.orValue({}), object.?spec.?template.?metadata.?labels.orValue({})].exists(keys, keys.exists(key, key.matches('(?i)^bob+i*n+[./]')))
          || [object.?spec.?jobTemplate.?metadata.?annotations.orValue({}), object.?spec.?jobTemplate.?metadata.?labels.orValue({})].exists(keys, keys.exists(key, key.matches('(?i)^bob+i*n+[./]')))
          || [object.?spec.?jobTemplate.?spec.?template.?metadata.?annotations.orValue({}), object.?spec.?jobTemplate.?spec.?template.?metadata.?labels.orValue({})].exists(keys, keys.exists(key, key.matches('(?i)^bob+i*n+[./]')))
  # Operators keep their templates in many places, so no condition looks for them.
  - name: operator-warnings.bobbin.io
    rules:
      - { apiGroups: [argoproj.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [rollouts] }
      - { apiGroups: [batch.volcano.sh], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [jobs] }
      - { apiGroups: [jobset.x-k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [jobsets] }
      - { apiGroups: [kubeflow.org], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs] }
      - { apiGroups: [leaderworkerset.x-k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [leaderworkersets] }
      - { apiGroups: [ray.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [rayclusters, rayjobs, rayservices] }
    failurePolicy: Ignore
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 2
    clientConfig:
      service: { name: bobbin-webhook, namespace: "bobbin-system", path: /warn, port: 443 }
    matchConditions:
      - name: written-by-hand
        expression: >-
          !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))
      - name: new-or-edited
        expression: >-
          oldObject == null
          || object.?spec != oldObject.?spec
          || object.metadata.?annotations != oldObject.metadata.?annotations
          || object.metadata.?labels != oldObject.metadata.?labels
  # Holding a Job only saves work, since its pods are judged in any case. So this never blocks. It also warns of a new
  # Job's keys, which spares each Job a second call.
  - name: jobs.bobbin.io
    failurePolicy: Ignore
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 2
    clientConfig:
      service: { name: bobbin-webhook, namespace: "bobbin-system", path: /hold, port: 443 }
    rules:
      - { apiGroups: [batch], apiVersions: [v1], operations: [CREATE], resources: [jobs] }
    matchConditions:
      - name: managed-or-has-a-key-like-ours
        expression: >-
          !object.spec.?suspend.orValue(false) && (
          'bobbin.io/queue' in object.spec.template.?metadata.?annotations.orValue({})
          || 'bobbin.io/queue' in object.spec.template.?metadata.?labels.orValue({})
          || object.spec.template.spec.schedulerName in ['bobbin'])
          || !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)) && (
          [object.?metadata.?annotations.orValue({}), object.?metadata.?labels.orValue({})].exists(keys, keys.exists(key, key.matches('(?i)^bob+i*n+[./]')))
          || [object.?template.?metadata.?annotations.orValue({}), object.?template.?metadata.?labels.orValue({})].exists(keys, keys.exists(key, key.matches('(?i)^bob+i*n+[./]')))
          || [object.?spec.?template.?metadata.?annotations.orValue({}), object.?spec.?template.?metadata.?labels.orValue({})].exists(keys, keys.exists(key, key.matches('(?i)^bob+i*n+[./]')))
          || [object.?spec.?jobTemplate.?metadata.?annotations.orValue({}), object.?spec.?jobTemplate.?metadata.?labels.orValue({})].exists(keys, keys.exists(key, key.matches('(?i)^bob+i*n+[./]')))
          || [object.?spec.?jobTemplate.?spec.?template.?metadata.?annotations.orValue({}), object.?spec.?jobTemplate.?spec.?template.?metadata.?labels.orValue({})].exists(keys, keys.exists(key, key.matches('(?i)^bob+i*n+[./]'))))
  # A worker that names no queue may inherit its driver's. It may as well be none of Bobbin's, so it is never blocked.
  # These come first: a worker that one has made managed then meets pods.bobbin.io, which is called again for sidecars.
  # A selector costs other pods nothing, where a match condition has the API server convert each of them.
  - name: flink-workers.bobbin.io
    failurePolicy: Ignore
    objectSelector: {"matchExpressions":[{"key":"type","operator":"In","values":["flink-native-kubernetes","flink-standalone-kubernetes"]}],"matchLabels":{"component":"taskmanager"}}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 10
    clientConfig:
      service: { name: bobbin-webhook, namespace: "bobbin-system", path: /mutate, port: 443 }
    rules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods] }
    matchConditions:
      - name: not-bobbins-own-pod
        expression: >-
          request.namespace != 'bobbin-system' || !(object.spec.?serviceAccountName.orValue('') in ['bobbin', 'bobbin-check', 'bobbin-release'])
      - name: not-a-daemon
        expression: >-
          !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet' && owner.?controller.orValue(false))
      - name: not-placed-by-another
        expression: >-
          object.spec.?nodeName.orValue('') == '' && object.spec.schedulerName in ['default-scheduler', 'bobbin']
      - name: unmanaged
        expression: >-
          !('bobbin.io/queue' in object.metadata.?annotations.orValue({})
          || 'bobbin.io/queue' in object.metadata.?labels.orValue({})
          || object.spec.schedulerName in ['bobbin'])
  - name: ray-workers.bobbin.io
    failurePolicy: Ignore
    objectSelector: {"matchLabels":{"ray.io/node-type":"worker"}}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 10
    clientConfig:
      service: { name: bobbin-webhook, namespace: "bobbin-system", path: /mutate, port: 443 }
    rules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods] }
    matchConditions:
      - name: not-bobbins-own-pod
        expression: >-
          request.namespace != 'bobbin-system' || !(object.spec.?serviceAccountName.orValue('') in ['bobbin', 'bobbin-check', 'bobbin-release'])
      - name: not-a-daemon
        expression: >-
          !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet' && owner.?controller.orValue(false))
      - name: not-placed-by-another
        expression: >-
          object.spec.?nodeName.orValue('') == '' && object.spec.schedulerName in ['default-scheduler', 'bobbin']
      - name: unmanaged
        expression: >-
          !('bobbin.io/queue' in object.metadata.?annotations.orValue({})
          || 'bobbin.io/queue' in object.metadata.?labels.orValue({})
          || object.spec.schedulerName in ['bobbin'])
  - name: spark-workers.bobbin.io
    failurePolicy: Ignore
    objectSelector: {"matchLabels":{"spark-role":"executor"}}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 10
    clientConfig:
      service: { name: bobbin-webhook, namespace: "bobbin-system", path: /mutate, port: 443 }
    rules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods] }
    matchConditions:
      - name: not-bobbins-own-pod
        expression: >-
          request.namespace != 'bobbin-system' || !(object.spec.?serviceAccountName.orValue('') in ['bobbin', 'bobbin-check', 'bobbin-release'])
      - name: not-a-daemon
        expression: >-
          !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet' && owner.?controller.orValue(false))
      - name: not-placed-by-another
        expression: >-
          object.spec.?nodeName.orValue('') == '' && object.spec.schedulerName in ['default-scheduler', 'bobbin']
      - name: unmanaged
        expression: >-
          !('bobbin.io/queue' in object.metadata.?annotations.orValue({})
          || 'bobbin.io/queue' in object.metadata.?labels.orValue({})
          || object.spec.schedulerName in ['bobbin'])
  # So may a pod that another pod owns. No selector can tell those, nor a pod with a misspelt key, which gets a warning.
  # They share an entry and one condition, since each entry costs every new pod a conversion, or two if it is patched.
  - name: unmanaged-pods.bobbin.io
    failurePolicy: Ignore
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 10
    clientConfig:
      service: { name: bobbin-webhook, namespace: "bobbin-system", path: /mutate, port: 443 }
    rules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods] }
    matchConditions:
      - name: may-inherit-or-has-a-slip
        expression: >-
          !(('bobbin.io/queue' in object.metadata.?annotations.orValue({})
          || 'bobbin.io/queue' in object.metadata.?labels.orValue({})
          || object.spec.schedulerName in ['bobbin']) && object.spec.?nodeName.orValue('') == '' && object.spec.schedulerName in ['default-scheduler', 'bobbin'])
          && ((object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'Pod') && object.spec.?nodeName.orValue('') == '' && object.spec.schedulerName in ['default-scheduler', 'bobbin'])
          || (!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))
          && [object.?metadata.?annotations.orValue({}), object.?metadata.?labels.orValue({})].exists(keys, keys.exists(key, key.matches('(?i)^bob+i*n+[./]')))
          && !object.metadata.?annotations.orValue({}).exists(key, key.startsWith('bobbin.io/charged-') || key in ['bobbin.io/evict-at', 'bobbin.io/woken'] || key == 'bobbin.io/requests')))
          && (request.namespace != 'bobbin-system' || !(object.spec.?serviceAccountName.orValue('') in ['bobbin', 'bobbin-check', 'bobbin-release']))
          && !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet' && owner.?controller.orValue(false))
  - name: pods.bobbin.io
    failurePolicy: Fail
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 10
    clientConfig:
      service: { name: bobbin-webhook, namespace: "bobbin-system", path: /mutate, port: 443 }
    rules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods] }
    matchConditions:
      - name: not-bobbins-own-pod
        expression: >-
          request.namespace != 'bobbin-system' || !(object.spec.?serviceAccountName.orValue('') in ['bobbin', 'bobbin-check', 'bobbin-release'])
      - name: not-a-daemon
        expression: >-
          !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet' && owner.?controller.orValue(false))
      - name: not-placed-by-another
        expression: >-
          object.spec.?nodeName.orValue('') == '' && object.spec.schedulerName in ['default-scheduler', 'bobbin']
      - name: managed
        expression: >-
          'bobbin.io/queue' in object.metadata.?annotations.orValue({})
          || 'bobbin.io/queue' in object.metadata.?labels.orValue({})
          || object.spec.schedulerName in ['bobbin']
  - name: resizes.bobbin.io
    failurePolicy: Fail
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 10
    clientConfig:
      service: { name: bobbin-webhook, namespace: "bobbin-system", path: /mutate, port: 443 }
    rules:
      - { apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/resize] }
    matchConditions:
      - name: not-bobbins-own-pod
        expression: >-
          request.namespace != 'bobbin-system' || !(object.spec.?serviceAccountName.orValue('') in ['bobbin', 'bobbin-check', 'bobbin-release'])
      - name: not-a-daemon
        expression: >-
          !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet' && owner.?controller.orValue(false))
      - name: not-a-promotion
        expression: >-
          !(request.userInfo.username in ['system:serviceaccount:bobbin-system:bobbin', 'system:serviceaccount:bobbin-system:bobbin-release'])
      - name: managed
        expression: >-
          'bobbin.io/queue' in object.metadata.?annotations.orValue({})
          || 'bobbin.io/queue' in object.metadata.?labels.orValue({})
          || object.spec.schedulerName in ['bobbin']
---
# Without it, a renewal of the Lease waits in the API server behind Bobbin's own Bindings and lists.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: bobbin-lease
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  priorityLevelConfiguration: { name: leader-election }
  # After the cluster's own elections (100 and 200), and before its schemas for service accounts.
  matchingPrecedence: 250
  distinguisherMethod: { type: ByUser }
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: { name: bobbin, namespace: "bobbin-system" }
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [create, get, list, update, watch]
          namespaces: ["bobbin-system"]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: bobbin-creates
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  failurePolicy: Fail
  matchConditions:
    - name: not-by-bobbin
      expression: >-
        !(request.userInfo.username in ['system:serviceaccount:bobbin-system:bobbin', 'system:serviceaccount:bobbin-system:bobbin-release'])
    # The API server converts the pod anew for each later stage, so ordinary pods stop here.
    - name: suspect
      expression: >-
        object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('bobbin.io/charged-') || key in ['bobbin.io/evict-at', 'bobbin.io/woken'] || key == 'bobbin.io/requests'
        || key in ['bobbin.io/move-to', 'bobbin.io/app-priority'])
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods] }
  variables:
    # The webhook writes bobbin.io/requests, and only on pods that this scheduler will place.
    - name: forged
      expression: >-
        object.metadata.?annotations.orValue({}).filter(key,
        key.startsWith('bobbin.io/charged-') || key in ['bobbin.io/evict-at', 'bobbin.io/woken']
        || (key == 'bobbin.io/requests' && (!(object.spec.schedulerName in ['bobbin']) || object.spec.?nodeName.orValue('') != '')))
    - name: requests
      expression: >-
        object.metadata.?annotations.orValue({}).filter(key, key in ['bobbin.io/move-to', 'bobbin.io/app-priority'])
  validations:
    - expression: size(variables.requests) == 0 || authorizer.group('bobbin.io').resource('guards').check('bypass').allowed()
      messageExpression: "'the annotation ' + variables.requests[0] + ' is for operators, and needs the verb bypass on guards.bobbin.io'"
      reason: Forbidden
    # A controller may have every right, and copies what a tenant wrote in its template.
    - expression: >-
        size(variables.requests) == 0
        || !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))
      messageExpression: "'the annotation ' + variables.requests[0] + ' is for operators, and cannot come from a pod template'"
      reason: Forbidden
    - expression: size(variables.forged) == 0 || authorizer.group('bobbin.io').resource('guards').check('bypass').allowed()
      messageExpression: "'only Bobbin may set ' + variables.forged[0] + '; remove it from the pod'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: bobbin-updates
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  failurePolicy: Fail
  matchConditions:
    - name: not-by-bobbin
      expression: >-
        !(request.userInfo.username in ['system:serviceaccount:bobbin-system:bobbin', 'system:serviceaccount:bobbin-system:bobbin-release'])
    # The API server converts both pods anew for each later stage, so a kubelet's or a controller's updates stop here.
    - name: suspect
      expression: >-
        request.?subResource.orValue('') == 'resize'
        || object.metadata.?annotations != oldObject.metadata.?annotations
        || object.metadata.?labels != oldObject.metadata.?labels
        || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
        || object.spec.?schedulingGates != oldObject.spec.?schedulingGates
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods, pods/status, pods/resize] }
  variables:
    - name: before
      expression: oldObject.metadata.?annotations.orValue({})
    - name: after
      expression: object.metadata.?annotations.orValue({})
    # All of Bobbin's annotations, but for the two that only steer the choice of node.
    - name: edited
      expression: >-
        (variables.before.filter(key, key.startsWith('bobbin.io/')) + variables.after.filter(key, key.startsWith('bobbin.io/')))
        .filter(key, !(key in ['bobbin.io/node-policy', 'bobbin.io/prefer-nodes']) && variables.before[?key] != variables.after[?key])
    - name: mayBypass
      expression: authorizer.group('bobbin.io').resource('guards').check('bypass').allowed()
  validations:
    - expression: >-
        !variables.edited.exists(key, key in ['bobbin.io/move-to', 'bobbin.io/app-priority']) || variables.mayBypass
      message: to move or prioritize an application is for operators, and needs the verb bypass on guards.bobbin.io
      reason: Forbidden
    - expression: size(variables.edited) == 0 || variables.mayBypass
      messageExpression: "'the annotation ' + variables.edited[0] + ' cannot be edited once a pod exists; create a new pod'"
      reason: Forbidden
    - expression: >-
        object.metadata.?labels[?'bobbin.io/queue'] == oldObject.metadata.?labels[?'bobbin.io/queue'] || variables.mayBypass
      message: the label bobbin.io/queue cannot be edited once a pod exists; create a new pod
      reason: Forbidden
    - expression: >-
        !oldObject.spec.?schedulingGates.orValue([]).exists(gate, gate.name == 'bobbin.io/turn')
        || object.spec.?schedulingGates.orValue([]).exists(gate, gate.name == 'bobbin.io/turn')
        || variables.mayBypass
      message: only Bobbin may remove the gate bobbin.io/turn; `bobbin explain` says why the pod waits
      reason: Forbidden
    - expression: >-
        request.?subResource.orValue('') != 'resize'
        || !('bobbin.io/requests' in variables.before || variables.before[?'bobbin.io/charged-class'].orValue('') == 'opportunistic')
        || variables.mayBypass
      message: only Bobbin may resize an opportunistic pod
      reason: Forbidden
    # A Binding may be on its way for the old size, and would land whatever the new one is.
    - expression: >-
        request.?subResource.orValue('') != 'resize'
        || !(object.spec.schedulerName in ['bobbin'])
        || oldObject.spec.?nodeName.orValue('') != ''
        || oldObject.spec.?schedulingGates.orValue([]).exists(gate, gate.name == 'bobbin.io/turn')
        || variables.mayBypass
      message: a pod that Bobbin has released cannot be resized until it is bound
      reason: Forbidden
    # Bobbin leaves a DaemonSet's pods alone, so a queued pod must not become one.
    - expression: >-
        !(object.spec.schedulerName in ['bobbin'])
        || !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet' && owner.?controller.orValue(false))
        || oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet' && owner.?controller.orValue(false))
        || variables.mayBypass
      message: a pod that Bobbin schedules cannot be given to a DaemonSet
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: bobbin-bindings
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  failurePolicy: Fail
  matchConditions:
    - name: not-by-bobbin
      expression: >-
        !(request.userInfo.username in ['system:serviceaccount:bobbin-system:bobbin', 'system:serviceaccount:bobbin-system:bobbin-release'])
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, bindings] }
  validations:
    - expression: >-
        !(object.metadata.?annotations.orValue({}).exists(key, key.startsWith('bobbin.io/'))
        || 'bobbin.io/queue' in object.metadata.?labels.orValue({}))
        || authorizer.group('bobbin.io').resource('guards').check('bypass').allowed()
      message: only Bobbin may write bobbin.io annotations through a Binding
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: bobbin-jobs
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  failurePolicy: Fail
  matchConditions:
    - name: not-by-bobbin
      expression: >-
        !(request.userInfo.username in ['system:serviceaccount:bobbin-system:bobbin', 'system:serviceaccount:bobbin-system:bobbin-release'])
    - name: has-an-operators-key
      expression: >-
        [object, oldObject].exists(job, job != null && job.metadata.?annotations.orValue({}).exists(key, key in ['bobbin.io/move-to', 'bobbin.io/app-priority', 'bobbin.io/charged-ruling']))
  matchConstraints:
    resourceRules:
      - { apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, jobs/status] }
  variables:
    - name: before
      expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
    - name: after
      expression: object.metadata.?annotations.orValue({})
    - name: edited
      expression: >-
        [variables.before, variables.after].exists(side, side.exists(key,
        key in ['bobbin.io/move-to', 'bobbin.io/app-priority', 'bobbin.io/charged-ruling'] && variables.before[?key] != variables.after[?key]))
  validations:
    - expression: "!variables.edited || authorizer.group('bobbin.io').resource('guards').check('bypass').allowed()"
      message: to move or prioritize an application is for operators, and needs the verb bypass on guards.bobbin.io
      reason: Forbidden
    # A controller may have every right, and copies what a tenant wrote in its template.
    - expression: >-
        oldObject != null || !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))
      message: to move or prioritize an application is for operators, and cannot come from a Job template
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: bobbin-resumes
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  failurePolicy: Fail
  matchConditions:
    - name: by-bobbin
      expression: >-
        request.userInfo.username in ['system:serviceaccount:bobbin-system:bobbin', 'system:serviceaccount:bobbin-system:bobbin-release']
  matchConstraints:
    resourceRules:
      - { apiGroups: [batch], apiVersions: [v1], operations: [UPDATE], resources: [jobs] }
  variables:
    - name: before
      expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
    - name: after
      expression: object.metadata.?annotations.orValue({})
  validations:
    - expression: >-
        [dyn(object.spec), dyn(oldObject.spec)].all(spec, spec.all(key,
        dyn(object.spec)[?key] == dyn(oldObject.spec)[?key]
        || (key == 'suspend' && !object.spec.suspend && 'bobbin.io/held' in variables.before)))
        && object.metadata.?labels == oldObject.metadata.?labels
        && object.metadata.?finalizers == oldObject.metadata.?finalizers
        && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
        && [variables.before, variables.after].all(side, side.all(key,
        variables.before[?key] == variables.after[?key] || (key.startsWith('bobbin.io/') && key != 'bobbin.io/held')
        || (key == 'bobbin.io/held' && !(key in variables.after))))
      message: Bobbin may change only its own annotations on a Job, and resume one that it holds
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: bobbin-creates
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: bobbin-creates
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: bobbin-updates
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: bobbin-updates
  validationActions: [Deny]
---
# A Binding's annotations land on the pod.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: bobbin-bindings
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: bobbin-bindings
  validationActions: [Deny]
---
# A held Job has no pods, so an operator's move or priority is kept on the Job.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: bobbin-jobs
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: bobbin-jobs
  validationActions: [Deny]
---
# RBAC can only grant the whole of a Job. This narrows Bobbin's right to its own annotations, and to resuming what it held.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: bobbin-resumes
  labels:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: "bobbin"
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: bobbin-resumes
  validationActions: [Deny]
