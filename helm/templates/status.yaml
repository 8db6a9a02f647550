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
# Bound to nobody. Bind it to those who may run `bobbin queues`, `nodes`, `apps`, `usage` and `explain`.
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
