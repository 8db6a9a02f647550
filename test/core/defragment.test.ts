import { describe, expect, it } from 'vitest';
import type { PodSpec } from '../../src/core/values/pod-spec.js';
import { describeRefusal } from '../../src/telemetry/refusal-text.js';
import { remedyFor } from '../../src/telemetry/remedy-text.js';
import { avoiding, cpus, HOST, hostOf, type Overrides, selecting } from './builders.js';
import { Rig } from './rig.js';

const [MINUTE, HOUR] = [60_000, 3_600_000];
/** Long enough for the wait before a search, and for the warning. */
const MOVED = 20_000;
const ON = { defragment: { enabled: true } };

const ofJob = (app: string, rest: Partial<PodSpec> = {}) => ({ app, controller: 'Job', controllerUid: app, ...rest });

function cluster(overrides: Overrides = {}, nodes = [4, 4]) {
  const hosts = nodes.map((size, index) => hostOf(`n${index}`, size));
  const rig = new Rig({ ...ON, ...overrides }, hosts);
  rig.onEvicted = (pod) => rig.recreate(pod);
  return rig;
}

/** Each of two nodes of 4 CPUs runs a pod of 2. Only `a` has a controller. */
function halves(overrides: Overrides = {}, a: Partial<PodSpec> = {}) {
  return cluster(overrides).running('a', 2, 'n0', ofJob('a', a)).running('bare', 2, 'n1');
}

