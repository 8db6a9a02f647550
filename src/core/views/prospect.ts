import { footprintOfAll } from '../model/ask.js';
import type { Account, PendingAsk, Charge, Pod, State } from '../model/read-only.js';
import type { Assignment } from '../rules/change.js';
import { objection } from '../rules/eligibility.js';
import { byEstimatesAt } from '../rules/forecast.js';
import { promiseOf, repelling } from '../rules/start-time.js';
import { requestFor } from '../search/proposal.js';
import { proposeReservation } from '../search/reserve.js';
import { slice } from '../search/victim-pool.js';
import { groupBy } from '../values/group-by.js';
import type { Refusal } from '../values/refusal.js';
import { fits, lacking, minus, plus } from '../values/resources.js';
import type { Blocker, PodView } from './view.js';

const NAMED = 5;

type Prospect = Pick<PodView, 'blockedBy' | 'blockers'>;

/** Cached, since pods that lack the same room have the same pods in their way, and finding those costs a search. */
const known = new WeakMap<object, { readonly changes: number; readonly byKey: Map<string, Prospect> }>();

/** The date by which a waiting pod starts, if that is promised. */
export function startsByOf(state: State, { ask, charge }: Pod): number | undefined {
  return ask && charge && charge.kind !== 'preemption' ? promiseOf(state, ask) : undefined;
}

/** Which pods are in the way of one that has no promise, if it lacks room or headroom. It may cost a search. */
export function blockersOf(state: State, pod: Pod, refusal: Refusal): Prospect {
  const { ask, charge, shape } = pod;
  if (!ask || !shape || charge?.kind === 'preemption' || (charge && ask.promise)) return {};
  const remembered = (owner: object, key: string, find: () => Charge[]): Prospect => {
    let last = known.get(owner);
    if (last?.changes !== state.changes) known.set(owner, (last = { changes: state.changes, byKey: new Map() }));
    if (!last.byKey.has(key)) last.byKey.set(key, named(state, find()));
    return last.byKey.get(key) as Prospect;
  };
  if (refusal.kind === 'queue-max' || refusal.kind === 'headroom-held') {
    const lineage = ask.tickets.find(({ account }) => account.partition.name === refusal.partition)?.account.lineage;
    const account = lineage?.find(({ queue }) => queue.path === refusal.queue);
    return account && refusal.asked <= refusal.limit
      ? remembered(account, refusal.resource, () => under(account, refusal.resource))
      : {};
  }
  if (!['reserved', 'no-room', 'gang-no-room'].includes(refusal.kind)) return {};
  // Pods of one shape search the same nodes, unless a reservation, a gang or preferred nodes confine them.
  const isConfined = charge || ask.isGang || pod.spec.preferNodes;
  return remembered(isConfined ? ask : shape, '', () => onAssigned(state, assignmentsFor(state, pod, ask)));
}

type Place = Pick<Assignment, 'pod' | 'node'>;

/** The nodes that the pod has reserved, or would reserve if no other ask had. */
function assignmentsFor(state: State, pod: Pod, ask: PendingAsk): readonly Place[] {
  if (pod.charge) return [...ask.reserved].flatMap(({ charge }) => charge ?? []);
  const request = requestFor(ask, ask.home as Account);
  const yielding = [...state.reserving].flatMap(({ reserved }) => [...reserved]);
  const assignments = proposeReservation(state, request, byEstimatesAt(state.now), { yielding })?.assignments;
  // A pod blocked only by pods that it would block in turn reserves nothing, so use a node where it is blocked.
  const barred = assignments
    ? []
    : slice(request.account.partition.nodes, 0, 1, (node) => typeof objection(state, pod, node) === 'object');
  return assignments ?? barred.map((node) => ({ pod, node }));
}

function onAssigned(state: State, assignments: readonly Place[]): Charge[] {
  const blockers = new Set(assignments.flatMap(({ pod, node }) => repelling(pod, node)));
  for (const [node, own] of groupBy(assignments, ({ node }) => node)) {
    const size = footprintOfAll(own.map(({ pod }) => pod));
    const leavers = [...node.pods].flatMap(({ charge }) => (charge?.account || charge?.isLeaving ? [charge] : []));
    let room = node.free;
    const awaited: Charge[] = [];
    for (const charge of leavers.sort((a, b) => byExpectedEnd(state, a, b) || b.seq - a.seq)) {
      if (!lacking(size, room).some((name) => charge.request[name])) continue;
      room = plus(room, charge.request);
      awaited.push(charge);
    }
    // A pod that ends later may free all that an earlier one did, which is then not in the way.
    for (const charge of awaited) {
      const without = minus(room, charge.request);
      if (fits(size, without)) room = without;
      else if (charge.kind !== 'placeholder') blockers.add(charge);
    }
  }
  return [...blockers];
}

function byExpectedEnd({ now }: State, a: Charge, b: Charge): number {
  const { endOf: expectedEndOf } = byEstimatesAt(now);
  // Two pods that never end give Infinity - Infinity, which is NaN.
  return expectedEndOf(a) - expectedEndOf(b) || 0;
}

function under(account: Account, resource: string): Charge[] {
  const own = account.charges.items.filter(({ size }) => size[resource]);
  return [...own, ...account.children().flatMap((child) => under(child, resource))];
}

/** Overdue pods come first, and then those with no end, the longest-running first. */
function named(state: State, charges: readonly Charge[]): Prospect {
  if (charges.length === 0) return {};
  const gradeOf = ({ pod: { run } }: Charge): number => (run ? (run.isOverdue ? 0 : 2) : 1);
  const first = charges.toSorted((a, b) => gradeOf(a) - gradeOf(b) || byExpectedEnd(state, b, a) || a.seq - b.seq);
  const blockedBy = first.slice(0, NAMED).map(({ pod, node }): Blocker => ({
    pod: pod.title,
    node: node.name,
    queue: pod.app?.queue.path,
    ...endOf(state, pod),
  }));
  return { blockedBy, blockers: charges.length };
}

export function endOf({ time }: State, { run }: Pod): Pick<PodView, 'endsBy' | 'isOverdue'> | undefined {
  return run && { endsBy: time.toDate(run.endsAt), ...(run.isOverdue && { isOverdue: true }) };
}
