import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { cpus, nodeOf, type Overrides, percent, type Size } from './builders.js';
import { JobController } from './job-controller.js';
import { Rig } from './rig.js';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];

function setUp(overrides: Overrides = {}, nodes: Size[] = [4]) {
  const rig = new Rig(
    { autoscaler: { podsPerQueue: 0 }, ...overrides, jobs: { podsAhead: 4, ...overrides.jobs } },
    nodes,
  );
  return { rig, jobs: new JobController(rig) };
}

/** The Jobs `j0` and so on, of four one-CPU pods each. */
function sweep(jobs: JobController, count: number, rest = {}) {
  for (let index = 0; index < count; index++) jobs.submit(`j${index}`, 4, 1, rest);
  return jobs.run();
}

/** Ends every running pod, and returns the Jobs that start next. */
function turnOver(jobs: JobController) {
  jobs.rig.remove(...jobs.rig.bound());
  jobs.run();
  return [...new Set(jobs.rig.bound().map((name) => name.split('-')[0]))].join();
}

it.each([
  ['has room for all its pods', 4, {}, false],
  ['has room for only some', 6, {}, true],
  ['is a gang', 4, { gangSize: 4 }, true],
  ['makes larger pods than it has room for', 4, { real: { size: cpus(2) } }, true],
])('gates a new pod, or not, of a resumed Job that %s', (_, count, { real, ...rest }: any, gate) => {
  const { rig, jobs } = setUp({ jobs: { podsAhead: 0 } });
  sweep(jobs, 1).submit('next', count, 1, rest).submit('later', 4, 1).isStalled = true;
  const answer = () => rig.core.admit({ ...jobs.jobs.get('next')!.template, uid: '', ...real }, false);
  expect(answer()).toMatchObject({ gate: true });
  turnOver(jobs);
  expect(answer()).toMatchObject({ gate });
});

describe.each([
  ['loose pods', {}],
  ['gangs', { gangSize: 4, rank: 0 }],
])('a sweep of %s', (_, rest) => {
  it('has pods only at its front, counts the others as pending, and runs in order', () => {
    const { rig, jobs } = setUp();
    sweep(jobs, 6, rest);
    expect([rig.pods.size, jobs.held(), rig.queue().pending.pods]).toEqual([8, ['j2', 'j3', 'j4', 'j5'], 20]);
    expect([1, 2, 3, 4, 5].map(() => turnOver(jobs))).toEqual(['j1', 'j2', 'j3', 'j4', 'j5']);
    expect(rig.core.summary().pods).toBe(4);
  });

  it('keeps its order through a restart', () => {
    const { jobs } = setUp();
    for (const name of ['f', 'e', 'd', 'c', 'b']) jobs.submit(name, 4, 1, rest).run();
    expect(turnOver(jobs)).toBe('e');
    jobs.delete('f').restart().run();
    expect([1, 2, 3].map(() => turnOver(jobs))).toEqual(['d', 'c', 'b']);
  });

  it('keeps freed room for a Job whose pods are slow to come, from a later pod too', () => {
    const { rig, jobs } = setUp({ jobs: { podsAhead: 0 } });
    sweep(jobs, 2, rest).isStalled = true;
    rig.add('later', 1);
    expect(turnOver(jobs)).toBe('');
    jobs.run(30 * SECOND).isStalled = false;
    expect(jobs.run().rig.bound()).toEqual(['j1-0', 'j1-1', 'j1-2', 'j1-3']);
  });

  it('gives up room that is kept for pods which never come', () => {
    const { rig, jobs } = setUp({ jobs: { podsAhead: 0 } });
    sweep(jobs, 2, rest).isStalled = true;
    rig.add('later', 1);
    turnOver(jobs);
    expect(jobs.run(3 * MINUTE, 10 * SECOND).rig.bound()).toEqual(['later']);
  });

  it('gives it up at once when the Job controller could make none', () => {
    const { rig, jobs } = setUp({ jobs: { podsAhead: 0 } });
    sweep(jobs, 2, rest).isStalled = true;
    rig.add('later', 1);
    turnOver(jobs);
    expect(jobs.edit('j1', { active: 0 }).run().rig.bound()).toEqual(['later']);
  });

  it("keeps the room when the Job controller's cache has yet to see the pods that it made", () => {
    const { rig, jobs } = setUp({ jobs: { podsAhead: 0 } });
    sweep(jobs, 2, rest).isStalled = true;
    rig.add('later', 1);
    turnOver(jobs);
    jobs.edit('j1', { active: 4 }).edit('j1', { active: 0 }).run().isStalled = false;
    expect(jobs.run().rig.bound()).toEqual(['j1-0', 'j1-1', 'j1-2', 'j1-3']);
  });

  it.each([0, 1])('keeps the place of a Job whose controller could make %i pods at its first try', (active) => {
    const { jobs } = setUp();
    sweep(jobs, 5, rest).isStalled = true;
    expect(turnOver(jobs)).toBe('j1');
    jobs.edit('j2', { active }).run().isStalled = false;
    jobs.run();
    expect([2, 3, 4].map(() => turnOver(jobs))).toEqual(['j2', 'j3', 'j4']);
  });

  it('gives every held Job the reason of the first', () => {
    const { rig, jobs } = setUp({ queues: [{ name: 'q', max: cpus(4) }] }, [16]);
    sweep(jobs, 5, rest);
    expect(rig.core.pod('j4')).toMatchObject({ refusal: { kind: 'queue-max' }, unmade: { pods: 4, isHeld: true } });
    expect(rig.core.explain('ns', 'job/j4')?.ahead.count).toBe(12);
    expect([...rig.core.waitGroups()].reduce((total, { pods }) => total + pods, 0)).toBe(16);
  });
});

