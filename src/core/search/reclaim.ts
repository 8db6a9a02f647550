import type { Charge, Pod, State } from '../model/read-only.js';
import { BudgetCheck, markedPods } from '../rules/budgets.js';
import { suits } from '../rules/eligibility.js';
import { leafRefusal, limitRefusal, maxRefusal } from '../rules/limits.js';
import { splitsGang } from '../rules/partition-choice.js';
import { type Scope, shieldOf } from '../rules/shields.js';
import { goesLast } from '../rules/spending.js';
import { debtIn, isSingle, mayBreakDeadlock, mayEvict, onTrial, type Powers, type Unit } from '../rules/victims.js';
import type { Shield } from '../values/refusal.js';
import { NOTHING } from '../values/resources.js';
import type { Stepwise } from '../values/stepwise.js';
import { areasToReclaim } from './areas.js';
import { proposeBackfill } from './backfill.js';
import { deadlockOf } from './deadlock.js';
import type { PreemptionPlan } from './preemption-plan.js';
import type { AskRequest, Proposal } from './proposal.js';
import { makingWayFor } from './rivals.js';
import { assignmentsOf } from './assign.js';
import { byCost, lossOf, type Units } from './victim-cost.js';
import { payersOf, possibleVictims, SEARCH_WIDTH, slice } from './victim-pool.js';
import { type SearchInputs, VictimSearch } from './victim-search.js';

/** How many areas of a level are tried, and how many workable ones are compared. */
const MAX_AREAS = 32;
const COMPARED_AREAS = 8;

export interface PreemptionProposal extends Proposal {
  readonly units: readonly Unit[];
  readonly owed: readonly string[];
}

export interface PreemptionSearch {
  readonly proposal?: PreemptionProposal;
  /** There are possible victims that the search did not look at. */
  readonly isPartial: boolean;
  /** Why pods were left out. */
  readonly shields?: ReadonlySet<Shield | 'slow'>;
  /** There are guaranteed pods that the request could have evicted, had that helped. */
  readonly hasVictims?: boolean;
  /** The search found a plan, though changes during its pauses may have spoilt it. */
  readonly hadPlans?: boolean;
}

/** Which guaranteed pods a search may take: those that reclaim may, or those that may be moved. */
export type Action = Partial<Pick<SearchInputs, 'reclaims' | 'movable' | 'accepts'>>;

/** The possible victims for one part of a request: pods that can go alone, and members of gangs' minimums. */
interface Pool {
  readonly request: AskRequest;
  readonly singles: readonly Charge[];
  readonly members: readonly Charge[];
}

/**
 * Finds the cheapest victims whose eviction makes the request fit, all in one area. Opportunistic pods may
 * always be taken. A caller that lets the ledger change between steps must stop once the request has changed.
 */