describe('defragmentation', () => {
  it('moves a pod after a warning, with reclaim off, and starts both the large pod and the replacement', () => {
    const rig = halves().add('big', 4).run(5000);
    expect(rig.seen('warn')).toMatchObject([{ pod: { name: 'a' }, reason: 'defragment', preemptor: { name: 'big' } }]);
    expect(rig.names('evict')).toEqual([]);
    rig.run(MOVED);
    expect([rig.nodeOf('big'), rig.nodeOf('a+0')]).toEqual(['n0', 'n1']);
    expect(rig.queue().reserved.pods ?? 0).toBe(0);
  });

  it('keeps the new place from the backlog, also that of its own Job, until the replacement comes', () => {
    const rig = halves().add('big', 4).run(5000);
    rig.onEvicted = () => {};
    rig.add('sibling', 2, ofJob('a')).add('other', 2, { priority: 5, neverPreempts: true }).run(MOVED);
    rig.add('later', 2).run(30_000);
    expect(rig.bound()).toEqual(['bare', 'big']);
    expect(rig.add('again', 2, ofJob('a')).run().nodeOf('again')).toBe('n1');
  });

  it('starts the replacement though its queue has been paused since the eviction', () => {
    const rig = halves().add('big', 4).run(5000);
    rig.onEvicted = () => {};
    rig.run(MOVED).configure({ ...ON, queues: [{ name: 'q', state: 'paused' }] });
    expect(rig.add('again', 2, ofJob('a')).run().nodeOf('again')).toBe('n1');
  });

  it('gives the new place up if no replacement comes', () => {
    const rig = halves().add('big', 4).run(5000);
    rig.onEvicted = () => {};
    expect(
      rig
        .add('other', 2)
        .run(MOVED + MINUTE)
        .nodeOf('other'),
    ).toBe('n1');
  });

  it('starts the replacement in a queue that is at its max, once the old pod has gone', () => {
    const rig = cluster({ queues: [{ name: 'q' }, { name: 'small', max: cpus(2), maxRunningApps: 1 }] });
    rig.running('a', 2, 'n0', ofJob('a', { queue: 'small' })).running('bare', 2, 'n1');
    rig.stuck.add('a');
    rig.add('backlog', 2, { queue: 'small' }).add('big', 4).run(MOVED);
    rig.add('again', 2, ofJob('a', { queue: 'small' })).run(10_000);
    expect(rig.nodeOf('again')).toBeUndefined();
    expect(rig.remove('a').run().bound()).toEqual(['bare', 'big', 'again']);
  });

  it('moves the fewest pods, whatever their queues', () => {
    const rig = cluster({ queues: [{ name: 'q' }, { name: 'r' }] }).running('one', 2, 'n0', ofJob('one'));
    rig.run(1000);
    for (const name of ['x', 'y']) rig.running(name, 1, 'n1', ofJob(name, { queue: 'r' }));
    expect(rig.add('big', 4).run(MOVED).names('evict')).toEqual(['one']);
  });

  it('passes over a node whose pods would each fit elsewhere, but not both', () => {
    const rig = cluster({}, [4, 4, 3]).running('bare', 1, 'n2');
    for (const name of ['p', 'q']) rig.running(name, 2, 'n0', ofJob(name, { constraints: selecting(HOST, 'n2') }));
    for (const name of ['x', 'y', 'z']) rig.running(name, 0.5, 'n1', ofJob(name));
    rig.add('big', 4).run(MOVED);
    expect([rig.names('evict').sort(), rig.nodeOf('big')]).toEqual([['x', 'y', 'z'], 'n1']);
  });

  it('clears the rack that a gang requires', () => {
    const rig = cluster({}, []);
    for (const [index, rack] of ['a', 'a', 'b', 'b'].entries()) rig.setNode(hostOf(`n${index}`, 4, { rack }));
    rig.running('a', 1, 'n0', ofJob('a')).running('bare', 1, 'n2');
    rig.addMany('g', 2, 4, { gangSize: 2, topologyRequired: 'rack' }).run(MOVED);
    expect([rig.bound('g').map(rig.nodeOf).sort(), rig.nodeOf('a+0')]).toEqual([['n0', 'n1'], 'n2']);
  });

  it('makes room for a gang', () => {
    const rig = cluster({}, [4, 4, 4]).running('bare', 2, 'n2');
    rig.running('a', 1, 'n0', ofJob('a')).running('b', 1, 'n1', ofJob('b'));
    rig.addMany('g', 2, 4, { gangSize: 2 }).run(MOVED);
    expect(rig.bound('g')).toHaveLength(2);
    expect([...rig.bound('a+'), ...rig.bound('b+')].map(rig.nodeOf)).toEqual(['n2', 'n2']);
  });

  it.each<[string, Overrides, Partial<PodSpec>]>([
    ['with no controller', {}, { controller: undefined }],
    ["of an operator's job", {}, { controller: 'TFJob' }],
    ['that is a driver', {}, { role: 'driver' }],
    ['of a gang', {}, { gangSize: 1 }],
    ['that shares a ResourceClaim', {}, { sharesClaim: true }],
    ['of a higher priority', {}, { priority: 1 }],
    ['that no other node suits', {}, { constraints: selecting(HOST, 'n0') }],
    ['whose termination grace would be cut', {}, { grace: 301_000, service: 'replica' }],
    ['that is not preemptible', { queues: [{ name: 'q', preemptible: false }] }, {}],
    ['within its minRunTime', { queues: [{ name: 'q', minRunTime: HOUR }] }, {}],
    ['of a queue that is over its max', { queues: [{ name: 'q' }, { name: 'r', max: cpus(1) }] }, { queue: 'r' }],
    [
      'of a queue that is now closed to it',
      { queues: [{ name: 'q' }, { name: 'r', namespaces: ['x'] }] },
      { queue: 'r' },
    ],
    ['of a paused queue', { queues: [{ name: 'q' }, { name: 'r', state: 'paused' }] }, { queue: 'r' }],
    ['whose time limit ends about as soon', {}, { timeLimit: 70_000 }],
    ['for a pod that a max holds', { queues: [{ name: 'q', max: cpus(6) }] }, {}],
    ['while it is off', { defragment: { enabled: false } }, {}],
  ])('moves no pod %s', (_, overrides, a) => {
    const rig = halves(overrides, a).add('big', 4).run(MINUTE);
    expect(rig.names('check-eviction')).toEqual([]);
  });

  it('moves no pod next to one that it must avoid', () => {
    const rig = cluster().running('a', 2, 'n0', ofJob('a', { relations: avoiding('b') }));
    rig.running('b', 2, 'n1', { labels: { job: 'b' } });
    expect(rig.add('big', 4).run(MINUTE).names('check-eviction')).toEqual([]);
  });

  it("moves no pod to a node whose kubelet has refused its Job's pods", () => {
    const rig = halves().running('refused', 1, 'n1', ofJob('a', { startedAt: undefined }));
    rig.patch('refused', { finished: 'failed', rejection: { reason: 'OutOfcpu', isNodeFault: false } });
    expect(rig.add('big', 4).run(MOVED).names('check-eviction')).toEqual([]);
    expect(rig.run(MINUTE).nodeOf('a+0')).toBe('n1');
  });

  it('moves no pod to a node that a window would close before its replacement came', () => {
    const movedBefore = (start: number) => {
      const windows = [{ name: 'w', nodeSelector: { [HOST]: 'n1' }, start, duration: HOUR, drain: 0 }];
      return halves({ windows }, { grace: 30_000 }).add('big', 4).run(MOVED).names('evict');
    };
    expect([movedBefore(40_000), movedBefore(HOUR)]).toEqual([[], ['a']]);
  });

  it('throws away no long run to save a short wait, but moves a service', () => {
    const waitingAfterADay = (a: Partial<PodSpec>) => {
      const rig = cluster()
        .running('a', 2, 'n0', ofJob('a', a))
        .run(24 * HOUR);
      return rig
        .running('bare', 2, 'n1', { timeLimit: 30 * MINUTE })
        .add('big', 4)
        .run(MINUTE);
    };
    expect(waitingAfterADay({}).names('evict')).toEqual([]);
    expect(waitingAfterADay({ controller: 'ReplicaSet', service: 'replica' }).names('evict')).toEqual(['a']);
  });

  it('moves a replacement only after an hour, also under a new leader', () => {
    const rig = cluster({}, [4, 5]).running('a', 2, 'n0', ofJob('a')).running('bare', 3, 'n1');
    rig.add('big', 4).run(MOVED).remove('big', 'bare').running('other', 2, 'n0').restart();
    expect(
      rig
        .add('bigger', 5)
        .run(HOUR - MINUTE)
        .names('evict'),
    ).toEqual(['a']);
    expect(rig.run(10 * MINUTE).names('evict')).toEqual(['a', 'a+0']);
  });

  it('keeps the reservation, and no new place, when a disruption budget refuses', () => {
    const rig = halves();
    rig.shielded.add('a');
    rig.add('big', 4).run(10 * MINUTE);
    expect([rig.names('check-eviction'), rig.names('warn'), rig.stateOf('big')]).toEqual([['a'], [], 'reserved']);
    expect(rig.queue().reserved.pods).toBe(1);
  });

  it.each<[string, (rig: Rig) => unknown]>([
    [
      'its new node is cordoned',
      (rig) =>
        rig.setNode({
          ...rig.nodes.get('n1')!,
          closed: true,
          taints: [{ key: 'cordoned', value: '', effect: 'NoSchedule' }],
        }),
    ],
    [
      'an unmanaged pod takes its new place',
      (rig) => rig.add('static', 1, { nodeName: 'n1', gated: false, queue: undefined, schedulerName: 'other' }),
    ],
    ['the large pod is deleted', (rig) => rig.remove('big')],
    ['it is switched off', (rig) => rig.configure({})],
  ])('spares a warned pod if %s', (_, change) => {
    const rig = halves().add('big', 4).run(5000);
    change(rig);
    rig.run(MINUTE).remove('big').run(1000);
    expect([rig.names('spare'), rig.names('evict'), rig.queue().reserved.pods ?? 0]).toEqual([['a'], [], 0]);
  });

  it('keeps no place after it has lost the lead', () => {
    const rig = halves().add('big', 4).run(5000);
    rig.core.standDown();
    expect([rig.queue().reserved.pods ?? 0, rig.core.audit()]).toEqual([0, []]);
  });

  it('only reports under observeOnly', () => {
    const rig = halves({ reclaim: { observeOnly: true } })
      .add('big', 4)
      .run(50_000);
    expect(rig.seen('would-evict')).toMatchObject([{ pod: { name: 'a' }, reason: 'defragment' }]);
    expect(rig.names('check-eviction')).toEqual([]);
  });
});

