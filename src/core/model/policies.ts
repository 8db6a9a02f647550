import { dominantShare, type Resources } from '../values/resources.js';
import type { QueuePolicy } from '../values/settings.js';

/** What a policy may know of a member of the tree, be it a parent, a leaf or an application. */
export interface Standing {
  readonly used: Resources;
  /** Zero in a resource that only its siblings are guaranteed; absent in one that none is. */
  readonly guarantee: Resources;
  readonly weight: number;
}

/** Among siblings the lowest rank goes first. Ties go to the higher priority, then to the older ask. */
type Policy = (member: Standing, total: Resources) => number;

/** Past any ratio of use to guarantee. */
const UNGUARANTEED = 1e6;

const capacity: Policy = ({ used, guarantee }, total) => {
  let served = 0;
  let isGuaranteed = false;
  for (const name in guarantee) {
    const [owed, taken] = [guarantee[name] ?? 0, used[name] ?? 0];
    isGuaranteed ||= owed > 0;
    if (taken > 0) served = Math.max(served, owed > 0 ? taken / owed : 1 + taken / Math.max(taken, total[name] ?? 0));
  }
  return isGuaranteed ? served : UNGUARANTEED + dominantShare(used, total);
};

const fair: Policy = ({ used, weight }, total) =>
  weight > 0 ? dominantShare(used, total) / weight : UNGUARANTEED + dominantShare(used, total);

const fifo: Policy = () => 0;

export const POLICIES: Readonly<Record<QueuePolicy, Policy>> = { capacity, fair, fifo };
