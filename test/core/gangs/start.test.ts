import { describe, expect, it } from 'vitest';
import { cpus } from '../builders.js';
import { Rig } from '../rig.js';

const member = (app: string, gangSize: number) => ({ app, gangSize });

describe('a gang', () => {
  it('waits for all its members, then starts across nodes', () => {
    const rig = new Rig({}, [2, 2]).addMany('g', 3, 1, { gangSize: 4 }).run(10_000);
    expect([rig.names('release'), rig.reason('g-0')]).toEqual([[], { kind: 'gang-incomplete', size: 4, present: 3 }]);
    expect(rig.add('g-3', 1, member('g', 4)).run().bound()).toHaveLength(4);
  });

  it('packs members of different sizes where first fit would fail', () => {
    const rig = new Rig({}, [7, 7]);
    [3, 3, 2, 2, 2, 2].forEach((size, index) => rig.add(`g-${index}`, size, member('g', 6)));
    expect(rig.run().bound()).toHaveLength(6);
  });

  it.each([
    ['its queue', { max: cpus(5) }, [8], { queue: 'root.q', shortfall: { asked: 6000, limit: 5000 } }],
    ['the cluster', {}, [5], { shortfall: { asked: 6000, limit: 5000 } }],
    ['the nodes, though not their total', {}, [3, 3], {}],
  ])('that is too large for %s is told so, and reserves nothing', (_, limits, nodes, refusal) => {
    const rig = new Rig({ queues: [{ name: 'q', ...limits }] }, nodes).addMany('g', 3, 2, { gangSize: 3 });
    expect(rig.reason('g-0')).toMatchObject({ kind: 'gang-too-large', ...refusal });
    expect([rig.run(10_000).seen('reservation'), rig.add('p', 1).run().bound()]).toEqual([[], ['p']]);
  });

  it('never deadlocks with another, however their members interleave', () => {
    const rig = new Rig({}, [2, 2]).running('r', 2, 'n0');
    for (let index = 0; index < 3; index++)
      for (const app of 'ab') rig.add(`${app}-${index}`, 1, member(app, 3)).run(100);
    expect([rig.run(5000).bound(), rig.queue().reserved.pods]).toEqual([['r'], 3]);
    expect(rig.remove('r').run(5000).bound()).toEqual(['a-0', 'a-1', 'a-2']);
    expect(
      rig
        .remove(...rig.bound())
        .run()
        .bound(),
    ).toEqual(['b-0', 'b-1', 'b-2']);
  });

  it('lapses whole when one member cannot be placed, and none is bound', () => {
    const rig = new Rig({}, [4]);
    rig.refuse('g-2');
    rig.addMany('g', 3, 1, { gangSize: 3 }).run(1000);
    expect([rig.names('bind'), rig.names('abort-bind'), rig.queue().allocated.cpu]).toEqual([[], ['g-0', 'g-1'], 0]);
    rig.refusals.clear();
    expect(rig.run(5000).bound()).toHaveLength(3);
  });

  it('meets in the end, though kube-scheduler backs a member off for longer than maxBackoff after a failed /bind', () => {
    const rig = new Rig({ grants: { lapseAfter: 3000, backoff: 1000, maxBackoff: 4000 } }, [4]);
    const restsUntil = new Map([['g-1', 10_000]]);
    rig.intercept = ({ kind, pod: { name } }) => {
      if (kind === 'abort-bind') restsUntil.set(name, rig.now + 10_000);
      if (kind !== 'release' || rig.now >= (restsUntil.get(name) ?? 0)) return false;
      rig.patch(name, { gated: false }).core.released(name, 'done');
      return true;
    };
    rig.addMany('g', 2, 1, { gangSize: 2 });
    while (rig.run(1000).now < 120_000)
      for (const [name, until] of restsUntil) if (until === rig.now) rig.attempt(name);
    expect(rig.bound()).toEqual(['g-0', 'g-1']);
  });

  it('counts members that run or have succeeded, so a replacement starts alone after a restart', () => {
    const rig = new Rig({}, [4]).addMany('g', 4, 1, { gangSize: 4 }).run();
    rig.patch('g-0', { finished: 'succeeded' }).patch('g-1', { finished: 'failed' }).restart();
    expect(rig.add('g-4', 1, member('g', 4)).run().nodeOf('g-4')).toBe('n0');
  });

  it('names the nodes on which it has reserved', () => {
    const rig = new Rig({}, [2, 2, 2, 2]).running('r', 1, 'n3').addMany('g', 8, 1, { gangSize: 8 }).run(3000);
    expect(rig.reason('g-0')).toEqual({
      kind: 'gang-no-room',
      size: 8,
      seated: 7,
      reserved: { nodes: 4, first: ['n0', 'n1', 'n2'] },
    });
  });

  it('lends its reserved room once the pod in its way has run for longer than the borrower should', () => {
    const rig = new Rig({}, [2, 2]).running('r', 1, 'n0').addMany('g', 2, 2, { gangSize: 2 }).run(3000).add('p', 1);
    expect([rig.run(590_000).nodeOf('p'), rig.run(170_000).bound('p'), rig.stateOf('g-0')]).toEqual([
      undefined,
      ['p'],
      'reserved',
    ]);
  });
});
