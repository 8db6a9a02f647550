{{- $name := include "bobbin.name" . -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "bobbin.metadata" (list . "") | nindent 2 }}
spec:
  selector:
    {{- include "bobbin.selector" . | nindent 4 }}
  ports:
    - { name: status, port: 9080, targetPort: status }
---
# Bobbin learns from this ConfigMap in kube-system how to recognize the API server. A ClusterRole grants it, since some
# GitOps projects may make nothing in that namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "bobbin.clusterMetadata" (list . "-authn") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [extension-apiserver-authentication]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "bobbin.clusterMetadata" (list . "-authn") | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-authn }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }} }
{{- if include "bobbin.hasApiService" . }}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.status.bobbin.io
  labels:
    {{- include "bobbin.labels" . | nindent 4 }}
  {{- if eq .Values.webhook.certificate.source "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}-webhook
  {{- end }}
spec:
  group: status.bobbin.io
  version: v1
  # Below every other group's, so that kubectl never takes `pods`, `jobs` or `queues` to mean these.
  groupPriorityMinimum: 10
  versionPriority: 10
  service: { name: {{ $name }}-webhook, namespace: {{ quote .Release.Namespace }}, port: 443 }
  {{- with include "bobbin.caBundle" . }}
  caBundle: {{ . }}
  {{- end }}
---
# A ClusterRoleBinding to this gives the whole view, and a RoleBinding one namespace's. It is part of the built-in roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "bobbin.clusterMetadata" (list . "-viewer") | nindent 2 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [status.bobbin.io]
    resources: ["*"]
    verbs: [get, list]
{{- end }}
{{- if include "bobbin.isStatusOpen" . }}
---
# Bound to nobody. It reaches the open status port through the API server's service proxy.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "bobbin.metadata" (list . "-viewer") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [list]
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["{{ $name }}:status", "{{ $name }}:9080"]
    verbs: [get]
{{- end }}
