import { describe, expect, it } from 'vitest';
import { Rig } from '../rig.js';
import { HOUR, limit, MINUTE } from './setups.js';

const OFF = { reservations: { enabled: false } };

/** The order in which the waiting pods start on a node that holds one. */
function order(rig: Rig) {
  const started: string[] = [];
  while (rig.bound().length > 0)
    started.push(
      ...rig
        .remove(...rig.bound())
        .run()
        .bound(),
    );
  return started;
}

const full = (overrides) => new Rig({ ...OFF, ...overrides }, [1]).running('first', 1, 'n0');
const LEAF = { queues: [{ name: 'q', policy: 'shortest' }] };

describe('the policy shortest', () => {
  it('takes a higher priority, then the shortest limit or else estimate, and services last', () => {
    const rig = full(LEAF)
      .running('past', 0, 'n0', { user: 'ns/ann', startedAt: -2 * HOUR })
      .remove('past');
    rig.add('service', 1, { service: 'replica' }).add('ann', 1, { user: 'ns/ann' });
    rig.add('day', 1, limit(24 * HOUR)).add('minute', 1, limit(MINUTE));
    rig.add('urgent', 1, { priority: 1 }).add('hour', 1, limit(HOUR));
    expect(order(rig)).toEqual(['urgent', 'minute', 'hour', 'ann', 'day', 'service']);
  });

  it("tells apart one application's pods", () => {
    const rig = full(LEAF)
      .add('long', 1, limit(HOUR, { app: 'a' }))
      .add('short', 1, limit(MINUTE, { app: 'a' }));
    expect(order(rig)).toEqual(['short', 'long']);
  });

  it('takes a gang by its longest member', () => {
    const rig = full(LEAF).add('launcher', 0.5, limit(MINUTE, { app: 'g', gangSize: 2 }));
    rig.add('worker', 0.5, limit(2 * HOUR, { app: 'g', gangSize: 2 })).add('hour', 1, limit(HOUR));
    expect(order(rig)[0]).toBe('hour');
  });

  it.each([
    [29, false, ['short', 'long']],
    [31, false, ['long', 'short']],
    [31, true, ['long', 'short']],
  ])('after %i hours, with a restart: %s, gives the order %j', (hours, restarts, expected) => {
    const rig = full(LEAF)
      .add('long', 1)
      .run(hours * HOUR)
      .add('short', 1, limit(MINUTE));
    expect(order(restarts ? rig.restart() : rig)).toEqual(expected);
  });

  it('orders queues by the ask that is next in each', () => {
    const rig = full({ policy: 'shortest', queues: [{ name: 'q' }, { name: 'p', queues: [{ name: 'x' }] }] });
    rig.add('q-hour', 1, limit(HOUR)).add('q-second', 1, limit(1000));
    rig
      .add('x-minute', 1, limit(MINUTE, { queue: 'x' }))
      .add('x-day', 1, limit(24 * HOUR, { queue: 'x' }))
      .run();
    expect(rig.core.explain('ns', 'q-hour')?.queuesAhead).toEqual(['root.p']);
    expect(order(rig)).toEqual(['x-minute', 'q-hour', 'q-second', 'x-day']);
  });

  it('takes effect at a reload', () => {
    const rig = full({}).add('long', 1, limit(HOUR)).add('short', 1, limit(MINUTE)).run();
    expect(order(rig.configure({ ...OFF, ...LEAF }))).toEqual(['short', 'long']);
  });
});

it.each([
  ['in a leaf', { queues: [{ name: 'q', policy: 'shortest' as const }] }, 'q'],
  ['between queues', { policy: 'shortest' as const, queues: [{ name: 'q' }, { name: 'x' }] }, 'x'],
])('an application that always has a short pod waiting does not age for ever, %s', (_, overrides, queue) => {
  const sweep = limit(HOUR, { app: 'sweep' });
  const rig = new Rig(overrides, [1])
    .addMany('sweep', 3, 1, sweep)
    .run(MINUTE)
    .add('long', 1, limit(5 * HOUR, { queue }));
  while (rig.now < 33 * HOUR && !rig.nodeOf('long'))
    rig
      .run(HOUR / 2)
      .remove(...rig.bound('sweep'))
      .add(`sweep-at-${rig.now}`, 1, sweep)
      .run();
  expect(rig.nodeOf('long')).toBe('n0');
});
