{{- if .Values.guards.enabled }}
{{- $variables := `variables:
    - name: before
      expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
    - name: after
      expression: object.metadata.?annotations.orValue({})` }}
{{- $isOperators := "key in ['bobbin.io/move-to', 'bobbin.io/app-priority', 'bobbin.io/charged-ruling']" }}
# A held Job has no pods, so an operator's move or priority is kept on the Job.
{{ include "bobbin.policy" (list . "-jobs") }}
    - name: has-an-operators-key
      expression: >-
        [object, oldObject].exists(job, job != null && job.metadata.?annotations.orValue({}).exists(key, {{ $isOperators }}))
  matchConstraints:
    resourceRules:
      - { apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, jobs/status] }
  {{ $variables }}
    - name: edited
      expression: >-
        [variables.before, variables.after].exists(side, side.exists(key,
        {{ $isOperators }} && variables.before[?key] != variables.after[?key]))
  validations:
    - expression: "!variables.edited || {{ include "bobbin.mayBypass" . }}"
      message: to move or prioritize an application is for operators, and needs the verb bypass on guards.bobbin.io
      reason: Forbidden
    # A controller may have every right, and copies what a tenant wrote in its template.
    - expression: >-
        oldObject != null || !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))
      message: to move or prioritize an application is for operators, and cannot come from a Job template
      reason: Forbidden
---
# RBAC can only grant the whole of a Job. This narrows Bobbin's right to its own annotations, and to resuming what it held.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "bobbin.clusterMetadata" (list . "-resumes") | nindent 2 }}
spec:
  policyName: {{ include "bobbin.name" . }}-resumes
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "bobbin.clusterMetadata" (list . "-resumes") | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConditions:
    - name: by-bobbin
      expression: >-
        {{ include "bobbin.byBobbin" . }}
  matchConstraints:
    resourceRules:
      - { apiGroups: [batch], apiVersions: [v1], operations: [UPDATE], resources: [jobs] }
  {{ $variables }}
  validations:
    - expression: >-
        [dyn(object.spec), dyn(oldObject.spec)].all(spec, spec.all(key,
        dyn(object.spec)[?key] == dyn(oldObject.spec)[?key]
        || (key == 'suspend' && !object.spec.suspend && 'bobbin.io/held' in variables.before)))
        && object.metadata.?labels == oldObject.metadata.?labels
        && object.metadata.?finalizers == oldObject.metadata.?finalizers
        && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
        && [variables.before, variables.after].all(side, side.all(key,
        variables.before[?key] == variables.after[?key] || (key.startsWith('bobbin.io/') && key != 'bobbin.io/held')
        || (key == 'bobbin.io/held' && !(key in variables.after))))
      message: Bobbin may change only its own annotations on a Job, and resume one that it holds
      reason: Forbidden
{{- end }}
