{{/* "true", or nothing. `helm upgrade --reuse-values` may bring values that lack the keys. */}}
{{- define "bobbin.hasApiService" -}}
{{ if dig "status" "apiService" true .Values.AsMap }}true{{ end }}
{{- end }}

{{- define "bobbin.isStatusOpen" -}}
{{ if dig "status" "open" false .Values.AsMap }}true{{ end }}
{{- end }}
