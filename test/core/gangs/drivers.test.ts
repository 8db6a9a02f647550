import { describe, expect, it } from 'vitest';
import { describeRefusal } from '../../../src/telemetry/refusal-text.js';
import { remedyFor } from '../../../src/telemetry/remedy-text.js';
import { cpus, nodeOf, podOf, selecting } from '../builders.js';
import { Rig } from '../rig.js';

const APPS = ['a', 'b', 'c', 'd'];
const drivers = (rig: Rig, rest = {}, size = 1) =>
  APPS.reduce((_, app) => rig.add(`driver-${app}`, size, { app, role: 'driver', ...rest }).run(1000), rig);

/** Each driver that runs makes its workers, and ends with them once they all run. Returns the applications that ended. */
function work(rig: Rig, count: number, rest: object = { gangSize: count }) {
  const ended: string[] = [];
  rig.onEvicted = (pod) =>
    rig.remove(...[...rig.pods.keys()].filter((name) => name.startsWith(`w${pod.app}`))).recreate(pod);
  for (let step = 0; step < 40; step++) {
    for (const driver of rig.bound('driver')) {
      const { app } = rig.pods.get(driver)!;
      if (!rig.pods.has(`w${driver.slice(7)}-0`))
        rig.addMany(`w${driver.slice(7)}`, count, 1, { app, role: 'worker', ...rest });
      else if (rig.bound(`w${app}`).length === count && ended.push(app)) rig.remove(...rig.bound(`w${app}`), driver);
    }
    rig.run(5000);
  }
  return ended.sort();
}

describe('workers', () => {
  it('take no room while their driver waits', () => {
    const rig = new Rig({}, [4, 4]).running('r0', 2, 'n0').running('r1', 2, 'n1');
    rig.addMany('w', 4, 1, { app: 'ray', role: 'worker' }).add('head', 4, { app: 'ray', role: 'driver' }).run(5000);
    expect([rig.bound('w'), rig.reason('w-0')?.kind]).toEqual([[], 'driver-waits']);
    expect(rig.remove('r0', 'r1').run().bound()).toHaveLength(5);
  });

  it("start though their user's drivers are over the user's limit", () => {
    const queues = [{ name: 'q', capacity: cpus(2), userLimitFactor: 1 }];
    expect(work(drivers(new Rig({ queues }, [16])), 3)).toEqual(APPS);
  });
});

describe.each([
  ['a max', { queues: [{ name: 'q', max: cpus(8) }] }, [16], 'the max of queue root.q'],
  ['the nodes', {}, [4, 4], 'the nodes'],
])('four drivers, whose gangs of five do not fit %s beside them', (_, overrides, nodes, text) => {
  it('run in turn when they give their minimum', () => {
    const rig = drivers(new Rig(overrides, nodes), { appMinimum: { cpu: 5000 } });
    expect([rig.bound(), rig.reason('driver-b')?.kind]).toEqual([['driver-a'], 'app-minimum']);
    expect(work(rig, 5)).toEqual(APPS);
  });

  it('are told of their deadlock', () => {
    const rig = drivers(new Rig(overrides, nodes));
    expect(work(rig, 5)).toEqual([]);
    expect(describeRefusal(rig.reason('wb-0')!)).toBe(
      `deadlock: 4 drivers leave too little of ${text} for the workers of any of them`,
    );
    expect(remedyFor(rig.reason('wb-0')!)).toContain('bobbin.io/app-minimum');
  });

  it('lose the newest to reclaim, and then all finish', () => {
    const rig = drivers(new Rig({ ...overrides, reclaim: { enabled: true } }, nodes));
    expect(work(rig, 5)).toEqual(APPS);
    expect(rig.seen('evict')).toMatchObject([{ pod: { name: 'driver-d' }, reason: 'deadlock' }]);
  });

  it('are in no deadlock if the workers of one could start', () => {
    const rig = drivers(new Rig({ ...overrides, reclaim: { enabled: true } }, nodes)).running('other', 4, 'n0');
    for (const app of APPS)
      rig.addMany(`w${app}`, app === 'd' ? 4 : 5, 1, { app, role: 'worker', gangSize: app === 'd' ? 4 : 5 });
    expect([rig.run(60_000).names('warn'), rig.reason('wa-0')?.kind === 'deadlock']).toEqual([[], false]);
  });
});

