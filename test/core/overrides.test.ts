import { describe, expect, it } from 'vitest';
import { cpus, podOf } from './builders.js';
import { Rig } from './rig.js';

const HOUR = 3_600_000;
const rigOf = (b = {}, a = {}, rest = {}, nodes = [16]) =>
  new Rig({ queues: [{ name: 'a', ...a }, { name: 'b', ...b }, { name: 'c' }], ...rest }, nodes);
const inA = { queue: 'a' };
const ofJob = { ...inA, app: 'job', controller: 'Job', controllerUid: 'job-1' };
const cpuOf = (rig: Rig) => ['a', 'b', 'c'].map((name) => (rig.queue(name)?.allocated.cpu ?? 0) / 1000);
const queueOf = (rig: Rig, name: string) => rig.core.pod(name)?.queue;

/** Writes a move or priority request on the pod, and has the leader decide it. Nothing is written back. */
function answerRequests(rig: Rig, name: string, overrideRequests: object): any {
  return rig.patch(name, { overrideRequests }).core.answerRequests(name)[0];
}

function record(rig: Rig, names = rig.core.unrecorded()) {
  for (const name of names) {
    const restamp = rig.core.restampOf(name);
    if (restamp?.override) rig.patch(name, { override: { ...restamp.override }, stamp: restamp.stamp });
    if (restamp) rig.patch(name, { overrideRequests: undefined });
  }
  return rig;
}

function ask(rig: Rig, name: string, overrideRequests: object) {
  const answer = answerRequests(rig, name, overrideRequests);
  record(record(rig), [name]).run();
  return answer;
}

