{{- if and (not (include "bobbin.history" .)) (include "bobbin.config" . | fromYaml | toJson | contains "\"budget\":{\"hours\":") }}
{{- fail "a queue has a budget, which needs history.enabled: true, or each restart would renew it" }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "bobbin.metadata" (list . "") | nindent 2 }}
  # The webhook checks an edit of this config only while that image runs.
  annotations:
    bobbin.io/image: {{ include "bobbin.image" . | quote }}
data:
  {{- dict "config.yaml" (include "bobbin.config" .) | toYaml | nindent 2 }}
