import { describe, expect, it } from 'vitest';
import { nodeOf } from './builders.js';
import { Rig } from './rig.js';

const MINUTE = 60_000;

/** The test plays kube-scheduler: released pods do not reach `/filter` by themselves. */
function byHand(nodes: ConstructorParameters<typeof Rig>[1]) {
  const rig = new Rig({}, nodes);
  rig.intercept = (effect) => {
    const { uid } = effect.pod;
    if (effect.kind === 'clear-nomination') rig.patch(uid, { nominated: undefined });
    if (effect.kind !== 'release') return false;
    rig.patch(uid, { gated: false, ...(effect.hint && { nominated: effect.hint }) }).core.released(uid, 'done');
    return true;
  };
  return rig;
}

const filter = (rig: Rig, name: string, offered = ['n0']) => rig.core.filter(rig.pods.get(name)!, offered);
const said = (text: string, lacksRoom = false) => ({ verdict: text, cause: { text, lacksRoom } });
const ECHO = { verdict: "Bobbin's own refusal", cause: undefined };

describe('a pod that passes /filter again and again', () => {
  it.each([1000, 10_000, 29_000, 5 * MINUTE, 10 * MINUTE])('lapses and backs off, at one try in %d ms', (gap) => {
    const rig = byHand([1]).add('p', 1, { gated: false });
    while (filter(rig, 'p').kind === 'nodes' && rig.now < 120 * MINUTE) rig.run(gap);
    expect(rig.now).toBeLessThanOrEqual(30_000 + gap);
    expect([rig.reason('p')?.kind, rig.queue().allocated.cpu]).toEqual(['backoff', 0]);
  });

  it('takes its gang with it', () => {
    const rig = byHand([2]).addMany('g', 2, 1, { gangSize: 2 }).run();
    filter(rig, 'g-1');
    while (filter(rig, 'g-0').kind === 'nodes' && rig.now < 120 * MINUTE) rig.run(2000);
    expect([rig.now, rig.reason('g-1')]).toMatchObject([32_000, { kind: 'backoff', culprit: 'ns/g-0' }]);
  });

  it("keeps no other pod's grant alive", () => {
    const rig = byHand([2]).addMany('p', 2, 1).run();
    while (rig.now < 6000) if (filter(rig, 'p-0')) rig.run(1000);
    expect(rig.names('lapsed')).toEqual(['p-1']);
  });

  it('still has ten minutes for a volume after a quick retry', () => {
    const rig = byHand([1]).add('p', 1, { gated: false });
    for (const wait of [20_000, 10 * MINUTE]) if (filter(rig, 'p')) rig.run(wait);
    expect([rig.core.bind('p', 'n0').kind, rig.run().nodeOf('p'), rig.names('lapsed')]).toEqual(['accepted', 'n0', []]);
  });
});

it.each([true, false])('a stream of verdicts does not put a lapse off (gated: %s)', (gated) => {
  const rig = byHand([1]).add('p', 1, { gated }).run();
  filter(rig, 'p');
  while (rig.now < 5100) rig.patch('p', said(`failure at ${rig.now}`)).run(100);
  expect(rig.names('lapsed')).toEqual(['p']);
});

describe('the reason for a back-off', () => {
  it("keeps kube-scheduler's cause through Bobbin's own refusals and later lapses", () => {
    const rig = byHand([1]).add('p', 1).run();
    rig.patch('p', said('no ports')).patch('p', ECHO);
    while (rig.names('lapsed').length < 3 && rig.now < MINUTE) rig.run(100);
    expect(rig.reason('p')).toEqual({ kind: 'backoff', until: expect.any(Number), lapses: 3, verdict: 'no ports' });
  });

  it("gives every member of a gang the culprit's cause, even one that comes late", () => {
    const rig = byHand([3]).addMany('g', 3, 1, { gangSize: 3 }).run();
    for (const name of ['g-0', 'g-2']) if (filter(rig, name)) rig.core.bind(name, 'n0');
    rig.run(5000).patch('g-1', said('no ports')).patch('g-0', said('Insufficient cpu', true));
    const blame = { verdict: 'no ports', culprit: 'ns/g-1' };
    expect(['g-0', 'g-1', 'g-2'].map(rig.reason)).toMatchObject([blame, { verdict: 'no ports' }, blame]);
    expect(rig.reason('g-1')).not.toHaveProperty('culprit');
  });

  it('is no want of room that the pod has since overcome', () => {
    const rig = byHand([1]).add('p', 1, { gated: false, ...said('Insufficient cpu', true) });
    filter(rig, 'p');
    expect(rig.run(11 * MINUTE).reason('p')).toEqual({ kind: 'backoff', until: expect.any(Number), lapses: 1 });
  });
});

