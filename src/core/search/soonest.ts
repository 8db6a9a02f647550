import { footprintOfAll } from '../model/ask.js';
import type { Charge, Node, Pod, Shape, State } from '../model/read-only.js';
import type { Change } from '../rules/change.js';
import { type Outlook, Plan } from '../rules/plan.js';
import { roomFreeAt, tiesClearAt } from '../rules/start-time.js';
import { groupBy } from '../values/group-by.js';
import { footprintOf } from '../values/pod-spec.js';
import { dominantShare, fits, minus, NOTHING, plus, type Resources, timesIn } from '../values/resources.js';

const AGE_UNIT = 10_000;

/** One seat on a node, and when it frees. */
export interface Offer {
  readonly node: Node;
  readonly tier: number;
  /** A time, or for a guess the order of magnitude of a wait. */
  readonly when: number;
  readonly gap: number;
}

/** The nodes on which to seat `count` pods like `pod`. `present` has the room there is, and `plan` the seats taken. */
export interface Quest {
  readonly pod: Pod;
  readonly count: number;
  readonly nodes: readonly Node[];
  readonly present: Outlook;
  readonly plan: Outlook;
}

/** How far the room is from holding `size`, as a share of the node. */
export function gapOn(node: Node, size: Resources, room = node.free): number {
  return dominantShare(minus(size, room), node.allocatable);
}

/** The seats that known ends will free, the soonest first. A node is listed once for each. */
export function sureOffers(quest: Quest): Offer[] {
  const { pod, count, nodes } = quest;
  const offersOn = (node: Node, most: number): Offer[] => {
    const clearAt = tiesClearAt(pod, node);
    return offersBy(quest, node, most, (size, room) => Math.max(clearAt, roomFreeAt(node, size, room)));
  };
  const firsts = nodes.flatMap((node) => offersOn(node, 1)).sort(bySoonest);
  // A second seat frees no sooner than the first, so only the best nodes need more.
  const hasSecond = ({ node }: Offer): boolean => count > 1 && timesIn(footprintOf(pod), node.capacity) > 1;
  const others = firsts
    .slice(0, count)
    .flatMap((first) => (hasSecond(first) ? offersOn(first.node, count).slice(1) : []));
  return others.length > 0 ? [...firsts, ...others].sort(bySoonest) : firsts;
}

/**
 * As `sureOffers`, with a guess where an end is not known. Among pods that are about as old, the smaller gap decides.
 */
export function likelyOffers(state: State, quest: Quest): Offer[] {
  return quest.nodes
    .flatMap((node) => {
      const waitFor = guesser(state, node, quest.present);
      return offersBy(quest, node, quest.count, (size, room) => {
        const wait = waitFor(size, room);
        return wait < 0 ? 0 : Math.ceil(Math.log2(2 + wait / AGE_UNIT));
      });
    })
    .sort(bySoonest);
}

/** How long it may take until the seats are free, at a guess. */
export function likelyWait(state: State, { seats, drops }: Change): number {
  const present = new Plan('soon', drops);
  return [...groupBy(seats, ({ node }) => node)].reduce(
    (longest, [node, own]) =>
      Math.max(longest, guesser(state, node, present)(footprintOfAll(own.map(({ pod }) => pod)), present.roomOn(node))),
    0,
  );
}

/** How much longer a placed pod is expected to stay. With no end, the longer it has run the longer it will. */
export function stayOf({ now }: State, { endsAt, pod }: Charge): number {
  return endsAt < Infinity ? Math.max(0, endsAt - now) : now - Math.min(pod.runsSince ?? now, now);
}

/** The managed pods on the node that the plan counts as staying, in the order in which they should leave. */
export function leaversOf(state: State, node: Node, { gone }: Outlook): Charge[] {
  const leavers: Charge[] = [];
  for (const { charge } of node.pods)
    if (charge?.account && !charge.isLeaving && !gone.has(charge.pod)) leavers.push(charge);
  return leavers.sort((a, b) => stayOf(state, a) - stayOf(state, b) || b.seq - a.seq);
}

/** Gives the wait for each of a growing series of sizes; below zero if the room is there. */
function guesser(state: State, node: Node, present: Outlook): (size: Resources, room: Resources) => number {
  const leavers = leaversOf(state, node, present);
  let [freed, left, wait] = [NOTHING, 0, -1];
  return (size, room) => {
    while (left < leavers.length && !fits(size, plus(room, freed))) {
      const leaver = leavers[left++] as Charge;
      [freed, wait] = [plus(freed, leaver.request), stayOf(state, leaver)];
    }
    return wait;
  };
}

function offersBy(
  { pod, present, plan }: Quest,
  node: Node,
  most: number,
  whenFree: (size: Resources, room: Resources) => number,
): Offer[] {
  const seated = plan.seatedOn(node);
  const room = seated === NOTHING ? present.roomOn(node) : minus(present.roomOn(node), seated);
  const tier = (pod.shape as Shape).taste.ranking('least-allocated').tierOf(node);
  const offers: Offer[] = [];
  for (let size = footprintOf(pod); fits(size, plan.roomOn(node)); size = plus(size, footprintOf(pod))) {
    const when = whenFree(size, room);
    if (when === Infinity || offers.push({ node, tier, when, gap: gapOn(node, size, room) }) >= most) break;
  }
  return offers;
}

function bySoonest(a: Offer, b: Offer): number {
  return a.tier - b.tier || (a.when === b.when ? a.gap - b.gap : a.when - b.when);
}
