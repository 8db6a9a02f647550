import { describe, expect, it } from 'vitest';
import { cpus, nodeOf } from '../builders.js';
import { Rig } from '../rig.js';

const G = { app: 'g', gangSize: 2, controller: 'Job' };
const CORDON = { closed: true, taints: [{ key: 'node.kubernetes.io/unschedulable', value: '', effect: 'NoSchedule' }] };
const running = (overrides = {}, nodes = [8, 8]) =>
  new Rig({ queues: [{ name: 'q' }, { name: 'other' }], ...overrides }, nodes).addMany('g', 2, 8, G).run(1000);

describe.each(['q', 'other'])('a gang that loses a member while a small pod of %s waits', (queue) => {
  it.each<[string, (rig: Rig, name: string) => Rig]>([
    ['fails', (rig, name) => rig.patch(name, { finished: 'failed' }).run(20_000).add('new', 8, G)],
    ['is deleted', (rig, name) => rig.remove(name).run(1000).add('new', 8, G)],
    [
      'is replaced while it terminates',
      (rig, name) =>
        rig
          .patch(name, { terminatesAt: rig.now + 30_000 })
          .add('new', 8, G)
          .run(10_000)
          .remove(name),
    ],
    ['fails after a restart', (rig, name) => rig.restart().run(5000).remove(name).run(5000).add('new', 8, G)],
  ])('gets the room back when the member %s', (_, lose) => {
    for (const name of ['g-0', 'g-1']) {
      const rig = lose(running().add('small', 1, { queue }).run(5000), name).run(1000);
      expect([rig.bound('new'), rig.bound('small')]).toEqual([['new'], []]);
    }
  });
});

describe('the room of a lost member', () => {
  it('is kept under a max, though its node is drained', () => {
    const rig = running({ queues: [{ name: 'q', max: cpus(16) }] }, [8, 8, 8])
      .add('small', 1)
      .run(5000);
    rig.setNode(nodeOf(rig.nodeOf('g-1')!, 8, CORDON));
    rig.remove('g-1').run(5000).add('new', 8, G).run();
    expect([rig.nodeOf('new'), rig.bound('small')]).toEqual(['n2', []]);
  });

  it.each<[string, (rig: Rig) => Rig]>([
    ['no replacement comes', (rig) => rig.remove('g-1').run(61_000)],
    ['the rest goes too', (rig) => rig.remove('g-1', 'g-0').run()],
    ['it succeeded', (rig) => rig.patch('g-1', { finished: 'succeeded' }).run()],
  ])('goes to others when %s', (_, end) => {
    expect(end(running().add('small', 1).run(5000)).bound('small')).toEqual(['small']);
  });
});

