// A preemption may fail after its dry runs. So a reservation that makes way for one is set aside: its room is kept, and
// it is made again once the preemption has ended.
import { type PendingAsk, footprintOfAll } from '../model/ask.js';
import type { Charge } from '../model/charge.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import type { SetAside } from '../model/reservation.js';
import type { State } from '../model/state.js';
import type { Assignment } from '../rules/change.js';
import { BY_LIMITS } from '../rules/forecast.js';
import { leafRefusal } from '../rules/limits.js';
import { NOW } from '../rules/plan.js';
import { startTimeOf } from '../rules/start-time.js';
import { requestFor } from '../search/proposal.js';
import { groupBy } from '../values/group-by.js';
import { mapAmounts, minus, NOTHING } from '../values/resources.js';
import { enact } from './enact.js';
import { giveUpReservation } from './reservations.js';

/** Room is kept for another ask's preemption for at most this long. */
const LONGEST = 600_000;

/** What the ask has reserved. Call before a preemption for `preemptors` drops that. */
export function recordOf({ now }: State, ask: PendingAsk, preemptors: readonly Pod[]): SetAside {
  const { promise } = ask;
  const until = promise && preemptors[0]?.ask === ask ? promise.at : now + LONGEST;
  const charges = [...ask.reserved].map(({ charge }) => charge as Charge);
  return { ask, charges, preemptors, isPromised: promise !== undefined, until };
}

/** Keeps the room of a reservation that has been dropped, but for what its own preemption now holds. */
export function setAside(state: State, record: SetAside): void {
  const { ask, charges, until } = record;
  release(state, ask);
  state.setAside.set(ask, record);
  for (const [node, own] of groupBy(charges, ({ node }) => node)) {
    const rest = minus(footprintOfAll(own.map(({ pod }) => pod)), node.reservedBy.get(ask)?.amounts ?? NOTHING);
    (node.keptFor ??= new Map()).set(
      ask,
      mapAmounts(rest, (amount) => Math.max(0, amount)),
    );
  }
  state.timers.set(record, until, () => state.changed());
}

/** Makes again the reservations whose preemptions have ended, before any other pod can take their room. */
export function restoreReservations(state: State): void {
  for (const record of state.setAside.size > 0 ? [...state.setAside.values()] : []) {
    const { ask, charges, preemptors, until } = record;
    const isWanted = charges.every(({ pod }) => pod.ask === ask);
    const isPreempting = ({ charge }: Pod): boolean => charge?.kind === 'preemption';
    const isPending =
      preemptors.some(isPreempting) || ask.reserved.size > 0 || charges.some(({ node }) => node.hasPreemptions);
    if (isWanted && isPending && state.now < until) continue;
    release(state, ask);
    if (!isWanted) continue;
    // The promised room is free by now, and the victims' room is not.
    if (preemptors[0]?.ask === ask) giveUpReservation(state, ask, 'moved');
    if (ask.reserved.size === 0) restore(state, record);
  }
}

export function release(state: State, ask: PendingAsk): void {
  const record = state.setAside.get(ask);
  if (!record) return;
  state.setAside.delete(ask);
  state.timers.clear(record);
  for (const node of new Set(record.charges.map(({ node }) => node))) {
    node.keptFor?.delete(ask);
    if (node.keptFor?.size === 0) node.keptFor = undefined;
    if (node.spec) node.partition.nodeChanged(node, { gained: true, capacity: false });
  }
  state.changed();
}

function restore(state: State, { ask, charges, isPromised }: SetAside): void {
  const account = charges[0]?.account;
  const isInPlace = ({ node, account }: Charge): boolean => node.partition === account?.partition;
  if (!account || charges.length !== ask.quorum || !charges.every(isInPlace)) return;
  const places = charges.map(({ pod, node }): [Pod, Node] => [pod, node]);
  const request = requestFor(
    ask,
    account,
    charges.map(({ pod }) => pod),
  );
  if (leafRefusal(request)) return;
  const freeAt = isPromised ? startTimeOf(state, request, BY_LIMITS, places, NOW) : Infinity;
  const assignments = charges.map(({ pod, node, kind }) => ({ pod, node, kind }) as Assignment);
  enact(state, { ask, drops: [], assignments, ...(freeAt < Infinity && { startsAt: Math.max(state.now, freeAt) }) });
}