describe('drivers', () => {
  const nodes = [nodeOf('small', 4, { labels: { pool: 'x' } }), nodeOf('large', 64, { labels: { pool: 'y' } })];
  const X = { constraints: selecting('pool', 'x') };

  it('are measured against the nodes that they may use', () => {
    const rig = drivers(new Rig({}, nodes), X);
    expect(rig.reason('driver-c')).toMatchObject({ kind: 'driver-share', ofUsableNodes: true, limit: 2000 });
    expect(work(rig, 2, X)).toEqual(APPS);
  });

  it('may fill a pool that their workers do not use', () => {
    const rig = drivers(new Rig({}, nodes), X);
    for (const app of APPS) rig.add(`w${app}`, 1, { app, role: 'worker', constraints: selecting('pool', 'y') });
    expect(rig.run().bound('driver')).toHaveLength(4);
  });
});

describe('a pod that a managed pod owns', () => {
  const owned = {
    queue: undefined,
    schedulerName: 'default-scheduler',
    ownerUid: 'notebook',
    app: 'spark/1',
    role: 'worker' as const,
  };

  it("takes its owner's queue and application, after a restart too", () => {
    const rig = new Rig({ queues: [{ name: 'q', maxRunningApps: 1 }] }, [2]).running('notebook', 1, 'n0');
    expect(rig.core.admit(podOf('', 1, owned), true)).toMatchObject({
      kind: 'admitted',
      queue: 'root.q',
      inherited: true,
    });
    rig.add('e-0', 1, owned).add('e-1', 1, owned).run().restart().remove('e-0').run();
    expect(rig.pods.get('e-1')?.stamp).toMatchObject({ queue: 'root.q', app: 'notebook' });
  });

  it('heals a gang whose stamps name an application of its own', () => {
    const member = { ...owned, gangSize: 2 };
    const stamp = { queue: 'root.q', class: 'guaranteed', user: 'ns/default', app: 'spark/1' } as const;
    const rig = new Rig({}, [3]).running('e-0', 1, 'n0', { ...member, stamp }).running('notebook', 1, 'n0');
    rig.restart().add('e-1', 1, member).run();
    expect(rig.bound('e-')).toEqual(['e-0', 'e-1']);
  });

  it('keeps an application that it names', () => {
    const rig = new Rig({}, [2])
      .running('notebook', 1, 'n0')
      .add('e', 1, { ...owned, namesApp: true })
      .run();
    expect(rig.pods.get('e')?.stamp).toMatchObject({ queue: 'root.q', app: 'spark/1' });
  });
});

describe("a Job's pods, one after another", () => {
  const job = (app: string) => ({ app, controller: 'Job' });

  it('go on in a queue that is stopped, as do pods accepted earlier, and no others', () => {
    const rig = new Rig({}, [1]).add('j-0', 1, job('j')).add('early', 1).run(1000);
    rig
      .configure({ queues: [{ name: 'q', state: 'stopped' }] })
      .patch('j-0', { finished: 'succeeded' })
      .run(1000)
      .restart();
    expect(rig.core.admit(podOf('', 1, job('j')), true).kind).toBe('admitted');
    expect(rig.core.admit(podOf('', 1, job('new')), true)).toMatchObject({ refusal: { kind: 'stopped-queue' } });
    expect(rig.add('j-1', 1, job('j')).run(1000).bound()).toEqual(['early']);
    expect(rig.queue().pending.pods).toBe(1);
    expect(rig.remove('early').run().bound()).toEqual(['j-1']);
  });

  it('keep their place under maxRunningApps, and give it up soon after the last', () => {
    const rig = new Rig({ queues: [{ name: 'q', maxRunningApps: 1 }] }, [4])
      .add('j-0', 1, job('j'))
      .add('k-0', 1, job('k'))
      .run();
    expect(rig.patch('j-0', { finished: 'succeeded' }).run(1500).add('j-1', 1, job('j')).run(20_000).bound()).toEqual([
      'j-1',
    ]);
    expect(rig.patch('j-1', { finished: 'succeeded' }).run(5000).bound()).toEqual(['k-0']);
    expect(rig.queue().runningApps).toBe(1);
  });
});
