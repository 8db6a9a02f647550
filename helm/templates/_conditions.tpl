{{/* CEL expressions that the webhook and the admission policies share. `object` is a pod. */}}

{{/* The request's namespace matches one of a list of globs. */}}
{{- define "bobbin.inNamespaces" -}}
{{- $patterns := list }}
{{- range . }}{{ $patterns = append $patterns (regexQuoteMeta . | replace "\\*" ".*") }}{{ end }}
{{- printf "request.namespace.matches(%s)" (printf "^(%s)$" (join "|" $patterns) | toJson) }}
{{- end }}

{{- define "bobbin.inSystemNamespace" -}}
request.namespace in ['kube-system', '{{ .Release.Namespace }}']
{{- end }}

{{- define "bobbin.isManaged" -}}
{{- $globs := list }}
{{- range (include "bobbin.config" . | fromYaml).placement }}
{{- if not (kindIs "string" .namespace) }}{{ fail (printf "put quotes around the placement namespace that reads as %v" .namespace) }}{{ end }}
{{- $globs = append $globs .namespace }}
{{- end -}}
'bobbin.io/queue' in object.metadata.?annotations.orValue({})
|| 'bobbin.io/queue' in object.metadata.?labels.orValue({})
|| {{ include "bobbin.namesBobbin" . }}
{{- with include "bobbin.hasAdoptedKeys" (list . "object") }}
|| {{ . }}
{{- end }}
{{- if $globs }}
|| ({{ include "bobbin.inNamespaces" $globs }} && !({{ include "bobbin.inSystemNamespace" . }}))
{{- end }}
{{- end }}

{{/* The labels by which src/kube/objects/application.ts knows a framework's worker. */}}
{{- define "bobbin.workerSelectors" -}}
spark: { matchLabels: { spark-role: executor } }
ray: { matchLabels: { ray.io/node-type: worker } }
flink:
  matchLabels: { component: taskmanager }
  matchExpressions: [{ key: type, operator: In, values: [flink-native-kubernetes, flink-standalone-kubernetes] }]
{{- end }}

{{/* Takes `object` or `oldObject`. */}}
{{- define "bobbin.isDaemon" -}}
{{ . }}.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet' && owner.?controller.orValue(false))
{{- end }}

{{- define "bobbin.accounts" -}}
['{{ include "bobbin.name" . }}', '{{ include "bobbin.name" . }}-check', '{{ include "bobbin.name" . }}-release']
{{- end }}

{{- define "bobbin.byBobbin" -}}
{{- $account := printf "system:serviceaccount:%s:%s" .Release.Namespace (include "bobbin.name" .) -}}
request.userInfo.username in ['{{ $account }}', '{{ $account }}-release']
{{- end }}

{{/* Asked cluster-wide, so that no Role in a tenant's namespace can grant it. */}}
{{- define "bobbin.mayBypass" -}}
authorizer.group('bobbin.io').resource('guards').check('bypass').allowed()
{{- end }}

{{- define "bobbin.isNotOwnPod" -}}
request.namespace != '{{ .Release.Namespace }}' || !(object.spec.?serviceAccountName.orValue('') in {{ include "bobbin.accounts" . }})
{{- end }}

{{/* Nobody has chosen the new pod's node, or another scheduler for it. */}}
{{- define "bobbin.isUnplaced" -}}
object.spec.?nodeName.orValue('') == '' && object.spec.schedulerName in ['default-scheduler', {{ include "bobbin.schedulerNames" . }}]
{{- end }}

{{/* `key` is an annotation that only Bobbin writes, and never at a pod's creation. */}}
{{- define "bobbin.isStamp" -}}
key.startsWith('bobbin.io/charged-') || key in ['bobbin.io/evict-at', 'bobbin.io/woken']
{{- end }}

{{/* The new pod may take the queue of a pod that owns it. */}}
{{- define "bobbin.mayInherit" -}}
object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'Pod') && {{ include "bobbin.isUnplaced" . }}
{{- end }}
