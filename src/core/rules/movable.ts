// Which running pods defragmentation may move to another node, and when that is worth it.
import type { Application, Charge, Node, Pod, State } from '../model/read-only.js';
import { dominantShare } from '../values/resources.js';
import { mayUse } from './eligibility.js';
import { destinationOf } from './placement.js';
import type { Outlook } from './plan.js';
import { overMax } from './quota.js';
import { countsOn, restarterOf } from './restarts.js';
import type { Request } from './standing.js';
import { overMaxTime } from './time-limits.js';
import { isEvictable } from './victims.js';

/** These controllers replace one pod and leave its peers alone. Under an operator, an eviction may end the whole job. */
const REPLACE_ONE_POD: ReadonlySet<string | undefined> = new Set(['Job', 'ReplicaSet', 'StatefulSet']);
/** The replacement of a moved pod stays where it is for this long. */
export const MOVED_AT_MOST_EVERY = 3_600_000;
/** The most pods that are moved for one pod or gang. */
const MOST_MOVED = 16;

/** Whether the pod may be moved for the request, if some other node has room for it. */
export function isMovable(state: State, { asker }: Request, charge: Charge): boolean {
  const { pod, kind, account } = charge;
  const { spec, runsSince = state.now } = pod;
  if (kind !== 'guaranteed' || !account?.queue.has('preemptible') || spec.priority > asker.priority) return false;
  if (!isEvictable(state, pod) || pod.isLingering) return false;
  if (spec.stamp?.moved && state.now < runsSince + MOVED_AT_MOST_EVERY) return false;
  const isAlone = !pod.gang && spec.role !== 'driver' && !spec.sharesClaim && !restarterOf(state, charge);
  if (!isAlone || !REPLACE_ONE_POD.has(spec.controller) || !wouldStartAgain(state, charge)) return false;
  // A move begins the pod's time limit again, and for a while counts twice against a `max`.
  for (const ask of state.reserving) if (ask !== asker && countsOn(ask, charge, account.queue)) return false;
  return true;
}

/** Whether the pod's replacement could start on the node, once the plan is carried out. */
export function mayMoveTo(state: State, pod: Pod, node: Node, plan: Outlook): boolean {
  return mayUse(state, pod, node, plan) && !state.failingNodes.excludes(pod.app as Application, node.name, state.now);
}

/** Whether the pod's replacement would be queued as the pod was, with no back-off. The config may have changed since. */
export function wouldStartAgain(state: State, { pod: { spec, app }, account, size, node }: Charge): boolean {
  if (app?.backoffOf(spec) || state.startBackoffs.get(spec.controllerUid ?? '')?.backoff.holdsAt(state.now))
    return false;
  const home = destinationOf(state, { ...spec, createdAt: Infinity });
  if (home.kind !== 'leaf' || home.queue !== account?.queue || overMaxTime(spec, home)) return false;
  const { queue } = home;
  if (queue.isPaused || queue.isSpent || (queue.hasHardBudget && spec.timeLimit !== undefined)) return false;
  return queue.mayUse(node.partition.name) && !account.lineage.some((each) => overMax(each, 'placed', size, size));
}

/**
 * Whether moving the pods gains more than it costs, if the request's room would be free by itself at `freeAt`. The gain
 * is the request's size times the wait that it saves. The cost is each pod's size times its run so far, which it must do
 * again; a service loses no work.
 */
export function isWorthMoving(state: State, request: Request, pods: readonly Pod[], freeAt: number): boolean {
  const { now, settings } = state;
  const whole = request.account.partition.size;
  const goneAt = now + settings.reclaim.grace + Math.max(0, ...pods.map(({ spec }) => spec.grace ?? 0));
  const saved = freeAt - goneAt - settings.reservations.moveAfter;
  let lost = 0;
  for (const { spec, size, runsSince = now } of pods)
    if (!spec.service) lost += dominantShare(size, whole) * (now - runsSince);
  return pods.length <= MOST_MOVED && dominantShare(request.size, whole) * saved > lost;
}