export function* proposePreemption(
  state: State,
  asked: AskRequest,
  { reclaims = false, movable, accepts }: Action,
  scope: Scope,
  tried = 0,
): Stepwise<PreemptionSearch> {
  const request = isPastALimit(asked, reclaims) ? withLeafMakingWay(state, asked) : asked;
  if (request !== asked && (!reclaims || request.own.length === asked.own.length || isPastALimit(request, true)))
    return { isPartial: false };
  const powers = {
    reclaims: reclaims && isProven(state, request),
    deadlocked: reclaims ? deadlockedFor(state, request) : undefined,
    movable,
  };
  const [budgets, shields] = [new BudgetCheck(state, markedPods(state)), new Set<Shield | 'slow'>()];
  const isExposed = (charge: Charge): boolean => {
    const shield = shieldOf(state, scope, budgets, charge);
    if (shield) shields.add(shield);
    return !shield;
  };
  // One node's victims are found from any one of them. Those for a gang, or for a max, must all be in one pool.
  const skip = needsOnePool(request) ? 0 : tried;
  const width = SEARCH_WIDTH + 4 * request.pods.length + tried - skip;
  const pools = (request.parts ?? [request]).map((part) => poolOf(state, part, powers, isExposed, skip, width));
  const charges = pools.flatMap(({ singles, members }) => [...singles, ...members]);
  const isPartial = pools.some(({ singles, members }) => Math.max(singles.length, members.length) === width);
  if (!isPartial && powers.reclaims && [...payersOf(request)].some(({ queue }) => !queue.has('preemptible')))
    shields.add('not-preemptible');
  if (charges.length === 0) return { isPartial, shields };
  // A request that can be backfilled takes nothing from a reservation.
  const isOwed =
    powers.reclaims &&
    state.reserving.size + state.setAside.size > 0 &&
    pools.some((pool) => hasBorrower(state, pool)) &&
    !proposeBackfill(state, asked);
  if (request !== asked && !isOwed) return { isPartial, shields };
  // A reservation that waits for the pods of a deadlock would wait for ever.
  const setsAside = isOwed || powers.deadlocked !== undefined;
  const shared = { ...powers, scope, setsAside, accepts, budgets, onTrial: onTrial(state) };
  const levels = areasToReclaim(
    state,
    request,
    charges.map(({ pod }) => pod),
  );
  const found: { searches: VictimSearch[]; level: number }[] = [];
  for (const [level, areas] of levels.entries()) {
    const enough = found.length + COMPARED_AREAS;
    for (const area of areas.slice(0, MAX_AREAS)) {
      const searches: VictimSearch[] = [];
      for (const pool of pools) searches.push(...(yield* cheapest(state, pool, { ...shared, area })));
      if (searches.length === pools.length && found.push({ searches, level }) === enough) break;
    }
  }
  // The rest must run in one slice with the commit, so a large gang starts it on a fresh slice.
  yield request.pods.length;
  const best = found
    .map((option) => ({ ...option, units: new Map(option.searches.flatMap((search) => [...search.plan().units])) }))
    .sort((a, b) =>
      a.level === b.level
        ? byCost(request, a.units, b.units)
        : lossOf(request, a.units) - lossOf(request, b.units) || a.level - b.level,
    )
    .find(({ searches }) => searches.every((search) => search.mend()));
  const plans = best?.searches.map((search) => search.plan());
  const hasVictims = charges.some(({ kind }) => kind === 'guaranteed');
  return {
    ...(plans && { proposal: proposalOf(request, plans) }),
    isPartial,
    shields,
    hasVictims,
    hadPlans: found.length > 0,
  };
}

export function needsOnePool(request: AskRequest): boolean {
  return request.pods.length > 1 || maxRefusal(request, request.own) !== undefined;
}

/** The request, with its leaf's reservations given up: they count against the limits on users and applications. */
function withLeafMakingWay(state: State, request: AskRequest): AskRequest {
  const { account, own, parts } = request;
  const others = parts || account.reserved.pods === 0 ? [] : makingWayFor(state, request).flat();
  return { ...request, own: [...own, ...others.filter(({ ask }) => ask?.app.queue === account.queue)] };
}

/** Whether a pod of the pool owes the request room that it could use. */
function hasBorrower(state: State, { request, singles, members }: Pool): boolean {
  const isAtMax = maxRefusal(request, request.own) !== undefined;
  const owes = (charge: Charge, name: string): boolean =>
    debtIn(state, { request, reclaims: true, lacks: [name], takenFrom: () => NOTHING }, charge) !== undefined;
  return [...singles, ...members].some(
    (charge) =>
      charge.kind === 'guaranteed' &&
      (isAtMax || suits(request.pods[0] as Pod, charge.node)) &&
      Object.keys(request.size).some((name) => owes(charge, name)),
  );
}

/** Whether the request is over a limit that no eviction would ease. */
export function isPastALimit(request: AskRequest, reclaims: boolean): boolean {
  return (request.parts ?? [request]).some((part) => (reclaims ? leafRefusal : limitRefusal)(part, request.own));
}

