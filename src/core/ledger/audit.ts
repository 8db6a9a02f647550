import type { Account } from '../model/account.js';
import type { Application } from '../model/application.js';
import { addCount, type TopologyCounts, noCount } from '../model/topology-counts.js';
import { type Charge, isReservation } from '../model/charge.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import { writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { placeholdersOf } from '../rules/charged.js';
import { equal, keyOf, type Resources } from '../values/resources.js';
import { Tally } from '../values/tally.js';
import { pendingSizeOf } from './backlog.js';

/** How many pods or nodes one step checks. */
const STEP = 500;

/**
 * Recounts every total from the pods and checks the invariants, yielding the breaches that each step finds. Every
 * check reads what it compares within one step, so anything may happen between steps.
 */
export function* audit(state: State): Generator<string[]> {
  yield* inSteps([...state.pods.values()], (pod) => auditPod(state, pod));
  yield* inSteps([...state.nodes.values()], auditNode);
  yield* inSteps(state.interPodIndex.watches.all(), ({ topologyCounts, owners }) =>
    [topologyCounts, owners ?? []].flat().flatMap(auditCounts),
  );
  for (const queue of state.tree.all()) {
    const accounts = [...state.partitions.values()].map((partition) => queue.accountIn(partition));
    if (state.tree.get(queue.path) === queue) yield auditQueue(accounts);
  }
  const outstanding = [...state.granted].filter((pod) => pod.grant?.isOutstanding).length;
  if (outstanding !== state.outstandingGrants) {
    yield [`${state.outstandingGrants} grants are counted as outstanding, but ${outstanding} are`];
  }
}

function* inSteps<T>(items: readonly T[], check: (item: T) => string[]): Generator<string[]> {
  for (let from = 0; from < items.length; from += STEP) yield items.slice(from, from + STEP).flatMap(check);
}

function auditPod(state: State, pod: Pod): string[] {
  const { phase, charge, ask, app, grant } = pod;
  const isGranted = phase === 'granted' || phase === 'assumed' || phase === 'binding';
  const isReserved = charge !== undefined && isReservation(charge.kind);
  const checks: [boolean, string][] = [
    [(charge?.isExpected === false) === (isGranted || phase === 'bound' || phase === 'reserved'), 'its charge'],
    [isReserved === (phase === 'reserved') && isReserved === (ask?.reserved.has(pod) ?? false), 'its reservation'],
    [!charge || (isReserved ? charge.node.reservations : charge.node.pods).has(pod), `node ${charge?.node.name}`],
    [!charge || state.nodes.get(charge.node.name) === charge.node, 'the list of nodes'],
    [!charge || isCounted(charge), 'a topology count'],
    [!charge?.isExpected || state.expected.has(pod), 'the list of expected pods'],
    [(ask !== undefined) === (phase === 'pending' || phase === 'reserved'), 'its ask'],
    [(grant !== undefined) === isGranted && state.granted.has(pod) === isGranted, 'its grant'],
    [!pod.template || (pod.template.placeholders.has(pod) && !(charge && pod.copies > 0)), 'its Job'],
    [state.parked.has(pod) === (phase === 'parked'), 'the list of parked pods'],
    [!app || (app.pods.has(pod) && app.queue.apps.get(app.id) === app), 'its application'],
    [!pod.gang || (pod.gang.pods.has(pod) && app?.gangs?.get(pod.gang.name) === pod.gang), 'its gang'],
    [!app || state.tree.get(app.queue.path) === app.queue, 'the queue tree'],
    [!charge || charge.account === app?.queue.accountIn(charge.node.partition), 'its queue'],
  ];
  return checks.flatMap(([holds, what]) => (holds ? [] : [`pod ${pod.title} is ${phase}, but ${what} disagrees`]));
}

function isCounted({ pod, node, joins }: Charge): boolean {
  const isIn = (topologyCounts: TopologyCounts): boolean => {
    const domain = topologyCounts.homeOf(node);
    return domain === undefined || topologyCounts.domains.get(domain)?.pods.has(pod) === true;
  };
  return joins === pod.interPod?.joins && (joins?.every(isIn) ?? true);
}

function auditCounts(topologyCounts: TopologyCounts): string[] {
  return [...topologyCounts.domains].flatMap(([domain, { pods, ...count }]) => {
    const recount = noCount();
    for (const each of chargesOf(pods))
      if (topologyCounts.homeOf(each.node) === domain) addCount(recount, topologyCounts.weightOf(each), 1);
    return equal(count, recount)
      ? []
      : [`${topologyCounts.rule.kind} ${topologyCounts.rule.subject} is miscounted in ${domain}`];
  });
}

