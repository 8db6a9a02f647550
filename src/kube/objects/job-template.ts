import type {
  V1Container,
  V1Job,
  V1LimitRange,
  V1Pod,
  V1PodSpec,
  V1PriorityClass,
  V1RuntimeClass,
  V1Toleration,
} from '@kubernetes/client-node';
import type { PodRef } from '../../core/values/pod-spec.js';
import { APP_PRIORITY, CHARGED_OVERRIDE, GATE, MOVE_TO, REQUESTS } from '../names.js';

/** What the API server's admission reads to complete a pod. */
export interface PodDefaults {
  readonly limitRanges: readonly V1LimitRange[];
  readonly priorityClasses: ReadonlyMap<string, V1PriorityClass>;
  readonly runtimeClasses: ReadonlyMap<string, V1RuntimeClass>;
}

/** No pod's name has a slash, so this tells a template from a pod. */
const PREFIX = 'job/';
/** These count only on the Job itself, where they are guarded. */
const OF_OPERATORS = [MOVE_TO, APP_PRIORITY, CHARGED_OVERRIDE];
const TOLERATED_BY_DEFAULT = ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable'];

/** The Job whose template this is. Undefined for a pod. */
export function jobOf({ uid, namespace, name }: PodRef): PodRef | undefined {
  return name.startsWith(PREFIX)
    ? { uid: uid.split('/')[0] ?? uid, namespace, name: name.slice(PREFIX.length) }
    : undefined;
}

/** The Job's first pod as the API server would admit it, behind Bobbin's gate. What other webhooks add is not known. */
export function podOfJob({ metadata = {}, spec: job }: V1Job, defaults: PodDefaults): V1Pod {
  const { uid = '', name = '', namespace, resourceVersion, creationTimestamp } = metadata;
  const { metadata: given, spec: written = { containers: [] } } = job?.template ?? {};
  const annotations = { ...given?.annotations };
  for (const key of [...OF_OPERATORS, REQUESTS]) delete annotations[key];
  for (const key of OF_OPERATORS) if (metadata.annotations?.[key]) annotations[key] = metadata.annotations[key];
  if (job?.completionMode === 'Indexed') annotations['batch.kubernetes.io/job-completion-index'] = '0';
  const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name, uid, controller: true }];
  const complete = (container: V1Container): V1Container => withDefaults(container, defaults.limitRanges);
  return {
    metadata: {
      uid,
      name: PREFIX + name,
      namespace,
      resourceVersion,
      creationTimestamp,
      labels: given?.labels,
      annotations,
      ownerReferences,
    },
    spec: {
      ...written,
      ...priorityOf(written, defaults),
      ...runtimeOf(written, defaults),
      containers: written.containers.map(complete),
      initContainers: written.initContainers?.map(complete),
      schedulingGates: [...(written.schedulingGates ?? []), { name: GATE }],
    },
  };
}

/** A limit stands in for a missing request before any LimitRange does. */
function withDefaults(container: V1Container, ranges: readonly V1LimitRange[]): V1Container {
  let { limits } = container.resources ?? {};
  let requests = { ...limits, ...container.resources?.requests };
  for (const item of ranges.flatMap(({ spec }) => spec?.limits ?? [])) {
    if (item.type !== 'Container') continue;
    // The API's own JSON has `default`, which the client's type calls `_default`.
    limits = { ...(item as { default?: typeof limits }).default, ...limits };
    requests = { ...item.defaultRequest, ...requests };
  }
  return { ...container, resources: { ...container.resources, limits, requests } };
}

function priorityOf({ priorityClassName }: V1PodSpec, { priorityClasses }: PodDefaults): Partial<V1PodSpec> {
  const found = priorityClassName
    ? priorityClasses.get(priorityClassName)
    : [...priorityClasses.values()].find(({ globalDefault }) => globalDefault);
  return { priority: found?.value ?? 0, preemptionPolicy: found?.preemptionPolicy };
}

/** In the order of the API server's plugins, so that the constraints are those of the real pods to the letter. */
function runtimeOf(spec: V1PodSpec, { runtimeClasses }: PodDefaults): Partial<V1PodSpec> {
  const { overhead, scheduling } = runtimeClasses.get(spec.runtimeClassName ?? '') ?? {};
  const own = spec.tolerations ?? [];
  const covers = (taint: string, { key, effect }: V1Toleration): boolean =>
    (!key || key === taint) && (!effect || effect === 'NoExecute');
  const added = TOLERATED_BY_DEFAULT.filter((taint) => !own.some((each) => covers(taint, each))).map((key) => ({
    key,
    operator: 'Exists',
    effect: 'NoExecute',
    tolerationSeconds: 300,
  }));
  return {
    overhead: overhead?.podFixed,
    nodeSelector: scheduling?.nodeSelector ? { ...spec.nodeSelector, ...scheduling.nodeSelector } : spec.nodeSelector,
    tolerations: [...own, ...added, ...(scheduling?.tolerations ?? [])],
  };
}