describe('a move', () => {
  it('takes the running, waiting and later pods, and leaves nothing to write', () => {
    const rig = rigOf({}, { max: cpus(2) })
      .addMany('job', 3, 1, ofJob)
      .run();
    expect(ask(rig, 'job-2', { move: ' b ' })).toMatchObject({ running: 2, waiting: 1, override: { queue: 'root.b' } });
    expect(rig.core.admit(podOf('', 1, ofJob), true)).toMatchObject({ queue: 'root.b' });
    record(rig.add('late', 1, ofJob).add('other', 1, inA).run());
    expect([cpuOf(rig), cpuOf(rig.restart().run())]).toEqual(Array(2).fill([1, 4, 0]));
    expect(rig.pods.get('job-0')?.stamp).toMatchObject({ queue: 'root.b', preemptible: true });
    expect([rig.core.unrecorded(), rig.core.requesters()]).toEqual([[], []]);
  });

  it.each([
    ['unknown-queue', { name: 'd' }],
    ['parent-queue', { queues: [{ name: 'leaf' }] }],
    ['forbidden-queue', { namespaces: ['theirs'] }],
    ['stopped-queue', { state: 'stopped' }],
    ['queue-max', { max: cpus(2) }],
    ['app-max', { maxPerApp: cpus(2) }],
    ['max-running-apps', { maxRunningApps: 0 }],
    ['user-limit', { capacity: cpus(1), userLimitFactor: 1 }],
    ['max-time-limit', { maxTimeLimit: HOUR }],
  ])('is refused for %s, and changes nothing', (kind, b) => {
    const rig = rigOf(b).addMany('job', 3, 1, ofJob).run();
    const before = rig.core.queues();
    expect(answerRequests(rig, 'job-0', { move: 'b' }).denial.kind).toBe(kind);
    expect([rig.core.queues(), rig.core.unrecorded()]).toEqual([before, []]);
  });

  it('needs no headroom for waiting pods, nor at a queue above both leaves', () => {
    const queues = [{ name: 'p', max: cpus(2), queues: [{ name: 'a' }, { name: 'b', max: cpus(2) }] }];
    const rig = new Rig({ queues }, [8]).addMany('job', 5, 1, ofJob).run();
    expect(ask(rig, 'job-0', { move: 'b' })).toMatchObject({ running: 2, waiting: 3 });
    expect(rig.reason('job-4')).toMatchObject({ kind: 'queue-max', queue: 'root.p.b' });
  });

  it('makes a leaf on demand only if it is granted', () => {
    const perNamespace = { limit: 5, idleAfter: HOUR, template: { max: cpus(2) } };
    const rig = rigOf({}, {}, { placement: [{ namespace: '*', queue: 'root.b', perNamespace }] });
    rig.add('large', 3, inA).add('small', 2, inA).run();
    expect([ask(rig, 'large', { move: 'b.ns' }).denial.kind, rig.queue('b.ns')]).toEqual(['queue-max', undefined]);
    ask(rig, 'small', { move: 'b.ns' });
    expect(cpuOf(rig)).toEqual([3, 2, 0]);
  });

  it.each(['job-0', 'job-1', 'job-2'])('is finished after a restart from the record on %s alone', (name) => {
    const rig = rigOf({}, { max: cpus(2) })
      .addMany('job', 3, 1, ofJob)
      .run();
    answerRequests(rig, name, { move: 'b' });
    record(rig, [name]).restart().run();
    expect(cpuOf(rig)).toEqual([0, 3, 0]);
    expect(rig.core.unrecorded()).toHaveLength(2);
  });

  it('gives way to a second, of which one record is enough, and keeps the priority', () => {
    const rig = rigOf().addMany('job', 3, 1, ofJob).run();
    ask(rig, 'job-0', { move: 'b' });
    ask(rig, 'job-0', { prioritize: '7' });
    answerRequests(rig, 'job-1', { move: 'c' });
    record(rig, ['job-1']).restart().run();
    expect([cpuOf(rig), rig.core.pod('job-2')?.priority]).toEqual([[0, 0, 3], 7]);
  });

  it.each([
    [[], [0, 0, 2]],
    [['job-1'], [0, 2, 0]],
  ])('outlives the term of its leader only if it was written: on %j', (written, expected) => {
    const rig = rigOf().addMany('job', 2, 1, ofJob).run();
    ask(rig, 'job-0', { move: 'c' });
    answerRequests(rig, 'job-0', { move: 'b' });
    record(rig, written).core.standDown();
    for (const pod of rig.pods.values()) rig.core.setPod(pod, true);
    rig.core.refile();
    expect(cpuOf(rig.run())).toEqual(expected);
  });

  it('changes nothing when it is answered again, though the target is full by then', () => {
    const rig = rigOf({ max: cpus(2) })
      .addMany('job', 2, 1, ofJob)
      .run();
    const first = ask(rig, 'job-0', { move: 'b' });
    expect([answerRequests(rig, 'job-0', { move: 'b' }), rig.core.unrecorded()]).toEqual([first, []]);
  });

  it('rescues the pods of a queue that was removed', () => {
    const rig = rigOf({}, { max: cpus(1) })
      .addMany('job', 2, 1, ofJob)
      .run();
    ask(rig.configure({ queues: [{ name: 'b' }] }), 'job-1', { move: 'b' });
    expect([cpuOf(rig), rig.queue('a')]).toEqual([[0, 2, 0], undefined]);
  });

  it('to a queue that is then removed leaves later pods to their own, also when it comes back', () => {
    const rig = rigOf().addMany('job', 2, 1, ofJob).run();
    ask(rig, 'job-0', { move: 'b' });
    record(
      rig
        .configure({ queues: [{ name: 'a' }] })
        .add('late', 1, ofJob)
        .run(),
    );
    expect([cpuOf(rig), cpuOf(rig.restart().run())]).toEqual(Array(2).fill([1, 2, 0]));
    ask(rig.configure({ queues: [{ name: 'a' }, { name: 'b' }] }), 'job-0', { prioritize: '1' });
    expect(cpuOf(rig)).toEqual([1, 2, 0]);
    ask(rig, 'job-0', { move: 'b' });
    expect(cpuOf(rig)).toEqual([0, 3, 0]);
  });

  it('takes no pod that is in no queue', () => {
    const foreign = { ...ofJob, queue: undefined, schedulerName: 'default-scheduler', gated: false };
    const rig = rigOf().add('ours', 1, ofJob).run().add('theirs', 1, foreign);
    expect(ask(rig, 'theirs', { move: 'b' }).denial.kind).toBe('not-queued');
    ask(rig, 'ours', { move: 'b' });
    expect([cpuOf(rig), queueOf(rig, 'theirs')]).toEqual([[0, 1, 0], undefined]);
  });
});

