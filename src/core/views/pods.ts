import { byTurnInLeaf } from '../model/lane.js';
import type { Gang, Pod, State, Ticket } from '../model/read-only.js';
import { mayUse } from '../rules/eligibility.js';
import { Plan } from '../rules/plan.js';
import { groupBy } from '../values/group-by.js';
import type { NodeSurvey } from '../values/refusal.js';
import { expectedStartInLine, expectedStartOfReserved } from './expected-start.js';
import { reservedNodesOf } from './gang-reasons.js';
import { withMovable } from './fragmentation.js';
import { blockersOf, endOf, startsByOf } from './prospect.js';
import { refusalOf } from './reasons.js';
import { sourcesOf } from './sources.js';
import type { Explanation, PodView, WaitCount } from './view.js';

/** How many pods and queues an explanation names. */
const NAMED = 5;

const NO_SURVEY: NodeSurvey = {
  nodes: 0,
  selector: 0,
  taint: 0,
  tooSmall: {},
  full: {},
  reserved: 0,
  busy: 0,
  unmeasured: 0,
};

export function podView(state: State, pod: Pod): PodView | undefined {
  const view = briefView(state, pod);
  if (!view?.refusal) return view;
  return { ...view, refusal: withMovable(state, pod, view.refusal), ...blockersOf(state, pod, view.refusal) };
}

/** A Job's placeholders are shown as one, under the Job's UID. */
export function isListed({ template, spec }: Pod): boolean {
  return !template || spec.uid === template.spec.uid;
}

function gangView({ name, size, members, hasStarted }: Gang): PodView['gang'] {
  return { name, state: members >= size ? 'running' : hasStarted ? 'healing' : 'gathering', size, members };
}

/** The pod's view without the pods in its way, which may cost a search to find. */
export function briefView(state: State, pod: Pod): PodView | undefined {
  const { phase, spec, app, gang, charge, eviction } = pod;
  if (phase === 'idle' || (phase === 'bound' && !app)) return undefined;
  const isWaiting = phase === 'parked' || pod.ask !== undefined;
  const end = phase === 'bound' ? endOf(state, pod) : undefined;
  // No spread: a list makes a view of every pod, and views of one hidden class are several times cheaper.
  return {
    uid: spec.uid,
    namespace: spec.namespace,
    name: spec.name,
    state: phase === 'parked' ? 'pending' : phase,
    queue: app?.queue.path,
    app: app?.name ?? spec.stamp?.app ?? spec.app,
    user: app ? pod.user : spec.user,
    class: phase === 'bound' && charge?.kind !== 'opportunistic' ? 'guaranteed' : spec.class,
    priority: spec.priority,
    size: spec.size,
    createdAt: spec.createdAt,
    gated: pod.gate === 'on',
    node: charge?.node.name,
    partition: (charge?.node ?? pod.ask?.home)?.partition.name,
    owner: spec.owner,
    unmade: pod.template && { pods: pod.template.missing, isHeld: pod.template.isHeld },
    gang: gang && gangView(gang),
    startError: phase === 'bound' && spec.terminatesAt === undefined ? spec.startError : undefined,
    refusal: isWaiting ? refusalOf(state, pod) : undefined,
    startsBy: startsByOf(state, pod),
    expectedStart: expectedStartOfReserved(state, pod),
    endsBy: end?.endsBy,
    isOverdue: end?.isOverdue,
    evictAt: eviction?.deadline === undefined ? undefined : state.time.toDate(eviction.deadline),
  };
}

export function* waitingPods({ parked, asks }: State): Generator<Pod> {
  yield* parked;
  for (const ask of asks) {
    yield* ask.reserved;
    yield* ask.pods.items;
  }
}

export function explain(state: State, namespace: string, name: string): Explanation | undefined {
  let pod: Pod | undefined;
  for (const each of state.pods.values())
    if (each.spec.name === name && each.spec.namespace === namespace && isListed(each)) pod = each;
  const view = pod && podView(state, pod);
  if (!pod || !view) return undefined;
  const ticket = homeTicket(pod);
  return {
    ...view,
    expectedStart: view.expectedStart ?? (view.refusal && expectedStartInLine(state, pod, view.refusal)),
    ahead: podsAhead(pod),
    queuesAhead: ticket ? queuesAhead(ticket) : [],
    ...(pod.ask && pod.charge && { reservedNodes: reservedNodesOf(pod.ask) }),
    ...sourcesOf(pod.spec),
  };
}

function homeTicket({ ask }: Pod): Ticket | undefined {
  return ask?.tickets.find(({ account }) => account === ask.home);
}

export function podsAhead(pod: Pod): Explanation['ahead'] {
  const ticket = homeTicket(pod);
  if (!ticket) return { count: 0, first: [] };
  const tickets = [...(ticket.lane?.branch.lanes.values() ?? [])].flatMap((lane) => lane.tickets.items);
  const before = tickets.filter((other) => byTurnInLeaf(other, ticket) < 0).sort(byTurnInLeaf);
  const first: Pod[] = [];
  for (const { ask } of before.slice(0, NAMED))
    for (const each of ask.inOrder()) if (isListed(each) && first.push(each) >= NAMED) break;
  let count = before.reduce((total, { ask }) => total + ask.count + ask.copies, 0);
  // A gang's members start together.
  for (const each of ticket.ask.isWhole ? [] : ticket.ask.inOrder()) {
    if (each === pod) break;
    if (count++ < NAMED) first.push(each);
  }
  return { count, first: first.slice(0, NAMED).map((each) => each.ref) };
}

function queuesAhead({ lane, ask, account }: Ticket): string[] {
  const turns = account.partition.turns[ask.class];
  const ahead: string[] = [];
  for (let branch = lane?.branch; branch?.parent; branch = branch.parent) {
    const siblings = turns.childrenInTurn(branch.parent);
    ahead.unshift(...siblings.slice(0, siblings.indexOf(branch)).map((each) => each.account.queue.path));
  }
  return ahead.slice(0, NAMED);
}

/**
 * The waiting pods, grouped by reason. The asks of a lane share a reason, so it is found once for all. The state may
 * change between two groups, and `current` returns it afresh.
 */
export function* waitGroups(current: () => State): Generator<WaitCount> {
  const groupOf = (pod: Pod, pods: number): WaitCount => {
    const refusal = refusalOf(current(), pod, () => NO_SURVEY);
    return { queue: pod.queuePath, reason: refusal.kind, starved: 'starved' in refusal, pods };
  };
  const { parked, asks } = current();
  const lanes = groupBy(asks, (ask) => (ask.isWhole && !ask.isHeld ? ask : (ask.tickets[0]?.lane ?? ask)));
  const alone = [...parked];
  for (const lane of lanes.values()) {
    const left = lane.filter((ask) => asks.has(ask));
    const [first] = left;
    if (first?.isWhole) {
      yield groupOf(
        first.head,
        left.reduce((total, { count, copies }) => total + count + copies, 0),
      );
      continue;
    }
    for (const { reserved } of left) for (const pod of reserved) alone.push(pod);
    const pod = left.find(({ pods }) => pods.size > 0)?.pods.peek();
    if (pod)
      yield groupOf(
        pod,
        left.reduce((total, { pods, copies }) => total + pods.size + copies, 0),
      );
  }
  for (const pod of alone) if (pod.phase === 'parked' || pod.phase === 'reserved') yield groupOf(pod, 1);
}

export function nodesFor(state: State, pod: Pod): string[] {
  const plan = new Plan('now', [pod]);
  return [...state.nodes.values()].filter((node) => mayUse(state, pod, node, plan)).map(({ name }) => name);
}
