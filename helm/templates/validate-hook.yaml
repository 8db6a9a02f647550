{{- /*
Runs `bobbin validate` from the new image before Helm changes anything, since a replica exits on a config that it cannot
load. It is a Pod and not a Job, because Argo CD shows a failed Pod's termination message. The default config needs no check.
*/}}
{{- if and (dig "validateConfig" true .Values.AsMap) (or .Values.config .Values.configFile) }}
{{- $when := "pre-install,pre-upgrade" }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "bobbin.metadata" (list . "-validate") | nindent 2 }}
  {{- include "bobbin.hook" (list $when 0) | nindent 2 }}
data:
  {{- dict "config.yaml" (include "bobbin.config" .) | toYaml | nindent 2 }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "bobbin.name" . }}-validate
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- /* Not the replicas' name, which the Services select. A mesh's sidecar would keep the pod from finishing. */}}
    {{- merge (dict "app.kubernetes.io/name" "bobbin-validate" "sidecar.istio.io/inject" "false") .Values.podLabels | toYaml | nindent 4 }}
  {{- include "bobbin.hook" (list $when 1) | nindent 2 }}
    helm.sh/hook-output-log-policy: hook-failed
    linkerd.io/inject: disabled
spec:
  restartPolicy: Never
  # An image that cannot be pulled fails the hook within Helm's default timeout.
  activeDeadlineSeconds: 270
  automountServiceAccountToken: false
  {{- include "bobbin.podSettings" . | nindent 2 }}
  containers:
    - name: validate
      image: {{ include "bobbin.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      workingDir: /etc/bobbin/config
      args: [validate, config.yaml]
      terminationMessagePolicy: FallbackToLogsOnError
      # No requests, so that the queues can be changed when the cluster is full.
      resources:
        requests: { cpu: "0", memory: "0" }
        limits: { memory: 512Mi }
      securityContext:
        {{- toYaml .Values.securityContext | nindent 8 }}
      volumeMounts:
        - { name: config, mountPath: /etc/bobbin/config, readOnly: true }
  volumes:
    - name: config
      configMap: { name: {{ include "bobbin.name" . }}-validate }
{{- end }}
