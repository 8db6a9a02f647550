import { describe, expect, it } from 'vitest';
import { Scheduler } from '../../src/core/scheduler.js';
import { amounts, cpus, type Overrides, settingsOf } from './builders.js';
import { Rig } from './rig.js';

const MINUTE = 60_000;
const EPOCH = Date.UTC(2030, 0, 1);

/** `rig.now` is the monotonic clock. The whole cluster shares the wall clock. */
function stepping(overrides: Overrides, nodes: number[]) {
  const rig = new Rig();
  const wall = { stepped: 0, now: () => EPOCH + rig.now + wall.stepped };
  rig.core = new Scheduler(settingsOf(overrides), { now: wall.now, monotonic: () => rig.now });
  for (const node of new Rig({}, nodes).nodes.values()) rig.setNode(node);
  const add = (name: string, size: number, rest = {}) => rig.add(name, size, { createdAt: wall.now(), ...rest });
  return { rig, wall, add };
}

describe.each([-10 * MINUTE, 10 * MINUTE])('when the wall clock steps by %d ms', (step) => {
  function reclaiming() {
    const scene = stepping(
      { reclaim: { enabled: true }, queues: [{ name: 'q' }, { name: 'owed', capacity: cpus(1) }] },
      [1],
    );
    scene.rig.running('victim', 1, 'n0').run(MINUTE);
    return scene;
  }

  it.each(['before', 'after'])('%s a warning, the victim has its grace, and the deadline is a date', (when) => {
    const { rig, wall, add } = reclaiming();
    if (when === 'before') wall.stepped = step;
    add('claim', 1, { queue: 'owed' }).run();
    expect(rig.seen('warn')).toMatchObject([{ deadline: wall.now() + 15_000 }]);
    wall.stepped = step;
    const deadline = wall.now() + 15_000;
    expect([rig.core.pod('victim')?.evictAt, rig.reason('claim')]).toMatchObject([deadline, { deadline }]);
    expect(rig.run(14_900).names('evict')).toEqual([]);
    expect(rig.run(600).bound()).toEqual(['claim']);
  });

  it('a terminating victim is passed over on time', () => {
    const { rig, wall, add } = reclaiming();
    rig.intercept = ({ kind }) => kind === 'evict';
    add('claim', 1, { queue: 'owed' }).run(16_000);
    rig.patch('victim', { terminatesAt: wall.now() + 30_000 });
    wall.stepped = step;
    expect(rig.patch('victim', {}).run(59_000).names('passed-over')).toEqual([]);
    expect(rig.run(1000).names('passed-over')).toEqual(['victim']);
  });

  it('a new pod waits as long as ever to reserve', () => {
    const waits = [0, step].map((stepped) => {
      const { rig, wall, add } = stepping({}, [2]);
      wall.stepped = stepped;
      rig.running('small', 1, 'n0');
      add('large', 2).run();
      while (rig.stateOf('large') === 'pending' && rig.now < MINUTE) rig.run(100);
      return [rig.stateOf('large'), rig.now];
    });
    expect(waits[1]).toEqual(['reserved', waits[0][1]]);
  });

  it('a pod that has lapsed rejoins behind older pods and ahead of newer ones', () => {
    const { rig, wall, add } = stepping({}, [1]);
    wall.stepped = step;
    rig.refuse('lapsed');
    add('lapsed', 1).run(300).running('filler', 1, 'n0');
    add('older', 1);
    const { until } = rig.reason('lapsed') as { until: number };
    expect(until - wall.now()).toSatisfy((left) => left > 0 && left < MINUTE);
    rig.run(until - wall.now() + 1000);
    add('newer', 1).run();
    expect(rig.core.explain('ns', 'lapsed')?.ahead.first).toMatchObject([{ name: 'older' }]);
  });

  it('a sample lasts as long as ever, and later ones are taken', () => {
    const { rig, wall } = stepping({}, [4]);
    const sample = (cpu: number) =>
      rig.core.setSamples([{ node: 'n0', usage: amounts(cpu), from: wall.now() - 15_000, to: wall.now() }]);
    const used = () => rig.core.nodes()[0].measured?.cpu;
    sample(1);
    wall.stepped = step;
    rig.run(15_000);
    expect(used()).toBe(1000);
    sample(2);
    expect(used()).toBe(2000);
    rig.run(rig.core.settings.metricsStaleAfter);
    expect(used()).toBeUndefined();
  });
});
