import { backoffOf } from '../lifecycle/causes.js';
import type { Lapses } from '../model/pod.js';
import type { Account, Pod, Shape, State } from '../model/read-only.js';
import { everFits, suits } from '../rules/eligibility.js';
import { delayOf } from '../rules/locality.js';
import { isOwedByBorrower } from '../rules/standing.js';
import { debtIn, mayEvict } from '../rules/victims.js';
import type { AskRequest } from '../search/proposal.js';
import { mayFit } from '../search/room.js';
import { payersOf, SEARCH_WIDTH } from '../search/victim-pool.js';
import { keyOf, lacking, NOTHING } from '../values/resources.js';
import type { Refusal, Starved } from '../values/refusal.js';

/** Set if another queue holds room that the request is owed. */
export function starvation(state: State, request: AskRequest, limit?: { queue: string; resource: string }): Starved {
  const { asker: ask, account } = request;
  if (ask.class !== 'guaranteed' || limit?.queue === account.queue.path) return {};
  const names = limit && [limit.resource];
  if (!isOwedByBorrower(request, names) && !hasDebtor(state, request, names)) return {};
  const { enabled, observeOnly } = state.settings.reclaim;
  if (observeOnly) return { starved: 'observe-only' };
  if (!enabled) return { starved: 'reclaim-off' };
  if (ask.neverPreempts) return { starved: 'never-preempts' };
  if (!request.pods.every((pod) => mayEvict(state, pod))) return { starved: 'unproven' };
  const shields = [...new Set(ask.tickets.flatMap((ticket) => ticket.shields))];
  return { starved: 'no-victims', ...(shields.length > 0 && { shields }) };
}

/** By account. A job's pods are asked about one after another, and each answer would walk the queue tree. */
const lastAnswers = new WeakMap<Account, { readonly key: string; readonly answer: boolean }>();

function hasDebtor(state: State, request: AskRequest, names?: string[]): boolean {
  const { account, pods, size } = request;
  const key = [state.changes, account.partition.version, pods[0]?.shape?.id, keyOf(size), names].join('|');
  let last = lastAnswers.get(account);
  if (last?.key !== key) lastAnswers.set(account, (last = { key, answer: findsDebtor(state, request, names) }));
  return last.answer;
}

/** Whether one of the first pods that might owes the request something which its node lacks, or else `names`. */
function findsDebtor(state: State, request: AskRequest, names?: string[]): boolean {
  let left = SEARCH_WIDTH;
  for (const { charges } of payersOf(request)) {
    for (const charge of charges.items) {
      if (left-- === 0) return false;
      if (!names && !suits(request.pods[0] as Pod, charge.node)) continue;
      const lacks = names ?? lacking(request.size, charge.node.free);
      if (debtIn(state, { request, reclaims: true, lacks, takenFrom: () => NOTHING }, charge)) return true;
    }
  }
  return false;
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