describe('the reason, while defragmentation is off', () => {
  const OFF = { defragment: { enabled: false } };

  it('says how many pods it would move, and names none', () => {
    const rig = halves(OFF, { namespace: 'theirs' }).add('big', 4).run(5000);
    const reason = rig.reason('big')!;
    expect(describeRefusal(reason)).toMatch(/moving 1 pod would make room, but defragmentation is off$/);
    expect(remedyFor(reason)).toContain('set defragment.enabled: true');
    expect(JSON.stringify(reason)).not.toContain('theirs');
    expect(rig.core.brief('big')?.refusal).not.toHaveProperty('movable');
  });

  it('says so for a gang', () => {
    const rig = cluster(OFF, [4, 4, 4]).running('a', 2, 'n0', ofJob('a')).running('bare', 2, 'n1');
    rig.addMany('g', 2, 4, { gangSize: 2 }).run(5000);
    expect(rig.reason('g-1')).toMatchObject({ kind: 'gang-no-room', movable: 1 });
  });

  it('says nothing of it where no pod could be moved', () => {
    const rig = halves(OFF, { controller: undefined }).add('big', 4).run(5000);
    expect(rig.reason('big')).toMatchObject({ kind: 'reserved' });
    expect(rig.reason('big')).not.toHaveProperty('movable');
  });
});

describe("a preemptor's reason", () => {
  it("counts the pods that leave any of its gang's nodes, and is never that none must leave", () => {
    const rig = cluster({ reclaim: { enabled: true } }).running('low', 4, 'n0');
    rig.stuck.add('low');
    rig.addMany('g', 2, 4, { gangSize: 2, priority: 1 }).run(MOVED);
    expect([rig.reason('g-0'), rig.reason('g-1')]).toMatchObject([{ victims: 1 }, { victims: 1 }]);
    expect(rig.remove('low').reason('g-0')).toMatchObject({ kind: 'turn' });
  });
});
