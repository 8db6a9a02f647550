import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fits, sum } from '../../../src/core/values/resources.js';
import { Rig } from '../rig.js';
import { apply, event, node, RUNS, settings, TIMEOUT } from './arbitraries.js';

const story = fc.tuple(
  settings(),
  fc.array(node, { minLength: 2, maxLength: 5 }),
  fc.array(event, { maxLength: 40, size: 'max' }),
);
const state = ({ core }: Rig) => JSON.stringify([core.queues(), core.nodes(), core.summary()]);
const waiting = ({ core }: Rig) => [...core.waiting()].map(({ uid }) => core.pod(uid)!);

/** Pods that kube-scheduler has refused are tried one at a time. */
const isOnTrial = (rig: Rig, app: string) =>
  [...rig.pods.values()].some((pod) => pod.app === app && pod.verdict && rig.stateOf(pod.uid) === 'granted');

const charges = ({ core }: Rig) =>
  Object.fromEntries(
    core
      .queues()
      .filter(({ allocated, opportunistic }) => allocated.pods + opportunistic.pods > 0)
      .map(({ path, partition, allocated, opportunistic }) => [`${path} ${partition}`, [allocated, opportunistic]]),
  );

/** No binding takes a node past its allocatable, or a queue past its max. */
function checkBindings(rig: Rig) {
  rig.intercept = (effect) => {
    if (effect.kind !== 'bind') return false;
    const { size, request } = rig.pods.get(effect.pod.uid)!;
    const view = rig.core.nodes().find(({ name }) => name === effect.node)!;
    const there = rig
      .bound()
      .map((name) => rig.pods.get(name)!)
      .filter(({ nodeName }) => nodeName === effect.node);
    const used = sum([request, ...there.map((pod) => pod.request)]);
    for (const name in request) if (request[name] > 0) expect(used[name]).toBeLessThanOrEqual(view.allocatable[name]);
    const queue = rig.core
      .queues()
      .find(({ path, partition }) => path === effect.stamp.queue && partition === view.partition)!;
    const charged = effect.stamp.class === 'guaranteed' ? queue.allocated : {};
    for (const name in queue.max) if (size[name] > 0) expect(charged[name] ?? 0).toBeLessThanOrEqual(queue.max[name]);
    return false;
  };
}

describe('under random events', { timeout: TIMEOUT }, () => {
  it('the invariants hold, replays change nothing, and no pod that could start is left waiting', () => {
    fc.assert(
      fc.property(story, ([overrides, nodes, events]) => {
        const rig = new Rig(overrides, nodes);
        checkBindings(rig);
        events.forEach((happening, index) => {
          apply(rig, happening, index);
          expect(rig.core.audit()).toEqual([]);
          rig.run();
          expect(
            waiting(rig)
              .filter(({ refusal, app }) => refusal?.kind === 'turn' && !isOnTrial(rig, app))
              .map(({ name }) => name),
          ).toEqual([]);
          const before = state(rig);
          for (const pod of rig.pods.values()) rig.core.setPod(pod);
          for (const spec of rig.nodes.values()) rig.core.setNode(spec);
          expect(state(rig)).toBe(before);
        });
        rig.core.standDown();
        const kept = charges(rig);
        expect(charges(rig.restart())).toEqual(kept);
        rig.remove(...rig.pods.keys()).run(1000);
        const { allocated, reserved, pending } = rig.core.queues()[0];
        expect([fits(sum([allocated, reserved, pending]), {}), rig.core.summary().pods]).toEqual([true, 0]);
      }),
      RUNS,
    );
  });

  it('every ask that could ever fit starts, when pods keep finishing', () => {
    fc.assert(
      fc.property(story, ([overrides, nodes, events]) => {
        const rig = new Rig(overrides, nodes);
        events.forEach((happening, index) => apply(rig, happening, index));
        rig.refusals.clear();
        // A node stays excluded for a pod for up to five minutes.
        for (let quiet = 0; quiet < 6; quiet++) {
          // One pod at a time, so that room frees in pieces.
          for (let [oldest] = rig.bound(); oldest; [oldest] = rig.bound()) {
            rig.patch(oldest, { finished: 'succeeded' }).run(1000);
            quiet = 0;
          }
          rig.run(60_000);
        }
        const isHopeless = ({ uid, refusal, class: podClass }) =>
          ['no-node', 'gang-too-large', 'gang-incomplete', 'driver-waits'].includes(refusal.kind) ||
          refusal.asked > refusal.limit ||
          // The cluster is empty, so a peer that it needs will not come.
          (rig.pods.get(uid)!.relations?.affinity.length && rig.offered(uid).length === 0) ||
          // With no sample, only a share of a node is open to it.
          (podClass === 'opportunistic' && refusal.kind === 'no-room');
        expect(waiting(rig).filter((pod) => !isHopeless(pod as never))).toEqual([]);
      }),
      RUNS,
    );
  });
});
