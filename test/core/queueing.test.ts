import { describe, expect, it } from 'vitest';
import { cpus, GPU, nodeOf, percent, podOf, selecting } from './builders.js';
import { Rig } from './rig.js';

const counts = (rig: Rig, ...apps: string[]) => apps.map((app) => rig.bound(app).length);

describe('the order of turns', () => {
  it('fills contending queues in proportion to their guarantees', () => {
    const queues = [
      { name: 'a', capacity: percent(75) },
      { name: 'b', capacity: percent(25) },
    ];
    const rig = new Rig({ queues }, [8]).addMany('b', 8, 1, { queue: 'b' }).addMany('a', 8, 1, { queue: 'a' }).run();
    expect(counts(rig, 'a', 'b')).toEqual([6, 2]);
  });

  it('lends what a sibling does not use, up to the max of every ancestor', () => {
    const org = { name: 'org', max: cpus(5), queues: [{ name: 'a', capacity: percent(10) }, { name: 'b' }] };
    const rig = new Rig({ queues: [org] }, [8]).addMany('a', 8, 1, { queue: 'a' }).run();
    expect(counts(rig, 'a')).toEqual([5]);
    expect(rig.reason('a-5')).toMatchObject({ kind: 'queue-max', queue: 'root.org', used: 5000, limit: 5000 });
  });

  it.each(['queues', 'applications'])('ends the example of the DRF paper at 3 and 2 tasks, between %s', (level) => {
    const queues = level === 'queues' ? [{ name: 'a' }, { name: 'b' }] : [{ name: 'q', policy: 'fair' as const }];
    const [a, b] = level === 'queues' ? ['a', 'b'] : ['q', 'q'];
    const rig = new Rig({ policy: 'fair', queues }, [{ cpu: 9000, memory: 18 }]);
    rig.addMany('a', 9, { cpu: 1000, memory: 4 }, { queue: a }).addMany('b', 9, { cpu: 3000, memory: 1 }, { queue: b });
    expect(counts(rig.run(), 'a', 'b')).toEqual([3, 2]);
  });

  it('serves a fifo leaf by priority, then by age', () => {
    const rig = new Rig({}, [3]).add('old', 1, { createdAt: -2 }).add('new', 1).add('mid', 1, { createdAt: -1 });
    expect(rig.add('urgent', 1, { priority: 5 }).run().names('bind')).toEqual(['urgent', 'old', 'mid']);
    expect(rig.core.explain('ns', 'new')?.refusal?.kind).toBe('no-room');
  });

  it('says who is ahead', () => {
    const queues = [{ name: 'a' }, { name: 'b' }];
    const rig = new Rig({ queues }, [1]).running('r', 1, 'n0', { queue: 'a' }).add('other', 1, { queue: 'b' });
    rig.add('first', 1, { queue: 'a' }).addMany('job', 3, 1, { queue: 'a' }).run();
    const { ahead, queuesAhead } = rig.core.explain('ns', 'job-2')!;
    expect([ahead.count, ahead.first.map(({ name }) => name)]).toEqual([3, ['first', 'job-0', 'job-1']]);
    expect(queuesAhead).toEqual(['root.b']);
  });
});

describe('the choice of a node', () => {
  const cluster = (nodePolicy) => {
    const rig = new Rig({ nodePolicy }, [8, 8]).running('idle', 6, 'n0').running('busy', 2, 'n1').run(60_000);
    return rig.sample('n0', 1).sample('n1', 4).run();
  };

  it.each([
    ['least-utilized', 'n0'],
    ['least-allocated', 'n1'],
    ['most-allocated', 'n0'],
  ])('under %s is %s', (policy, node) => {
    expect(cluster(policy).add('p', 1).run().nodeOf('p')).toBe(node);
  });

  it("follows the application's policy before the cluster's", () => {
    expect(cluster('least-utilized').add('p', 1, { nodePolicy: 'least-allocated' }).run().nodeOf('p')).toBe('n1');
  });

  it('goes by requests once samples are stale, and says so', () => {
    const rig = cluster('least-utilized').run(121_000).add('p', 1).run();
    expect([rig.nodeOf('p'), rig.core.summary().unmeasuredNodes]).toEqual(['n1', 2]);
  });

  it('does not pile a burst onto one idle node', () => {
    const rig = new Rig({}, [8, 8]).sample('n0', 0).sample('n1', 1).addMany('p', 7, 1).run();
    expect(rig.core.nodes().map(({ requested }) => requested.cpu)).toEqual([4000, 3000]);
  });
});