describe('a new Job', () => {
  it('is not held where it can start, however many pods are on their way', () => {
    const { jobs } = setUp({}, [100]);
    for (let index = 0; index < 10; index++) jobs.submit(`j${index}`, 4, 1);
    expect(jobs.held()).toEqual([]);
  });

  it('is not held behind pods of a lower priority, or of another queue', () => {
    const { jobs } = setUp({ queues: [{ name: 'q' }, { name: 'other' }] });
    sweep(jobs, 3).submit('urgent', 1, 1, { priority: 1 }).submit('elsewhere', 1, 1, { queue: 'other' });
    expect(jobs.held()).toEqual(['j2']);
  });

  it('is not held with jobs.hold off', () => {
    expect(sweep(setUp({ jobs: { hold: false } }).jobs, 5).held()).toEqual([]);
  });

  it('keeps nothing before its pods come, where no Job is held', () => {
    const { rig, jobs } = setUp();
    jobs.isStalled = true;
    jobs.submit('slow', 4, 1).run();
    expect(rig.add('pod', 4).run().bound()).toEqual(['pod']);
  });
});

describe('a held Job', () => {
  it('starts past a backlog that cannot use the free room', () => {
    const { rig, jobs } = setUp({}, [4, { cpu: 1000 }]);
    for (let index = 0; index < 8; index++) jobs.submit(`j${index}`, 1, 4);
    jobs.run().submit('small', 2, 1);
    expect(jobs.held()).toContain('small');
    expect(jobs.run().rig.bound('small')).toEqual(['small-0']);
    expect(rig.stateOf('small-1')).toBe('pending');
  });

  it('with a deadline stays held at the front, reserves, is promised a start and gets it', () => {
    const { rig, jobs } = setUp({ jobs: { podsAhead: 1 }, autoscaler: {} });
    rig.running('old', 2, 'n0', { timeLimit: HOUR }).add('first', 4).run();
    jobs.submit('timed', 1, 4, { hasDeadline: true });
    rig.remove('first');
    jobs.run(10 * SECOND);
    rig.add('long', 1);
    expect([jobs.run().held(), rig.core.pod('timed')?.startsBy]).toEqual([['timed'], HOUR + 10 * SECOND]);
    expect(turnOver(jobs)).toBe('timed');
  });

  it.each([
    ['loose pods', {}],
    ['a gang', { gangSize: 2 }],
  ])('of %s that is backfilled breaks no promise when its pods come late', (_, rest) => {
    const { rig, jobs } = setUp({ jobs: { podsAhead: 1 } });
    rig.running('old', 2, 'n0', { timeLimit: 3 * MINUTE }).add('large', 4);
    jobs.run(10 * SECOND).isStalled = true;
    const { startsBy } = rig.core.pod('large')!;
    jobs.submit('short', 2, 1, { timeLimit: 2 * MINUTE, ...rest }).run(20 * SECOND);
    expect(rig.stateOf('short')).toBe('granted');
    jobs.run(70 * SECOND).isStalled = false;
    expect([jobs.run().rig.bound(), rig.core.pod('large')?.startsBy]).toEqual([['old'], startsBy]);
  });

  it('is given room behind the taint that partitionTolerations lets its queue use', () => {
    const { rig, jobs } = setUp({
      partitionLabel: 'pool',
      partitionTolerations: { spot: [{ key: 'spot', operator: 'Exists', value: '', effect: '' }] },
      queues: [{ name: 'q', partitionOrder: ['spot'] }],
      jobs: { podsAhead: 0 },
    });
    jobs.isStalled = true;
    expect(jobs.submit('cheap', 1, 1, { hasDeadline: true }).run().held()).toEqual(['cheap']);
    const taints = [{ key: 'spot', value: '', effect: 'NoSchedule' }];
    rig.setNode(nodeOf('spot', 1, { labels: { pool: 'spot' }, taints }));
    expect([jobs.run().held(), rig.core.pod('cheap')?.node]).toEqual([[], 'spot']);
  });

  it('keeps its turn, with pods that come late, from one that is promised its room afterwards', () => {
    const { rig, jobs } = setUp({ jobs: { podsAhead: 0 } });
    rig.running('old', 4, 'n0');
    jobs.submit('first', 1, 4, { timeLimit: HOUR }).run().isStalled = true;
    rig.add('later', 4).remove('old');
    jobs.run(MINUTE).isStalled = false;
    expect(jobs.run().rig.bound()).toEqual(['first-0']);
  });

  it.each([
    ['no node could hold it', 8, {}],
    ['only services are in its way', 4, { service: 'replica' as const }],
  ])('with a deadline is shown to autoscalers if %s', (_, size, rest) => {
    const { rig, jobs } = setUp({ jobs: { podsAhead: 0 }, autoscaler: {} });
    rig.running('old', 2, 'n0', rest);
    expect(jobs.submit('timed', 1, size, { hasDeadline: true }).held()).toEqual(['timed']);
    expect(jobs.run(10 * SECOND).rig.pods.get('timed-0')?.gated).toBe(false);
  });

  it('reclaims its guarantee, but only once its pods exist', () => {
    const queues = ['q', 'other'].map((name) => ({ name, capacity: percent(50) }));
    const { rig, jobs } = setUp({ queues, reclaim: { enabled: true }, jobs: { podsAhead: 0 } });
    rig.addMany('borrower', 4, 1, { queue: 'other' }).run();
    jobs.isStalled = true;
    jobs.submit('owed', 2, 1, { hasDeadline: true, gangSize: 2 }).run(30 * SECOND);
    expect([jobs.held(), rig.names('warn')]).toEqual([[], []]);
    jobs.isStalled = false;
    expect(jobs.run(30 * SECOND).rig.bound('owed')).toHaveLength(2);
  });

  it('keeps its place when its real pods turn out larger, and is charged for those', () => {
    const { rig, jobs } = setUp({ jobs: { podsAhead: 0 } });
    const size = { cpu: 2000, pods: 1 };
    rig.running('old', 4, 'n0');
    jobs.submit('first', 4, 1, { real: { size, request: size } }).run();
    jobs.submit('second', 1, 2).run();
    expect([turnOver(jobs), rig.bound().length, turnOver(jobs), turnOver(jobs)]).toEqual([
      'first',
      2,
      'first',
      'second',
    ]);
  });

  it('follows edits of its size, and leaves nothing when it is deleted', () => {
    const { rig, jobs } = setUp();
    sweep(jobs, 3);
    const pending = [100_000, 2].map((count) => jobs.edit('j2', { count }).run().rig.queue().pending.pods);
    expect([...pending, jobs.delete('j2').run().rig.queue().pending.pods]).toEqual([100_004, 6, 4]);
    expect(rig.core.summary().pods).toBe(8);
  });

  it.each<[string, (jobs: JobController) => unknown]>([
    ['holding is turned off', ({ rig }) => rig.configure({ jobs: { hold: false } })],
    [
      'its queue is removed',
      ({ rig }) =>
        rig.configure({ queues: [{ name: 'other' }], jobs: { podsAhead: 4 }, autoscaler: { podsPerQueue: 0 } }),
    ],
    ['it is to make no pods', (jobs) => jobs.edit('j3', { count: 0 })],
  ])('is resumed when %s', (_, change) => {
    const { jobs } = setUp();
    change(sweep(jobs, 4));
    expect(jobs.run().held()).not.toContain('j3');
  });

  it('stays held when its queue gains a time limit, and is planned with it', () => {
    const { rig, jobs } = setUp();
    sweep(jobs, 6);
    for (const pod of rig.pods.keys()) rig.patch(pod, { timeLimit: HOUR });
    rig.configure({
      queues: [{ name: 'q', defaultTimeLimit: HOUR }],
      jobs: { podsAhead: 4 },
      autoscaler: { podsPerQueue: 0 },
    });
    expect([jobs.run().held().length, rig.stateOf('j5'), rig.queue().pending.pods]).toEqual([4, 'pending', 20]);
  });

  it('is held again by a leader that stands down before it could resume it', () => {
    const { rig, jobs } = setUp();
    sweep(jobs, 4);
    rig.remove(...rig.bound()).run(SECOND);
    expect(rig.core.jobsToResume()).toHaveLength(1);
    rig.core.standDown();
    expect([rig.core.jobsToResume(), rig.core.audit()]).toEqual([[], []]);
    expect([1, 2].map(() => turnOver(jobs))).toEqual(['j2', 'j3']);
  });

  it('is prioritized by a request on the Job, and its pods follow', () => {
    const { rig, jobs } = setUp();
    sweep(jobs, 5);
    const { template } = jobs.jobs.get('j4')!;
    jobs.edit('j4', { template: { ...template, overrideRequests: { prioritize: '10' } } });
    expect(rig.core.answerRequests('j4')).toMatchObject([{ override: { priority: 10 }, waiting: 4 }]);
    const { override } = rig.core.restampOf('j4')!;
    expect(turnOver(jobs.edit('j4', { template: { ...template, override } }).run())).toBe('j4');
  });
});

