{{- if .Values.guards.enabled }}
{{- $adopt := include "bobbin.adopt" . | fromJson }}
{{- $elsewhere := printf "!(%s)" (include "bobbin.namesBobbin" .) }}
{{- $isStamp := include "bobbin.isStamp" . }}
{{- $isRequest := "key in ['bobbin.io/move-to', 'bobbin.io/app-priority']" }}
{{- $needsBypass := "needs the verb bypass on guards.bobbin.io" }}
{{- include "bobbin.policy" (list . "-creates") }}
    # The API server converts the pod anew for each later stage, so ordinary pods stop here.
    - name: suspect
      expression: >-
        object.metadata.?annotations.orValue({}).exists(key,
        {{ $isStamp }} || key == 'bobbin.io/requests'
        || {{ $isRequest }})
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods] }
  variables:
    # The webhook writes bobbin.io/requests, and only on pods that this scheduler will place.
    - name: forged
      expression: >-
        object.metadata.?annotations.orValue({}).filter(key,
        {{ $isStamp }}
        || (key == 'bobbin.io/requests' && ({{ $elsewhere }} || object.spec.?nodeName.orValue('') != '')))
    - name: requests
      expression: >-
        object.metadata.?annotations.orValue({}).filter(key, {{ $isRequest }})
  validations:
    - expression: size(variables.requests) == 0 || {{ include "bobbin.mayBypass" . }}
      messageExpression: "'the annotation ' + variables.requests[0] + ' is for operators, and {{ $needsBypass }}'"
      reason: Forbidden
    # A controller may have every right, and copies what a tenant wrote in its template.
    - expression: >-
        size(variables.requests) == 0
        || !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))
      messageExpression: "'the annotation ' + variables.requests[0] + ' is for operators, and cannot come from a pod template'"
      reason: Forbidden
    - expression: size(variables.forged) == 0 || {{ include "bobbin.mayBypass" . }}
      messageExpression: "'only Bobbin may set ' + variables.forged[0] + '; remove it from the pod'"
      reason: Forbidden
