import { describe, expect, it } from 'vitest';
import { Scheduler } from '../../../src/core/scheduler.js';
import { describeRefusal } from '../../../src/telemetry/refusal-text.js';
import { avoiding, HOST, hostOf, type Overrides, percent, podOf, selecting, settingsOf } from '../builders.js';
import { JobController } from '../job-controller.js';
import { Rig } from '../rig.js';
import { HOUR, limit, MINUTE, reservedNodes, SECOND, startsBy } from './setups.js';

const DAY = 24 * HOUR;
const IN = { pool: 'w' };
/** From hour 10 to hour 12, and draining from hour 6. */
const windowOf = (rest = {}) => ({
  name: 'w',
  nodeSelector: IN,
  start: 10 * HOUR,
  duration: 2 * HOUR,
  drain: 4 * HOUR,
  ...rest,
});
const QUEUES = [
  { name: 'q', capacity: percent(100) },
  { name: 'guest', capacity: percent(0) },
];

/** Nodes of 4 CPUs: `w0` and so on in the window, and `o0` and so on outside it. */
function rigOf(window = {}, [inside, outside] = [1, 0], overrides: Overrides = {}) {
  const nodes = (prefix: string, count: number, labels = {}) =>
    Array.from({ length: count }, (_, index) => hostOf(prefix + index, 4, labels));
  return new Rig({ queues: QUEUES, windows: [windowOf(window)], ...overrides }, [
    ...nodes('w', inside, IN),
    ...nodes('o', outside),
  ]);
}
const until = (rig: Rig, time: number) => rig.run(time - rig.now);
const message = (rig: Rig, name: string) => describeRefusal(rig.reason(name)!);

