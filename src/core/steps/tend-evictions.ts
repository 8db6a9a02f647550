import { advance, callOff, remaining, spareUnmarked } from '../lifecycle/evictions.js';
import type { Account } from '../model/account.js';
import type { Charge } from '../model/charge.js';
import type { Eviction, Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { BudgetCheck } from '../rules/budgets.js';
import { SOON } from '../rules/plan.js';
import { headroom } from '../rules/quota.js';
import { excessOf } from '../rules/standing.js';
import { isInTheWay, repellents } from '../rules/ties.js';
import { minus, NOTHING, plus, type Resources, sum } from '../values/resources.js';
import { isReclaiming } from '../values/settings.js';
import { couldHeal } from './tend-gangs.js';

/**
 * Spares the victims whose going is no longer needed or just, warns the rest, and evicts them when their time is up.
 */
export function tendEvictions(state: State): void {
  for (const eviction of [...state.evictions].reverse()) if (!isNeeded(state, eviction)) spare(state, eviction);
  spareThoseWithinGuarantee(state);
  spareHalfGangs(state);
  for (const eviction of [...state.evictions]) advance(state, eviction);
  spareUnmarked(state);
}

function spare(state: State, eviction: Eviction): void {
  const { follows } = eviction;
  if (!follows || (!follows.isFinal && !state.evictions.has(follows))) callOff(state, eviction);
}

function chargesOf(eviction: Eviction): Charge[] {
  return remaining(eviction).flatMap((pod) => pod.charge ?? []);
}

function liensOf(pods: Iterable<Pod>): Charge[] {
  return [...pods].flatMap(({ charge }) => (charge?.kind === 'lien' ? [charge] : []));
}

/** Whether a lien would fall short, on its node or under a max, or be barred, if these victims stayed. */
function isNeeded(state: State, eviction: Eviction): boolean {
  if (eviction.reason !== 'in-the-way' && !isReclaiming(state.settings)) return false;
  const victims = chargesOf(eviction);
  if (eviction.reason !== 'in-the-way' && victims.some(({ account }) => !account?.queue.has('preemptible')))
    return false;
  if (eviction.reason === 'broken-gang') return !couldHeal(state, remaining(eviction));
  const kept = (counts: (victim: Charge) => boolean): Resources =>
    sum(victims.filter(counts).map((each) => each.request));
  const own = liensOf(eviction.beneficiaries);
  const bars = ({ pod: { ties }, node }: Charge): boolean =>
    ties !== undefined && repellents(ties).some((census) => victims.some((victim) => isInTheWay(victim, census, node)));
  if (own.some(bars)) return true;
  // A later lien on the node may count on these victims' room. Sparing them would undo it, and then its victims.
  const neighbours = [...new Set(own.map(({ node }) => node))].flatMap((node) => liensOf(node.reservations));
  return neighbours.some((lien) => {
    const isShort = (held: Resources, room: (name: string) => number): boolean =>
      Object.keys(held).some((name) => (lien.size[name] ?? 0) > 0 && (held[name] ?? 0) > Math.max(0, room(name)));
    const room = SOON.roomOn(lien.node);
    if (
      isShort(
        kept(({ node }) => node === lien.node),
        (name) => room[name] ?? 0,
      )
    )
      return true;
    return (lien.account?.lineage ?? []).some((account) =>
      isShort(
        kept((each) => each.kind === 'guaranteed' && account.covers(each.account)),
        (name) => headroom(account, 'staying', name),
      ),
    );
  });
}

/** Each victim must still find its queue over its guarantee, with only those chosen before it gone. */
function spareThoseWithinGuarantee(state: State): void {
  const evictions = [...state.evictions].filter(({ reason }) => reason !== 'in-the-way');
  const undecided = new Map<Account, Resources>();
  for (const { account, size } of evictions.flatMap(chargesOf)) {
    if (account) undecided.set(account, plus(undecided.get(account) ?? NOTHING, size));
  }
  for (const eviction of evictions) {
    const victims = chargesOf(eviction);
    const isJust = victims.some(({ account }) =>
      eviction.owed.some((name) => account && excessOf(account, name) + (undecided.get(account)?.[name] ?? 0) > 0),
    );
    for (const { account, size } of victims) {
      if (account) undecided.set(account, minus(undecided.get(account) ?? NOTHING, size));
    }
    if (!isJust && eviction.reason === 'guarantee') spare(state, eviction);
  }
}

/**
 * Nobody goes whose gang would be left running below its minimum: it has lost another since, or a budget has shrunk.
 */
function spareHalfGangs(state: State): void {
  if (state.evictions.size === 0) return;
  const budgets = new BudgetCheck(state);
  for (const eviction of [...state.evictions].reverse()) {
    const pods = remaining(eviction);
    const gang = pods[0]?.gang;
    const coming = liensOf(eviction.beneficiaries).filter(({ pod }) => pod.gang === gang).length;
    if ((gang?.hasStarted && gang.surplus + coming < 0) || (pods.length > 1 && !budgets.allows(pods)))
      callOff(state, eviction);
    else budgets.spend(pods);
  }
}