describe('a gang that has started', () => {
  it('takes each replacement as it comes', () => {
    const rig = new Rig({}, [4]).addMany('g', 4, 1, { gangSize: 4 }).run().remove('g-0', 'g-1').restart();
    expect(rig.add('new', 1, { app: 'g', gangSize: 4 }).run().bound('new')).toEqual(['new']);
  });

  it('counts members that succeeded and were removed', () => {
    const rig = running().patch('g-0', { finished: 'succeeded' }).remove('g-0').patch('g-1', { finished: 'failed' });
    expect(rig.run(10_000).add('new', 8, G).run().bound()).toEqual(['new']);
  });

  it('gathers anew once it has lost all of its members', () => {
    expect(running().remove('g-0', 'g-1').add('new', 8, G).run().reason('new')).toMatchObject({
      kind: 'gang-incomplete',
    });
  });

  it.each([false, true])('and cannot heal is reported, and evicted (reclaim: %s)', (enabled) => {
    const rig = running({ reclaim: { enabled } });
    rig.removeNode(rig.nodeOf('g-1')!);
    rig.remove('g-1').add('new', 8, G).run(299_000);
    expect([rig.names('gang-short'), rig.names('warn')]).toEqual([[], []]);
    expect(rig.run(60_000).seen('gang-short')).toMatchObject([{ pod: { name: 'g-0' }, members: 1, size: 2 }]);
    expect(rig.seen('evict').map(({ reason }) => reason)).toEqual(['broken-gang']);
  });

  it('is evicted though its replacements take turns at a volume that cannot be made', () => {
    const rig = running();
    rig.intercept = ({ kind, pod }) => {
      if (kind !== 'release' || !pod.name.startsWith('new')) return false;
      rig.patch(pod.uid, { gated: false }).core.released(pod.uid, 'done');
      return Boolean(rig.core.filter(rig.pods.get(pod.uid)!, ['n0', 'n1']));
    };
    rig.remove('g-1').addMany('new', 2, 8, G).run(3_600_000);
    expect(rig.seen('evict').map(({ pod, reason }) => [pod.name, reason])).toEqual([['g-0', 'broken-gang']]);
  });

  it('is spared for a replacement that lapsed long ago, and that kube-scheduler takes a moment to bind', () => {
    const rig = running();
    const [kept, lost] = ['g-0', 'g-1'].map((name) => rig.nodes.get(rig.nodeOf(name)!)!);
    rig.intercept = ({ kind }) =>
      kind === 'release' && (rig.patch('new', { gated: false }).core.released('new', 'done'), true);
    rig.remove('g-1').add('new', 8, G).run(6000).removeNode(lost.name);
    expect(rig.run(305_000).names('warn')).toEqual(['g-0']);
    rig.setNode({ ...kept, name: 'n9' });
    for (let step = 0; step < 4; step++) rig.add(`huge-${step}`, 100).run(300);
    rig.attempt('new');
    expect([rig.run(60_000).names('evict'), rig.bound()]).toEqual([[], ['g-0', 'new']]);
  });

  it('that cannot heal gets no more termination grace than a victim of reclaim', () => {
    const rig = new Rig({}, [8, 8]).addMany('g', 2, 8, { ...G, grace: 86_400_000 }).run(1000);
    rig.removeNode(rig.nodeOf('g-1')!);
    rig.remove('g-1').add('new', 8, G).run(400_000);
    expect(rig.seen('evict')).toMatchObject([{ reason: 'broken-gang', grace: 300_000 }]);
  });

  it('is not evicted for ending one by one', () => {
    expect(
      running({ reclaim: { enabled: true } })
        .remove('g-1')
        .run(3_600_000)
        .names('warn'),
    ).toEqual([]);
  });
});

describe('the gangs of one application', () => {
  it('start each on its own', () => {
    const rig = new Rig({}, [3]).addMany('x', 2, 1, { ...G, gang: 'x' }).addMany('y', 2, 1, { ...G, gang: 'y' });
    expect(rig.run().bound()).toEqual(['x-0', 'x-1']);
  });

  it("have their members' priority, not that of a first pod which has gone", () => {
    const rig = new Rig({}, [2])
      .running('r', 2, 'n0')
      .add('first', 1, { ...G, priority: 9 })
      .add('g-0', 1, G);
    rig.remove('first').add('g-1', 1, G).add('middle', 2, { priority: 5 }).run();
    expect(rig.remove('r').run().bound()).toEqual(['middle']);
  });
});

it('a broken gang is not warned and spared without end, though room shows only while it is warned', () => {
  const rig = new Rig({ reclaim: { enabled: true } }, [4]);
  rig.addMany('g', 2, 2, G).run(1000).remove('g-1').running('other', 2, 'n0').add('new', 2, G);
  rig.intercept = ({ kind }) => {
    if (kind === 'warn') rig.remove(...rig.bound('other'));
    if (kind === 'spare') rig.running(`other-${rig.now}`, 2, 'n0');
    return false;
  };
  rig.run(900_000);
  expect([rig.names('spare').length <= 1, rig.bound('g').length + rig.bound('new').length]).toEqual([true, 0]);
});
