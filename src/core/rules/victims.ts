import { byVictimOrder } from '../model/charge.js';
import type { Account, Charge, Pod, State } from '../model/read-only.js';
import type { EvictionReason } from '../values/effect.js';
import { equal, NOTHING, plus, type Resources } from '../values/resources.js';
import { type Debt, debtOf } from './debts.js';
import { headroom, lent } from './quota.js';
import { type Request, excessOf, owedAgainst, USABLE } from './standing.js';
import { holdsUnlent } from './unlent.js';
import { outstaysBookingOf } from './windows.js';

/** Pods that are evicted together: one, or all of a gang. */
export interface Unit {
  readonly pods: readonly Pod[];
  readonly reason: EvictionReason;
  /** What the preemptor lacked when they were chosen; and for a guarantee, what their queue has borrowed. */
  readonly lacks?: readonly string[];
  readonly borrowed?: readonly string[] | undefined;
}

/** What a preemptor may evict. */
export interface Rights {
  readonly request: Request;
  /** Whether it may evict guaranteed pods for its guarantee or its priority. */
  readonly reclaims: boolean;
  /** The resources that it lacks. */
  readonly lacks: string[];
  /** The pods that it may evict to break a deadlock. */
  readonly deadlocked?: ReadonlySet<Pod> | undefined;
  /** The pods that it may move to other nodes. */
  readonly movable?: ReadonlySet<Pod> | undefined;
  /** What the victims chosen so far hold in an account. */
  readonly takenFrom: (account: Account) => Resources;
  /** The same for opportunistic victims, which that leaves out. */
  readonly opportunisticIn?: (account: Account) => Resources;
}

/**
 * What each account holds in grants for shapes in backoff. kube-scheduler will probably refuse those again, so nobody
 * is evicted on their account.
 */
export function onTrial({ granted }: State): Map<Account, Resources> {
  const held = new Map<Account, Resources>();
  for (const { phase, charge, app, spec } of granted) {
    if (phase !== 'granted' || charge?.kind !== 'guaranteed' || !app?.backoffOf(spec)) continue;
    for (const each of charge.account?.lineage ?? []) held.set(each, plus(held.get(each) ?? NOTHING, charge.size));
  }
  return held;
}

/** The opportunistic pods that hold a device of which a `max` over the leaf leaves too few for `size`. */
export function opportunisticAtMax(leaf: Account, size: Resources): Set<Charge> {
  const found = new Set<Charge>();
  for (const account of leaf.lineage) {
    for (const name in size) {
      if (lent(account, name) === 0 || (size[name] ?? 0) <= headroom(account, 'occupiedAfterEvictions', name)) continue;
      for (const { charge } of leaf.partition.opportunisticPods) {
        if (charge?.size[name] && !charge.isLeaving && account.covers(charge.account)) found.add(charge);
      }
    }
  }
  return found;
}

/** Only a pod that Bobbin bound is ever evicted. */
export function isEvictable({ now }: State, pod: Pod): boolean {
  return isFairGame(now, pod) && protectedUntil(pod) <= now;
}

function isFairGame(now: number, pod: Pod): boolean {
  const isSettled = pod.phase === 'bound' && pod.isStamped && !pod.isPromoting;
  const isStaying = pod.spec.terminatesAt === undefined || pod.isLingering;
  return isSettled && !pod.eviction && isStaying && pod.restsUntil <= now;
}

/** Until when its queue's `minRunTime` keeps a guaranteed pod from being evicted. */
export function protectedUntil({ app, charge, runsSince = -Infinity }: Pod): number {
  const least = charge?.kind === 'guaranteed' ? (app?.queue.minRunTime ?? 0) : 0;
  return least > 0 ? runsSince + least : -Infinity;
}

/** Whether the pod can go alone, once `taken` others of its gang have: it is in none, or is surplus to it. */
export function isSingle(pod: Pod, taken = 0): boolean {
  const { gang } = pod;
  if (!gang?.placed.has(pod) || gang.placed.size === 1) return true;
  if (gang.surplus <= taken || pod.spec.role === 'driver' || pod.spec.rank === 0) return false;
  // A member with a unique size, such as a launcher, is taken to be essential too.
  for (const other of gang.running) if (other !== pod && equal(other.size, pod.size)) return true;
  return false;
}

/** The pod, with all of its gang unless it `isSingle`; undefined if any of them cannot be evicted now. */
export function unitOf(state: State, pod: Pod, taken = 0): Pod[] | undefined {
  const pods = isSingle(pod, taken) ? [pod] : [...(pod.gang?.placed ?? [])];
  return mayGoTogether(state, pods) ? pods : undefined;
}

/** Whether all of these pods, which are one or of one gang, can be evicted now. */
export function mayGoTogether(state: State, pods: readonly Pod[]): boolean {
  // Members within `minRunTime` protect a gang only if it needs them for its minimum.
  const grown = pods.filter((member) => protectedUntil(member) <= state.now).length;
  const isGrown = grown >= Math.min(pods.length, pods[0]?.gang?.size ?? 1);
  return isGrown && pods.every((member) => isFairGame(state.now, member));
}

