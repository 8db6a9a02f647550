import { byVictimOrder } from '../model/charge.js';
import type { Account, Charge, Pod, State } from '../model/read-only.js';
import { shapeKeyOf } from '../model/shape.js';
import type { EvictionReason } from '../values/effect.js';
import { NOTHING, type Resources } from '../values/resources.js';
import { type Bid, excessOf } from './standing.js';

/** Pods that go together: one, or a gang. */
export interface Unit {
  readonly pods: readonly Pod[];
  readonly reason: EvictionReason;
}

/** What a beneficiary may do. */
export interface Rights {
  readonly bid: Bid;
  /** Whether it may evict guaranteed pods at all. */
  readonly reclaims: boolean;
  /** The resources that it lacks and is guaranteed. */
  readonly owed: readonly string[];
  /** What the victims chosen so far hold in an account. */
  readonly takenFrom: (account: Account) => Resources;
}

/** Only a pod that Bobbin bound is ever evicted. */
export function isEvictable({ now }: State, pod: Pod): boolean {
  const isSettled = pod.phase === 'bound' && pod.isStamped && !pod.isPromoting;
  return isSettled && !pod.eviction && pod.spec.terminatesAt === undefined && pod.restsUntil <= now;
}

/** The pod, with the rest of its gang; undefined if any of them cannot be evicted now. */
export function withGang(state: State, pod: Pod): Pod[] | undefined {
  const gang = pod.spec.gangSize === undefined ? undefined : pod.app?.members;
  const pods = gang?.has(pod) ? [...gang].filter((member) => member.charge) : [pod];
  return pods.every((member) => isEvictable(state, member)) ? pods : undefined;
}

/** Why the beneficiary may evict the charge's pod, if it may. */
export function reasonToEvict(state: State, rights: Rights, victim: Charge): EvictionReason | undefined {
  const { pod, account } = victim;
  const { asker, account: own } = rights.bid;
  if (!account || !isEvictable(state, pod) || (pod.app && asker.balkedBy?.has(pod.app.id))) return undefined;
  if (victim.kind === 'opportunistic') return 'in-the-way';
  if (!rights.reclaims || !account.queue.has('preemptible')) return undefined;
  if (account === own) {
    const isOwnMainstay = pod.app === asker.app && (victim.isDriver || pod.spec.gangSize !== undefined);
    return pod.spec.priority < asker.priority && !isOwnMainstay ? 'priority' : undefined;
  }
  // Two queues, each over in one resource and under in another, would otherwise evict each other for ever.
  if (pod.lien?.owed.length && pod.lien.owed.every((name) => excessOf(account, name) <= 0)) return undefined;
  const payers = account.lineage.filter((each) => each === account || !each.covers(own));
  const { tolerance } = state.settings.reclaim;
  const isBorrowed = (name: string): boolean =>
    (victim.size[name] ?? 0) > 0 &&
    payers.every((each) => excessOf(each, name, rights.takenFrom(each)) > 0 && isPaying(each, name, tolerance));
  return rights.owed.some(isBorrowed) ? 'guarantee' : undefined;
}

/** A queue starts to pay beyond the tolerance, and one that has started pays down to its guarantee. */
function isPaying(account: Account, name: string, tolerance: number): boolean {
  return excessOf(account, name, NOTHING, tolerance) + account.leaving.of(name) > 0;
}

/** How far over its guarantee the account is, relative to that, in the worst of the resources named. */
export function overService(account: Account, names: readonly string[], taken: Resources = NOTHING): number {
  const ratio = (name: string): number =>
    excessOf(account, name, taken) / (account.entitlement.guarantee[name] || 1e-3);
  return Math.max(...names.map(ratio));
}

/** The accounts that may have to pay the beneficiary, the most over-served first from the root down. */
export function* payersOf(
  own: Account,
  names: readonly string[],
  from = own.lineage.at(-1) as Account,
): Generator<Account> {
  if (from !== own && from.charges.size > 0 && overService(from, names) > 0) yield from;
  const children = from
    .children()
    .map((account) => ({ account, over: overService(account, names) }))
    .filter(({ account, over }) => over > 0 || account.covers(own));
  for (const { account } of children.sort((a, b) => b.over - a.over)) yield* payersOf(own, names, account);
}

const REASONS: readonly EvictionReason[] = ['in-the-way', 'guarantee', 'priority'];

export interface Candidate {
  readonly charge: Charge;
  readonly reason: EvictionReason;
}

/** Opportunistic pods first and drivers last; between them the most over-served queue, then the order in a leaf. */
export function byPayment({ owed, takenFrom }: Rights, a: Candidate, b: Candidate): number {
  const [x, y] = [a.charge.account as Account, b.charge.account as Account];
  const order =
    Number(a.charge.isDriver) - Number(b.charge.isDriver) || REASONS.indexOf(a.reason) - REASONS.indexOf(b.reason);
  if (order !== 0 || x === y || a.reason !== 'guarantee') return order || byVictimOrder(a.charge, b.charge);
  const over = (leaf: Account, other: Account): number => {
    const branch = leaf.lineage.findLast((each) => !each.covers(other)) ?? leaf;
    return overService(branch, owed, takenFrom(branch));
  };
  return over(y, x) - over(x, y) || byVictimOrder(a.charge, b.charge);
}

/** How often victims may go for a pod that kube-scheduler then does not place. */
const MAX_VAIN_LIENS = 2;

/**
 * Whether the pod may have others evicted for it. One whose grant has lapsed may never be placeable, unless
 * kube-scheduler has said that some node which is not barred to it lacks room.
 */
export function mayEvict({ app, spec, bars, lapses }: Pod): boolean {
  if (spec.class !== 'guaranteed' || spec.neverPreempts) return false;
  if (!app?.unproven?.has(shapeKeyOf(spec))) return true;
  const isHopeful = spec.gangSize === undefined ? bars !== undefined : (lapses?.count ?? 0) > 1;
  return isHopeful && lapses?.cause?.lacksRoom === true && lapses.vainLiens < MAX_VAIN_LIENS;
}
