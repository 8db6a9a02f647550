{{- with include "bobbin.history" . -}}
# Bobbin makes both ConfigMaps itself, so that no upgrade or rollback touches them. Its server-side apply needs `create`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "bobbin.metadata" (list $ "-history") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ . }}, {{ include "bobbin.name" $ }}-records]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "bobbin.metadata" (list $ "-history") | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ . }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "bobbin.name" $ }}, namespace: {{ quote $.Release.Namespace }} }
{{- end }}
