import type { PodSpec } from '../../../src/core/values/pod-spec.js';
import { type Overrides, percent } from '../builders.js';
import { Rig } from '../rig.js';

export const [A, B, C] = [{ queue: 'a' }, { queue: 'b' }, { queue: 'c' }];
export const [MINUTE, HOUR, WEEK] = [60_000, 3_600_000, 604_800_000];
export const HALVES = [
  { name: 'a', capacity: percent(50) },
  { name: 'b', capacity: percent(50) },
];

/** Reclaim is on, and a controller makes every victim again. */
export function reclaiming(nodes: ConstructorParameters<typeof Rig>[1], overrides: Overrides = {}) {
  const rig = new Rig({ queues: HALVES, reclaim: { enabled: true }, ...overrides }, nodes);
  rig.onEvicted = (pod) => rig.recreate(pod);
  return rig;
}

/** Victims use all the termination grace that their eviction leaves them. */
export function withGraces(rig: Rig) {
  rig.intercept = (effect) => {
    const pod = rig.pods.get(effect.pod.uid);
    if (effect.kind !== 'evict' || !pod || rig.shielded.has(pod.uid)) return false;
    rig.core.evictionSettled(pod.uid, 'done');
    const terminatesAt = Math.min(pod.terminatesAt ?? Infinity, rig.now + (effect.grace ?? pod.grace ?? 30_000));
    return Boolean(rig.patch(pod.uid, { terminatesAt }));
  };
  return rig;
}

/** Lets time pass with kubelets that remove the pods which have reached their grace or their limit. */
export function pass(rig: Rig, duration: number, step = 5000) {
  const endOf = ({ terminatesAt, startedAt, timeLimit }: PodSpec) =>
    Math.min(terminatesAt ?? Infinity, (startedAt ?? Infinity) + (timeLimit ?? Infinity));
  for (const until = rig.now + duration; rig.now < until;) {
    rig.run(step);
    for (const pod of [...rig.pods.values()]) if (endOf(pod) <= rig.now && !rig.stuck.has(pod.uid)) rig.remove(pod.uid);
  }
  return rig.run();
}

export function budget(rig: Rig, uid: string, job: string, allowed: number) {
  rig.core.setBudget({ uid, namespace: 'ns', allowed, labels: [{ key: 'job', operator: 'In', values: [job] }] });
  return rig;
}
