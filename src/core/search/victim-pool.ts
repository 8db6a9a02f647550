import { byVictimOrder } from '../model/charge.js';
import type { Account, Charge, Node, Shape, State } from '../model/read-only.js';
import { type Need, withoutRules } from '../rules/eligibility.js';
import { reachOf } from '../rules/locality.js';
import type { Outlook } from '../rules/plan.js';
import { mayBeOwed, mayOwe } from '../rules/debts.js';
import { repellents } from '../rules/inter-pod.js';
import { measuresOf, opportunisticAtMax, overService, type Powers } from '../rules/victims.js';
import { outstayersOfBookings } from '../rules/windows.js';
import { NOTHING, type Resources } from '../values/resources.js';
import type { AskRequest } from './proposal.js';
import { nodesFreedBy, nodesWithRoom } from './room.js';

/** How many possible victims one search looks at. The next goes on where it stopped. */
export const SEARCH_WIDTH = 256;
/** How many of the least allocated nodes it looks at. */
const EMPTIEST = 32;

/** The charges that might be evicted for the request, in eviction order. */
export function* possibleVictims(
  state: State,
  request: AskRequest,
  { reclaims, deadlocked, movable }: Powers,
): Generator<Charge> {
  const { asker, account, size, pods } = request;
  const repelled = [...new Set(pods.flatMap(({ interPod }) => (interPod ? repellents(interPod) : [])))];
  // These come first, so that a node where one victim frees both room and headroom is among those compared.
  const atMax = opportunisticAtMax(account, size);
  yield* atMax;
  for (const { charge } of account.partition.opportunisticPods) {
    if (!charge || charge.isLeaving || atMax.has(charge)) continue;
    if (lacksOn(charge, size, account) || repelled.some((each) => each.includes(charge.joins))) yield charge;
  }
  yield* [...(deadlocked ?? [])].flatMap(({ charge }) => charge ?? []).sort(byVictimOrder);
  for (const { charge } of movable ?? []) if (charge?.node.partition === account.partition) yield charge;
  if (!reclaims) return;
  yield* outstayersOfBookings(state, account).sort(byVictimOrder);
  for (const payer of payersOf(request)) if (payer.queue.has('preemptible')) yield* payer.charges.ordered();
  for (const charge of account.queue.has('preemptible') ? account.charges.ordered() : []) {
    if (charge.pod.spec.priority < asker.priority) yield charge;
    // Drivers sort last whatever their priority, so go on while one of lower priority may follow.
    else if (charge.isDriver || account.drivers.pods === 0 || asker.priority <= 0) return;
  }
}

/** The other accounts whose pods may owe the request room, the furthest over its guarantee first, from the root down. */
export function* payersOf(request: AskRequest): Generator<Account> {
  const own = request.account;
  const names = measuresOf({ request, lacks: Object.keys(request.size) });
  function* below(from: Account): Generator<Account> {
    if (from !== own && from.charges.size > 0 && (!from.covers(own) || mayOwe(request, from))) yield from;
    const children = from
      .children()
      .filter((each) => each.covers(own) || (each.allocated.pods > 0 && mayOwe(request, each)))
      .map((account) => ({ account, over: overService(account, names) }));
    for (const { account } of children.sort((a, b) => b.over - a.over)) yield* below(account);
  }
  if (mayBeOwed(request)) yield* below(own.lineage.at(-1) as Account);
}

/** Whether the charge holds something that its node is short of for `size`. */
function lacksOn({ node, request }: Charge, size: Resources, { queue }: Account): boolean {
  const room = node.unlent.size > 0 ? node.lendable(node.room, queue.lender) : node.room;
  return Object.keys(size).some((name) => (request[name] ?? 0) > 0 && (size[name] ?? 0) > (room[name] ?? 0));
}

/** The nodes worth searching: those with room or leaving pods, those of the possible victims, and the emptiest. */
export function nodesToSearch(state: State, request: AskRequest, plan: Outlook, pool: readonly Charge[]): Node[] {
  const { partition } = request.account;
  const allows = reachOf(state, request.asker);
  const shapes = [...new Set(request.pods.flatMap((pod) => pod.shape ?? []))];
  const withRoom = (shape: Shape, need: Need, count: number): readonly Node[] =>
    nodesWithRoom(state, request, shape, count, allows, need);
  const emptiest = ({ scoring, constraints }: Shape): readonly Node[] =>
    partition.sorter.findSome(scoring.ranking('least-allocated'), { size: NOTHING, constraints }, EMPTIEST, allows);
  return [
    ...new Set([
      ...shapes.flatMap((shape) => withRoom(shape, shape, request.pods.length)),
      ...shapes.flatMap((shape) =>
        shape.interPod ? withRoom(shape, withoutRules(shape), SEARCH_WIDTH + request.pods.length) : [],
      ),
      ...nodesFreedBy(plan, partition),
      ...slice(partition.emptying, 0, SEARCH_WIDTH),
      ...pool.map((charge) => charge.node),
      ...shapes.flatMap(emptiest),
    ]),
  ];
}

export function slice<T>(
  items: Iterable<T>,
  skip: number,
  count: number,
  counts: (item: T) => boolean = () => true,
): T[] {
  const taken: T[] = [];
  let index = 0;
  for (const item of items) if (counts(item) && index++ >= skip && taken.push(item) >= count) break;
  return taken;
}
