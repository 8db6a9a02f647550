import { describe, expect, it } from 'vitest';
import { relationsOf } from '../../src/core/values/relations.js';
import { describeRefusal } from '../../src/telemetry/refusal-text.js';
import { avoiding, cpus, HOST, hostOf, near, onPort, percent, spreading, termOf, ZONE } from './builders.js';
import { Rig } from './rig.js';

const X = { job: 'x' };
const queues = [
  { name: 'a', capacity: cpus(0) },
  { name: 'b', capacity: percent(100) },
];
const hosts = (count: number, size = 4) => Array.from({ length: count }, (_, index) => hostOf(`n${index}`, size));
const zoned = (zones: string, size = 4) => [...zones].map((zone, index) => hostOf(`n${index}`, size, { [ZONE]: zone }));
const nodesOf = (rig: Rig, prefix: string) => rig.bound(prefix).map(rig.nodeOf).sort();
const said = (rig: Rig, name: string) => describeRefusal(rig.reason(name)!);

describe.each([
  ['its anti-affinity', { labels: X }, { relations: avoiding('x') }],
  ["a running pod's anti-affinity", { relations: avoiding('x') }, { labels: X }],
  ['a spread', { labels: X }, { labels: X, relations: spreading('x') }],
  ['a host port', { relations: onPort(80) }, { relations: onPort(80, '10.0.0.1') }],
  ['a cause that Bobbin cannot see', {}, { app: 'unseen' }],
])('a guaranteed pod that is kept off the only node with room by %s', (_, neighbour, own) => {
  const rigOf = (enabled: boolean) => {
    const rig = new Rig({ queues, reclaim: { enabled } }, hosts(2)).refuse('unseen', ['n1']);
    for (let index = 0; index < 4; index++) rig.running(`a-${index}`, 1, 'n0', { queue: 'a' });
    return rig.running('neighbour', 1, 'n1', { queue: 'b', ...neighbour }).add('p', 2, { queue: 'b', ...own });
  };

  it('reclaims on the other node', () => {
    const rig = rigOf(true).run(20_000);
    expect([rig.nodeOf('p'), rig.names('evict').length]).toEqual(['n0', 2]);
  });

  it('reserves there with reclaim off, and counts as pending and starved all the while', () => {
    const rig = rigOf(false).run(1000);
    for (let minute = 0; minute < 10; minute++) {
      expect(rig.queue('b').pending.cpu).toBe(2000);
      expect([...rig.core.waitGroups()]).toMatchObject([{ queue: 'root.b', starved: true, pods: 1 }]);
      rig.run(55_000);
    }
    expect(rig.reason('p')).toMatchObject({ kind: 'reserved', node: 'n0' });
    expect(rig.remove('a-0').add('small', 1, { queue: 'a' }).run(1000).nodeOf('small')).toBe('n1');
    expect(rig.remove('a-1').run(1000).nodeOf('p')).toBe('n0');
  });
});

describe('reclaim', () => {
  const rigOf = (nodes) => new Rig({ queues, reclaim: { enabled: true } }, nodes);

  it('takes one victim on each node for a gang of one pod a node', () => {
    const rig = rigOf(hosts(3));
    for (let index = 0; index < 12; index++) rig.running(`a-${index}`, 1, `n${index >> 2}`, { queue: 'a' });
    rig.addMany('g', 3, 1, { queue: 'b', gangSize: 3, labels: X, relations: avoiding('x') }).run(20_000);
    expect([nodesOf(rig, 'g'), rig.names('evict').length]).toEqual([['n0', 'n1', 'n2'], 3]);
  });

  it.each([
    ['on the node', { relations: onPort(80) }, { relations: onPort(80) }, 'a'],
    ['elsewhere in the zone', { labels: X }, { relations: avoiding('x', ZONE) }, 'aa'],
  ])('evicts the pod that is in the way %s, and no other', (_, victim, own, zones) => {
    const rig = rigOf(zoned(zones)).running('in-the-way', 1, 'n0', { queue: 'a', ...victim });
    rig.run(1000).running('newer', 1, 'n0', { queue: 'a' });
    rig.add('p', 1, { queue: 'b', ...own }).run(20_000);
    expect([rig.names('evict'), rig.bound('p')]).toEqual([['in-the-way'], ['p']]);
  });

  it('spares the peer that the pod must be near', () => {
    const rig = rigOf(hosts(1, 2)).running('other', 1, 'n0', { queue: 'a' }).run(1000);
    rig.running('peer', 1, 'n0', { queue: 'a', labels: X }).add('p', 1, { queue: 'b', relations: near('x') });
    expect([rig.run(20_000).names('evict'), rig.bound('p').length]).toEqual([['other'], 2]);
  });

  it('evicts nobody where a pod that may not be evicted rules out every node', () => {
    const rig = rigOf(zoned('aa', 1)).running('own', 1, 'n0', { queue: 'b', labels: X });
    rig.running('borrower', 1, 'n1', { queue: 'a' }).add('p', 1, { queue: 'b', relations: avoiding('x', ZONE) });
    expect(rig.run(600_000).names('check-eviction')).toEqual([]);
  });

  it('frees room in one zone for a gang whose members need each other', () => {
    const rig = rigOf(zoned('abb', 1));
    for (const index of [2, 1, 0]) rig.running(`a-${index}`, 1, `n${index}`, { queue: 'a' }).run(1000);
    rig.addMany('g', 2, 1, { queue: 'b', gangSize: 2, labels: X, relations: near('x', ZONE) }).run(20_000);
    expect([nodesOf(rig, 'g'), rig.names('evict').sort()]).toEqual([
      ['n1', 'n2'],
      ['a-1', 'a-2'],
    ]);
  });
});

