import { backoffOf } from '../lifecycle/causes.js';
import type { Lapses } from '../model/pod.js';
import type { Pod, Shape, State } from '../model/read-only.js';
import { everFits } from '../rules/eligibility.js';
import { delayOf } from '../rules/locality.js';
import { isOwedByBorrower } from '../rules/standing.js';
import { mayEvict } from '../rules/victims.js';
import type { AskRequest } from '../search/proposal.js';
import { mayFit } from '../search/room.js';
import type { Refusal, Starvation } from '../values/refusal.js';

/** Set if the queue would stay within its guarantee in a resource that another has borrowed. */
export function starvation(
  state: State,
  request: AskRequest,
  limit?: { queue: string; resource: string },
): { starved?: Starvation } {
  const { asker: ask, account } = request;
  if (ask.class !== 'guaranteed' || limit?.queue === account.queue.path) return {};

  if (!isOwedByBorrower(request, limit && [limit.resource])) return {};
  const { enabled, observeOnly } = state.settings.reclaim;
  if (observeOnly) return { starved: 'observe-only' };
  if (!enabled) return { starved: 'reclaim-off' };
  if (ask.neverPreempts) return { starved: 'never-preempts' };
  return { starved: request.pods.every((pod) => mayEvict(state, pod)) ? 'no-victims' : 'unproven' };
}

/** The reason for a pod with excluded nodes. If all are excluded it is not starved, since no room would help it. */
export function excludedRefusal(state: State, request: AskRequest, pod: Pod): Refusal {
  const lapses = pod.lapses as Lapses;
  const starved = everFits(pod.shape as Shape, request.account.partition) && starvation(state, request);
  return { ...backoffOf(pod, lapses), until: lapses.excludedUntil, barred: pod.excluded?.nodes.size, ...starved };
}

/** The locality delay, if it is why the ask waits. While no node has room the ask gets no turn, so none begins. */
export function bindingDelay(state: State, { asker: ask, account }: AskRequest): ReturnType<typeof delayOf> {
  const delay = delayOf(state, ask);
  return delay && (ask.missedAt !== undefined || mayFit(state, account.partition, ask.shape)) ? delay : undefined;
}
