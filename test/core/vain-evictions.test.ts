import { describe, expect, it } from 'vitest';
import { hostOf, near, nodeOf, percent, selecting } from './builders.js';
import { Rig } from './rig.js';

const X = { pool: 'x' };
const queues = [
  { name: 'a', capacity: percent(50) },
  { name: 'b', capacity: percent(50) },
];

describe('a pod that has others evicted', () => {
  it('starts, though each victim leaves only after it has been passed over as stuck', () => {
    const rig = new Rig({ queues, policy: 'fifo', reclaim: { enabled: true, grace: 2000 } }, [4, 4]);
    rig.addMany('slow', 3, 4, { queue: 'a' }).run(1000).add('p', 1, { queue: 'b' });
    for (let second = 0; second < 600; second++) {
      for (const pod of [...rig.pods.values()]) {
        rig.stuck.add(pod.uid);
        if (rig.now >= (pod.terminatesAt ?? Infinity) + 50_000) rig.remove(pod.uid).recreate(pod);
      }
      rig.run(1000);
    }
    expect([rig.bound('p'), rig.names('evict').length]).toEqual([['p'], 2]);
  });

  it('takes nothing from a queue that is over its guarantee only by a refused pod that is being retried', () => {
    const rig = new Rig({ queues, reclaim: { enabled: true, grace: 2000 } }, [nodeOf('n0', 4, { labels: X }), 4]);
    rig.running('own', 4, 'n0', { queue: 'a' }).refuse('bad').add('bad', 4, { queue: 'a' }).run(60_000);
    rig.add('p', 4, { queue: 'b', constraints: selecting('pool', 'x') }).run(600_000);
    expect([rig.names('lapsed').length > 3, rig.names('check-eviction')]).toEqual([true, []]);
  });

  it('evicts none of its victims once one that it needs is spared', () => {
    const rig = new Rig({ queues, reclaim: { enabled: true, grace: 2000 } }, [nodeOf('n0', 4, { labels: X }), 4]);
    for (const [name, size, node] of [
      ['v0', 2, 'n0'],
      ['v1', 2, 'n0'],
      ['other', 4, 'n1'],
    ] as const)
      rig.running(name, size, node, { queue: 'a' });
    rig.add('p', 4, { queue: 'b', constraints: selecting('pool', 'x') }).run(1900);
    expect(rig.names('warn').sort()).toEqual(['v0', 'v1']);
    rig.remove('other').running('smaller', 2, 'n1', { queue: 'a' });
    rig.now += 1000;
    expect(rig.run(60_000).names('evict')).toEqual([]);
  });

  it("evicts nobody for room that it counts on from another's victim, until that has passed its dry run", () => {
    const rig = new Rig({ queues: [{ name: 'q', evictionWarnings: false }], reclaim: { enabled: true } }, [4]);
    rig.running('small', 1, 'n0', { priority: 1 }).running('large', 3, 'n0').shielded.add('large');
    rig.add('p', 2, { priority: 10 }).add('q', 2, { priority: 10 }).run(10_000);
    expect(rig.names('check-eviction')).toContain('small');
    expect(rig.names('evict')).toEqual([]);
  });

  it('may do so soon after a lapse for which kube-scheduler had only said that it lacked room', () => {
    const rig = new Rig({ queues, reclaim: { enabled: true, grace: 2000 } }, [4]);
    const cause = { text: 'Insufficient cpu', lacksRoom: true };
    rig.intercept = ({ kind, pod }) => {
      if (kind === 'release' && pod.name === 'p') rig.core.released('p', 'done');
      return pod.name === 'p';
    };
    rig.add('p', 1, { queue: 'b', gated: false, verdict: cause.text, cause }).run(1000);
    rig.addMany('borrower', 4, 1, { queue: 'a' }).run(5000).intercept = () => false;
    expect([rig.names('lapsed'), rig.bound().length]).toEqual([['p'], 4]);
    expect(rig.run(600_000).bound('p')).toEqual(['p']);
  });

  it('is offered no other node for its preferences, since that room could go before it is bound', () => {
    const rig = new Rig({ reclaim: { enabled: true, grace: 2000 } }, [4, 4]);
    rig.running('low', 4, 'n0').running('high', 4, 'n1', { priority: 20 });
    rig.intercept = ({ kind }) => kind === 'release';
    rig.add('p', 4, { priority: 10, softPreferences: true }).run(4000).remove('high');
    expect(rig.core.filter(rig.pods.get('p'), ['n0', 'n1'])).toEqual({ kind: 'nodes', nodes: ['n0'] });
  });

  it('loses none of their room to a gang that preempts on the same node for only one of its members', () => {
    const rig = new Rig({ reclaim: { enabled: true, grace: 2000 } }, [4, 4]);
    rig.running('x', 2, 'n0').running('y', 2, 'n0').running('z', 1, 'n1').running('high', 3, 'n1', { priority: 20 });
    for (const name of 'xyz') rig.stuck.add(name);
    rig.add('p', 3, { priority: 10 }).run(1000).addMany('g', 2, 1, { priority: 5, gangSize: 2 }).run(5000);
    rig.remove('x').run(1000).remove('y', 'z').run(1000);
    expect([rig.names('check-eviction').sort(), rig.bound()]).toEqual([[...'xyz'], ['high', 'p', 'g-0', 'g-1']]);
  });

  it('loses none of their room to an opportunistic pod that has real requests', () => {
    const rig = new Rig({ queues, reclaim: { enabled: true, grace: 2000 } }, [8]);
    rig.addMany('old', 4, 2, { queue: 'a' }).run(300_000).stuck.add('old-2');
    rig.add('p', 4, { queue: 'b' }).run(3000).sample('n0', 0);
    rig.add('o', 1, { queue: 'a', class: 'opportunistic', request: { cpu: 1000, pods: 1 } }).run(1000);
    expect(rig.remove('old-2').run(1000).names('evict')).toEqual(['old-3', 'old-2']);
    expect(rig.nodeOf('p')).toBe('n0');
  });
});

