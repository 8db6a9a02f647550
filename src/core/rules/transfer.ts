import type { Application, Charge, Pod, Queue } from '../model/read-only.js';
import { groupBy } from '../values/group-by.js';
import type { Refusal } from '../values/refusal.js';
import { type Resources, sum } from '../values/resources.js';
import { limitIn } from './charged.js';
import { driverRefusal } from './drivers.js';
import { leafRefusal } from './limits.js';
import { countedIn, overMax } from './quota.js';
import { askerOf } from './standing.js';
import { overMaxTime } from './time-limits.js';

/**
 * The first limit that refuses moving these charges from other leaves. `app` is their application in the target leaf,
 * and `userOf` names a pod's user there.
 */
export function transferRefusal(
  app: Application,
  charges: readonly Charge[],
  userOf: (pod: Pod) => string,
): Refusal | undefined {
  for (const [partition, own] of groupBy(charges, ({ node }) => node.partition)) {
    const account = app.queue.accountIn(partition);
    for (const each of account.lineage) {
      // A move does not change the total of a queue above both leaves.
      const added = own.filter((charge) => !each.covers(charge.account));
      const counted = sum(added.map(({ kind, size }) => countedIn(each, kind === 'opportunistic', size)));
      const short = overMax(each, 'occupied', counted);
      if (short) return { kind: 'queue-max', ...limitIn(each, short) };
      const apart = overMax(each, 'opportunistic', sizeOf(added.filter(({ kind }) => kind === 'opportunistic')));
      if (apart) return { kind: 'opportunistic-max', ...limitIn(each, apart) };
    }
    for (const [podClass, like] of groupBy(own, ({ kind }) => (kind === 'opportunistic' ? kind : 'guaranteed'))) {
      for (const [user, held] of groupBy(like, ({ pod }) => userOf(pod))) {
        const asker = { app, user, class: podClass, priority: 0, urgency: 0 } as const;
        // As if they had started one by one: only a user who is over the limit before the last pod is refused.
        const refusal = leafRefusal({ asker, account, size: sizeOf(charges) }, [], {
          ...sizeOf(held.slice(1)),
          pods: 0,
        });
        if (refusal) return refusal;
      }
    }
    for (const { pod, size } of own.filter(({ isDriver }) => isDriver)) {
      const refusal = driverRefusal({ asker: askerOf({ app, user: userOf(pod), spec: pod.spec }), account, size }, [
        pod,
      ]);
      if (refusal) return refusal;
    }
  }
  return undefined;
}

/** Checks a move against `maxTimeLimit`. A waiting pod can still get the queue's limit; a started one keeps its own. */
export function transferTimeRefusal({ spec }: Pod, hasStarted: boolean, queue: Queue): Refusal | undefined {
  const timeLimit = spec.timeLimit ?? (spec.service ? undefined : Infinity);
  return overMaxTime(hasStarted ? { ...spec, timeLimit, hasQueueLimit: false } : spec, { kind: 'leaf', queue });
}

function sizeOf(charges: readonly Charge[]): Resources {
  return sum(charges.map(({ size }) => size));
}
