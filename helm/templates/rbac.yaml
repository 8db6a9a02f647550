{{- $name := include "bobbin.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "bobbin.metadata" (list . "") | nindent 2 }}
---
# What Bobbin itself calls.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "bobbin.clusterMetadata" (list . "") | nindent 2 }}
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
  {{- range $group, $plurals := (include "bobbin.adopt" . | fromJson).reads }}
  - apiGroups: [{{ $group }}]
    resources: [{{ join ", " $plurals }}]
    verbs: [list, watch]
  {{- end }}
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceclaims, resourceslices]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    # From Kubernetes 1.36, clearing a claim's allocation needs both.
    resources: [resourceclaims/status, resourceclaims/binding]
    verbs: [patch]
  {{- if ((include "bobbin.config" . | fromYaml).autoscaler | default dict).provisioningClass }}
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [provisioningrequests]
    verbs: [list, create, delete]
  - apiGroups: [""]
    resources: [podtemplates]
    verbs: [create, delete]
  {{- end }}
  {{- if include "bobbin.protectsNodes" . }}
  - apiGroups: [""]
    resources: [nodes]
    verbs: [patch]
  {{- end }}
{{- /* kube-scheduler gets the cluster's own roles for it, which follow the cluster's version as its image does. */}}
{{- range $suffix, $role := dict "" $name "-scheduler" "system:kube-scheduler" "-volumes" "system:volume-scheduler" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "bobbin.clusterMetadata" (list $ $suffix) | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $role }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $.Release.Namespace }} }
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "bobbin.metadata" (list . "-lease") | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "bobbin.metadata" (list . "-lease") | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-lease }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }} }
