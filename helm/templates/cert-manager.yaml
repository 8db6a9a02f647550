{{- if eq .Values.webhook.certificate.source "cert-manager" }}
{{- $name := include "bobbin.name" . }}
{{- $issuerRef := .Values.webhook.certificate.issuerRef }}
{{- if not $issuerRef }}
{{- $issuerRef = dict "kind" "Issuer" "name" (printf "%s-ca" $name) }}
# A long-lived authority signs the certificate, so that a renewal never changes a caBundle.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "bobbin.metadata" (list . "-root") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "bobbin.metadata" (list . "-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: bobbin-ca
  duration: 87600h
  secretName: {{ $name }}-ca
  issuerRef: { kind: Issuer, name: {{ $name }}-root }
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "bobbin.metadata" (list . "-ca") | nindent 2 }}
spec:
  ca: { secretName: {{ $name }}-ca }
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "bobbin.metadata" (list . "-webhook") | nindent 2 }}
spec:
  secretName: {{ $name }}-webhook
  dnsNames: [{{ $name }}-webhook.{{ .Release.Namespace }}.svc]
  issuerRef:
    {{- toYaml $issuerRef | nindent 4 }}
{{- end }}