/** Why the preemptor may evict the charge's pod, if it may. */
export function reasonToEvict(state: State, rights: Rights, victim: Charge): EvictionReason | undefined {
  const { pod, account } = victim;
  const { asker, account: own, size } = rights.request;
  if (!account || !isEvictable(state, pod)) return undefined;
  if (victim.kind === 'opportunistic') {
    const lossIn = (each: Account): Resources => plus(rights.opportunisticIn?.(each) ?? NOTHING, lossWith(victim));
    return holdsUnlent(victim, { account: own, size, lacks: rights.lacks, lossIn }) ? undefined : 'in-the-way';
  }
  if (!account.queue.has('preemptible')) return undefined;
  if (rights.movable?.has(pod)) return 'defragment';
  const { driver } = asker.app;
  // A higher priority in the leaf would take the room straight back.
  const wouldReturn =
    account === own && pod.spec.priority > Math.max(asker.priority, driver?.spec.priority ?? -Infinity);
  if (rights.deadlocked?.has(pod) && pod !== driver && !wouldReturn) return 'deadlock';
  if (!rights.reclaims) return undefined;
  if (victim.node.windows.length > 0 && outstaysBookingOf(state, pod, own.queue.path)) return 'booked';
  if (account === own) {
    const isOwnMainstay = pod.app === asker.app && (victim.isDriver || pod.spec.gangSize !== undefined);
    return pod.spec.priority < asker.priority && !isOwnMainstay ? 'priority' : undefined;
  }
  return debtIn(state, rights, victim) ? 'guarantee' : undefined;
}

/** What the victim's queue owes the preemptor, whether or not the pod can be evicted. */
export function debtIn({ settings }: State, rights: Rights, victim: Charge): Debt | undefined {
  const { pod, account, size, node } = victim;
  if (!account || account === rights.request.account) return undefined;
  const loss = lossWith(victim);
  return debtOf(rights, { account, size, node, loss, won: pod.preemption?.owed }, settings.reclaim.tolerance);
}

/** What the pod's queue would lose with it: more than its size if its gang goes too. */
function lossWith({ pod, size }: Charge): Resources {
  return isSingle(pod) ? size : plus(NOTHING, size, pod.gang?.placed.size);
}

/** How far over its guarantee the account is, relative to that, in the worst of the resources named. */
export function overService(account: Account, names: readonly string[], taken: Resources = NOTHING): number {
  const ratio = (name: string): number => excessOf(account, name, taken, 0, USABLE) / (USABLE(account)[name] || 1e-3);
  return Math.max(...names.map(ratio));
}

/** The resources by which queues are compared: those that the preemptor is owed, or else all that it lacks. */
export function measuresOf(
  { request: { account, size }, lacks }: Pick<Rights, 'request' | 'lacks'>,
  other?: Account,
): string[] {
  const owed = owedAgainst(account, other, size, lacks);
  if (owed.length > 0) return owed;
  const lacked = lacks.filter((name) => name !== 'pods');
  return lacked.length > 0 ? lacked : ['cpu'];
}

const REASONS: readonly EvictionReason[] = ['in-the-way', 'booked', 'guarantee', 'priority', 'deadlock', 'defragment'];

export interface Candidate {
  readonly charge: Charge;
  readonly reason: EvictionReason;
  /** How many pods would be evicted with it. */
  readonly pods: number;
}

/**
 * The order of victims: opportunistic pods first and drivers last. In between, the queue furthest over its guarantee;
 * and in a leaf the lowest priority, then the pod that takes the fewest others with it, then the newest.
 */
export function byPayment(rights: Rights, a: Candidate, b: Candidate): number {
  const [x, y] = [a.charge.account as Account, b.charge.account as Account];
  const order =
    Number(a.charge.isDriver) - Number(b.charge.isDriver) || REASONS.indexOf(a.reason) - REASONS.indexOf(b.reason);
  const over = (leaf: Account, other: Account): number => {
    const branch = leaf.lineage.findLast((each) => !each.covers(other)) ?? leaf;
    return overService(branch, measuresOf(rights, leaf), rights.takenFrom(branch));
  };
  const byQueue = order === 0 && x !== y && a.reason === 'guarantee' ? over(y, x) - over(x, y) : 0;
  return (
    order || byQueue || a.charge.priority - b.charge.priority || a.pods - b.pods || byVictimOrder(a.charge, b.charge)
  );
}

/**
 * Whether the pod may preempt. One whose grant has lapsed may never be placeable, so it may not, unless kube-scheduler
 * has said that some node lacks room; or never tried the pod, and has been seen at work since.
 */
export function mayEvict(state: State, pod: Pod): boolean {
  const { app, spec, lapses } = pod;
  if (!mayBreakDeadlock(state, pod) || app?.vainEvictions?.holdsAt(state.now)) return false;
  const backoff = app?.backoffOf(spec);
  if (!backoff || state.progress.at >= (backoff.untriedAt ?? Infinity)) return true;
  return lapses?.cause?.lacksRoom === true;
}

/** A lapse does not rule this out: only an eviction can give the pod another try, and the victims make no progress. */
export function mayBreakDeadlock({ now }: State, { spec, lapses }: Pod): boolean {
  return spec.class === 'guaranteed' && !spec.neverPreempts && !lapses?.vainEvictions.holdsAt(now);
}

export type Powers = Pick<Rights, 'reclaims' | 'deadlocked' | 'movable'>;