describe('nobody is evicted', () => {
  it('for a pod that has started while the dry run was under way', () => {
    const rig = new Rig({ queues: [{ name: 'q', evictionWarnings: false }], reclaim: { enabled: true } }, [4]);
    rig.intercept = ({ kind }) => kind === 'check-eviction';
    rig.running('low', 4, 'n0').add('p', 4, { priority: 10 }).run().setNode(nodeOf('n0', 8));
    expect([rig.names('check-eviction'), rig.core.cycle() && rig.stateOf('p')]).toEqual([['low'], 'granted']);
    rig.core.evictionChecked('low', 'done');
    expect([rig.run(10_000).names('evict'), rig.bound()]).toEqual([[], ['low', 'p']]);
  });

  it('for a pod whose affinity depends on a peer that is granted, until that is bound', () => {
    const rig = new Rig({ reclaim: { enabled: true } }, [hostOf('n0', 4)]).running('low', 3, 'n0');
    rig.intercept = ({ kind }) => kind === 'bind';
    rig.add('peer', 1, { priority: 10, labels: { job: 'x' } }).run();
    rig.add('p', 2, { priority: 10, relations: near('x') }).run(60_000);
    expect(rig.names('check-eviction')).toEqual([]);
    rig.intercept = () => false;
    rig.patch('peer', { nodeName: 'n0', stamp: rig.seen('bind')[0].stamp }).run(60_000);
    expect(rig.bound()).toEqual(['peer', 'p']);
  });

  it('for each in turn of the many pods of an application that kube-scheduler refuses', () => {
    const rig = new Rig({ queues, reclaim: { enabled: true, grace: 2000 } }, [4, 4, 4, 4]);
    rig.onEvicted = (pod) => rig.recreate(pod);
    rig.addMany('old', 7, 2, { queue: 'a' }).run(1000).refuse('bad').addMany('bad', 20, 2, { queue: 'b' });
    expect(rig.run(3_600_000).names('evict').length).toBeLessThanOrEqual(7);
  });

  it('for a worker whose driver is leaving', () => {
    const rig = new Rig({ reclaim: { enabled: true } }, [4]).running('low', 3, 'n0');
    rig.running('d', 1, 'n0', { app: 'a', role: 'driver', priority: 10, terminatesAt: 600_000 });
    rig.add('w', 3, { app: 'a', role: 'worker', priority: 10 }).run(60_000);
    expect(rig.names('check-eviction')).toEqual([]);
  });
});

describe('a pod that takes what the victim of another has left, which leaves that one its own victim,', () => {
  it.each([
    ['on a node', [4], undefined],
    ['under a max', [4, 4], { amounts: { cpu: 4000 } }],
  ])('has nobody warned twice, %s', (_, nodes, max) => {
    const rig = new Rig({ queues: [{ name: 'q', ...(max && { max }) }], reclaim: { enabled: true } }, nodes);
    rig.running('x', 2, 'n0').running('y', 2, `n${nodes.length - 1}`);
    const on = (node) => (nodes.length > 1 ? { constraints: selecting('on', node) } : {});
    for (const name of rig.nodes.keys()) rig.setNode(nodeOf(name, 4, { labels: { on: name } }));
    rig.add('first', 2, { priority: 10, ...on('n0') }).add('second', 2, { priority: 10, ...on('n1') });
    const victim = rig
      .run(1000)
      .seen('warn')
      .find(({ preemptor }) => preemptor.name === 'second').pod.name;
    rig.remove(victim).run(600_000);
    expect([rig.names('warn').length, rig.bound()]).toEqual([2, ['first', 'second']]);
  });
});
