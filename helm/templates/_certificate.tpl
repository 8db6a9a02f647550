{{/* The data of the Secret that Helm makes, as JSON. It is kept in the values, so that all templates see the same key. */}}
{{- define "bobbin.helmCertificate" -}}
{{- if not (hasKey .Values "madeCertificate") }}
{{- $name := printf "%s-webhook" (include "bobbin.name" .) }}
{{- $tls := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
{{- if not (get $tls "ca.crt") }}
{{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
{{- $ca := genCA "bobbin-ca" 3650 }}
{{- $leaf := genSignedCert "bobbin-webhook" nil (list $host) 3650 $ca }}
{{- $tls = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $leaf.Cert) "tls.key" (b64enc $leaf.Key) }}
{{- end }}
{{- $_ := set .Values "madeCertificate" $tls }}
{{- end }}
{{- toJson .Values.madeCertificate }}
{{- end }}

{{/* The authority that the API server is to trust, in base64. Empty where something else fills it in. */}}
{{- define "bobbin.caBundle" -}}
{{- $certificate := .Values.webhook.certificate }}
{{- if eq $certificate.source "secret" }}
{{- b64enc $certificate.caBundle }}
{{- else if eq $certificate.source "helm" }}
{{- get (include "bobbin.helmCertificate" . | fromJson) "ca.crt" }}
{{- end }}
{{- end }}
