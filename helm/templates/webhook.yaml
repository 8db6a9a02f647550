{{- define "bobbin.webhookCall" -}}
{{- $root := .root -}}
admissionReviewVersions: [v1]
sideEffects: NoneOnDryRun
reinvocationPolicy: IfNeeded
timeoutSeconds: {{ $root.Values.webhook.timeoutSeconds }}
clientConfig:
  service: { name: {{ include "bobbin.name" $root }}-webhook, namespace: {{ quote $root.Release.Namespace }}, path: /mutate, port: 443 }
  {{- with .caBundle }}
  caBundle: {{ . }}
  {{- end }}
rules:
  - { apiGroups: [""], apiVersions: [v1], operations: [{{ .operation }}], resources: [{{ .resource }}] }
{{- end }}

{{- define "bobbin.webhookEntry" -}}
{{ include "bobbin.webhookCall" . }}
matchConditions:
  - name: not-bobbins-own-pod
    expression: >-
      {{ include "bobbin.isNotOwnPod" .root }}
  - name: not-a-daemon
    expression: >-
      !{{ include "bobbin.isDaemon" "object" }}
  {{- if eq .operation "CREATE" }}
  - name: not-placed-by-another
    expression: >-
      {{ include "bobbin.isUnplaced" .root }}
  {{- end }}
{{- end }}

{{- if .Values.webhook.enabled }}
{{- $name := printf "%s-webhook" (include "bobbin.name" .) }}
{{- $source := .Values.webhook.certificate.source }}
{{- $caBundle := include "bobbin.caBundle" . }}
{{- $create := dict "root" . "caBundle" $caBundle "operation" "CREATE" "resource" "pods" }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "bobbin.clusterMetadata" (list . "") | nindent 2 }}
  {{- if eq $source "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  # Refuses a config that a replica could not start on, for those who change it without Helm's hooks.
  - name: config.bobbin.io
    {{- include "bobbin.optionalCall" (merge (dict "path" "/config") $create) | nindent 4 }}
    rules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps] }
    namespaceSelector:
      matchLabels: { kubernetes.io/metadata.name: {{ quote .Release.Namespace }} }
    matchConditions:
      - name: a-new-config
        expression: >-
          object.metadata.?name.orValue('') == '{{ include "bobbin.name" . }}'
          && (oldObject == null || object.?data != oldObject.?data)
      # A config that comes with another image may have keys that the running one does not know.
      - name: for-this-image
        expression: >-
          object.metadata.?annotations[?'bobbin.io/image'].orValue('') in ['', {{ include "bobbin.image" . | toJson }}]
  {{- include "bobbin.slipEntries" $create | nindent 2 }}
  # Holding a Job only saves work, since its pods are judged in any case. So this never blocks. It also warns of a new
  # Job's keys, which spares each Job a second call.
  - name: jobs.bobbin.io
    {{- include "bobbin.optionalCall" (merge (dict "path" "/hold") $create) | nindent 4 }}
    rules:
      - { apiGroups: [batch], apiVersions: [v1], operations: [CREATE], resources: [jobs] }
    matchConditions:
      - name: managed-or-has-a-key-like-ours
        expression: >-
          !object.spec.?suspend.orValue(false) && (
          {{- include "bobbin.isManaged" . | replace "object.spec." "object.spec.template.spec." | replace "object.metadata." "object.spec.template.?metadata." | nindent 10 }}
          {{- with include "bobbin.hasAdoptedKeys" (list . "object") }}
          || {{ replace "object.spec." "object.spec.template.spec." . }}
          {{- end }})
          || {{ include "bobbin.isWrittenByHand" . }} && (
          {{- include "bobbin.workloadHasKeyLikeOurs" . | nindent 10 }})
  # A worker that names no queue may inherit its driver's. It may as well be none of Bobbin's, so it is never blocked.
  # These come first: a worker that one has made managed then meets pods.bobbin.io, which is called again for sidecars.
  # A selector costs other pods nothing, where a match condition has the API server convert each of them.
  {{- range $framework, $selector := include "bobbin.workerSelectors" . | fromYaml }}
  - name: {{ $framework }}-workers.bobbin.io
    failurePolicy: Ignore
    objectSelector: {{ toJson $selector }}
    {{- include "bobbin.webhookEntry" $create | nindent 4 }}
      - name: unmanaged
        expression: >-
          !({{ include "bobbin.isManaged" $ | indent 10 | trim }})
  {{- end }}
  # So may a pod that another pod owns. No selector can tell those, nor a pod with a misspelt key, which gets a warning.
  # They share an entry and one condition, since each entry costs every new pod a conversion, or two if it is patched.
  - name: unmanaged-pods.bobbin.io
    failurePolicy: Ignore
    {{- include "bobbin.webhookCall" $create | nindent 4 }}
    matchConditions:
      - name: may-inherit-or-has-a-slip
        expression: >-
          !(({{ include "bobbin.isManaged" . | indent 10 | trim }}) && {{ include "bobbin.isUnplaced" . }})
          && (({{ include "bobbin.mayInherit" . }})
          || ({{ include "bobbin.mayHaveASlip" . | indent 10 | trim }}))
          && ({{ include "bobbin.isNotOwnPod" . }})
          && !{{ include "bobbin.isDaemon" "object" }}
  {{- $adopt := include "bobbin.adopt" . | fromJson }}
  {{- if $adopt.readsOwners }}
  {{- $strict := .Values.guards.strictNamespaces }}
  # So may a pod whose owner has another scheduler's keys. No condition can read the owner.
  {{- range $name, $policy := ternary (dict "owners" "Ignore") (dict "owners" "Ignore" "strict-owners" "Fail") (empty $strict) }}
  - name: {{ $name }}.bobbin.io
    failurePolicy: {{ $policy }}
    {{- include "bobbin.webhookEntry" $create | nindent 4 }}
      - name: has-an-owner
        expression: >-
          object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in {{ toJson $adopt.ownerKinds }})
      - name: not-a-system-pod
        expression: >-
          !({{ include "bobbin.inSystemNamespace" $ }})
      {{- if $strict }}
      - name: strict-or-not
        expression: >-
          {{ if eq $policy "Ignore" }}!{{ end }}{{ include "bobbin.inNamespaces" $strict }}
      {{- end }}
      - name: unmanaged
        expression: >-
          !({{ include "bobbin.isManaged" $ | indent 10 | trim }})
  {{- end }}
  {{- end }}
  - name: pods.bobbin.io
    failurePolicy: Fail
    {{- include "bobbin.webhookEntry" $create | nindent 4 }}
      - name: managed
        expression: >-
          {{- include "bobbin.isManaged" . | nindent 10 }}
  - name: resizes.bobbin.io
    failurePolicy: Fail
    {{- include "bobbin.webhookEntry" (merge (dict "operation" "UPDATE" "resource" "pods/resize") $create) | nindent 4 }}
      - name: not-a-promotion
        expression: >-
          !({{ include "bobbin.byBobbin" . }})
      - name: managed
        expression: >-
          {{- include "bobbin.isManaged" . | nindent 10 }}
{{- end }}
