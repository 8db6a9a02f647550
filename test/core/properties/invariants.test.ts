import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fits, sum } from '../../../src/core/values/resources.js';
import type { Cluster, QueuedPod } from '../../oracle/queues.js';
import { asksOf, blockedAmong, waitingBesideRoom, type Ask } from '../../oracle/starts.js';
import { Rig } from '../rig.js';
import { apply, event, node, RUNS, settings, TIMEOUT } from './arbitraries.js';

const story = fc.tuple(
  settings(),
  fc.array(node, { minLength: 2, maxLength: 5 }),
  fc.array(event, { maxLength: 40, size: 'max' }),
);
const state = ({ core }: Rig) => JSON.stringify([core.queues(), core.nodes(), core.summary()]);
const waiting = ({ core }: Rig) => [...core.waiting()].map(({ uid }) => core.pod(uid)!);

/** All that it takes from the core is each pod's queue, each max as an amount, and the nodes that are reserved. */
function snapshotOf({ core, nodes, pods }: Rig): Cluster {
  const queued = [...pods.values()].map((pod): QueuedPod => ({ ...pod, leaf: core.brief(pod.uid)?.queue }));
  const queues = core.queues();
  return {
    settings: core.settings,
    nodes: [...nodes.values()],
    pods: queued,
    reserved: core
      .nodes()
      .flatMap(({ name, reservedFor }) =>
        reservedFor.map(({ uid }) => ({ ...queued.find((pod) => pod.uid === uid)!, nodeName: name })),
      ),
    maxOf: (path, partition) => queues.find((each) => each.path === path && each.partition === partition)?.max ?? {},
  };
}

/** The guaranteed pods that a naive search could start now. kube-scheduler's refusals excuse only the refused application. */
function couldStart(rig: Rig): string[] {
  const cluster = snapshotOf(rig);
  const asks = asksOf(cluster);
  const isRefused = ({ pods: [{ app }] }: Ask) =>
    cluster.pods.some((pod) => pod.app === app && (rig.refusals.has(app) || rig.refusals.has(pod.name)));
  return waitingBesideRoom(cluster, asks, blockedAmong(cluster, asks, isRefused))
    .filter(({ pods }) => pods[0].class === 'guaranteed')
    .map(({ pods }) => pods[0].name);
}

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
  it('the invariants hold, and replays change nothing', () => {
    fc.assert(
      fc.property(story, ([overrides, nodes, events]) => {
        const rig = new Rig(overrides, nodes);
        checkBindings(rig);
        events.forEach((happening, index) => {
          apply(rig, happening, index);
          expect(rig.core.audit()).toEqual([]);
          rig.run();
          const before = state(rig);
          for (const pod of rig.pods.values()) rig.core.setPod(pod);
          for (const spec of rig.nodes.values()) rig.core.setNode(spec);
          expect(state(rig)).toBe(before);
        });
        // A new process cannot know the partition of a node that has been deleted.
        const orphans = rig.bound().filter((name) => !rig.nodes.has(rig.nodeOf(name)!));
        if (rig.core.settings.partitionLabel) rig.remove(...orphans).run();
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

  it('no pod waits long beside room that it could use without delaying a reservation', () => {
    fc.assert(
      fc.property(story, ([overrides, nodes, events]) => {
        const rig = new Rig(overrides, nodes);
        events.forEach((happening, index) => {
          apply(rig, happening, index);
          // Preferred nodes, a lost member's room and a lost driver are waited for, the last for a minute.
          let late = couldStart(rig.run());
          for (let waited = 0; late.length > 0 && waited < 70_000; waited += 10_000)
            late = couldStart(rig.run(10_000)).filter((name) => late.includes(name));
          expect(late.map((name) => [name, rig.reason(name)])).toEqual([]);
        });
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
