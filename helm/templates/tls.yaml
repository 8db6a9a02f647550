{{- /* One port and one certificate serve the webhook, the APIService and the standbys, so both stay without the webhook. */}}
{{- if eq .Values.webhook.certificate.source "helm" }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "bobbin.metadata" (list . "-webhook") | nindent 2 }}
type: kubernetes.io/tls
data:
  {{- include "bobbin.helmCertificate" . | fromJson | toYaml | nindent 2 }}
---
{{- end }}
apiVersion: v1
kind: Service
metadata:
  {{- include "bobbin.metadata" (list . "-webhook") | nindent 2 }}
spec:
  selector:
    {{- include "bobbin.selector" . | nindent 4 }}
  ports:
    - { name: webhook, port: 443, targetPort: webhook }
