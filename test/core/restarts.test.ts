import { describe, expect, it } from 'vitest';
import type { PodSpec } from '../../src/core/values/pod-spec.js';
import { labelKeyOf } from '../../src/core/values/restart.js';
import { cpus, nodeOf, type Overrides, percent } from './builders.js';
import { Rig } from './rig.js';

const [SECOND, HOUR] = [1000, 3_600_000];
const KEY = labelKeyOf('ns', 'set', 'train');
const OLD = ['old-0', 'old-1', 'old-2', 'old-3'];

describe.each([
  ['a gang', { gangSize: 4 }],
  ['loose pods', {}],
])('a job of %s that restarts whole', (_, kind) => {
  /** It fills the cluster, and a later job waits. */
  function setUp(overrides: Overrides = {}, later: Partial<PodSpec> = {}, own: Partial<PodSpec> = {}, nodes = [4, 4]) {
    const rig = new Rig({ queues: [{ name: 'q' }, { name: 'other' }], ...overrides }, nodes);
    const make = (run: string, size = 2, count = 4) =>
      rig.addMany(run, count, size, {
        app: 'train',
        labels: { set: 'train' },
        controller: 'Job',
        controllerUid: run,
        ...kind,
        ...own,
      });
    rig.core.setRestart(KEY, { since: 0, pods: 4 });
    make('old')
      .run(SECOND)
      .addMany('later', 4, 2, later)
      .run(10 * SECOND);
    const stop = (names: string[]) => names.forEach((name) => rig.patch(name, { terminatesAt: rig.now + 30 * SECOND }));
    /** One pod fails, and the others are deleted. */
    const fail = () => {
      rig.patch('old-0', { finished: 'failed' }).run(SECOND);
      stop(OLD.slice(1));
      for (const name of OLD) rig.run(3 * SECOND).remove(name);
      return rig.run(3 * SECOND);
    };
    const counts = () => [rig.bound('new').length, rig.bound('later').length];
    return { rig, make, stop, fail, counts };
  }

  it.each<[string, Overrides, Partial<PodSpec>, number[]?]>([
    ['loose pods', {}, {}],
    ['a gang', {}, { gangSize: 4 }],
    ['a higher priority', {}, { priority: 10 }],
    ['another queue', {}, { queue: 'other' }],
    ['its queue, at a max', { queues: [{ name: 'q', max: cpus(8) }] }, {}, [16, 16]],
    ['its queue, at maxRunningApps', { queues: [{ name: 'q', maxRunningApps: 1 }] }, {}, [16]],
  ])('keeps its room from a later job of %s', (_, overrides, later, nodes) => {
    const { rig, make, fail, counts } = setUp(overrides, later, {}, nodes);
    fail().run(20 * SECOND);
    make('new').run(SECOND);
    expect([
      counts(),
      rig.core.nodes().some(({ reserved, reservedFor }) => reserved.pods > reservedFor.length),
    ]).toEqual([[4, 0], false]);
  });

  it('keeps it when the new pods come before the old have gone', () => {
    const { rig, make, stop, counts } = setUp();
    stop(OLD);
    make('new');
    for (const name of OLD) rig.run(5 * SECOND).remove(name);
    rig.run(SECOND);
    expect(counts()).toEqual([4, 0]);
  });

  it('keeps nothing more once the new pods have started elsewhere', () => {
    const { rig, make, stop, counts } = setUp({}, { priority: -1 });
    stop(OLD);
    make('new').setNode(nodeOf('added', 8));
    rig
      .run(SECOND)
      .remove(...OLD)
      .run(SECOND);
    expect(counts()).toEqual([4, 4]);
  });

  it.each<[string, (parts: ReturnType<typeof setUp>) => unknown]>([
    ['its owner gives up', ({ rig, fail }) => (fail(), rig.core.setRestart(KEY, undefined))],
    ['its owner was gone before', ({ rig, fail }) => (rig.core.setRestart(KEY, undefined), fail())],
    ['another owner has taken its name', ({ rig, fail }) => (rig.core.setRestart(KEY, { since: 1, pods: 4 }), fail())],
    ['no pod comes for a minute', ({ fail }) => fail().run(60 * SECOND)],
    ['it succeeded', ({ rig }) => OLD.forEach((name) => rig.patch(name, { finished: 'succeeded' }))],
    ['the new pods are larger', ({ make, fail }) => (fail(), make('new', 5))],
    ['the leader stands down', ({ rig, fail }) => (fail(), rig.core.standDown())],
  ])('leaves its room to others when %s', (_, end) => {
    const parts = setUp();
    end(parts);
    parts.rig.run(3 * SECOND);
    expect([parts.counts(), parts.rig.queue().reserved.pods]).toEqual([[0, 4], 0]);
  });

  it('keeps nothing when it is evicted', () => {
    const queues = [
      { name: 'q', capacity: percent(0) },
      { name: 'other', capacity: percent(100) },
    ];
    const { rig, counts } = setUp({ queues, reclaim: { enabled: true } }, { queue: 'other' });
    rig.run(30 * SECOND);
    expect([rig.bound('old'), counts(), rig.queue().reserved.pods]).toEqual([[], [0, 4], 0]);
  });

  it('does not put off a start that was promised for the end of its time limit', () => {
    const { rig, make, fail, counts } = setUp({}, { gangSize: 4 }, { timeLimit: HOUR });
    expect(rig.core.pod('later-0')?.startsBy).toBeDefined();
    fail();
    make('new').run(SECOND);
    expect(counts()).toEqual([0, 4]);
  });

  it('lets a removed queue go in the end', () => {
    const { rig, fail } = setUp({}, { queue: 'other' });
    fail()
      .configure({ queues: [{ name: 'other' }] })
      .run(61 * SECOND);
    expect(rig.queue()).toBeUndefined();
  });
});

it('keeps no room for a failed pod of a plain Job that is no gang', () => {
  const rig = new Rig({}, [1]);
  rig.core.setRestart('job', { since: 0 });
  rig.add('old', 1, { controller: 'Job', controllerUid: 'job' }).run().add('later', 1);
  expect(rig.patch('old', { finished: 'failed' }).run().bound()).toEqual(['later']);
});
