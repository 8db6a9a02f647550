{{/* Takes the CEL path of some metadata. src/http/webhook/typos.ts has the same pattern. */}}
{{- define "bobbin.hasKeyLikeOurs" -}}
[{{ . }}.?annotations.orValue({}), {{ . }}.?labels.orValue({})].exists(keys, keys.exists(key, key.matches('(?i)^bob+i*n+[./]')))
{{- end }}

{{- define "bobbin.workloadHasKeyLikeOurs" -}}
{{ include "bobbin.hasKeyLikeOurs" "object.?metadata" }}
{{- range list "template" "spec.?template" "spec.?jobTemplate" "spec.?jobTemplate.?spec.?template" }}
|| {{ include "bobbin.hasKeyLikeOurs" (printf "object.?%s.?metadata" .) }}
{{- end }}
{{- range $key := (include "bobbin.adopt" . | fromJson).keys }}
{{- if eq $key.field "queue" }}
{{- range list "" "spec.?template.?" "spec.?jobTemplate.?" "spec.?jobTemplate.?spec.?template.?" }}
|| '{{ $key.name }}' in object.?{{ . }}metadata.?{{ $key.in }}.orValue({})
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Nobody reads a controller's warnings, and what it copies was judged on the owner. */}}
{{- define "bobbin.isWrittenByHand" -}}
!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))
{{- end }}

{{/* For a new pod. One with a forged stamp is left to the policy that refuses it, since the webhook would remove that. */}}
{{- define "bobbin.mayHaveASlip" -}}
{{ include "bobbin.isWrittenByHand" . }}
&& {{ include "bobbin.hasKeyLikeOurs" "object.?metadata" }}
&& !object.metadata.?annotations.orValue({}).exists(key, {{ include "bobbin.isStamp" . }} || key == 'bobbin.io/requests')
{{- end }}

{{/* The call of an entry that never blocks while Bobbin is down. Takes `root`, `caBundle` and `path`. */}}
{{- define "bobbin.optionalCall" -}}
failurePolicy: Ignore
admissionReviewVersions: [v1]
sideEffects: None
timeoutSeconds: 2
clientConfig:
  service: { name: {{ include "bobbin.name" .root }}-webhook, namespace: {{ quote .root.Release.Namespace }}, path: {{ .path }}, port: 443 }
  {{- with .caBundle }}
  caBundle: {{ . }}
  {{- end }}
{{- end }}

{{- define "bobbin.slipEntry" -}}
{{ include "bobbin.optionalCall" (merge (dict "path" "/warn") .) }}
matchConditions:
  - name: written-by-hand
    expression: >-
      {{ include "bobbin.isWrittenByHand" . }}
{{- end }}

{{/* The entries that warn of misplaced and misspelt keys on workloads, and of queues that will refuse their pods.
They change and refuse nothing. Takes `root` and `caBundle`. */}}
{{- define "bobbin.slipEntries" -}}
- name: warnings.bobbin.io
  rules:
    - { apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [replicationcontrollers, podtemplates] }
    - { apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, replicasets, statefulsets] }
    - { apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [cronjobs] }
    # A new Job gets its warnings from jobs.bobbin.io.
    - { apiGroups: [batch], apiVersions: [v1], operations: [UPDATE], resources: [jobs] }
  {{- include "bobbin.slipEntry" . | nindent 2 }}
    - name: not-by-bobbin
      expression: >-
        !({{ include "bobbin.byBobbin" .root }})
    - name: has-a-key-like-ours
      expression: >-
        {{- include "bobbin.workloadHasKeyLikeOurs" .root | nindent 8 }}
# Operators keep their templates in many places, so no condition looks for them.
- name: operator-warnings.bobbin.io
  rules:
    {{- range $group, $resources := include "bobbin.operatorWorkloads" . | fromYaml }}
    - { apiGroups: [{{ $group }}], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [{{ join ", " $resources }}] }
    {{- end }}
  {{- include "bobbin.slipEntry" . | nindent 2 }}
    - name: new-or-edited
      expression: >-
        oldObject == null
        || object.?spec != oldObject.?spec
        || object.metadata.?annotations != oldObject.metadata.?annotations
        || object.metadata.?labels != oldObject.metadata.?labels
{{- end }}

{{- define "bobbin.operatorWorkloads" -}}
argoproj.io: [rollouts]
batch.volcano.sh: [jobs]
jobset.x-k8s.io: [jobsets]
kubeflow.org: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
leaderworkerset.x-k8s.io: [leaderworkersets]
ray.io: [rayclusters, rayjobs, rayservices]
{{- end }}
