import { refreshShares } from '../ledger/entitlements.js';
import { Application } from '../model/application.js';
import type { Pod } from '../model/pod.js';
import type { Queue } from '../model/queue.js';
import type { Read } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { retire } from '../model/tree.js';
import { appIdOf, targetOf } from '../rules/placement.js';
import { overrideKeyOf, isLive, isQueued, subjectOf, under } from '../rules/overrides.js';
import { transferRefusal, transferTimeRefusal } from '../rules/transfer.js';
import type { Restamp } from '../values/pod-spec.js';
import {
  type Answer,
  type Denial,
  type OverrideKind,
  OVERRIDE_KINDS,
  priorityIn,
  type Override,
} from '../values/override.js';
import { leafOf, userIn } from './applications.js';
import { impose } from './overrides.js';
import { update } from './pods.js';

type Denied = { readonly denial: Denial; readonly pod?: string };
type Terms = Pick<Override, 'queue' | 'priority'>;

/**
 * Grants or denies each move or priority request on the pod. A grant applies at once to the whole application. A denial
 * changes nothing, and neither does answering a granted request again.
 */
export function answerRequests(state: State, pod: Pod): Answer[] {
  return OVERRIDE_KINDS.flatMap((overrideKind) => {
    const asked = pod.spec.overrideRequests?.[overrideKind];
    return asked === undefined ? [] : { overrideKind, asked, ...decide(state, pod, overrideKind, asked) };
  });
}

/** What to write on the pod. Undefined while its Binding is in flight, whose stamps may predate the override. */
export function restampOf({ spec, phase, ref }: Pod): Restamp | undefined {
  if (phase === 'binding') return undefined;
  const { version, override, stamp, isUnrecorded, overrideRequests } = spec;
  // A finished pod that carries a request may be all that is left of its application, so it records the override too.
  return { pod: ref, version, ...(override && (isUnrecorded || overrideRequests) && { override, stamp }) };
}

function decide(
  state: State,
  requester: Pod,
  overrideKind: OverrideKind,
  asked: string,
): Denied | { override: Override; running: number; waiting: number } {
  const { spec } = requester;
  if (!isQueued(state, spec)) return { denial: { kind: 'not-queued' } };
  const subject = subjectOf(state, spec);
  const key = overrideKeyOf(spec.namespace, subject);
  const members = [...state.pods.values()].filter(
    ({ spec: each }) =>
      each.namespace === spec.namespace &&
      overrideKeyOf(each.namespace, subjectOf(state, each)) === key &&
      isQueued(state, each),
  );
  const live = members.filter((pod) => isLive(pod.spec));
  // A controller may be about to make the next pod.
  if (live.length === 0 && spec.controllerUid === undefined) return { denial: { kind: 'app-ended' } };
  const last = (live[0] ?? requester).spec.override;
  const terms = overrideKind === 'move' ? move(state, requester, members, asked) : prioritize(members, asked, last);
  if ('denial' in terms) return terms;
  const { queue, priority = last?.priority } = terms;
  const isAstray = queue !== undefined && live.some(({ queuePath }) => queuePath !== queue);
  const after = state.overriddenApps.byKey.get(key)?.override.serial ?? 0;
  const override =
    last && last.queue === queue && last.priority === priority && !isAstray
      ? last
      : { ...subject, serial: Math.max(after + 1, Math.floor(state.time.toDate(state.now))), queue, priority };
  if (override !== last) impose(state, new Map(members.map((pod) => [pod, under(state, pod.spec, override)])), update);
  const running = live.filter(hasStarted).length;
  return { override, running, waiting: live.reduce((total, { copies }) => total + 1 + copies, -running) };
}

/** Keeps the last move, unless pods started elsewhere while its queue was gone: no limit was checked for those. */
function prioritize(members: readonly Pod[], asked: string, last: Override | undefined): Terms | Denied {
  const priority = priorityIn(asked.trim());
  if (priority === undefined) return { denial: { kind: 'bad-priority', value: asked } };
  const isWhole = members.every((pod) => !hasStarted(pod) || pod.queuePath === last?.queue);
  return { priority, queue: isWhole ? last?.queue : undefined };
}

function move(state: State, { spec }: Pod, members: readonly Pod[], asked: string): Terms | Denied {
  const target = targetOf(state, spec, asked.trim());
  if (target.kind === 'refused') return { denial: target.refusal };
  const queue = leafOf(state, target, spec.namespace) as Queue;
  const denied = objection(state, appIdOf(spec.namespace, subjectOf(state, spec).app), members, queue);
  if (target.kind === 'on-demand' && queue.apps.size === 0) {
    // The leaf was made only to check its limits. The first pod to arrive makes it again.
    retire(queue);
    state.tree.prune(queue);
  }
  return denied ?? { queue: queue.path };
}

/** Why the move is denied, if it is. Only started pods must fit; the others will wait for a turn in the target. */
function objection(state: State, id: string, members: readonly Pod[], queue: Queue): Denied | undefined {
  const movers = members.filter((pod) => pod.app?.queue !== queue);
  for (const pod of movers) {
    const denial = isLive(pod.spec) && transferTimeRefusal(pod, hasStarted(pod), queue);
    if (denial) return { denial, pod: pod.title };
  }
  refreshShares(state);
  const charges = movers.flatMap((pod) => (hasStarted(pod) && pod.charge ? [pod.charge] : []));
  const userOf = ({ spec }: Read<Pod>): string => spec.stamp?.user ?? userIn(queue, spec);
  const denial = transferRefusal(queue.apps.get(id) ?? new Application(queue, id), charges, userOf);
  return denial && { denial };
}

function hasStarted({ phase, grant }: Pod): boolean {
  return phase === 'bound' || (phase === 'binding' && !grant?.barrier);
}