describe('totals', () => {
  it('fall when a node goes, and recover when it comes back under the same name', () => {
    const rig = new Rig({ queues: [{ name: 'q', capacity: percent(50) }] }, [8, 8]).running('p', 2, 'n1');
    rig.removeNode('n1');
    expect(rig.run().queue()).toMatchObject({ guaranteed: { cpu: 4000 }, allocated: { cpu: 2000 } });
    rig.setNode(nodeOf('n1', 8));
    expect([rig.run().queue().guaranteed.cpu, rig.core.nodes().at(-1)?.requested.cpu]).toEqual([8000, 2000]);
  });

  it('leave out unmanaged pods, and the idle room of a cordoned node', () => {
    const rig = new Rig({}, [8, nodeOf('closed', 8, { closed: true })]).running('p', 1, 'closed');
    rig.add('system', 3, { queue: undefined, schedulerName: 'default-scheduler', nodeName: 'n0' });
    expect(rig.run().queue('root').guaranteed.cpu).toBe(6000);
  });

  it('count finished pods for nothing, after a restart too', () => {
    const rig = new Rig({}, [2]).add('a', 2).run().patch('a', { finished: 'succeeded' }).restart();
    expect(rig.queue().allocated.cpu).toBe(0);
    expect(rig.add('b', 2).run().nodeOf('b')).toBe('n0');
  });

  it('forget a pod that was replaced while the watch was down', () => {
    const rig = new Rig({}, [{ [GPU]: 8 }]).running('old', { [GPU]: 8 }, 'n0');
    rig.pods.delete('old');
    rig.add('new', { [GPU]: 8 }, { name: 'old' }).core.keepPods(new Set(['new']), 10);
    expect([rig.run().nodeOf('new'), rig.core.podSpec('old')]).toEqual(['n0', undefined]);
  });

  it.each([
    ['a late /filter', (rig: Rig, pod) => rig.core.filter(pod, ['n0'])],
    ['a late read', (rig: Rig, pod) => rig.core.setPod(pod)],
  ])('do not take in, from %s, a pod that went before the first list', (_, bringBack) => {
    const rig = new Rig({}, [1]).add('huge', 2);
    const stale = rig.pods.get('huge')!;
    bringBack(rig.remove('huge').restart(), stale);
    expect([rig.core.podSpec('huge'), rig.queue().pending.pods ?? 0]).toEqual([undefined, 0]);
    bringBack(rig, { ...stale, uid: 'newer', version: stale.version + 1 });
    expect(rig.queue().pending.pods).toBe(1);
  });

  it("stay where a bound pod's stamp says, whatever its annotations come to say", () => {
    const rig = new Rig({ queues: [{ name: 'q' }, { name: 'other' }] }, [4]).add('p', 1).run();
    rig.patch('p', { queue: 'other' }).restart().run();
    expect([rig.queue().allocated.cpu, rig.queue('other').allocated.cpu]).toEqual([1000, 0]);
  });

  it('ignore a stale event, which neither unbinds a pod nor revives one', () => {
    const rig = new Rig({}, [4]).add('p', 1).add('gone', 1);
    const stale = [...rig.pods.values()];
    rig.run().remove('gone');
    for (const spec of stale) rig.core.setPod(spec);
    expect(rig.core.filter(stale[1], ['n0'])).toEqual({ kind: 'refused', refusal: { kind: 'gone' } });
    expect([rig.run().stateOf('p'), rig.queue().allocated.cpu, rig.queue().pending.cpu]).toEqual(['bound', 1000, 0]);
  });
});

describe('a reload', () => {
  it('starts waiting pods at once when a max is raised', () => {
    const rig = new Rig({ queues: [{ name: 'q', max: cpus(1) }] }, [8]).addMany('p', 4, 1).run(10_000);
    expect(rig.configure({ queues: [{ name: 'q', max: cpus(3) }] }).bound()).toHaveLength(3);
  });

  it('drains a removed queue, and tells its waiting pods', () => {
    const rig = new Rig({}, [1])
      .addMany('p', 2, 1)
      .run()
      .configure({ queues: [{ name: 'other' }] });
    expect(rig.queue()).toMatchObject({ state: 'draining', allocated: { cpu: 1000 } });
    expect(rig.reason('p-1')).toEqual({ kind: 'unknown-queue', queue: 'q', valid: ['root.other'] });
    expect(rig.remove('p-0').run().queue()).toBeUndefined();
  });

  it('lets a running application finish in a stopped queue, and starts no other', () => {
    const rig = new Rig({}, [4])
      .add('a-0', 1, { app: 'a' })
      .run()
      .configure({ queues: [{ name: 'q', state: 'stopped' }] });
    rig.add('a-1', 1, { app: 'a' }).add('b', 1).run();
    expect([rig.bound(), rig.reason('b')?.kind]).toEqual([['a-0', 'a-1'], 'stopped-queue']);
  });
});

