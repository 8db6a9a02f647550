{{- $name := include "bobbin.name" . -}}
{{- /* The probes' defaults are repeated here, since `helm upgrade --reuse-values` may bring values that lack them. */ -}}
{{- $values := .Values.AsMap -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "bobbin.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # An heir waits 13 s for its predecessor's writes. Stopped before it has led, it would make the next wait again.
  minReadySeconds: 15
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "bobbin.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "bobbin.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        kubectl.kubernetes.io/default-container: bobbin
        # kube-scheduler reads its file once. Bobbin's own has no checksum, since it is reloaded.
        checksum/scheduler: {{ include "bobbin.schedulerConfiguration" . | sha256sum }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- include "bobbin.podSettings" . | nindent 6 }}
      # Above gangs.bindTimeout, so that binds in flight end first.
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "bobbin.selector" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: bobbin
          image: {{ include "bobbin.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --config=/etc/bobbin/config/config.yaml
            - --lease={{ .Release.Namespace }}/{{ $name }}
            {{- with include "bobbin.history" . }}
            - --history={{ $.Release.Namespace }}/{{ . }}
            - --records={{ $.Release.Namespace }}/{{ include "bobbin.name" $ }}-records
            {{- end }}
            - --log-level={{ .Values.logLevel }}
            - --extender-listen=127.0.0.1:8888
            {{- if include "bobbin.isStatusOpen" . }}
            - --status-listen={{ .Values.listenAddress }}:9080
            {{- else }}
            # Two listeners on one port. Only `kubectl port-forward` reaches the first, which shows every tenant's work.
            - --status-listen=127.0.0.1:9080
            - --metrics-listen=[$(POD_IP)]:9080
            {{- end }}
            {{- if .Values.webhook.enabled }}
            - --webhook-listen={{ .Values.listenAddress }}:{{ .Values.webhook.port }}
            {{- end }}
            - --api-listen={{ .Values.listenAddress }}:{{ .Values.webhook.port }}
            - --tls-cert=/etc/bobbin/tls/tls.crt
            - --tls-key=/etc/bobbin/tls/tls.key
          env:
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
          ports:
            - { name: status, containerPort: 9080 }
            - { name: webhook, containerPort: {{ .Values.webhook.port }} }
          startupProbe:
            httpGet: { path: /healthz, port: 9080 }
            periodSeconds: {{ dig "probes" "startup" "periodSeconds" 2 $values | int }}
            timeoutSeconds: {{ dig "probes" "startup" "timeoutSeconds" 2 $values | int }}
            failureThreshold: {{ dig "probes" "startup" "failureThreshold" 30 $values | int }}
          livenessProbe:
            httpGet: { path: /healthz, port: 9080 }
            periodSeconds: {{ dig "probes" "liveness" "periodSeconds" 10 $values | int }}
            timeoutSeconds: {{ dig "probes" "liveness" "timeoutSeconds" 5 $values | int }}
            failureThreshold: {{ dig "probes" "liveness" "failureThreshold" 6 $values | int }}
          readinessProbe:
            httpGet: { path: /readyz, port: 9080 }
            periodSeconds: {{ dig "probes" "readiness" "periodSeconds" 2 $values | int }}
            timeoutSeconds: {{ dig "probes" "readiness" "timeoutSeconds" 3 $values | int }}
            failureThreshold: {{ dig "probes" "readiness" "failureThreshold" 3 $values | int }}
          # The API server goes on calling the webhook until it sees that this pod has left the Service.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          # Whole folders: the kubelet never updates a subPath mount.
          volumeMounts:
            - { name: config, mountPath: /etc/bobbin/config, readOnly: true }
            - { name: tls, mountPath: /etc/bobbin/tls, readOnly: true }
        - name: kube-scheduler
          image: {{ include "bobbin.schedulerImage" . | quote }}
          imagePullPolicy: {{ .Values.scheduler.image.pullPolicy }}
          command: [kube-scheduler]
          args:
            - --config=/etc/bobbin/scheduler/scheduler.yaml
            - --secure-port=0
            {{- range .Values.scheduler.extraArgs }}
            - {{ quote . }}
            {{- end }}
          # Both probes ask Bobbin, so that a replica whose Bobbin is dead gives up the Lease.
          startupProbe:
            httpGet: { path: /healthz, port: 9080 }
            periodSeconds: {{ dig "probes" "startup" "periodSeconds" 2 $values.scheduler | int }}
            timeoutSeconds: {{ dig "probes" "startup" "timeoutSeconds" 2 $values.scheduler | int }}
            failureThreshold: {{ dig "probes" "startup" "failureThreshold" 10 $values.scheduler | int }}
          livenessProbe:
            httpGet: { path: /healthz, port: 9080 }
            periodSeconds: {{ dig "probes" "liveness" "periodSeconds" 4 $values.scheduler | int }}
            timeoutSeconds: {{ dig "probes" "liveness" "timeoutSeconds" 4 $values.scheduler | int }}
            failureThreshold: {{ dig "probes" "liveness" "failureThreshold" 3 $values.scheduler | int }}
          resources:
            {{- toYaml .Values.scheduler.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - { name: scheduler, mountPath: /etc/bobbin/scheduler, readOnly: true }
      volumes:
        - name: config
          configMap: { name: {{ $name }} }
        - name: scheduler
          configMap: { name: {{ $name }}-scheduler }
        - name: tls
          secret: { secretName: {{ $name }}-webhook }
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "bobbin.metadata" (list . "") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "bobbin.selector" . | nindent 6 }}
{{- end }}