describe('a closed window', () => {
  it.each(['guaranteed', 'opportunistic'] as const)(
    'lets a %s pod start if its limit ends in time, and wakes the rest at its end',
    (podClass) => {
      const rig = rigOf();
      rig.add('long', 1, limit(10 * HOUR, { class: podClass })).add('short', 1, limit(9 * HOUR, { class: podClass }));
      expect(rig.run(MINUTE).bound()).toEqual(['short']);
      expect(message(rig, 'long')).toMatch(
        /^window w closes 1 node .* from 1970-01-01T10:00:00Z until 1970-01-01T12:00:00Z, and its time limit/,
      );
      expect(until(rig.remove('short'), 12 * HOUR - 1).bound()).toEqual([]);
      expect(message(rig, 'long')).toMatch(/ until 1970-01-01T12:00:00Z$/);
      expect(rig.run(1).bound()).toEqual(['long']);
    },
  );

  it('sends a pod that would not end in time to another node', () => {
    const rig = rigOf({}, [3, 1]).addMany('long', 2, 3, limit(DAY)).run(MINUTE);
    expect(rig.bound().map(rig.nodeOf)).toEqual(['o0']);
  });

  it('asks a pod with no limit for an estimate only while it drains, and follows the estimate', () => {
    const rig = rigOf({}, [1, 1]).add('slow', 1, { constraints: selecting('pool', 'w') });
    until(rig.add('early', 1, { service: 'replica', constraints: selecting('pool', 'w') }).run(), 5 * HOUR);
    expect(rig.bound()).toEqual(['slow', 'early']);
    until(rig.remove('slow', 'early'), 6 * HOUR);
    const here = { constraints: selecting('pool', 'w') };
    rig
      .add('next', 1, here)
      .add('service', 1, { ...here, service: 'replica', user: 'other' })
      .run(MINUTE);
    expect([rig.reason('next'), rig.reason('service')]).toMatchObject([
      { kind: 'window', stay: 'estimate' },
      { kind: 'window', stay: 'service' },
    ]);
    rig.add('quick', 1, { constraints: selecting(HOST, 'o0') }).run(MINUTE);
    expect(
      rig
        .remove('quick')
        .run(11 * SECOND)
        .bound(),
    ).toEqual(['next']);
  });

  it('comes again, and says so to a pod that no gap could hold', () => {
    const rig = rigOf({ every: DAY }).add('never', 1, limit(23 * HOUR));
    until(rig, 3 * DAY + 9 * HOUR).add('late', 1, limit(2 * HOUR));
    expect(until(rig, 3 * DAY + 12 * HOUR - 1).bound()).toEqual([]);
    expect(rig.run(1).bound()).toEqual(['late']);
    expect(rig.reason('never')).toMatchObject({ kind: 'window', isEndless: true, end: 4 * DAY + 12 * HOUR });
    expect(reservedNodes(rig)).toEqual([]);
  });

  it('follows a reload, and a node that gains or loses the label', () => {
    const rig = rigOf({ start: 0 }).add('a', 1).run(MINUTE);
    const reload = (...windows: object[]) =>
      rig.configure({ queues: QUEUES, windows: windows.length ? windows.map(windowOf) : undefined });
    expect(rig.bound()).toEqual([]);
    expect(reload({ start: DAY }).bound()).toEqual(['a']);
    expect(
      rig
        .add('b', 1, limit(2 * DAY))
        .run(MINUTE)
        .bound(),
    ).toEqual(['a']);
    expect(reload().bound()).toEqual(['a', 'b']);
    rig.add('c', 4).run(MINUTE);
    expect(reload({ start: 0 }).names('outstays-window')).toEqual(['a', 'b']);
    expect(rig.remove('a', 'b').run(MINUTE).bound()).toEqual([]);
    rig.setNode(hostOf('w0', 4));
    expect(rig.run().bound()).toEqual(['c']);
    rig.setNode(hostOf('w0', 4, IN));
    expect(rig.run().core.windows()).toMatchObject([{ state: 'active', nodes: ['w0'], outstaying: 1 }]);
  });

  it('reports a pod that outstays once, again after a restart, and never evicts it', () => {
    const rig = rigOf({}, [1, 0], { reclaim: { enabled: true } }).add('guest', 4, { queue: 'guest' });
    until(rig, 10 * HOUR - 1).add('owed', 4);
    expect(rig.seen('outstays-window')).toEqual([]);
    expect(rig.run(MINUTE).patch('guest', {}).run(MINUTE).seen('outstays-window')).toMatchObject([
      { pod: { name: 'guest' }, node: 'w0', window: 'w', until: 12 * HOUR },
    ]);
    expect(rig.restart().run(MINUTE).names('outstays-window')).toEqual(['guest', 'guest']);
    expect(rig.names('evict')).toEqual([]);
    expect(rig.reason('owed')).not.toHaveProperty('starved');
    expect(until(rig, 12 * HOUR + MINUTE).bound()).toEqual(['owed']);
  });

  it('evicts nobody for a pod whose time would run out while the victim leaves', () => {
    const evicted = (timeLimit: number) => {
      const rig = rigOf({}, [1, 0], { reclaim: { enabled: true } }).add('guest', 4, { queue: 'guest', grace: MINUTE });
      return until(rig, 9 * HOUR)
        .add('owed', 4, limit(timeLimit))
        .run(10 * MINUTE)
        .names('evict');
    };
    expect([evicted(58 * MINUTE), evicted(59 * MINUTE), evicted(2 * HOUR)]).toEqual([['guest'], [], []]);
  });

  it('divides the nodes that stay open by the guarantees', () => {
    const queues = QUEUES.map(({ name }) => ({ name, capacity: percent(50) }));
    const rig = until(rigOf({}, [2, 2], { queues, reclaim: { enabled: true } }), 10 * HOUR);
    rig
      .addMany('guest', 4, 4, { queue: 'guest' })
      .run(MINUTE)
      .addMany('q', 4, 4)
      .run(10 * MINUTE);
    expect([rig.bound('guest').length, rig.bound('q').length]).toEqual([1, 1]);
    expect(until(rig, 12 * HOUR + MINUTE).bound('q')).toHaveLength(2);
    expect(rig.names('evict')).toHaveLength(1);
  });

  it('judges held Jobs by their own limits, and resumes one with a deadline only when it can start', () => {
    const rig = until(rigOf({}, [1, 0], { jobs: { podsAhead: 0 } }).running('busy', 4, 'w0'), 8 * HOUR);
    const jobs = new JobController(rig).submit('long', 1, 4, limit(3 * HOUR, { hasDeadline: true }));
    expect(jobs.submit('short', 1, 4, limit(HOUR)).run().held()).toEqual(['long', 'short']);
    rig.remove('busy');
    expect(jobs.run(5 * SECOND).rig.bound()).toEqual(['short-0']);
    until(rig.remove('short-0'), 12 * HOUR - 5 * SECOND);
    expect(jobs.run().held()).toEqual(['long']);
    expect(jobs.run(10 * SECOND).rig.bound()).toEqual(['long-0']);
  });

  it('wakes a short gang, though a longer one with the same constraints stays asleep', () => {
    const rig = rigOf({}, [2, 0], { reservations: { enabled: false } })
      .running('a', 4, 'w0')
      .running('b', 4, 'w1');
    for (const [job, hours] of [
      ['long', 11],
      ['short', 1],
    ] as const)
      rig.addMany(job, 2, 4, limit(hours * HOUR, { gangSize: 2, labels: { job }, relations: avoiding(job) }));
    expect(rig.run(MINUTE).remove('a').run(MINUTE).remove('b').run(MINUTE).bound()).toEqual(['short-0', 'short-1']);
  });

  it('refuses the binding of a pod that has come too late, with its gang', () => {
    const rig = rigOf({}, [2, 0]);
    rig.intercept = ({ kind }) => kind === 'release';
    until(rig, 9 * HOUR)
      .addMany('g', 2, 4, limit(HOUR - 6 * SECOND, { gangSize: 2 }))
      .run();
    const nodes = ['g-0', 'g-1'].map((name) => rig.core.pod(name)!.node!);
    expect(rig.core.bind('g-0', nodes[0])).toEqual({ kind: 'accepted' });
    rig.now += 7 * SECOND;
    expect(rig.core.bind('g-1', nodes[1])).toMatchObject({ kind: 'refused', refusal: { kind: 'window' } });
    expect(rig.core.takeEffects().map(({ kind }) => kind)).toEqual(['abort-bind']);
  });

  it('goes by the wall clock when that steps', () => {
    const clock = { step: 0, now: () => clock.step, monotonic: () => 0 };
    const core = new Scheduler(settingsOf({ windows: [windowOf({ start: 0 })] }), clock);
    core.setNode(hostOf('w0', 4, IN));
    core.setPod(podOf('a', 1));
    const stateAt = (step: number) => ((clock.step = step), core.cycle(), core.pod('a')!.state);
    expect([stateAt(0), stateAt(HOUR), stateAt(2 * HOUR)]).toEqual(['pending', 'pending', 'granted']);
  });
});

