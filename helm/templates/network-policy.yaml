{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "bobbin.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "bobbin.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 9080 }]
      {{- with .Values.networkPolicy.statusFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    - ports: [{ port: {{ .Values.webhook.port }} }]
      {{- with .Values.networkPolicy.webhookFrom }}
      from:
        # A standby forwards status requests to the leader.
        - podSelector:
            matchLabels:
              {{- include "bobbin.selector" $ | nindent 14 }}
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
