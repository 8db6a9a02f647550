import type { Account, Charge, Node, Pod, State } from '../model/read-only.js';
import type { Start, Stay } from '../model/reservation.js';
import { type Ending, Timeline } from '../model/timeline.js';
import { NOTHING, plus, type Resources } from '../values/resources.js';
import { LEAD, spanOf } from '../values/span.js';

/**
 * When the pods that hold room will give it back: by time limits or by estimates. A reservation search takes either.
 */
export interface Forecast {
  readonly kind: Start['kind'];
  /** Infinity if the pod has no end. */
  readonly endOf: (charge: Charge) => number;
  readonly timelineOn: (node: Node) => Timeline;
}

const byLimits = new WeakMap<Resources, Timeline>();
const byEstimates = new WeakMap<Resources, { readonly now: number; readonly timeline: Timeline }>();

/** Only time limits count, so what follows from it can be promised. */
export const BY_LIMITS: Forecast = {
  kind: 'promised',
  endOf: ({ endsAt }) => endsAt,
  // `node.free` is a new object after each change, so it serves as the cache key for the node's timeline.
  timelineOn: (node) => {
    let timeline = byLimits.get(node.free);
    if (!timeline) byLimits.set(node.free, (timeline = timelineOf(node, BY_LIMITS.endOf)));
    return timeline;
  },
};

/** Every pod counts as ending when it is expected to, as seen from `now`. */
export function byEstimatesAt(now: number): Forecast {
  const endOf = (charge: Charge): number => expectedEndOf(charge, now);
  const timelineOn = (node: Node): Timeline => {
    let known = byEstimates.get(node.free);
    if (known?.now !== now) byEstimates.set(node.free, (known = { now, timeline: timelineOf(node, endOf) }));
    return known.timeline;
  };
  return { kind: 'estimated', endOf, timelineOn };
}

/** The forecast that a start was worked out from. */
export function forecastOf({ kind, plannedAt }: Start): Forecast {
  return kind === 'promised' ? BY_LIMITS : byEstimatesAt(plannedAt);
}

function timelineOf(node: Node, endOf: Forecast['endOf']): Timeline {
  const endings: Ending[] = [];
  for (const { charge } of node.pods) if (charge) endings.push([endOf(charge), charge.request]);
  return new Timeline(endings);
}

/**
 * A pod stays for its estimate, or for as long again as it has run if that is later; but never past its time limit.
 * Run times have long tails, so the longer a pod has run, the longer it is likely to go on.
 */
function expectedEndOf({ pod, account, endsAt, isLeaving, isDriver }: Charge, now: number): number {
  if (isLeaving || pod.isLingering) return Math.min(endsAt, Math.max(now, pod.termination?.at ?? now));
  if (!account || pod.spec.service) return endsAt;
  // A driver cannot end before its workers have run, so a reservation that counted on that would keep them out.
  if (isDriver && pod.app?.awaitsWorkers) return endsAt;
  const began = Math.min(now, pod.runsSince ?? now);
  return Math.min(endsAt, Math.max(began + pod.estimate, now + (now - began)));
}

/** Beyond this many pods, a sample of them stands for a queue's expected ends, so that a review stays short. */
const MOST_SAMPLED = 2048;

/** The expected ends of the guaranteed pods in the accounts and below them, leaving out those already leaving. */
export function expectedEndsUnder(account: Account, now: number, others: readonly Account[] = []): Timeline {
  const accounts = [account, ...others];
  const every = Math.ceil(accounts.reduce((pods, { allocated }) => pods + allocated.pods, 0) / MOST_SAMPLED);
  const endings: Ending[] = [];
  let index = 0;
  const visit = (each: Account): void => {
    for (const charge of each.charges.items)
      if (index++ % every === 0) endings.push([expectedEndOf(charge, now), plus(NOTHING, charge.size, every)]);
    each.children().forEach(visit);
  };
  accounts.forEach(visit);
  return new Timeline(endings);
}

/** How long the pod's job is expected to run. A time limit caps that, and a service has no other end. */
export function estimateOf({ runTimes }: Pick<State, 'runTimes'>, pod: Pick<Pod, 'user' | 'spec'>): number {
  return Math.min(spanOf(pod.spec), pod.spec.service ? Infinity : runTimes.estimate(pod));
}

/** How long the pods, which are one job, would hold their room if they were granted now. */
export function stayIfStarted(state: State, pods: readonly Pod[]): Stay {
  const began = state.now + LEAD;
  let [span, estimate] = [0, estimateOf(state, pods[0] as Pod)];
  for (const { spec } of pods) {
    span = Math.max(span, spanOf(spec));
    if (spec.service) estimate = Math.max(estimate, spanOf(spec));
  }
  return { endsBy: began + span, expectedEnd: began + estimate };
}
