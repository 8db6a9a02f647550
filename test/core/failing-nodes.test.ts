import { describe, expect, it } from 'vitest';
import { describeRefusal } from '../../src/telemetry/refusal-text.js';
import { Rig } from './rig.js';

const MINUTE = 60_000;
const FAULT = { reason: 'UnexpectedAdmissionError', isNodeFault: true };
const MISMATCH = { reason: 'OutOfcpu', isNodeFault: false };
const OTHER = { queue: 'other', namespace: 'other' };

/** n0 is the emptiest, and so the first choice. The kubelet refuses the pods that `refuses` picks. */
function rigOf(nodes = [16, 4, 4], rejection = FAULT, refuses = (_name: string, node: string) => node === 'n0') {
  const rig = new Rig({ queues: [{ name: 'q' }, { name: 'other' }] }, nodes);
  for (const node of [...rig.nodes.keys()].slice(1)) rig.running(`on-${node}`, 1, node, OTHER);
  rig.intercept = (effect) => {
    if (effect.kind !== 'bind' || !refuses(effect.pod.name, effect.node)) return false;
    const pod = rig.pods.get(effect.pod.uid)!;
    rig.core.bindSettled(pod.uid, 'done');
    rig
      .patch(pod.uid, { nodeName: effect.node, stamp: effect.stamp })
      .patch(pod.uid, { finished: 'failed', rejection });
    if (pod.controller && rig.seen('rejected').length < 50) rig.recreate(pod);
    return true;
  };
  return rig;
}
const JOB = { controller: 'Job', app: 'job' };

describe('a node whose kubelet refuses pods', () => {
  it.each([FAULT, MISMATCH])('does not get the replacement, after $reason', (rejection) => {
    const rig = rigOf(undefined, rejection).add('p', 1, JOB).run(1000);
    expect([rig.seen('rejected').map(({ node }) => node), rig.bound('p').length]).toEqual([['n0'], 1]);
  });

  it("does not get a gang member's replacement, though the room is free there", () => {
    const rig = rigOf([3, 4, 4], FAULT, (_, node) => node === 'n0').addMany('g', 2, 3, { ...JOB, gangSize: 2 });
    rig.run(10_000);
    expect([rig.names('rejected').length, rig.bound('g').map(rig.nodeOf).sort()]).toEqual([1, ['n1', 'n2']]);
  });

  it('is tried again in time by a pod that kube-scheduler has refused elsewhere meanwhile', () => {
    const rig = rigOf([16, 4, 4], FAULT, (name) => name === 'p').running('full', 3, 'n2', OTHER);
    rig
      .refuse('job', ['n1'])
      .add('p', 1, JOB)
      .run(11 * MINUTE);
    expect(rig.bound('p').map(rig.nodeOf)).toEqual(['n0']);
  });

  it('is named as the cause for which a gang that needs it waits', () => {
    const rig = rigOf([3, 4], FAULT, (name) => name === 'g-0' || name === 'g-1').addMany('g', 2, 3, {
      ...JOB,
      gangSize: 2,
    });
    const waiting = [...rig.run(10_000).pods.keys()].find((name) => name.includes('+'))!;
    expect(describeRefusal(rig.reason(waiting)!)).toContain(
      'does not fit without 2 nodes avoided since the kubelet failed',
    );
  });

  it("comes last for every tenant's pods, for a while", () => {
    const rig = rigOf(undefined, FAULT, (name) => name === 'p')
      .add('p', 1)
      .run(1000);
    expect(rig.addMany('next', 4, 1, OTHER).run().bound('next').map(rig.nodeOf)).not.toContain('n0');
    expect(
      rig
        .run(10 * MINUTE)
        .add('later', 1, OTHER)
        .run()
        .nodeOf('later'),
    ).toBe('n0');
  });

  it('does not swallow a backlog of single pods when it alone has room, and is tried ever less often', () => {
    const rig = rigOf([1]);
    for (let index = 0; index < 30; index++) rig.add(`p${index}`, 1);
    expect(rig.run(9 * MINUTE).names('rejected')).toHaveLength(2);
    expect(describeRefusal(rig.reason('p29')!)).toContain('1 avoided since the kubelet failed a pod like it');
    expect(rig.run(62 * MINUTE).names('rejected')).toHaveLength(5);
  });

  it('is used again once it has recovered', () => {
    let isBroken = true;
    const rig = rigOf([1], FAULT, () => isBroken)
      .add('p', 1, JOB)
      .run(1000);
    isBroken = false;
    expect([rig.run(9 * MINUTE).bound().length, rig.run(MINUTE).bound().length]).toEqual([0, 1]);
  });

  it.each([
    ['queue', { queue: 'other' }],
    ['namespace', { namespace: 'other' }],
  ])('stays open to another %s, however many pods one tenant has refused everywhere', (_, other) => {
    const rig = rigOf([4, 4, 4], FAULT, (name) => name.startsWith('bad'));
    for (let index = 0; index < 30; index++) rig.add(`bad-${index}`, 1).run(100);
    expect(new Set(rig.seen('rejected').map(({ node }) => node)).size).toBe(3);
    expect(rig.addMany('good', 10, 1, other).run().bound('good')).toHaveLength(10);
  });

  it("stays open to the tenant's other applications if the pods' own spec may be the cause", () => {
    const rig = rigOf([4], MISMATCH, (name) => name.startsWith('bad'));
    expect(rig.add('bad-0', 1).add('bad-1', 1).run().add('good', 1).run().bound()).toEqual(['good']);
  });
});
