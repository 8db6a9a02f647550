import { abandon, advance, callOff, remaining, spareUnmarked } from '../lifecycle/evictions.js';
import type { Account } from '../model/account.js';
import type { Charge } from '../model/charge.js';
import type { Node } from '../model/node.js';
import type { Eviction, Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { BudgetCheck } from '../rules/budgets.js';
import { mayGiveBack, startTimesOutAt } from '../rules/give-back.js';
import { SOON } from '../rules/plan.js';
import { countedIn, headroom } from '../rules/quota.js';
import { excessOf, USABLE } from '../rules/standing.js';
import { isInTheWay, repellents } from '../rules/inter-pod.js';
import { outstayedBy } from '../rules/windows.js';
import { groupBy } from '../values/group-by.js';
import { memoize } from '../values/memoize.js';
import { minus, NOTHING, plus, type Resources, sum } from '../values/resources.js';
import { isReclaiming } from '../values/settings.js';
import { spareToHeal } from './tend-gangs.js';

/** Spares victims whose eviction is no longer needed or fair, warns the rest, and evicts them after the grace. */
export function tendEvictions(state: State): void {
  const needsOf = memoize((preemptors: readonly Pod[]) => needsOfPreemptors(state, preemptors));
  for (const eviction of [...state.evictions].reverse()) {
    if (!isNeeded(state, eviction, needsOf(eviction.preemptors)) && maySpare(state, eviction)) callOff(state, eviction);
  }
  spareThoseWithinGuarantee(state);
  spareHalfGangs(state);
  advance(state, [...state.evictions]);
  spareUnmarked(state);
}

function maySpare(state: State, { follows }: Eviction): boolean {
  return !follows || (!follows.isFinal && !state.evictions.has(follows));
}

function chargesOf(eviction: Eviction): Charge[] {
  return remaining(eviction).flatMap((pod) => pod.charge ?? []);
}

function preemptionsOf(pods: Iterable<Pod>): Charge[] {
  return [...pods].flatMap(({ charge }) => (charge?.kind === 'preemption' ? [charge] : []));
}

/** What the preemptions that one batch of victims serves depend on. */
interface Needs {
  /** The batch's own preemptions whose pods have inter-pod constraints, which a spared victim could violate. */
  readonly constrained: readonly Charge[];
  /** The resources that preemptions need, on each of the batch's nodes and in each account. */
  readonly onNodes: ReadonlyMap<Node, Resources>;
  readonly inAccounts: ReadonlyMap<Account, Resources>;
}

function needsOfPreemptors({ reserving }: State, preemptors: readonly Pod[]): Needs {
  const own = preemptionsOf(preemptors);
  // A preemptor that has started may have used what another's victims freed. That other then needs these victims.
  const started = preemptors.flatMap(({ ask, charge }) => (charge && !ask ? charge : []));
  const [onNodes, inAccounts] = [new Map<Node, Resources>(), new Map<Account, Resources>()];
  // A later preemption on the node may count on these victims' room. Sparing them would undo it.
  const near = [...new Set([...own, ...started].map(({ node }) => node))].flatMap((node) =>
    preemptionsOf(node.reservations),
  );
  for (const { node, size } of near) onNodes.set(node, plus(onNodes.get(node) ?? NOTHING, size));
  for (const { account, size } of started.length > 0
    ? [...reserving].flatMap((ask) => preemptionsOf(ask.reserved))
    : near) {
    for (const each of account?.lineage ?? []) inAccounts.set(each, plus(inAccounts.get(each) ?? NOTHING, size));
  }
  return { constrained: own.filter(({ pod }) => pod.interPod), onNodes, inAccounts };
}

/** Whether a preemptor would lack node room or headroom, or break an inter-pod constraint, if these victims stayed. */
function isNeeded(state: State, eviction: Eviction, { constrained, onNodes, inAccounts }: Needs): boolean {
  if (eviction.reason === 'broken-gang' || eviction.reason === 'start-failed') return cannotRun(state, eviction);
  const isReclaim = eviction.reason !== 'in-the-way' && eviction.reason !== 'defragment';
  if (isReclaim && !isReclaiming(state.settings)) return false;
  const victims = chargesOf(eviction);
  if (eviction.reason === 'booked' && !victims.some(({ pod }) => outstayedBy(state, pod).length > 0)) return false;
  if (eviction.reason !== 'in-the-way' && victims.some(({ account }) => !account?.queue.has('preemptible')))
    return false;
  const isShort = (asked: Resources | undefined, staying: Resources[], room: (name: string) => number): boolean =>
    Object.entries(sum(staying)).some(([name, held]) => (asked?.[name] ?? 0) > 0 && held > Math.max(0, room(name)));
  for (const [node, staying] of groupBy(victims, (victim) => victim.node)) {
    const requests = staying.map(({ request }) => request);
    const room = node.lendable(SOON.roomOn(node), eviction.preemptors[0]?.lender);
    if (isShort(onNodes.get(node), requests, (name) => room[name] ?? 0)) return true;
  }
  for (const [account, asked] of inAccounts) {
    const staying = victims
      .filter((each) => account.countsAgainstMax(each.account))
      .map(({ kind, size }) => countedIn(account, kind === 'opportunistic', size));
    if (isShort(asked, staying, (name) => headroom(account, 'occupiedAfterEvictions', name))) return true;
  }
  const counted = victims.filter(({ joins }) => joins?.length);
  const excluded = ({ pod: { interPod }, node }: Charge): boolean =>
    interPod !== undefined &&
    repellents(interPod).some((topologyCounts) => counted.some((victim) => isInTheWay(victim, topologyCounts, node)));
  return counted.length > 0 && constrained.some(excluded);
}

function cannotRun(state: State, eviction: Eviction): boolean {
  const pods = remaining(eviction);
  if (state.settings.reclaim.observeOnly || !pods.every((pod) => mayGiveBack(state, pod, eviction.reason)))
    return false;
  if (eviction.reason === 'broken-gang') return !spareToHeal(state, pods);
  return pods.some((pod) => startTimesOutAt(state, pod) <= state.now);
}

/**
 * Drops each preemption that needs a victim whose queue is no longer over its guarantee, since its other victims would
 * go in vain. Only the earlier victims count as gone.
 */
function spareThoseWithinGuarantee(state: State): void {
  const evictions = [...state.evictions].filter(({ reason }) => reason !== 'in-the-way');
  const undecided = new Map<Account, Resources>();
  for (const { account, size } of evictions.flatMap(chargesOf)) {
    if (account) undecided.set(account, plus(undecided.get(account) ?? NOTHING, size));
  }
  const spared: Eviction[] = [];
  for (const eviction of evictions) {
    const victims = chargesOf(eviction);
    const { borrowed } = eviction;
    const isOver = (account: Account, name: string): boolean =>
      excessOf(account, name, NOTHING, 0, USABLE) + (undecided.get(account)?.[name] ?? 0) > 0;
    const isJust = victims.some(({ account }) => account && borrowed.some((name) => isOver(account, name)));
    for (const { account, size } of victims) {
      if (account) undecided.set(account, minus(undecided.get(account) ?? NOTHING, size));
    }
    if (isJust || borrowed.length === 0 || !maySpare(state, eviction)) continue;
    callOff(state, eviction);
    spared.push(eviction);
  }
  // Last, since `undecided` counts the rest of each batch as leaving.
  for (const eviction of spared) abandon(state, eviction);
}

/**
 * Drops the preemptions whose evictions would leave a gang running below its minimum, because it has since lost another
 * member or a disruption budget has shrunk.
 */
function spareHalfGangs(state: State): void {
  if (state.evictions.size === 0) return;
  const budgets = new BudgetCheck(state);
  for (const eviction of [...state.evictions].reverse()) {
    const pods = remaining(eviction);
    const gang = pods[0]?.isLingering ? undefined : pods[0]?.gang;
    const coming = (): number => preemptionsOf(eviction.preemptors).filter(({ pod }) => pod.gang === gang).length;
    if (
      (gang?.hasStarted && gang.surplus < 0 && gang.surplus + coming() < 0) ||
      (pods.length > 1 && !budgets.allows(pods))
    )
      abandon(state, eviction);
    else budgets.spend(pods);
  }
}