describe('reservations round a window', () => {
  it('promise a gang the end of the window, lend its room until the start, and keep the promise', () => {
    const rig = rigOf({}, [1, 1])
      .addMany('g', 2, 4, limit(DAY, { gangSize: 2 }))
      .run(MINUTE);
    expect(startsBy(rig, 'g-0')).toBe(12 * HOUR + 10 * SECOND);
    expect(rig.reason('g-0')).toMatchObject({ kind: 'window', isReserved: true, nodes: 1 });
    rig.add('before', 4, limit(9 * HOUR, { constraints: selecting('pool', 'w') }));
    rig.add('during', 4, limit(11 * HOUR)).add('after', 1, limit(13 * HOUR));
    expect(
      rig
        .run(MINUTE)
        .bound()
        .map((name) => [name, rig.nodeOf(name)]),
    ).toEqual([
      ['before', 'w0'],
      ['during', 'o0'],
    ]);
    until(until(rig, 9 * HOUR).remove('before'), 11 * HOUR).remove('during');
    expect(until(rig, 12 * HOUR).bound()).toEqual(['g-0', 'g-1']);
    expect(rig.seen('promised')).toHaveLength(1);
  });

  it('promise room that frees later, if a window would put off the room that frees first', () => {
    const rig = until(rigOf({}, [1, 1]), 5 * HOUR)
      .running('a', 4, 'w0', limit(3 * HOUR))
      .running('b', 4, 'o0', limit(4 * HOUR));
    rig.add('short', 4, limit(HOUR)).run(MINUTE);
    expect(reservedNodes(rig)).toEqual(['w0']);
    rig
      .remove('short')
      .add('long', 4, limit(3 * HOUR))
      .run(MINUTE);
    expect(reservedNodes(rig)).toEqual(['o0']);
  });

  it("judge each of a gang's nodes at the time at which the last is free", () => {
    const rig = until(rigOf({}, [1, 2]), 5 * HOUR)
      .running('a', 4, 'o0', limit(3 * HOUR))
      .running('b', 4, 'o1', limit(4 * HOUR));
    rig.addMany('g', 2, 4, limit(3 * HOUR, { gangSize: 2 })).run(MINUTE);
    expect(reservedNodes(rig)).toEqual(['o0', 'o1']);
    expect(startsBy(rig, 'g-0')).toBeLessThan(9 * HOUR + MINUTE);
  });

  it('hold nothing until the end of the window is a day away', () => {
    const rig = rigOf({ start: 0, duration: 30 * DAY }).add('a', 4);
    expect(reservedNodes(until(rig, 29 * DAY - MINUTE))).toEqual([]);
    expect(startsBy(rig.run(2 * MINUTE), 'a')).toBe(30 * DAY + 10 * SECOND);
  });
});