it('costs one record for each held Job, whatever its size', () => {
  const { rig, jobs } = setUp({ queues: [{ name: 'q', max: cpus(64) }] }, [64]);
  for (let index = 0; index < 200; index++) jobs.submit(`j${index}`, 64, 1, { gangSize: 64 });
  jobs.run();
  expect(rig.core.summary().pods).toBeLessThan(200 + 4 * 64);
  expect(rig.queue().pending.pods).toBe(199 * 64);
});

it('starts the same pods in the same order as without holding', () => {
  const job = fc.record({ count: fc.integer({ min: 1, max: 4 }), priority: fc.nat(1), isGang: fc.boolean() });
  const orderOf = (hold: boolean, list: { count: number; priority: number; isGang: boolean }[]) => {
    const { rig, jobs } = setUp({ jobs: { hold, podsAhead: 2 }, reservations: { enabled: false } });
    rig.running('old', 4, 'n0');
    list.forEach(({ count, priority, isGang }, index) =>
      jobs.submit(`j${index}`, count, 1, { priority, ...(isGang && { gangSize: count }) }).run(),
    );
    return list.map(() => turnOver(jobs).split(',').sort());
  };
  fc.assert(
    fc.property(fc.array(job, { maxLength: 10 }), (list) => {
      expect(orderOf(true, list)).toEqual(orderOf(false, list));
    }),
    { seed: 29, numRuns: 60 },
  );
});

it('lets no later pod take the quota that the next gang has just reserved, before any review', () => {
  const { rig, jobs } = setUp({ queues: [{ name: 'q', max: cpus(2) }] }, [16]);
  jobs.submit('first', 2, 1).submit('second', 2, 1, { gangSize: 2 });
  jobs.submit('gang', 2, 1, { gangSize: 2 }).submit('last', 2, 1).run(10_100, 100);
  rig.add('stir', 100).run().remove('first-0', 'first-1').run();
  expect(rig.bound()).toEqual(['second-0', 'second-1']);
  expect(rig.patch('second-0', { finished: 'succeeded' }).run().bound()).toEqual(['second-1']);
  expect(rig.patch('second-1', { finished: 'succeeded' }).run().bound()).toEqual(['gang-0', 'gang-1']);
});