describe('a pod in mid-flight', () => {
  const stalled = (kind: string, b: object, rest = {}) => {
    const rig = rigOf(b);
    rig.intercept = (effect) => effect.kind === kind;
    return rig.addMany('job', 2, 1, { ...ofJob, ...rest }).run();
  };

  it.each([{}, { gangSize: 2 }])('loses its grant, and waits under the max of the target: %o', (rest) => {
    const rig = stalled('release', { max: cpus(0) }, rest);
    expect(rig.stateOf('job-0')).toBe('granted');
    ask(rig, 'job-0', { move: 'b' });
    expect([cpuOf(rig), rig.stateOf('job-1'), queueOf(rig, 'job-1')]).toEqual([[0, 0, 0], 'pending', 'root.b']);
  });

  it('keeps its grant under a new priority', () => {
    const rig = stalled('release', {});
    answerRequests(rig, 'job-0', { prioritize: '3' });
    expect(rig.core.pod('job-1')).toMatchObject({ state: 'granted', priority: 3 });
  });

  it('counts as running once its Binding is sent, and is restamped when that has landed', () => {
    expect(answerRequests(stalled('bind', { max: cpus(1) }), 'job-0', { move: 'b' }).denial.kind).toBe('queue-max');
    const rig = stalled('bind', { max: cpus(2) });
    ask(rig, 'job-0', { move: 'b' });
    expect([cpuOf(rig), rig.pods.get('job-1')?.override]).toEqual([[0, 2, 0], undefined]);
    for (const { pod, node, stamp } of rig.seen('bind')) rig.patch(pod.uid, { nodeName: node, stamp });
    expect(cpuOf(record(rig).restart().run())).toEqual([0, 2, 0]);
  });

  it('gives up its reservation', () => {
    const rig = rigOf({ max: cpus(1) }, {}, {}, [4]).running('other', 2, 'n0', { queue: 'c' });
    expect(rig.add('job', 4, ofJob).run(120_000).stateOf('job')).toBe('reserved');
    ask(rig, 'job', { move: 'b' });
    expect([rig.queue('a').reserved.cpu ?? 0, rig.reason('job')?.kind]).toEqual([0, 'queue-max']);
  });

  it.each([
    [{ preemptible: false, max: cpus(4) }, []],
    [{}, ['job']],
  ])('that is warned of eviction is judged anew in a target with %o', (b, evicted) => {
    const rig = rigOf({ capacity: cpus(0), ...b }, { capacity: cpus(0) }, { reclaim: { enabled: true } }, [4]);
    rig.running('job', 4, 'n0', ofJob).add('owed', 4, { queue: 'c' });
    while (!rig.pods.get('job')?.warned && rig.now < 120_000) rig.run(1000);
    ask(rig, 'job', { move: 'b' });
    expect(rig.run(300_000).seen('evict')).toMatchObject(evicted.map((name) => ({ pod: { name }, queue: 'root.b' })));
    expect([rig.names('warn')[0], rig.pods.get('job')?.warned ?? false]).toEqual(['job', false]);
  });

  it('of a gang heals in the target, where the members that succeeded still count', () => {
    const member = { ...ofJob, gangSize: 3 };
    const rig = rigOf().addMany('job', 3, 1, member).run();
    rig.patch('job-0', { finished: 'succeeded' }).remove('job-1').run();
    ask(rig, 'job-2', { move: 'b' });
    expect(rig.queue('a').reserved.cpu ?? 0).toBe(0);
    expect(cpuOf(rig.restart().add('next', 1, member).run())).toEqual([0, 2, 0]);
  });
});

