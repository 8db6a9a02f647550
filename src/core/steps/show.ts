import { sendRelease } from '../lifecycle/releases.js';
import type { Account } from '../model/account.js';
import type { PendingAsk } from '../model/ask.js';
import type { Lane } from '../model/lane.js';
import type { Pod } from '../model/pod.js';
import type { Queue } from '../model/queue.js';
import type { Shape } from '../model/shape.js';
import type { State } from '../model/state.js';
import { everFits } from '../rules/eligibility.js';
import { appRefusal } from '../rules/limits.js';
import { overMax } from '../rules/quota.js';
import { requestFor } from '../search/proposal.js';
import { NOTHING, plus, type Resources } from '../values/resources.js';

/** How long a pod stays gated first: one that starts soon anyway then causes no failed attempt or needless scale-up. */
const SHOW_AFTER = 2000;
/** Pods that fit no node are shown up to this many times `podsPerQueue`, as each shape may need another node group. */
const HOPELESS_KINDS = 4;

/** Lifts the gates of pods that lack only node room, since autoscalers see no gated pod. */
export function showToAutoscalers(state: State, lane: Lane): void {
  const { account } = lane.branch;
  const { queue } = account;
  const { podsPerQueue } = state.settings.autoscaler;
  const shape = lane.head?.shape as Shape;
  const most = podsPerQueue + (setAside(state, queue, shape).pods ?? 0);
  const limit = isHopeless(state, shape) ? Math.min(most, podsPerQueue * HOPELESS_KINDS) : most;
  if (queue.shown.pods >= limit) return;
  const asks: PendingAsk[] = [];
  for (const { ask } of lane.tickets.ordered()) if (ask.home !== account || asks.push(ask) >= podsPerQueue) break;

  let apps = queue.runningApps;
  for (const ask of asks) {
    if (!ask.app.isRunning && ++apps > (queue.settings.maxRunningApps ?? Infinity)) return;
    const wanted: Pod[] = [];
    for (const pod of ask.inOrder()) if (wanted.push(pod) >= Math.max(ask.quorum, podsPerQueue)) break;
    // A gang's minimum is shown whole or not at all, since nodes for a part of it would be of no use.
    for (let count = ask.quorum, from = 0; count <= wanted.length; from = count++) {
      if (queue.shown.pods >= limit) return;
      if (!show(state, ask, account, wanted.slice(0, count), from)) break;
    }
  }
}

/** Lifts the gates of the pods from index `from` on, if all of `pods` together would be within the limits. */
function show(state: State, ask: PendingAsk, leaf: Account, pods: readonly Pod[], from: number): boolean {
  const gated = pods.slice(from).filter((pod) => pod.gate === 'on');
  if (gated.length === 0) return true;
  if (gated.some(({ template }) => template?.spec.expected.hasDeadline) && shouldGetRoom(state, ask)) return false;
  const at = gated.reduce((latest, pod) => Math.max(latest, pod.since + SHOW_AFTER, pod.restsUntil), 0);
  if (state.now < at) {
    state.reviewBy(at);
    return false;
  }
  const { size } = requestFor(ask, leaf, gated);
  const isOver = (account: Account): boolean =>
    overMax(account, 'shown', size, setAside(state, account.queue, ask.shape)) !== undefined;
  if (leaf.lineage.some(isOver) || appRefusal(requestFor(ask, leaf, pods), [...ask.reserved])) return false;
  for (const pod of gated) sendRelease(state, pod);
  return true;
}

/** The size of the shown pods of other shapes that fit no node. A node may never come, so they use up no limit. */
function setAside(state: State, queue: Queue, own: Shape): Resources {
  let total = NOTHING;
  for (const [shape, count] of queue.shownShapes) {
    if (shape !== own && isHopeless(state, shape)) total = plus(total, shape.size, count);
  }
  return total;
}

/** Showing a held Job resumes it and starts its deadline, which is worth it only if it needs a new node. */
function shouldGetRoom(state: State, ask: PendingAsk): boolean {
  return !isHopeless(state, ask.shape) && ask.reservation?.start?.at !== Infinity;
}

function isHopeless({ partitions }: State, shape: Shape): boolean {
  for (const partition of partitions.values()) if (everFits(shape, partition)) return false;
  return true;
}
