import type { PodSpec } from './pod-spec.js';
import { equal, NOTHING } from './resources.js';
import { spanOf } from './span.js';

/**
 * Whether an update leaves the pod's demand unchanged. This runs on every pod update, so it compares fields by name.
 */
export function isSameDemand(a: PodSpec, b: PodSpec): boolean {
  return isSameOwner(a, b) && isSameGang(a, b) && isSameNeed(a, b) && isSameState(a, b);
}

function isSameOwner(a: PodSpec, b: PodSpec): boolean {
  return (
    a.queue === b.queue &&
    a.override?.queue === b.override?.queue &&
    a.app === b.app &&
    a.role === b.role &&
    a.user === b.user &&
    a.statedUser === b.statedUser &&
    a.ownerUid === b.ownerUid &&
    a.namesApp === b.namesApp
  );
}

function isSameGang(a: PodSpec, b: PodSpec): boolean {
  return (
    a.gangSize === b.gangSize &&
    a.gang === b.gang &&
    a.rank === b.rank &&
    a.topologyRequired === b.topologyRequired &&
    a.topologyPreferred === b.topologyPreferred &&
    equal(a.appMinimum ?? NOTHING, b.appMinimum ?? NOTHING)
  );
}

function isSameNeed(a: PodSpec, b: PodSpec): boolean {
  return (
    a.class === b.class &&
    a.priority === b.priority &&
    a.nodePolicy === b.nodePolicy &&
    a.timeLimit === b.timeLimit &&
    a.askedTimeLimit === b.askedTimeLimit &&
    a.service === b.service &&
    a.untimedQuota === b.untimedQuota &&
    a.grace === b.grace &&
    a.constraints.key === b.constraints.key &&
    equal(a.size, b.size) &&
    equal(a.request, b.request) &&
    a.preferNodes?.join() === b.preferNodes?.join()
  );
}

function isSameState(a: PodSpec, b: PodSpec): boolean {
  return (
    a.foreignGate === b.foreignGate &&
    a.awaitsClaim?.name === b.awaitsClaim?.name &&
    a.terminatesAt === b.terminatesAt &&
    a.finished === b.finished &&
    (a.flaw === b.flaw || JSON.stringify(a.flaw) === JSON.stringify(b.flaw))
  );
}

/** Whether nothing has changed but that the pod's time limit is lower, or new. */
export function isOnlyShorter(old: PodSpec, spec: PodSpec): boolean {
  return (
    spanOf(spec) < spanOf(old) &&
    isSameDemand(old, { ...spec, timeLimit: old.timeLimit, untimedQuota: old.untimedQuota })
  );
}
