import type { Pod, State, Ticket } from '../model/read-only.js';
import { isFragmented, proposeDefragmentation } from '../search/defragment.js';
import { requestFor } from '../search/proposal.js';
import type { Refusal } from '../values/refusal.js';
import { atOnce } from '../values/stepwise.js';
import { lifetimeOfSurveys } from './survey.js';

interface Answer {
  readonly movable: number | undefined;
  readonly priority: number;
  readonly changes: number;
  readonly at: number;
}

/** By lane, whose asks would get the same answer. */
const known = new WeakMap<object, Answer>();

/** While defragmentation is off, adds to the reason how many pods it would move for this one. It may cost a search. */
export function withMovable(state: State, pod: Pod, refusal: Refusal): Refusal {
  if (refusal.kind !== 'no-room' && refusal.kind !== 'reserved' && refusal.kind !== 'gang-no-room') return refusal;
  for (const ticket of state.settings.defragment.enabled ? [] : (pod.ask?.tickets ?? [])) {
    const movable = movableFor(state, ticket, pod);
    if (movable) return { ...refusal, movable };
  }
  return refusal;
}

function movableFor(state: State, { ask, account, lane }: Ticket, pod: Pod): number | undefined {
  const { now, changes } = state;
  const last = known.get(lane ?? ask);
  const isFresh = last && ((last.changes === changes && last.at === now) || now < last.at + lifetimeOfSurveys(state));
  if (isFresh && last.priority === ask.priority) return last.movable;
  const request = requestFor(ask, account, ask.isWhole ? undefined : [pod]);
  const proposal = isFragmented(state, request) ? atOnce(proposeDefragmentation(state, request)) : undefined;
  known.set(lane ?? ask, { movable: proposal?.places.size, priority: ask.priority, changes, at: now });
  return proposal?.places.size;
}