describe('a booked window', () => {
  const booked = { queue: 'root.guest' };

  it('lets only its queue start, however long its pods run, and keeps no room for others', () => {
    const rig = until(rigOf(booked), 9 * HOUR).add('other', 4, limit(2 * HOUR));
    expect(message(until(rig, 11 * HOUR), 'other')).toBe(
      'window w books 1 node that it could use for queue root.guest until 1970-01-01T12:00:00Z',
    );
    expect(
      rig
        .add('own', 4, limit(DAY, { queue: 'guest' }))
        .run()
        .bound(),
    ).toEqual(['own']);
    expect(rig.seen('outstays-window')).toEqual([]);
  });

  it.each([
    [{ enabled: true }, {}, ['stays']],
    [{ enabled: true }, { preemptible: false }, []],
    [{ enabled: false }, {}, []],
  ])('with reclaim %j and %j, takes %j once it has begun, whatever the guarantees', (reclaim, keys, victims) => {
    const queues = [{ ...QUEUES[0], ...keys }, QUEUES[1]];
    const rig = rigOf(booked, [1, 1], { reclaim, queues }).running('stays', 4, 'w0').running('outside', 4, 'o0');
    until(rig, 9 * HOUR).addMany('own', 2, 4, { queue: 'guest' });
    expect(until(rig, 10 * HOUR - 1).names('warn')).toEqual([]);
    expect(rig.run(MINUTE).seen('evict')).toMatchObject(victims.map((name) => ({ pod: { name }, reason: 'booked' })));
    expect(rig.bound('own')).toHaveLength(victims.length);
  });
});

describe('autoscalers', () => {
  const isShown = (rig: Rig, rest = {}) => !rig.add('a', 4, rest).run(MINUTE).pods.get('a')!.gated;

  it('see no pod whose new node the window would close too', () => {
    expect(isShown(rigOf({ start: 0 }))).toBe(false);
    expect(isShown(rigOf({ start: 0 }, [0, 1]), { constraints: selecting('pool', 'w') })).toBe(false);
    expect(rigOf({ start: 0 }).core.admit(podOf('a', 1), true)).toMatchObject({ gate: true });
    expect(rigOf().core.admit(podOf('a', 1), true)).toMatchObject({ gate: false });
  });

  it('see one that another node would take, or that would end in time', () => {
    expect(isShown(rigOf({ start: 0 }, [1, 1]).running('full', 4, 'o0'))).toBe(true);
    expect(isShown(rigOf({ start: 0, nodeSelector: { [HOST]: 'w0' } }))).toBe(true);
    expect(isShown(rigOf({}, [0, 0]), limit(HOUR, { constraints: selecting('pool', 'w') }))).toBe(true);
  });
});
