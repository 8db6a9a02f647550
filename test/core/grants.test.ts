import { describe, expect, it } from 'vitest';
import { cpus, podOf, selecting } from './builders.js';
import { Rig } from './rig.js';

/** kube-scheduler is slow: released pods do not reach `/filter` by themselves. */
function slow(rig: Rig) {
  rig.intercept = (effect) => {
    if (effect.kind === 'release') rig.patch(effect.pod.uid, { gated: false }).core.released(effect.pod.uid, 'done');
    return effect.kind === 'release';
  };
  return rig;
}

const filter = (rig: Rig, name: string, offered: string[]) => rig.core.filter(rig.pods.get(name)!, offered);

describe('a grant', () => {
  it('lapses when kube-scheduler cannot place the pod, which then holds up nobody', () => {
    const rig = new Rig({}, [1]);
    rig.refuse('bad');
    rig.add('bad', 1).add('good', 1).run(300);
    expect([rig.nodeOf('good'), rig.reason('bad')]).toMatchObject([
      'n0',
      { kind: 'backoff', lapses: 1, verdict: expect.stringContaining('0/1 nodes are available') },
    ]);
  });

  it('backs off for twice as long each time', () => {
    const rig = slow(new Rig({}, [1])).add('p', 1);
    expect([rig.run(5000).reason('p'), rig.run(10_000).reason('p')]).toMatchObject([
      { until: 10_000 },
      { until: 25_000 },
    ]);
  });

  it("outlasts kube-scheduler's back-off if the pod's start was promised", () => {
    const rig = slow(new Rig({}, [1])).running('r', 1, 'n0', { timeLimit: 600_000, startedAt: 0, acceptedAt: 0 });
    expect(rig.add('p', 1).run(10_000).names('promised')).toEqual(['p']);
    rig.remove('r').run(10_000).attempt('p');
    expect([rig.run().bound(), rig.names('lapsed')]).toEqual([['p'], []]);
  });

  it('does not lapse while kube-scheduler works through earlier ones', () => {
    const rig = slow(new Rig({}, [8])).addMany('p', 4, 1);
    for (let index = 0; index < 4; index++) rig.run(4000).attempt(`p-${index}`);
    expect([rig.run().bound().length, rig.names('lapsed')]).toEqual([4, []]);
  });

  it('is one of a bounded number on their way to /filter', () => {
    const rig = slow(new Rig({ grants: { maxOutstanding: 2 } }, [8]))
      .addMany('p', 5, 1)
      .run();
    expect([rig.names('release'), rig.reason('p-2')?.kind]).toEqual([['p-0', 'p-1'], 'turn']);
    rig.attempt('p-0');
    expect(rig.run().names('release')).toHaveLength(3);
  });

  it('moves to a node that is offered, or trades with a like grant', () => {
    const rig = slow(new Rig({}, [1, 1, 1]))
      .addMany('p', 2, 1)
      .run();
    expect(filter(rig, 'p-0', ['n1'])).toEqual({ kind: 'nodes', nodes: ['n1'] });
    expect(rig.core.pod('p-1')?.node).toBe('n0');
    expect(filter(rig, 'p-1', ['n1', 'n2'])).toEqual({ kind: 'nodes', nodes: ['n2'] });
  });

  it('wakes its pod again when no offered node will do, a few times', () => {
    const rig = slow(new Rig({}, [1, 1]))
      .running('full', 1, 'n1')
      .add('p', 1)
      .run();
    for (let misses = 0; misses < 4; misses++) {
      expect(filter(rig, 'p', ['n1'])).toMatchObject({ refusal: { kind: 'not-offered' } });
      rig.run();
    }
    expect([rig.names('release').length, rig.names('lapsed')]).toEqual([4, ['p']]);
  });

  it('leaves the choice to kube-scheduler for a pod with soft preferences, and follows it', () => {
    const rig = slow(new Rig({}, [4, 4, 4]))
      .running('r', 2, 'n1')
      .add('p', 1, { softPreferences: true })
      .run();
    const offered = ['n0', 'n1', 'n2'];
    expect(filter(rig, 'p', offered)).toEqual({ kind: 'nodes', nodes: offered });
    expect(rig.core.prioritize(rig.pods.get('p')!, offered)).toEqual([10, 0, 5]);
    rig.core.bind('p', 'n1');
    expect(rig.run().nodeOf('p')).toBe('n1');
  });

  it.each([
    ['refused', 0],
    ['gone', 0],
    ['done', 1000],
  ] as const)('whose bind ends as %s leaves a charge of %d', (outcome, cpu) => {
    const rig = new Rig({}, [1]);
    rig.intercept = ({ kind }) => kind === 'bind';
    expect(rig.add('p', 1).run(3_600_000).queue().allocated.cpu).toBe(1000);
    rig.core.bindSettled('p', outcome);
    expect(rig.run().queue().allocated.cpu).toBe(cpu);
  });

  it('is forgotten when leadership is lost', () => {
    const rig = slow(new Rig({}, [1]))
      .add('p', 1)
      .add('q', 1)
      .run(3000);
    rig.core.standDown();
    expect(rig.queue()).toMatchObject({ allocated: { cpu: 0 }, reserved: { cpu: 0 }, pending: { cpu: 2000 } });
    expect([rig.core.takeEffects(), rig.core.audit()]).toEqual([[], []]);
  });
});

