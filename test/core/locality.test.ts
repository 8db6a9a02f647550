import { describe, expect, it } from 'vitest';
import { nodeOf } from './builders.js';
import { Rig } from './rig.js';

const inRack = (name: string, rack: string) => nodeOf(name, 2, { labels: { 'topology.kubernetes.io/zone': rack } });
const cluster = (localityDelay = true) =>
  new Rig({ queues: [{ name: 'q', localityDelay }] }, [inRack('a-far', 'y'), inRack('near', 'x'), inRack('own', 'x')]);
const preferring = { preferNodes: ['own'] };

describe('a pod that prefers a node', () => {
  it('takes it as soon as it has room', () => {
    const rig = cluster().running('r', 2, 'own').add('p', 2, preferring).run(3000);
    expect(rig.remove('r').run().nodeOf('p')).toBe('own');
  });

  it('waits for it, then takes its rack, and holds up no other', () => {
    const rig = cluster().running('r', 2, 'own').add('p', 1, preferring).add('later', 1).run(4999);
    expect([rig.reason('p'), rig.nodeOf('later')]).toEqual([{ kind: 'locality', level: 'node', until: 5000 }, 'a-far']);
    expect(rig.run(1).nodeOf('p')).toBe('near');
  });

  it('takes any node after both delays', () => {
    const rig = cluster().running('r', 2, 'own').running('s', 2, 'near').add('p', 1, preferring).run(9999);
    expect(rig.reason('p')).toEqual({ kind: 'locality', level: 'rack', until: 10_000 });
    expect(rig.run(1).nodeOf('p')).toBe('a-far');
  });

  it('takes the nearest at once where the queue has switched the delay off', () => {
    expect(cluster(false).running('r', 2, 'own').add('p', 1, preferring).run().nodeOf('p')).toBe('near');
  });
});

it("a pod that its queue's max keeps from a turn reclaims beyond the nodes that it prefers, after the delays", () => {
  const queues = [{ name: 'q', max: { amounts: { cpu: 2000 } } }];
  const rig = new Rig({ queues, reclaim: { enabled: true, grace: 0 } }, [inRack('far', 'y'), nodeOf('own', 1)]);
  rig.running('low', 2, 'far').add('p', 2, { ...preferring, priority: 10 });
  expect([rig.run(9000).nodeOf('p'), rig.run(3000).nodeOf('p')]).toEqual([undefined, 'far']);
});
