import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { sum } from '../../../src/core/values/resources.js';
import { Rig } from '../rig.js';
import { job, node, RUNS, settings, submit, TIMEOUT } from './arbitraries.js';

const demand = fc.tuple(
  settings(fc.constant(true)),
  fc.array(node, { minLength: 2, maxLength: 5 }),
  fc.array(job, { minLength: 4, maxLength: 14 }),
);

function contend([overrides, nodes, jobs], prepare: (rig: Rig) => void = () => {}) {
  const rig = new Rig(overrides, nodes);
  rig.onEvicted = (pod) => rig.recreate(pod);
  prepare(rig);
  jobs.forEach((each, index) => {
    submit(rig, `j${index}`, each);
    rig.run(1000);
  });
  return rig;
}

describe('reclaim under constant demand', { timeout: TIMEOUT }, () => {
  it('takes nothing from a queue within its guarantee', () => {
    let checked = 0;
    const watch = (rig: Rig) => {
      rig.intercept = (effect) => {
        if (effect.kind !== 'evict' || effect.reason !== 'guarantee') return false;
        const victim = rig.pods.get(effect.pod.uid)!;
        const partitionOf = (name) => rig.core.nodes().find((each) => each.name === name)?.partition;
        const running = rig
          .bound()
          .map((name) => rig.pods.get(name)!)
          .filter((pod) => pod.stamp?.queue === effect.queue);
        // A gang goes whole, so it is judged when its first member does.
        const gang = running.filter((pod) => pod.app === victim.app);
        if (victim.gangSize !== undefined && gang.length < victim.gangSize) return false;
        const isOverIn = (partition) => {
          const there = running.filter((pod) => pod.class === 'guaranteed' && partitionOf(pod.nodeName) === partition);
          const used = sum(there.map((pod) => pod.size));
          const { guaranteed } = rig.queue(effect.queue.slice('root.'.length), partition);
          return Object.keys(guaranteed).some((name) => used[name] > guaranteed[name]);
        };
        const partitions = (victim.gangSize ? gang : [victim]).map((pod) => partitionOf(pod.nodeName));
        expect(partitions.some(isOverIn), `${victim.name} of ${effect.queue}`).toBe(true);
        checked += 1;
        return false;
      };
    };
    fc.assert(
      fc.property(demand, (input) => void contend(input, watch).run(120_000)),
      RUNS,
    );
    expect(checked).toBeGreaterThan(RUNS.numRuns / 10);
  });

  it('stops evicting, even when every victim is recreated at once', () => {
    fc.assert(
      fc.property(demand, (input) => {
        const late: string[] = [];
        const preemptions = new Map<string, Set<number>>();
        const watch = (rig: Rig) => {
          rig.intercept = (effect) => {
            if (effect.kind !== 'check-eviction') return false;
            const { uid = '', app = '' } = rig.pods.get(effect.preemptor?.uid ?? '') ?? {};
            const times = (preemptions.get(uid) ?? new Set()).add(rig.now);
            preemptions.set(uid, times);
            // Refused pods are retried seldom and in turn, so the two preemptions allowed to each can come late.
            if (rig.now > 600_000 && !(rig.refusals.has(app) && times.size <= 2)) late.push(effect.pod.name);
            return false;
          };
        };
        contend(input, watch).run(1_200_000);
        expect(late).toEqual([]);
      }),
      RUNS,
    );
  });
});