describe('a pod that is offered room which another has been granted', () => {
  const SHORT = { gated: false, ...said('0/1 nodes are available: 1 Insufficient cpu.', true) };
  const answerTo = (size, rest) =>
    filter(
      byHand([{ cpu: 1000, memory: 1000 }])
        .add('first', { cpu: 1000, memory: 1000 })
        .run()
        .add('p', size, rest),
      'p',
    );

  it("is refused in kube-scheduler's words, if that had found it short of room", () => {
    expect(answerTo(1, SHORT)).toMatchObject({ refusal: { kind: 'no-room' }, insufficient: 'cpu' });
  });

  it("is refused in Bobbin's while the watch has yet to show that the room is free", () => {
    const rig = byHand([1]).running('ended', 1, 'n0').add('p', 1, SHORT);
    expect(filter(rig, 'p')).toEqual({ kind: 'refused', refusal: expect.objectContaining({ kind: 'no-room' }) });
  });

  it.each([
    ['has not been tried before', 1, { gated: false }],
    ['was refused for another cause', 1, { gated: false, ...said('no ports') }],
    ['is short of two resources, which one reason cannot say', { cpu: 1000, memory: 1000 }, SHORT],
  ])("is refused in Bobbin's if it %s", (_, size, rest) => {
    expect(answerTo(size, rest)).toEqual({ kind: 'refused', refusal: expect.objectContaining({ kind: 'no-room' }) });
  });
});

describe('a nomination', () => {
  function nominated() {
    const nodes = Array.from({ length: 101 }, (_, index) => nodeOf(`n${index}`, 1));
    const rig = byHand(nodes).add('p', 1, { preferNodes: ['n7', 'n8'] });
    const node = rig.run().pods.get('p')!.nominated!;
    expect([node, rig.names('clear-nomination')]).toEqual([rig.core.pod('p')?.node, []]);
    return { rig, node, other: node === 'n7' ? 'n8' : 'n7' };
  }
  const close = (rig: Rig, node: string) => rig.setNode(nodeOf(node, 1, { closed: true }));

  it.each<[string, (scene: ReturnType<typeof nominated>) => unknown]>([
    ['lapses', ({ rig }) => rig.run(5000)],
    ['is revoked', ({ rig }) => rig.patch('p', { foreignGate: true })],
    ['moves', ({ rig, other }) => filter(rig, 'p', [other])],
    ['ends with the term', ({ rig, node }) => [rig.core.standDown(), close(rig, node)]],
    ["was the last leader's", ({ rig, node }) => close(rig.restart(), node)],
  ])('is cleared when its grant %s', (_, end) => {
    const scene = nominated();
    end(scene);
    expect(scene.rig.run().seen('clear-nomination')).toMatchObject([{ node: scene.node }]);
  });

  it('is cleared again while it shows', () => {
    const rig = new Rig({}, [1]).add('p', 2, { nominated: 'n0' });
    rig.intercept = ({ kind }) => kind === 'clear-nomination';
    expect(rig.run(45_000).names('clear-nomination')).toEqual(['p', 'p']);
    rig.patch('p', { nominated: undefined });
    expect(rig.run(10 * MINUTE).names('clear-nomination')).toHaveLength(2);
  });

  it("is left on a pod that binds, and on another installation's", () => {
    const { rig } = nominated();
    rig.add('other', 1, { schedulerName: 'second', nominated: 'n1', gated: false }).attempt('p');
    expect([rig.run(MINUTE).bound(), rig.names('clear-nomination')]).toEqual([['p'], []]);
  });
});

describe.each([1, 2])('%i pods that were refused a node and gain nothing on another', (count) => {
  const stalled = () => {
    const rig = new Rig({}, [4, 4]).running('stays', 4, 'n1').refuse('p', ['n0']);
    return rig.addMany('p', count, 4 / count, count > 1 ? { gangSize: count } : {}).run(120_000);
  };

  it('try the first again when their reservation has stalled', () => {
    const rig = stalled();
    expect(rig.core.pod('p-0')).toMatchObject({ state: 'reserved', node: 'n1' });
    rig.refusals.clear();
    expect(rig.run(3_600_000).bound('p')).toHaveLength(count);
  });

  it('try it again no later for having lapsed often before', () => {
    const rig = new Rig({}, [4]).refuse('p', ['n0']);
    rig.addMany('p', count, 4 / count, count > 1 ? { gangSize: count } : {}).run(30 * MINUTE);
    rig.setNode(nodeOf('n1', 4));
    rig.running('stays', 4, 'n1').run(MINUTE).refusals.clear();
    expect(rig.run(10 * MINUTE).bound('p')).toHaveLength(count);
  });

  it('still wait longer with each try', () => {
    const rig = stalled().run(86_400_000);
    const moves = rig.seen('reservation').filter(({ change, pod }) => change === 'moved' && pod.name === 'p-0');
    expect(moves.length).toBeLessThan(12);
    expect(rig.remove('stays').run(600_000).bound('p')).toHaveLength(count);
  });
});

it("a gang that has failed to meet outwaits kube-scheduler's longest back-off on its next turn", () => {
  const rig = byHand([2]).addMany('g', 2, 1, { gangSize: 2 }).run();
  filter(rig, 'g-0');
  while (rig.names('lapsed').length === 0 || rig.stateOf('g-0') !== 'granted') rig.run(100);
  filter(rig, 'g-1');
  rig.run(10_000);
  expect([rig.names('lapsed').length, filter(rig, 'g-0').kind]).toEqual([2, 'nodes']);
});
