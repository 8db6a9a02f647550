import { refreshShares } from '../ledger/entitlements.js';
import { userIn } from '../lifecycle/applications.js';
import type { Account } from '../model/account.js';
import { Application } from '../model/application.js';
import type { Partition } from '../model/partition.js';
import type { Pod } from '../model/pod.js';
import type { Queue } from '../model/queue.js';
import { type Read, writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { appRefusal, leafRefusal, maxRefusal } from '../rules/limits.js';
import { tolerationsOf } from '../rules/partition-choice.js';
import { appIdOf, appNameOf, destinationOf, type Home, isOursToPlace } from '../rules/placement.js';
import { overMax, overTotal } from '../rules/quota.js';
import { overridden } from '../rules/overrides.js';
import { askerOf } from '../rules/standing.js';
import { dueLimitOf, overMaxTime } from '../rules/time-limits.js';
import { mayFit } from '../search/room.js';
import { allowsLabel, missingTolerations, type WrittenToleration } from '../values/constraints.js';
import { countedSpec } from '../values/counts-as.js';
import type { DueLimit, PodSpec } from '../values/pod-spec.js';
import type { Refusal } from '../values/refusal.js';
import { equal, mapAmounts, MEASURED, minus, NOTHING, plus, type Resources } from '../values/resources.js';

export type AdmissionAnswer =
  | { readonly kind: 'unmanaged' }
  /**
   * `gate` is false when the pod can be granted at once. `inherited`: the queue is its owner's or its driver's, and
   * must be written on the pod. So must `due`.
   */
  | {
      readonly kind: 'admitted';
      readonly queue: string;
      readonly gate: boolean;
      readonly inherited: boolean;
      readonly due?: DueLimit;
      /** The pod is opportunistic, and its queue or an ancestor sets an `opportunisticMax` on CPU or memory. */
      readonly hasOpportunisticMax?: true;
      /** The `partitionTolerations` of its queue's partitions that the pod lacks. They must be written on it too. */
      readonly tolerations?: readonly WrittenToleration[];
    }
  | { readonly kind: 'refused'; readonly refusal: Refusal };

export function admit(state: State, given: PodSpec, dryRun: boolean): AdmissionAnswer {
  // A pod being admitted is newer than any stop of a queue, whatever date it carries.
  const spec = overridden(state, { ...countedSpec(given, state.settings.countsAs), createdAt: Infinity });
  const destination = isOursToPlace(state, spec) ? destinationOf(state, spec) : ({ kind: 'unmanaged' } as const);
  if (destination.kind === 'unmanaged') return destination;
  if (spec.flaw) return { kind: 'refused', refusal: spec.flaw };
  if (destination.kind === 'refused') return destination;
  const tooLong = overMaxTime(spec, destination);
  if (tooLong) return { kind: 'refused', refusal: tooLong };
  const due = dueLimitOf(state, spec, destination);
  const hasOpportunisticMax = spec.class === 'opportunistic' && writesOpportunisticMax(destination);
  const tolerations = missingTolerations(spec.constraints.tolerations, tolerationsOf(state, destination));
  const terms = {
    ...(due && { due }),
    ...(tolerations.length > 0 && { tolerations }),
    ...(hasOpportunisticMax && { hasOpportunisticMax }),
  };
  if (destination.kind === 'on-demand') {
    const queue = `${destination.parent.path}.${spec.namespace}`;
    return { kind: 'admitted', queue, gate: true, inherited: false, ...terms };
  }
  const [queue, inherited] = [writable<Queue>(destination.queue), destination.inherited ?? false];
  const isAwaited = hasGrantWaiting(state, spec);
  const gate = !isAwaited && !startsAtOnce(state, due ? { ...spec, timeLimit: due.limit } : spec, queue);
  if (!gate && !isAwaited && !dryRun) state.passes.add(queue.path, queue, spec.size, state.now);
  return { kind: 'admitted', queue: queue.path, gate, inherited, ...terms };
}

function writesOpportunisticMax(home: Home): boolean {
  const { lineage } = home.kind === 'leaf' ? home.queue : home.parent;
  const template = home.kind === 'leaf' ? undefined : home.rule.perNamespace?.template;
  return [template, ...lineage.map(({ settings }) => settings)]
    .flatMap((settings) => [settings, ...Object.values(settings?.partitions ?? {})])
    .map((quota) => quota?.opportunisticMax)
    .some((max) => max !== undefined && ('percent' in max || MEASURED.some((name) => name in max.amounts)));
}

/**
 * Whether the pod can skip the gate. In doubt no: a wrong yes costs a refusal at `/filter`, and misleads autoscalers.
 * `before`: what must start first, beside all that waits.
 */
export function startsAtOnce(state: State, spec: PodSpec, queue: Queue, before = NOTHING): boolean {
  if (!isPlain(spec)) return false;
  // Only the leader knows what a budget has left, and any replica may be asked.
  if (queue.lineage.some(({ settings }) => settings.budget)) return false;
  if (state.outstandingGrants >= state.settings.grants.maxOutstanding) return false;
  refreshShares(state);
  state.passes.expire(state.now);
  const { partitionLabel: label } = state.settings;
  const tenure = state.settings.windows && { queuePath: queue.path, user: userIn(queue, spec), spec };
  const takes = (partition: Partition): boolean =>
    queue.mayUse(partition.name) &&
    (label === undefined || allowsLabel(spec.constraints, label, partition.name || undefined)) &&
    queue.accountIn(partition).lineage.every((account) => hasHeadroom(state, account, plus(spec.size, before))) &&
    !leafRefusalAfterAll(state, queue.accountIn(partition), spec) &&
    mayFit(state, partition, partition.unlent.size > 0 || tenure ? { ...spec, lender: queue.lender, tenure } : spec);
  return [...state.partitions.values()].some(takes);
}

function isPlain({ class: podClass, role, gangSize, preferNodes, relations, foreignGate }: PodSpec): boolean {
  return podClass === 'guaranteed' && role !== 'driver' && !gangSize && !preferNodes && !relations && !foreignGate;
}

/** Whether every pod that the pod's Job is yet to make has been granted room. A gate would then only cost a write. */
function hasGrantWaiting({ templates }: State, spec: PodSpec): boolean {
  const placeholders = [...(templates.byUid.get(spec.controllerUid ?? '')?.placeholders ?? [])];
  const isForIt = ({ grant, spec: awaited }: Pod): boolean =>
    grant !== undefined && awaited.namespace === spec.namespace && equal(awaited.size, spec.size);
  return isPlain(spec) && placeholders.length > 0 && placeholders.every(isForIt);
}

/** Whether there is room for the pod after all that waits, and all that the webhook has just let through. */
function hasHeadroom({ passes }: State, account: Account, size: Resources): boolean {
  const passed = passes.of(account.queue);
  return !(account.parent
    ? overMax(account, 'asked', size, NOTHING, passed)
    : overTotal(account, 'asked', size, passed));
}

/**
 * Checks the leaf's limits in the worst case: as if all pods that wait there, or were just admitted, were this user's,
 * and counted both as this application's and as others'.
 */
function leafRefusalAfterAll(state: State, account: Account, spec: PodSpec): Refusal | undefined {
  const { queue } = account;
  const id = appIdOf(spec.namespace, appNameOf(state, spec));
  const app = queue.apps.get(id) ?? new Application(queue, id);
  const ahead = plus(account.pending.amounts, state.passes.of(queue));
  const asker = askerOf({ app, user: userIn(queue, spec), spec });
  return leafRefusal({ asker, account, size: plus(ahead, spec.size) }, [], ahead);
}

/** Refuses growth past a ceiling. The node's room is the kubelet's to judge. */
export function admitResize(state: State, spec: PodSpec, dryRun: boolean): Refusal | undefined {
  if (spec.flaw?.kind === 'too-large') return spec.flaw;
  const pod = state.pods.get(spec.uid);
  const { charge, app } = pod ?? {};
  if (!charge?.account || !app) return spec.stamp && !charge ? { kind: 'not-ready' } : undefined;
  refreshShares(state);
  state.passes.expire(state.now);
  const growth = mapAmounts(minus(spec.size, charge.size), (amount) => Math.max(0, amount));
  const { account: leaf } = charge;
  const isGuaranteed = charge.kind !== 'opportunistic';
  const podClass = isGuaranteed ? 'guaranteed' : 'opportunistic';
  const asker = { ...askerOf({ app, user: pod?.user ?? '', spec }), class: podClass } as const;
  const request = { asker, account: leaf, size: growth };
  const passed = ({ queue }: Read<Account>): Resources =>
    isGuaranteed ? state.passes.of(writable<Queue>(queue)) : NOTHING;
  const refusal = maxRefusal(request, [], passed) ?? appRefusal(request, []);
  if (!refusal && !dryRun) state.passes.add(spec.uid, leaf.queue, growth, state.now);
  return refusal;
}
