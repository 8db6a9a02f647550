import { footprintOfAll, sizeOf } from '../model/ask.js';
import type { Account, Partition, PendingAsk, Pod, State } from '../model/read-only.js';
import { shapeKeyOf } from '../model/shape.js';
import { type Preference, selects, type WrittenToleration } from '../values/constraints.js';
import { fits, NOTHING, type Resources } from '../values/resources.js';
import { everFits } from './eligibility.js';
import type { Home } from './placement.js';
import { basisOf, overMaxAlone } from './quota.js';

/**
 * Orders a leaf's accounts for pods that start together: by their preferred node affinity; then by the queue's
 * `partitionOrder`; else where the queue has unused guarantee, before it borrows. Zero means that either will do.
 */
export function byChoiceOf(pods: readonly Pod[]): (a: Account, b: Account) => number {
  const preferences = pods.find(({ spec }) => spec.preferences)?.spec.preferences;
  const size = sizeOf(pods);
  const rankOf = (account: Account): number =>
    account.queue.partitionOrder?.indexOf(account.partition.name) ?? borrowingOf(account, size, pods[0]);
  return (a, b) =>
    (preferences ? scoreOf(preferences, b.partition) - scoreOf(preferences, a.partition) : 0) || rankOf(a) - rankOf(b);
}

/** The accounts that the ask would rather use than this one and that could ever hold it, the best first. */
export function choicesBefore(ask: PendingAsk, account: Account): Account[] {
  if (ask.tickets.length === 1) return [];
  const pods = ask.batch();
  const byChoice = byChoiceOf(pods);
  return ask.tickets
    .map((ticket) => ticket.account)
    .filter((other) => byChoice(other, account) < 0 && couldHold(other, pods))
    .sort(byChoice);
}

/** Whether the account's ceilings and its partition's nodes are large enough for the pods, and of the right kind. */
export function couldHold({ partition, lineage }: Account, pods: readonly Pod[]): boolean {
  const [first, size] = [pods[0] as Pod, sizeOf(pods)];
  return (
    everFits(first.shape ?? first, partition) &&
    fits(footprintOfAll(pods), partition.total.amounts) &&
    !lineage.some((each) => overMaxAlone(each, basisOf(first.class), size))
  );
}

/**
 * How many queues on the way to the root would borrow, until one has the unused guarantee. Among equals, a guarantee
 * that is in use comes before none, since it will be free again.
 */
function borrowingOf({ lineage }: Account, size: Resources, pod: Pod | undefined): number {
  const levelOf = (usedIn: (account: Account, name: string) => number): number =>
    lineage.findIndex((account) => {
      const { nominal } = account.entitlement;
      const names = Object.keys(nominal).filter((name) => size[name]);
      const isLeft = (name: string): boolean => usedIn(account, name) + (size[name] ?? 0) <= (nominal[name] ?? 0);
      return !account.parent || (names.length > 0 && names.every(isLeft));
    });
  // A grant that moves must not count against itself.
  const own = (account: Account): Resources => (pod?.grant && account.covers(pod.charge?.account) ? size : NOTHING);
  const unused = levelOf((account, name) => account.allocated.of(name) - (own(account)[name] ?? 0));
  return unused + levelOf(() => 0) / lineage.length;
}

const scores = new WeakMap<readonly Preference[], WeakMap<Partition, { topology: number; score: number }>>();

/** The score that kube-scheduler's NodeAffinity plugin would give the partition's best node. */
function scoreOf(preferences: readonly Preference[], partition: Partition): number {
  let known = scores.get(preferences);
  if (!known) scores.set(preferences, (known = new WeakMap()));
  const last = known.get(partition);
  if (last?.topology === partition.topology) return last.score;
  let score = 0;
  for (const { spec } of partition.nodes) {
    const met = preferences.filter(({ selector }) => spec && selects(selector, spec));
    score = Math.max(
      score,
      met.reduce((total, { weight }) => total + weight, 0),
    );
  }
  known.set(partition, { topology: partition.topology, score });
  return score;
}

/** The `partitionTolerations` that a new pod of that queue is given. */
export function tolerationsOf({ settings: { partitionTolerations } }: State, home: Home): WrittenToleration[] {
  if (!partitionTolerations) return [];
  const order =
    home.kind === 'leaf'
      ? home.queue.partitionOrder
      : (home.rule.perNamespace?.template.partitionOrder ?? home.parent.partitionOrder);
  return Object.entries(partitionTolerations).flatMap(([name, added]) => (order?.includes(name) ? added : []));
}

/** Whether the pod may start in the partition: a gang's members of one shape stay in one. */
export function mayJoin({ gang, spec }: Pod, partition: Partition): boolean {
  if (!gang || gang.placed.size === 0) return true;
  const key = shapeKeyOf(spec);
  let isElsewhere = false;
  for (const member of gang.placed) {
    if (shapeKeyOf(member.spec) !== key) continue;
    // A node that is gone has no partition of its own.
    const node = member.charge?.node;
    if (node?.partition === partition) return true;
    isElsewhere ||= node?.spec !== undefined;
  }
  return !isElsewhere;
}

interface Members {
  readonly account: Account;
  readonly pods: readonly Pod[];
}

/** Whether the request would put a gang's member in another partition than the members of its shape. */
export function splitsGang(request: Members & { asker: PendingAsk; parts?: readonly Members[] | undefined }): boolean {
  if (!request.asker.gang || request.asker.tickets.length === 1) return false;
  return (request.parts ?? [request]).some(({ account, pods }) =>
    [...new Map(pods.map((pod) => [pod.shape, pod])).values()].some((pod) => !mayJoin(pod, account.partition)),
  );
}
