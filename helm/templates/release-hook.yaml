{{- /*
The gates are removed after the deletion, when the webhook is gone and no more can follow. By then the release's own
account is gone too, so the hook brings one. A dry run comes before the deletion, so that a hook that cannot run stops
the uninstall with Bobbin still whole. The two share no object: Argo CD before 3.3.3 skips one that names two hooks.
*/}}
{{- define "bobbin.hook" -}}
annotations:
  helm.sh/hook: {{ first . }}
  helm.sh/hook-weight: {{ quote (last .) }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}

{{- if .Values.releaseOnDelete }}
{{- range $suffix, $when := dict "-check" "pre-delete" "-release" "post-delete" }}
{{- $name := print (include "bobbin.name" $) $suffix }}
{{- $isDry := eq $when "pre-delete" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "bobbin.metadata" (list $ $suffix) | nindent 2 }}
  {{- include "bobbin.hook" (list $when 0) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "bobbin.clusterMetadata" (list $ $suffix) | nindent 2 }}
  {{- include "bobbin.hook" (list $when 0) | nindent 2 }}
rules:
  # The same for the dry run, so that an installer who may not grant them finds out first.
  - apiGroups: [""]
    resources: [pods{{ if include "bobbin.protectsNodes" $ }}, nodes{{ end }}]
    verbs: [get, list, patch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "bobbin.clusterMetadata" (list $ $suffix) | nindent 2 }}
  {{- include "bobbin.hook" (list $when 1) | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $.Release.Namespace }} }
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "bobbin.metadata" (list $ $suffix) | nindent 2 }}
  {{- include "bobbin.hook" (list $when 2) | nindent 2 }}
spec:
  backoffLimit: 3
  template:
    metadata:
      labels:
        # Not the replicas' name, which the Services and the disruption budget select.
        app.kubernetes.io/name: bobbin-release
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      {{- include "bobbin.podSettings" $ | nindent 6 }}
      containers:
        - name: release-all
          image: {{ include "bobbin.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [release-all{{ if $isDry }}, --dry-run{{ end }}]
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            {{- toYaml $.Values.securityContext | nindent 12 }}
{{- end }}
{{- end }}