describe('later pods', () => {
  const moved = (rest: object) => {
    const rig = rigOf().add('first', 1, rest).run();
    ask(rig, 'first', { move: 'b' });
    return rig;
  };
  const next = (rig: Rig, rest: object) => queueOf(rig.add('next', 1, rest).run(), 'next');
  const named = { ...inA, app: 'job', namesApp: true };

  it('follow when the pod that was asked has ended, gone, or ended before it was answered', () => {
    expect(next(moved(ofJob).patch('first', { finished: 'succeeded' }).restart().run(HOUR), ofJob)).toBe('root.b');
    expect(next(moved(ofJob).remove('first').run(360_000), ofJob)).toBe('root.b');
    const rig = rigOf().add('first', 1, ofJob).run().patch('first', { finished: 'succeeded' });
    ask(rig, 'first', { move: 'b' });
    expect(next(rig.restart(), ofJob)).toBe('root.b');
  });

  it('follow a name or an owner that they share with a pod that lives', () => {
    expect(next(moved(named), named)).toBe('root.b');
    expect(next(moved(named), { ...inA, ownerUid: 'first' })).toBe('root.b');
  });

  it('do not follow a name alone', () => {
    expect(next(moved(ofJob), named)).toBe('root.a');
    expect(next(moved(ofJob).add('owner', 1, named), { ...inA, ownerUid: 'owner' })).toBe('root.a');
    expect(next(moved(ofJob), { ...ofJob, namespace: 'theirs' })).toBe('root.a');
  });

  it.each([{}, { controller: 'Job', controllerUid: 'job-2' }])(
    'are counted where the leader bound them, by a standby that saw the last run end only after they came: %j',
    (owner) => {
      const rig = moved(named)
        .add('next', 1, { ...named, ...owner })
        .remove('first');
      const stamp = { queue: 'root.a', app: named.app, user: 'ns/default', class: 'guaranteed' } as const;
      rig.patch('next', { gated: false, nodeName: 'n0', stamp }).run().patch('next', { startedAt: rig.now });
      expect([cpuOf(rig), rig.core.unrecorded()]).toEqual([[1, 0, 0], []]);
      expect(queueOf(rig.add('later', 1, { ...named, ...owner }), 'later')).toBe('root.a');
    },
  );

  it('start afresh once the application has ended', () => {
    expect(next(moved(named).patch('first', { finished: 'succeeded' }).restart(), named)).toBe('root.a');
    expect(next(moved(named).patch('first', { terminatesAt: 30_000 }), named)).toBe('root.a');
    expect(next(moved(ofJob).remove('first'), { ...ofJob, controllerUid: 'job-2' })).toBe('root.a');
    expect(next(moved(ofJob).remove('first').run(HOUR), ofJob)).toBe('root.a');
  });
});

describe('a priority', () => {
  it('orders the turns of the leaf, after a restart too', () => {
    const rig = rigOf({}, { max: cpus(1) })
      .add('holder', 1, inA)
      .run();
    ask(rig.add('older', 1, inA).run(1000).add('job', 1, ofJob), 'job', { prioritize: '5' });
    expect(rig.restart().remove('holder').run().bound()).toEqual(['job']);
  });

  it('orders the victims among pods that run', () => {
    const rig = rigOf({}, { max: cpus(2) }, { reclaim: { enabled: true } });
    ask(rig.add('older', 1, inA).run(1000).add('newer', 1, inA).run(), 'older', { prioritize: '-1' });
    expect(rig.add('next', 1, inA).run(300_000).names('evict')).toEqual(['older']);
  });

  it.each(['', 'high', '1.5', '1e3', '1000000001'])('cannot be %j', (prioritize) => {
    expect(answerRequests(rigOf().add('p', 1, inA), 'p', { prioritize }).denial.kind).toBe('bad-priority');
  });
});
