import type { PendingAsk, Pod, Queue, Read } from '../model/read-only.js';
import type { Spending } from '../model/spending.js';
import { HOUR } from '../values/history.js';
import type { PodSpec } from '../values/pod-spec.js';
import type { Refusal } from '../values/refusal.js';
import { NOTHING, plus, type Resources } from '../values/resources.js';
import type { Asker, Request } from './standing.js';
import { countedGrace } from './time-limits.js';

/** Sums of amounts times milliseconds are rounded, and a limit that fits exactly must fit. */
const EPSILON = 1e-9;

export type HoldRefusal = Extract<
  Refusal,
  { kind: 'paused-queue' | 'budget-spent' | 'budget-short' | 'budget-unknown' }
>;

/** The part of a pod's time that must fit a budget: 0 if it has no time limit. */
export function budgetedTimeOf(spec: PodSpec): number {
  return spec.timeLimit === undefined ? 0 : spec.timeLimit + countedGrace(spec);
}

/** The most that the pods with time limits may use, in amounts times milliseconds. */
export function costOf(pods: readonly Pod[]): Resources {
  return pods.reduce((total, { spec }) => plus(total, spec.size, budgetedTimeOf(spec)), NOTHING);
}

/** Whether the asker gets only what nobody else wants, since a budget of its queue is spent. */
export function goesLast(asker: Asker): boolean {
  return asker.app.queue.isSpent && !isHealing(asker);
}

/**
 * The pause, or the budget under `hold`, that keeps the request from starting. A gang's replacements always may: the
 * gang would otherwise be evicted as broken. So may a moved pod's, since a move must not stop running work.
 * `addedIn` gives a further cost to count in a queue's budget.
 */
export function holdRefusal(
  request: Pick<Request, 'asker'> & { readonly pods?: readonly Pod[] },
  drops: readonly Pod[],
  addedIn?: (queue: Queue) => Resources,
): HoldRefusal | undefined {
  const { asker } = request;
  const ask = 'tickets' in asker ? (asker as PendingAsk) : undefined;
  let short: HoldRefusal | undefined;
  for (const queue of asker.app.queue.lineage) {
    const { path, settings, spending } = queue;
    if (settings.state !== 'paused' && spending?.budget.whenSpent !== 'hold') continue;
    if (isHealing(asker) || ask?.head.placeholder?.charge) return undefined;
    if (settings.state === 'paused' || !spending) return { kind: 'paused-queue', queue: path };
    if (!spending.isKnown) return { kind: 'budget-unknown', queue: path };
    if (spending.spentIn) return spentRefusal(queue);
    if (!ask || short) continue;
    // A gang in several partitions has a request in each, and must fit whole.
    const asked = costOf(ask.isWhole ? ask.batch() : (request.pods ?? [ask.head]));
    const credit = costOf(drops.filter((pod) => pod.ask === ask && pod.charge));
    short = shortRefusal(path, spending, asked, plus(addedIn?.(queue) ?? NOTHING, credit, -1));
  }
  return short;
}

/** The nearest budget that is spent, here or above. */
export function spentRefusal({ lineage }: Queue): HoldRefusal | undefined {
  for (const { path, spending } of lineage) {
    if (!spending?.spentIn) continue;
    return { kind: 'budget-spent', ...termsOf(path, spending, spending.spentIn), whenSpent: spending.budget.whenSpent };
  }
  return undefined;
}

function shortRefusal(
  path: string,
  spending: Read<Spending>,
  cost: Resources,
  added: Resources,
): HoldRefusal | undefined {
  for (const [resource, limit] of Object.entries(spending.limit)) {
    const asked = cost[resource] ?? 0;
    const used = spending.usedOf(resource) + spending.committedOf(resource) + (added[resource] ?? 0);
    if (asked > 0 && used + asked > limit * (1 + EPSILON))
      return { kind: 'budget-short', ...termsOf(path, spending, resource), asked: asked / HOUR, used: used / HOUR };
  }
  return undefined;
}

function termsOf(
  queue: string,
  { budget, to }: Read<Spending>,
  resource: string,
): Omit<Extract<Refusal, { kind: 'budget-spent' }>, 'kind' | 'whenSpent'> {
  return { queue, resource, limit: budget.hours[resource] ?? 0, period: budget.period, renewsAt: to };
}

function isHealing({ urgency, priority }: Asker): boolean {
  return urgency > priority;
}