describe('partitions', () => {
  const pool = (name: string, size) => nodeOf(name, size, { labels: { pool: name } });
  const inPool = (name: string) => ({ constraints: selecting('pool', name) });

  it('each have their own totals and max', () => {
    const queues = [{ name: 'q', max: percent(50), partitions: { gpu: { max: percent(25) } } }];
    const rig = new Rig({ partitionLabel: 'pool', queues }, [pool('cpu', 8), pool('gpu', 4)]);
    rig.addMany('c', 8, 1, inPool('cpu')).addMany('g', 8, 1, inPool('gpu')).run();
    expect(counts(rig, 'c', 'g')).toEqual([4, 1]);
    expect(rig.reason('g-1')).toMatchObject({ kind: 'queue-max', partition: 'gpu', limit: 1000 });
  });

  it('take a node that is relabelled with its pods', () => {
    const rig = new Rig({ partitionLabel: 'pool' }, [pool('cpu', 8)]).running('p', 1, 'cpu');
    rig.setNode(nodeOf('cpu', 8, { labels: { pool: 'gpu' } }));
    expect([rig.run().queue('q', 'gpu').allocated.cpu, rig.queue('q', 'cpu')]).toEqual([1000, undefined]);
  });

  it.each([
    [{ gpu: { [GPU]: 16 } }, ['p-0', 'p-1']],
    [{ gpu: { [GPU]: 4 } }, []],
    [{}, ['p-0']],
  ])('at zero nodes show the autoscaler what clusterSize allows, or else one pod (%o)', (clusterSize, shown) => {
    const rig = new Rig({ partitionLabel: 'pool', clusterSize, queues: [{ name: 'q', max: percent(50) }] }, [
      pool('cpu', 8),
    ]);
    rig.addMany('p', 3, { cpu: 1000, [GPU]: 4 }, inPool('gpu'));
    expect(rig.run(5000).names('release')).toEqual(shown);
  });
});

describe('queues on demand', () => {
  const perNamespace = { limit: 2, idleAfter: 60_000, template: { max: cpus(2) } };
  const settings = { queues: [{ name: 'teams' }], placement: [{ namespace: '*', queue: 'root.teams', perNamespace }] };
  const from = (namespace: string) => ({ namespace, queue: undefined });

  it('are made from the template, and survive a reload and a restart', () => {
    const rig = new Rig(settings, [8]).addMany('a', 3, 1, from('red')).run().configure(settings).restart().run();
    expect(rig.queue('teams.red')).toMatchObject({ state: 'running', allocated: { cpu: 2000 }, max: { cpu: 2000 } });
  });

  it('are limited in number, and make way when idle', () => {
    const rig = new Rig(settings, [8])
      .add('a', 1, from('red'))
      .add('b', 1, from('blue'))
      .add('c', 1, from('green'))
      .run();
    expect(rig.reason('c')).toEqual({ kind: 'too-many-queues', queue: 'root.teams', limit: 2 });
    expect(rig.remove('a').run(59_000).nodeOf('c')).toBeUndefined();
    expect([rig.run(1000).nodeOf('c'), rig.queue('teams.red')]).toEqual(['n0', undefined]);
  });
});

describe('admission', () => {
  const limited = () => new Rig({ queues: [{ name: 'q', max: cpus(4) }] }, [16]);

  it('leaves pods ungated while they can start at once, and gates the rest of a burst', () => {
    const { core } = limited();
    core.admit(podOf('', 1), true);
    const gates = Array.from({ length: 6 }, () => core.admit(podOf('', 1), false)['gate']);
    expect(gates).toEqual([false, false, false, false, true, true]);
  });

  it('refuses a resize past the max, naming it', () => {
    const rig = limited().addMany('p', 4, 1).run();
    const refusal = rig.core.admitResize({ ...rig.pods.get('p-0')!, size: { cpu: 8000, pods: 1 } }, false);
    expect(refusal).toMatchObject({ kind: 'queue-max', queue: 'root.q', asked: 7000, used: 4000, limit: 4000 });
  });

  it('judges resizes that come together as one', () => {
    const rig = limited().addMany('p', 3, 1).run();
    const grow = (name) => rig.core.admitResize({ ...rig.pods.get(name)!, size: { cpu: 2000, pods: 1 } }, false)?.kind;
    expect([grow('p-0'), grow('p-1')]).toEqual([undefined, 'queue-max']);
  });
});
