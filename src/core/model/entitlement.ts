import { type Ceiling, NO_CEILING } from '../values/ceiling.js';
import type { Resources } from '../values/resources.js';
import type { Queue } from './read-only.js';

/** What a queue is owed and allowed in one partition. */
export interface Entitlement {
  /** What it means for a resource that it does not name is in `rules/debts.ts`. */
  readonly guarantee: Resources;
  /** The guarantee as the config gives it. Under a `fair` parent, `guarantee` also takes in what idle queues leave. */
  readonly nominal: Resources;
  /** What its children divide. Rounding at each level would cost a deep queue a device or more. */
  readonly unrounded: Pick<Entitlement, 'guarantee' | 'nominal'>;
  /** The amounts in a written `capacity`. */
  readonly amounts: Resources;
  /** The part of `nominal` that is beyond its `lendingLimit`. */
  readonly unlent?: Resources | undefined;
  /** The guarantee, with a zero for each resource that only a sibling is guaranteed. */
  readonly yardstick: Resources;
  /**
   * The configured `capacity`, set where history orders the queue and reclaim is off. Only use within it goes ahead of
   * other queues, since shares by weight add up to everything and would leave history nothing to order.
   */
  readonly floor?: Resources | undefined;
  /** The queue's own ceilings. Those of its ancestors bind too, at the ancestors. */
  readonly max?: Ceiling;
  readonly opportunisticMax?: Ceiling;
  /** The amounts in a written `opportunisticMax`. Opportunistic pods' use of any other device counts against `max`. */
  readonly countedApart?: Resources;
  /** The lowest ceiling on the way to the root. */
  readonly reach: Ceiling;
  /** What percentages of this queue's ceiling divide: `reach`, or the partition where that is unbounded. */
  readonly whole: Ceiling;
}

/** The entitlements in one partition at one time. */
export type Shares = (queue: Queue) => Entitlement;

export const NO_ENTITLEMENT: Entitlement = {
  guarantee: {},
  amounts: {},
  nominal: {},
  unrounded: { guarantee: {}, nominal: {} },
  yardstick: {},
  reach: NO_CEILING,
  whole: NO_CEILING,
};
