import { describe, expect, it } from 'vitest';
import { describeRefusal } from '../../../src/telemetry/refusal-text.js';
import { cpus, nodeOf, percent } from '../builders.js';
import { Rig } from '../rig.js';

const topology = { levels: ['block', 'rack'] };
/** Each word is a node of one CPU: its block, and its rack there. Racks of different blocks share their names. */
const rigOf = (layout: string, overrides = {}) =>
  new Rig(
    { topology, ...overrides },
    layout.split(' ').map(([block, rack], index) => nodeOf(`n${index}`, 1, { labels: { block, rack } })),
  );
const racksOf = (rig: Rig, prefix = 'g') =>
  rig
    .bound(prefix)
    .map((name) => Object.values(rig.nodes.get(rig.nodeOf(name)!)!.labels).join(''))
    .join(' ');
const occupy = (rig: Rig, nodes: number[], rest = {}) =>
  nodes.reduce((_, index) => rig.running(`r${index}`, 1, `n${index}`, rest).run(1000), rig);
const gang = (rig: Rig, size: number, rest: object, count = size) =>
  rig.addMany('g', count, 1, { gangSize: size, ...rest });
const [REQUIRED, PREFERRED] = [{ topologyRequired: 'rack' }, { topologyPreferred: 'rack' }];

describe('a gang that requires a domain', () => {
  it('takes the fullest that fits', () => {
    expect(racksOf(gang(rigOf('a1 a1 a1 a2 b1 b2 b2'), 2, REQUIRED).run())).toBe('b2 b2');
  });

  it('leaves room for the surplus that waits', () => {
    expect(racksOf(gang(rigOf('a1 a1 a2 a2 a2 b1 b1 b1 b1'), 2, REQUIRED, 3).run())).toBe('a2 a2 a2');
  });

  it('takes few racks of its block, with consecutive ranks side by side', () => {
    const rig = rigOf('a1 a2 a3 a1 a2 a3 a2 a4 a3 a3');
    for (const rank of [3, 0, 5, 1, 4, 2])
      rig.add(`g${rank}`, 1, { app: 'g', gangSize: 6, rank, topologyRequired: 'block' });
    rig.run();
    expect([0, 1, 2, 3, 4, 5].map((rank) => racksOf(rig, `g${rank}`)).join(' ')).toBe('a3 a3 a3 a3 a1 a1');
  });

  it('waits beside scattered room, says how close it comes, and reserves in one domain', () => {
    const rig = gang(occupy(rigOf('a1 a1 a1 a2 a2 a2'), [0, 1, 3]), 3, REQUIRED).run(5000);
    expect(describeRefusal(rig.reason('g-0')!)).toMatch(
      /^the rack that it waits for, a\/2, has room for 2 of its gang of 3; it has reserved on n/,
    );
    expect(racksOf(rig.addMany('small', 3, 1).run().remove('r3').run())).toBe('a2 a2 a2');
  });

  it.each([
    ['requires', REQUIRED],
    ['prefers', PREFERRED],
  ])('names the domain that it has reserved, though another has more room now, if it %s one', (_, wish) => {
    const rig = rigOf('a1 a1 a1 a1 a3 a3 a3 a3', { reservations: { maxNodes: 100 } });
    occupy(occupy(rig, [0], { timeLimit: 36_000_000 }), [4, 5, 6], { timeLimit: 600_000 });
    expect(describeRefusal(gang(rig, 4, wish).run(5000).reason('g-0')!)).toMatch(
      /^the rack that it waits for, a\/3, has room for 1 of its gang of 4; .*reserved on n\d, n\d, n\d and 1 more/,
    );
    expect(rig.core.explain('ns', 'g-0')!.reservedNodes!.toSorted()).toEqual(['n4', 'n5', 'n6', 'n7']);
  });

  it('reclaims in the one domain where that costs least', () => {
    const queues = [
      { name: 'a', capacity: cpus(0) },
      { name: 'q', capacity: percent(100) },
    ];
    const rig = occupy(rigOf('a1 a1 a1 a2 a2 a2 a3', { queues, reclaim: { enabled: true } }), [3, 4, 0, 1, 2, 6], {
      queue: 'a',
    });
    expect([racksOf(gang(rig, 3, REQUIRED).run(20_000)), rig.names('evict').sort()]).toEqual([
      'a2 a2 a2',
      ['r3', 'r4'],
    ]);
  });

  it('heals and grows in its own domain alone, after a restart too', () => {
    const rig = gang(rigOf('a1 a1 a1 a2 a2 a2 a2'), 2, REQUIRED).run();
    rig.addMany('g-late', 2, 1, { app: 'g', gangSize: 2, ...REQUIRED });
    expect(racksOf(rig.run())).toBe('a1 a1 a1');
    rig.removeNode('n0');
    rig.removeNode('n1');
    rig.remove(...rig.bound().filter((name) => rig.nodeOf(name) !== 'n2')).restart();
    expect(racksOf(rig.run(60_000))).toBe('a1');
    rig.setNode(nodeOf('new', 1, { labels: { block: 'a', rack: '1' } }));
    expect(racksOf(rig.run())).toBe('a1 a1');
  });

  it('is not split by the nodes that kube-scheduler offers', () => {
    const rig = gang(rigOf('a1 a1 a2 a2 a2').refuse('g', ['n1']), 2, REQUIRED).run(300_000);
    expect(racksOf(rig)).toBe('a2 a2');
  });

  it.each([
    ['rack', 'the largest rack, a/1, could hold 2'],
    ['rock', 'no node has the label rock'],
  ])('says so if no %s could ever hold it', (topologyRequired, text) => {
    expect(describeRefusal(gang(rigOf('a1 a1 a2 b1'), 3, { topologyRequired }).run().reason('g-0')!)).toContain(text);
  });
});

describe('a gang that prefers a domain', () => {
  it.each([
    [[1, 3, 5], 61_000, 'a1 a2'],
    [[1, 2, 3, 5], 121_000, 'a1 b1'],
  ])('widens by one level each minute (busy: %j)', (busy, wait, racks) => {
    const rig = gang(occupy(rigOf('a1 a1 a2 a2 b1 b1'), busy), 2, PREFERRED).run(wait - 2000);
    expect(describeRefusal(rig.reason('g-0')!)).toContain('it looks wider from');
    expect(racksOf(rig.run(2000))).toBe(racks);
  });

  it('does not wait for a level that could never hold it', () => {
    expect(racksOf(gang(rigOf('b1 a1 a1 a2'), 3, PREFERRED).run())).toBe('a1 a1 a2');
  });

  it('never widens past what it requires', () => {
    const rig = gang(occupy(rigOf('a1 a1 b1 b1'), [0, 2]), 2, { ...PREFERRED, topologyRequired: 'block' });
    expect(rig.run(3_600_000).bound('g')).toEqual([]);
  });
});

it('gives surplus members of different sizes each their own reason', () => {
  const rig = gang(rigOf('a1 a1 b1'), 2, REQUIRED).run();
  const member = { app: 'g', gangSize: 2, ...REQUIRED };
  rig.add('huge', 8, member).add('small', 1, member).run();
  expect([rig.reason('huge')?.kind, rig.reason('small')?.kind]).toEqual(['gang-too-large', 'gang-no-room']);
});