describe('a gang', () => {
  it('with affinity by zone takes the zone that holds it, at the first try', () => {
    const rig = new Rig({}, zoned('abbb')).addMany('g', 3, 4, { gangSize: 3, labels: X, relations: near('x', ZONE) });
    expect([nodesOf(rig.run(), 'g'), rig.names('lapsed')]).toEqual([['n1', 'n2', 'n3'], []]);
  });

  it('places the launcher before the workers that must be near it', () => {
    const rig = new Rig({}, zoned('abbb')).addMany('g', 2, 4, { gangSize: 3, relations: near('x', ZONE) });
    rig.add('g-launcher', 1, { app: 'g', gangSize: 3, labels: X });
    expect(nodesOf(rig.run(), 'g')).toEqual(['n1', 'n2', 'n3']);
  });

  it.each(['least-utilized', 'most-allocated'] as const)(
    'spreads over zones of unequal size under %s',
    (nodePolicy) => {
      const rig = new Rig({ nodePolicy }, zoned('a'.repeat(60) + 'bc'));
      rig.addMany('g', 6, 1, { gangSize: 6, labels: X, relations: spreading('x', ZONE) }).run();
      expect(
        nodesOf(rig, 'g')
          .map((name) => rig.nodes.get(name!)!.labels[ZONE])
          .sort()
          .join(''),
      ).toBe('aabbcc');
    },
  );

  it('with a host port starts at once, and the next when it has ended', () => {
    const rig = new Rig({}, hosts(8));
    for (const app of ['g', 'h']) rig.addMany(app, 8, 1, { gangSize: 8, relations: onPort(29500) });
    expect(rig.run().bound()).toEqual(rig.bound('g'));
    expect(said(rig, 'h-0')).toContain('8 nodes have room; host port 29500/TCP rules out all 8');
    expect(
      rig
        .run(10_000)
        .remove(...rig.bound('g'))
        .run()
        .bound('h'),
    ).toHaveLength(8);
  });

  it('that needs more nodes than there are says which rule it is, and holds up no reservation', () => {
    const rig = new Rig({}, hosts(3)).addMany('g', 4, 1, { gangSize: 4, labels: X, relations: avoiding('x') });
    for (const index of [0, 1, 2]) rig.running(`r${index}`, 1, `n${index}`);
    expect(rig.add('big', 4).run(5000).stateOf('big')).toBe('reserved');
    expect(said(rig, 'g-0')).toMatch(/can never fit.*3 nodes have room; anti-affinity to `job=x` rules out all 3/);
  });

  it('keeps to one partition when kube-scheduler offers a member only the other', () => {
    const rig = new Rig({ partitionLabel: ZONE }, zoned('aabb')).refuse('g-1', ['n0', 'n1']);
    rig.addMany('g', 2, 4, { gangSize: 2 }).run(120_000);
    expect(nodesOf(rig, 'g')).toEqual(['n2', 'n3']);
  });
});