describe('a pod with no gate', () => {
  it('is learnt from /filter, and passes with no write when it is its turn', () => {
    const { core } = new Rig({}, [1]);
    expect(core.filter(podOf('p', 1, { gated: false }), ['n0'])).toEqual({ kind: 'nodes', nodes: ['n0'] });
    expect(core.takeEffects()).toEqual([]);
  });

  it('is refused until its turn, and then woken', () => {
    const rig = new Rig({ queues: [{ name: 'q', max: cpus(1) }] }, [8])
      .running('r', 1, 'n0')
      .add('p', 1, { gated: false });
    expect(filter(rig, 'p', ['n0'])).toMatchObject({ refusal: { kind: 'queue-max' } });
    expect(rig.remove('r').run().seen('release')).toMatchObject([{ gated: false }]);
    expect(rig.nodeOf('p')).toBe('n0');
  });
});

describe('autoscalers', () => {
  it.each([undefined, cpus(40)])('see good pods behind those that no node could run (max %j)', (max) => {
    const rig = new Rig({ queues: [{ name: 'q', max }] }, [1]).running('r', 1, 'n0');
    rig.addMany('lost', 40, 1, { constraints: selecting('pool', 'none') }).run(5000);
    rig.addMany('good', 100, 1).run(5000);
    const shown = (app: string) => rig.names('release').filter((name) => name.startsWith(app)).length;
    expect([shown('lost'), shown('good')]).toEqual([32, max ? 7 : 32]);
    rig.run(900_000);
    expect([shown('lost'), shown('good')]).toEqual([32, 32]);
  });

  it('see several kinds of pod that need a new kind of node, but not without end', () => {
    const rig = new Rig({ autoscaler: { podsPerQueue: 2 } }, [1]);
    for (let pool = 0; pool < 10; pool++) rig.addMany(`p${pool}`, 3, 1, { constraints: selecting('pool', `${pool}`) });
    expect(rig.run(5000).names('release')).toEqual([0, 1, 2, 3].flatMap((pool) => [`p${pool}-0`, `p${pool}-1`]));
  });

  it('see a bounded number of the pods that lack only room, within the max', () => {
    const queues = [{ name: 'q', max: cpus(4) }, { name: 'free' }];
    const rig = new Rig({ queues, autoscaler: { podsPerQueue: 5 } }, [1]).running('r', 1, 'n0');
    rig.addMany('a', 9, 1).addMany('b', 9, 1, { queue: 'free' }).run(10_000);
    expect(['a', 'b'].map((app) => rig.names('release').filter((name) => name.startsWith(app)).length)).toEqual([3, 5]);
  });

  it("see no pod that a limit holds, and someone else's gate is no demand", () => {
    const rig = new Rig({ queues: [{ name: 'q', max: cpus(1) }] }, [1]).running('r', 1, 'n0');
    rig.add('p', 1).add('other', 1, { foreignGate: true }).run(10_000);
    expect([rig.names('release'), rig.queue().pending.cpu, rig.reason('other')?.kind]).toEqual([
      [],
      1000,
      'foreign-gate',
    ]);
  });
});