function auditNode(node: Node): string[] {
  const name = `node ${node.name}`;
  const strays = [...node.pods, ...node.reservations].filter(({ charge }) => charge?.node !== node);
  const [placed, reserved] = [chargesOf(node.pods), chargesOf(node.reservations)];
  const requests = (counts: (charge: Charge) => boolean): Resources[] =>
    placed.filter(counts).map((each) => each.request);
  return [
    ...strays.map((pod) => `${name} holds pod ${pod.title}, which disagrees`),
    ...(isShareable(reserved) ? [] : [`${name} holds reservations that may not share a node`]),
    ...[...node.reservedBy].flatMap(([ask, total]) =>
      compare(
        `${name}: reserved for ${ask.app.id}`,
        total,
        reserved.filter(({ pod }) => pod.ask === ask).map((each) => each.request),
      ),
    ),
    ...compare(
      `${name}: requested`,
      node.requested,
      requests(() => true),
    ),
    ...compare(
      `${name}: unmanaged`,
      node.foreign,
      requests((each) => each.kind === 'foreign'),
    ),
    ...compare(
      `${name}: leaving`,
      node.leaving,
      requests((each) => each.isLeaving),
    ),
    ...compare(
      `${name}: reserved`,
      node.reserved,
      reserved.map((each) => each.request),
    ),
    ...compare(
      `${name}: opportunistic`,
      node.opportunistic,
      sizes(placed, (each) => each.kind === 'opportunistic'),
    ),
    ...compare(
      `${name}: unsampled`,
      node.uncovered,
      sizes(placed, (each) => !each.isCovered),
    ),
  ];
}

/** Preemptions share a node only with each other, and at most one reservation on a node has a promise. */
function isShareable(reserved: readonly Charge[]): boolean {
  const preemptions = reserved.filter(({ kind }) => kind === 'preemption').length;
  if (preemptions > 0) return preemptions === reserved.length;
  return new Set(reserved.flatMap(({ pod: { ask } }) => (ask?.promise ? [ask] : []))).size <= 1;
}

/** A queue's totals are those of its own pods plus those of its children, which are checked in their turn. */
function auditQueue(accounts: readonly Account[]): string[] {
  const apps = [...(accounts[0]?.queue.apps.values() ?? [])];
  const pods = apps.flatMap((app) => [...app.pods, ...writable<Pod[]>(placeholdersOf(app))]);
  return [...apps.flatMap(auditApplication), ...accounts.flatMap((account) => auditAccount(account, pods))];
}

function auditApplication(app: Application): string[] {
  return compare(
    `application ${app.id}: allocated`,
    app.allocated,
    sizes(chargesOf(app.pods), (each) => each.kind === 'guaranteed'),
  );
}

const TOTALS = {
  allocated: ({ kind }: Charge) => kind === 'guaranteed',
  reserved: ({ kind }: Charge) => isReservation(kind) || kind === 'placeholder',
  opportunistic: ({ kind, isPromoting }: Charge) => kind === 'opportunistic' || isPromoting,
  promoting: ({ isPromoting }: Charge) => isPromoting,
  opportunisticLeaving: ({ kind, isLeaving }: Charge) => kind === 'opportunistic' && isLeaving,
  preemptions: ({ kind }: Charge) => kind === 'preemption',
  leaving: ({ kind, isLeaving }: Charge) => kind === 'guaranteed' && isLeaving,
  drivers: ({ isDriver }: Charge) => isDriver,
};

function auditAccount(account: Account, pods: readonly Pod[]): string[] {
  const name = `queue ${account.queue.path}${account.partition.name && ` in ${account.partition.name}`}`;
  const charges = chargesOf(pods).filter((each) => each.account === account);
  const children = account.children();
  const check = (total: keyof typeof TOTALS | 'pending', own: Resources[]): string[] =>
    compare(`${name}: ${total}`, account[total], [...own, ...children.map((child) => child[total].amounts)]);
  const byUser = new Map<string, Resources[]>([...account.users.keys()].map((user) => [user, []]));
  for (const { pod, size, kind } of charges) {
    if (kind === 'opportunistic') continue;
    if (!byUser.has(pod.user)) byUser.set(pod.user, []);
    byUser.get(pod.user)?.push(size);
  }
  return [
    ...Object.entries(TOTALS).flatMap(([total, counts]) => check(total as keyof typeof TOTALS, sizes(charges, counts))),
    ...check(
      'pending',
      pods.flatMap((pod) => (pod.ask?.home === account ? [pendingSizeOf(pod, pod.size)] : [])),
    ),
    ...(hasEndsOf(account, charges) ? [] : [`${name}: its pods' ends are miscounted`]),
    ...[...byUser].flatMap(([user, own]) =>
      compare(`${name}: user ${user}`, account.users.get(user) ?? new Tally(), own),
    ),
  ];
}

function hasEndsOf({ ending }: Account, charges: readonly Charge[]): boolean {
  const own = charges.filter(({ endsAt, kind }) => endsAt < Infinity && kind !== 'opportunistic');
  return own.length === ending.size && own.every((each) => ending.has(each));
}

function chargesOf(pods: Iterable<Pod>): Charge[] {
  const charges: Charge[] = [];
  for (const { charge } of pods) if (charge) charges.push(charge);
  return charges;
}

function sizes(charges: readonly Charge[], counts: (charge: Charge) => boolean): Resources[] {
  return charges.filter(counts).map((charge) => charge.size);
}

function compare(what: string, total: Tally, parts: readonly Resources[]): string[] {
  const recount = new Tally();
  for (const part of parts) recount.add(part, 1);
  if (equal(total.amounts, recount.amounts)) return [];
  return [
    `${what} is ${keyOf(total.amounts) || 'nothing'}, but its pods add up to ${keyOf(recount.amounts) || 'nothing'}`,
  ];
}
