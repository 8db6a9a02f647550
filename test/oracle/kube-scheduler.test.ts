import { describe, expect, it } from 'vitest';
import { relationsOf } from '../../src/core/values/relations.js';
import { selecting } from '../core/builders.js';
import { Rig } from '../core/rig.js';

/** The core passes no pod, so each attempt is kube-scheduler's own. Returns their times. */
function attemptsOf(rig: Rig) {
  const times: number[] = [];
  rig.intercept = () => true;
  rig.core.filter = () => {
    times.push(rig.now);
    return { kind: 'refused', refusal: { kind: 'gone' } };
  };
  return times;
}

describe("the rig's kube-scheduler", () => {
  it('refuses some nodes to an application, or all to a pod', () => {
    const rig = new Rig({}, [1, 1]).refuse('a', ['n0']).refuse('a-1').addMany('a', 2, 1);
    expect([rig.offered('a-0'), rig.offered('a-1')]).toEqual([['n1'], []]);
    expect(rig.run(1000).bound()).toEqual(['a-0']);
  });

  it('counts a pod from /filter until its /bind fails', () => {
    const rig = new Rig({}, [2]).refuse('g-1').addMany('g', 2, 1, { gangSize: 2 }).add('big', 2, { foreignGate: true });
    rig.intercept = ({ kind, pod }) => kind === 'release' && pod.name === 'g-1';
    expect(rig.run().offered('big')).toEqual([]);
    expect(rig.run(20_000).offered('big')).toEqual(['n0']);
  });

  it('throws when a pod is bound where it may not go', () => {
    const rig = new Rig({}, [1]).refuse('p').add('p', 1, { gated: false });
    rig.core.bind('p', 'n0');
    expect(() => rig.run()).toThrow(/p is bound to n0, but: node\(s\) didn't find/);
  });

  it.each([
    [false, [0]],
    [true, [0, 60_000, 360_000]],
  ])('with retries %s, tries a failed pod at %j', (retries, expected) => {
    const rig = new Rig({}, [2]).running('r', 1, 'n0').add('p', 1, { gated: false });
    const times = attemptsOf(Object.assign(rig, { retries }));
    rig.attempt('p');
    rig.run(60_000).remove('r').run(400_000);
    expect(times).toEqual(expected);
  });

  it('is given a recreated pod with the constraints of the old', () => {
    const relations = relationsOf({ ports: [{ protocol: 'TCP', ip: '', port: 80 }] });
    const template = { namespace: 'other', labels: { a: 'b' }, constraints: selecting('a', 'b'), relations };
    const rig = new Rig({}, [1]).running('p', 1, 'n0', template);
    rig.recreate(rig.pods.get('p')!);
    expect([rig.pods.get('p+0'), rig.nodeOf('p+0')]).toMatchObject([template, undefined]);
  });
});