/** Whether pods may be evicted for the request. */
export function mayReclaim(state: State, request: AskRequest): boolean {
  if (goesLast(request.asker)) return false;
  const { driver } = request.asker.app;
  // A worker whose driver is leaving is of no use: its application will end, or wait for a new driver.
  if (request.asker.role === 'worker' && (driver?.charge?.isLeaving || driver?.isLingering)) return false;
  return !splitsGang(request) && (isProven(state, request) || deadlockedFor(state, request) !== undefined);
}

function isProven(state: State, { pods }: AskRequest): boolean {
  return pods.every((pod) => mayEvict(state, pod));
}

/** The pods of the request's deadlock, if its application is the one to go ahead. */
function deadlockedFor(state: State, request: AskRequest): ReadonlySet<Pod> | undefined {
  const deadlock = request.pods.every((pod) => mayBreakDeadlock(state, pod)) ? deadlockOf(state, request) : undefined;
  return deadlock?.first === request.asker.app ? deadlock.pods : undefined;
}

function poolOf(
  state: State,
  request: AskRequest,
  powers: Powers,
  isExposed: (charge: Charge) => boolean,
  skip: number,
  width: number,
): Pool {
  const members: Charge[] = [];
  const singles = slice(possibleVictims(state, request, powers), skip, width, (charge) => {
    if (!isExposed(charge)) return false;
    const isAlone = isSingle(charge.pod);
    if (!isAlone) members.push(charge);
    return isAlone;
  });
  const sizeOfGang = ({ pod }: Charge): number => pod.gang?.placed.size ?? 1;
  members.sort((a, b) => a.priority - b.priority || sizeOfGang(a) - sizeOfGang(b));
  return { request, singles, members: members.slice(skip, skip + width) };
}

/**
 * The cheapest successful search, if any. Tries single pods as victims first, then gangs too. Evicting a gang frees
 * room for several members and may make earlier victims needless, so a last search starts with those gangs gone.
 */
function* cheapest(
  state: State,
  { request, singles, members }: Pool,
  rest: Omit<SearchInputs, 'request' | 'pool' | 'takesGangs'>,
): Stepwise<VictimSearch[]> {
  const found: VictimSearch[] = [];
  function* search(pool: readonly Charge[], takesGangs: boolean, taken?: Units): Stepwise<Units | undefined> {
    const each = new VictimSearch(state, { ...rest, request, pool, takesGangs }, taken);
    if (!(yield* each.run())) return undefined;
    found.push(each);
    return each.plan().units;
  }
  const alone = yield* search(singles, false);
  if (alone?.size !== 0 && (members.length > 0 || singles.some(({ pod }) => pod.gang))) {
    const units = [...((yield* search([...members, ...singles], true)) ?? [])];
    const gangs = units.filter(([{ pods }]) => pods.length > 1);
    if (gangs.length > 0 && gangs.length < units.length) yield* search(singles, false, new Map(gangs));
  }
  return found.sort((a, b) => byCost(request, a.plan().units, b.plan().units)).slice(0, 1);
}

/** Merges the plans. A victim gang may have been chosen in two partitions, or with its surplus: each pod goes once. */
function proposalOf(request: AskRequest, plans: readonly PreemptionPlan[]): PreemptionProposal {
  const chosen = plans.flatMap(({ units }) => [...units.keys()]);
  const largest = new Map(
    chosen.toSorted((a, b) => a.pods.length - b.pods.length).flatMap((unit) => unit.pods.map((pod) => [pod, unit])),
  );
  return {
    ask: request.asker,
    drops: [...new Set([...request.own, ...plans.flatMap(({ drops }) => [...drops])])],
    assignments: plans.flatMap((plan) => assignmentsOf(plan, 'preemption')),
    victims: [...largest.keys()],
    units: chosen.filter((unit) => largest.get(unit.pods[0] as Pod) === unit),
    owed: [...new Set(plans.flatMap(({ owed }) => owed))],
  };
}
