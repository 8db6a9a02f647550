import type { V1Pod } from '@kubernetes/client-node';
import { DEFAULT_SCHEDULER, type DueLimit, type PodSpec } from '../../core/values/pod-spec.js';
import type { Translation } from '../../kube/adoption/translation.js';
import { CHARGED_OVERRIDE, EVICT_AT, GATE, QUEUE, REQUESTS, STAMPS, WOKEN } from '../../kube/names.js';
import { quotaAgainstShaping, quotaAgainstTimeLimit, unshape } from '../../kube/shaping/resource-quotas.js';
import { shape } from '../../kube/shaping/shape.js';
import type { Admitter, Decision } from './admission.js';
import { awaitsQueue, newSpecOf, waitsInForeignQueue } from './adoption.js';
import { patchBetween } from './json-patch.js';
import { withLimit, withoutQueueLimit } from './time-limit.js';
import { warningsFor } from './warnings.js';

/** Called again on its own result when a later webhook changes the pod, so every step is repeatable. */
export function decideCreation(given: V1Pod, dryRun: boolean, admitter: Admitter, translation?: Translation): Decision {
  const { schedulerName } = admitter.scheduler.settings;
  const countsClaims =
    Boolean(given.spec?.resourceClaims?.length) && (!admitter.ready() || admitter.countsClaims?.() !== false);
  // The creator may have copied these from another pod. Only `bobbin.io/requests` can be this webhook's own work.
  const unstamped = without(withoutQueueLimit(given), [...STAMPS, CHARGED_OVERRIDE, WOKEN, EVICT_AT]);
  const plain = without(unstamped, [REQUESTS]);
  const specOf = (pod: V1Pod): PodSpec => newSpecOf(pod, translation, schedulerName);
  const asWritten = specOf(plain);
  const leftAlone = (): Decision => ({ result: 'unmanaged', patch: patchBetween(given, withGate(plain, false)) });
  if (!isPlaceable(asWritten, schedulerName)) return leftAlone();

  const opportunistic = asWritten.class === 'opportunistic';
  const shaped = opportunistic ? shape(unstamped, [...admitter.limitRanges(asWritten.namespace)]) : undefined;
  const spec = {
    ...(shaped ? specOf(shaped.pod) : asWritten),
    createdAt: admitter.now?.() ?? Date.now(),
    untimedQuota: quotaAgainstTimeLimit(plain, admitter.resourceQuotas?.(asWritten.namespace)),
  };
  const ready = admitter.ready();
  // A pod that will be gated whatever the answer must not take room from those that are let through.
  // Only its claims tell how many devices a pod takes.
  const held = !ready || spec.gated === true || translation?.hold !== undefined || countsClaims;
  const answer = admitter.scheduler.admit(spec, dryRun || held);
  if (answer.kind === 'unmanaged') return leftAlone();
  if (answer.kind === 'refused' && waitsInForeignQueue(translation, answer.refusal)) return leftAlone();
  // Before the first list a worker's driver is unknown, and with it the worker's queue.
  const premature = !ready && answer.kind === 'refused' && ['not-ready', 'no-queue'].includes(answer.refusal.kind);
  const isOpen = awaitsQueue(translation) && !spec.flaw;
  if (answer.kind === 'refused' && !premature && !isOpen) return { result: 'refused', refusal: answer.refusal };

  const gate = held || answer.kind !== 'admitted' || answer.gate;
  const due = answer.kind === 'admitted' ? answer.due : undefined;
  const isCapped = answer.kind === 'admitted' && answer.hasOpportunisticMax && !isOpen;
  const sized = shaped && ((!isCapped && unshapedForQuota(unstamped, due, admitter)) || shaped);
  // The queue's limit depends on the pod's driver or owner too. If those are unknown yet, the leader writes it later.
  const pod = withLimit(withGate(sized?.pod ?? plain, gate), (ready && !isOpen) || !due?.ofQueue ? due : undefined);
  const inherited: Record<string, string> =
    answer.kind === 'admitted' && answer.inherited && !isOpen ? { [QUEUE]: answer.queue } : {};
  const added = answer.kind === 'admitted' && !isOpen ? answer.tolerations : undefined;
  const tolerating = added && { tolerations: [...(pod.spec?.tolerations ?? []), ...added] };
  const admitted: V1Pod = {
    metadata: { annotations: { ...pod.metadata?.annotations, ...translation?.pinned, ...inherited } },
    spec: pod.spec && { ...pod.spec, schedulerName, ...tolerating },
  };
  return {
    result: gate ? 'gated' : 'ungated',
    patch: patchBetween(given, admitted),
    warnings: [...warningsFor(given, spec, countsClaims), ...(sized?.warnings ?? [])],
  };
}

/** The pod with its own requests, if lowering them would get it past a ResourceQuota. */
function unshapedForQuota(
  given: V1Pod,
  due: DueLimit | undefined,
  admitter: Admitter,
): ReturnType<typeof shape> | undefined {
  const pod = unshape(given);
  const quotas = admitter.resourceQuotas ? admitter.resourceQuotas(pod.metadata?.namespace ?? '') : [];
  const cause = quotaAgainstShaping(withLimit(pod, due), quotas);
  if (cause === undefined) return undefined;
  const effect = 'so this opportunistic pod keeps its requests, and needs room that nobody has requested';
  return { pod, warnings: [`${cause}, ${effect}; an opportunisticMax on its queue would let it use idle room`] };
}

function isPlaceable(spec: PodSpec, ours: string): boolean {
  return !spec.daemon && !spec.nodeName && (spec.schedulerName === DEFAULT_SCHEDULER || spec.schedulerName === ours);
}

function without(pod: V1Pod, keys: readonly string[]): V1Pod {
  const annotations = { ...pod.metadata?.annotations };
  for (const key of keys) delete annotations[key];
  return { ...pod, metadata: { ...pod.metadata, annotations } };
}

/** Nobody would ever remove a copied gate from a pod that Bobbin does not manage, so that goes too. */
function withGate(pod: V1Pod, gate: boolean): V1Pod {
  const gates = pod.spec?.schedulingGates ?? [];
  if (!pod.spec || gates.some(({ name }) => name === GATE) === gate) return pod;
  const schedulingGates = gate ? [...gates, { name: GATE }] : gates.filter(({ name }) => name !== GATE);
  return { ...pod, spec: { ...pod.spec, schedulingGates } };
}