describe('pods with inter-pod constraints', () => {
  it('are charged only as far as they can run, and hold up nobody', () => {
    const rig = new Rig({}, hosts(4, 8))
      .addMany('one', 200, 1, { labels: X, relations: avoiding('x') })
      .add('plain', 1);
    expect(rig.run().bound()).toHaveLength(5);
    expect(rig.run(60_000).queue()).toMatchObject({ allocated: { cpu: 5000 }, reserved: { cpu: 0 } });
    expect(said(rig, 'one-9')).toBe('4 nodes have room; anti-affinity to `job=x` rules out all 4');
    expect(rig.remove('one-0').run().bound('one')).toHaveLength(4);
  });

  it('start when a peer comes, changes its labels or leaves another node of the zone', () => {
    const rig = new Rig({ reservations: { enabled: false } }, zoned('aa'));
    expect(
      rig
        .add('p', 4, { relations: near('x', ZONE) })
        .run()
        .bound(),
    ).toEqual([]);
    expect(rig.running('peer', 1, 'n0').run().patch('peer', { labels: X }).run().nodeOf('p')).toBe('n1');
    rig.remove('p').running('big', 3, 'n0');
    expect(
      rig
        .add('far', 4, { relations: avoiding('x', ZONE) })
        .run()
        .bound('far'),
    ).toEqual([]);
    expect(rig.remove('peer').run().nodeOf('far')).toBe('n1');
  });

  it("follow a namespace's labels and a node's", () => {
    const peers = {
      ...termOf('x').peers,
      namespaces: [],
      namespaceSelector: [{ key: 'team', operator: 'Exists' as const, values: [] }],
    };
    const rig = new Rig({ reservations: { enabled: false } }, zoned('aa')).setNamespace('other', { team: 't' });
    rig.running('peer', 1, 'n0', { namespace: 'other', labels: X });
    const relations = relationsOf({ antiAffinity: [{ peers, topologyKey: ZONE }] });
    expect(rig.add('p', 1, { relations }).run().bound('p')).toEqual(['peer']);
    rig.setNode(hostOf('n1', 4, { [ZONE]: 'b' }));
    expect(rig.run().nodeOf('p')).toBe('n1');
    expect(rig.add('q', 4, { relations }).remove('p').add('r', 1, { relations }).run().bound('r')).toEqual([]);
    expect(rig.setNamespace('other', {}).run().nodeOf('r')).toBe('n0');
  });

  it('are not starved by a stream of the pods that they avoid', () => {
    const rig = new Rig({}, hosts(2)).addMany('x', 4, 1, { labels: X }).run();
    rig.add('p', 1, { relations: avoiding('x') }).run(3000);
    expect(said(rig, 'p')).toMatch(/reserved node.*2 nodes have room; anti-affinity to `job=x` rules out all 2/);
    for (let index = 0; index < 4; index++)
      rig.add(`y-${index}`, 1, { labels: X }).run(1000).remove(`x-${index}`).run();
    expect(rig.bound('p')).toEqual(['p']);
  });

  it('hold no headroom while the peer that they need is missing', () => {
    const rig = new Rig({ queues: [{ name: 'q', max: cpus(4) }] }, hosts(2)).running('peer', 2, 'n0', { labels: X });
    rig.add('p', 4, { relations: near('x', HOST) }).run(5000);
    expect(rig.add('small', 2).run(1000).reason('small')).toMatchObject({ kind: 'headroom-held' });
    expect(rig.remove('peer').run(1000).bound()).toEqual(['small']);
    expect(rig.run(5000).add('next', 2).run(1000).bound()).toEqual(['small', 'next']);
  });

  it('wait for as many domains as their spread asks for', () => {
    const rig = new Rig({}, hosts(2)).addMany('s', 4, 1, {
      labels: X,
      relations: spreading('x', HOST, { minDomains: 3 }),
    });
    expect(rig.run().bound()).toHaveLength(2);
    rig.setNode(hostOf('n2', 4));
    expect(rig.run().bound()).toHaveLength(4);
  });
});

describe('pods that kube-scheduler refuses for a cause that Bobbin cannot see', () => {
  it('are tried one at a time, and leave the room to others', () => {
    const rig = new Rig({}, hosts(4, 8)).refuse('bad').addMany('bad', 100, 1).run(1000);
    let most = 0;
    for (let step = 0; step < 200; step++) most = Math.max(most, rig.run(300).queue().allocated.pods!);
    expect(most).toBe(1);
    expect(rig.queue().pending.pods).toBeGreaterThanOrEqual(99);
    expect(rig.add('good', 7).run().bound()).toEqual(['good']);
  });

  it('count as pending while their gang backs off', () => {
    const rig = new Rig({}, hosts(2)).refuse('g').addMany('g', 2, 1, { gangSize: 2 }).run(1000);
    expect(rig.reason('g-0')).toMatchObject({ kind: 'backoff' });
    expect([rig.queue().pending.cpu, rig.queue('root').pending.cpu]).toEqual([2000, 2000]);
  });

  it('do not keep the only room by taking turns at being tried', () => {
    const rig = new Rig({}, hosts(1, 2)).refuse('x').addMany('x', 40, 1).run(600_000);
    let charged = 0;
    for (let second = 0; second < 600; second++) charged += rig.run(1000).queue().allocated.pods ?? 0;
    expect(charged).toBeLessThan(200);
    expect(rig.add('whole', 2).run(15_000).nodeOf('whole')).toBe('n0');
  });

  it('start as soon as it offers a node again', () => {
    const rig = new Rig({}, hosts(2)).refuse('p').add('p', 1).run(1000);
    expect(said(rig, 'p')).toMatch(/so it keeps off 2 nodes until/);
    rig.refuse('p', ['n0']).attempt('p');
    expect(rig.run().nodeOf('p')).toBe('n1');
  });
});