---
{{ include "bobbin.policy" (list . "-updates") }}
    # The API server converts both pods anew for each later stage, so a kubelet's or a controller's updates stop here.
    - name: suspect
      expression: >-
        request.?subResource.orValue('') == 'resize'
        || object.metadata.?annotations != oldObject.metadata.?annotations
        || object.metadata.?labels != oldObject.metadata.?labels
        || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
        || object.spec.?schedulingGates != oldObject.spec.?schedulingGates
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods, pods/status, pods/resize] }
  variables:
    - name: before
      expression: oldObject.metadata.?annotations.orValue({})
    - name: after
      expression: object.metadata.?annotations.orValue({})
    # All of Bobbin's annotations, but for the two that only steer the choice of node.
    - name: edited
      expression: >-
        (variables.before.filter(key, key.startsWith('bobbin.io/')) + variables.after.filter(key, key.startsWith('bobbin.io/')))
        .filter(key, !(key in ['bobbin.io/node-policy', 'bobbin.io/prefer-nodes']) && variables.before[?key] != variables.after[?key])
    {{- with include "bobbin.editedAdoptedKeys" . }}
    - name: adopted
      expression: >-
        {{ . }}
    {{- end }}
    - name: mayBypass
      expression: {{ include "bobbin.mayBypass" . }}
  validations:
    - expression: >-
        !variables.edited.exists(key, {{ $isRequest }}) || variables.mayBypass
      message: to move or prioritize an application is for operators, and {{ $needsBypass }}
      reason: Forbidden
    - expression: size(variables.edited) == 0 || variables.mayBypass
      messageExpression: "'the annotation ' + variables.edited[0] + ' cannot be edited once a pod exists; create a new pod'"
      reason: Forbidden
    - expression: >-
        object.metadata.?labels[?'bobbin.io/queue'] == oldObject.metadata.?labels[?'bobbin.io/queue'] || variables.mayBypass
      message: the label bobbin.io/queue cannot be edited once a pod exists; create a new pod
      reason: Forbidden
    {{- with include "bobbin.editedAdoptedKeys" . }}
    # Kueue writes its keys on a StatefulSet's pods while it gates them.
    - expression: >-
        !({{ include "bobbin.namesBobbin" $ }}
        || (object.spec.schedulerName == 'default-scheduler'
        && ({{ include "bobbin.hasAdoptedKeys" (list $ "oldObject") }} || {{ include "bobbin.hasAdoptedKeys" (list $ "object") }})))
        {{- with $adopt.gates }}
        || oldObject.spec.?schedulingGates.orValue([]).exists(gate, gate.name in {{ toJson . }})
        {{- end }}
        || size(variables.adopted) == 0 || variables.mayBypass
      messageExpression: "'the ' + variables.adopted[0] + ' cannot be edited once a pod exists; create a new pod'"
      reason: Forbidden
    {{- end }}
    - expression: >-
        !oldObject.spec.?schedulingGates.orValue([]).exists(gate, gate.name == 'bobbin.io/turn')
        || object.spec.?schedulingGates.orValue([]).exists(gate, gate.name == 'bobbin.io/turn')
        || variables.mayBypass
      message: only Bobbin may remove the gate bobbin.io/turn; `bobbin explain` says why the pod waits
      reason: Forbidden
    - expression: >-
        request.?subResource.orValue('') != 'resize'
        || !('bobbin.io/requests' in variables.before || variables.before[?'bobbin.io/charged-class'].orValue('') == 'opportunistic')
        || variables.mayBypass
      message: only Bobbin may resize an opportunistic pod
      reason: Forbidden
    {{- if .Values.guards.allowResize }}
    # A Binding may be on its way for the old size, and would land whatever the new one is.
    - expression: >-
        request.?subResource.orValue('') != 'resize'
        || {{ $elsewhere }}
        || oldObject.spec.?nodeName.orValue('') != ''
        || oldObject.spec.?schedulingGates.orValue([]).exists(gate, gate.name == 'bobbin.io/turn')
        || variables.mayBypass
      message: a pod that Bobbin has released cannot be resized until it is bound
      reason: Forbidden
    {{- else }}
    - expression: >-
        request.?subResource.orValue('') != 'resize' || {{ $elsewhere }} || variables.mayBypass
      message: on this cluster a pod that Bobbin schedules cannot be resized; create a new pod
      reason: Forbidden
    {{- end }}
    # Bobbin leaves a DaemonSet's pods alone, so a queued pod must not become one.
    - expression: >-
        {{ $elsewhere }}
        || !{{ include "bobbin.isDaemon" "object" }}
        || {{ include "bobbin.isDaemon" "oldObject" }}
        || variables.mayBypass
      message: a pod that Bobbin schedules cannot be given to a DaemonSet
      reason: Forbidden
{{- if $adopt.readsOwners }}
---
# A pod keeps the queue that its owner named when it was made. This keeps a job's later pods with its first.
{{ include "bobbin.policy" (list . "-owners") }}
  matchConstraints:
    resourceRules:
      {{- range $group, $plurals := $adopt.finite }}
      - { apiGroups: [{{ $group }}], apiVersions: ["*"], operations: [UPDATE], resources: [{{ join ", " $plurals }}] }
      {{- end }}
  variables:
    - name: isSuspended
      expression: >-
        [dyn(oldObject), dyn(object)].exists(job, job.?spec.?suspend.orValue(false) || job.?spec.?runPolicy.?suspend.orValue(false))
  validations:
    {{- range $adopt.keys }}
    {{- if and .onOwners (eq .field "queue") }}
    - expression: >-
        !oldObject.metadata.?{{ .in }}[?'{{ .name }}'].hasValue()
        || oldObject.metadata.?{{ .in }}[?'{{ .name }}'] == object.metadata.?{{ .in }}[?'{{ .name }}']
        || variables.isSuspended || {{ include "bobbin.mayBypass" $ }}
      message: the {{ trimSuffix "s" .in }} {{ .name }} can be edited only while the job is suspended
      reason: Forbidden
    {{- end }}
    {{- end }}
{{- end }}
---
# A Binding's annotations land on the pod.
{{ include "bobbin.policy" (list . "-bindings") }}
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, bindings] }
  validations:
    - expression: >-
        !(object.metadata.?annotations.orValue({}).exists(key, key.startsWith('bobbin.io/'))
        || 'bobbin.io/queue' in object.metadata.?labels.orValue({}))
        || {{ include "bobbin.mayBypass" . }}
      message: only Bobbin may write bobbin.io annotations through a Binding
      reason: Forbidden
{{- end }}
