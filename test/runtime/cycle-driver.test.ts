import { expect, it } from 'vitest';
import { CycleDriver } from '../../src/runtime/cycle-driver.js';
import { Metrics } from '../../src/telemetry/metrics.js';
import { VirtualClock } from '../faults/virtual-clock.js';

function setUp(delays) {
  const [clock, runs, errors] = [new VirtualClock(), [] as number[], [] as string[]];
  const slice = () => {
    runs.push(clock.monotonic());
    const delay = delays.shift() ?? Infinity;
    if (delay instanceof Error) throw delay;
    return clock.monotonic() + delay;
  };
  const log = { error: (_, message) => errors.push(message) };
  return { clock, runs, errors, driver: new CycleDriver(slice, { clock, metrics: new Metrics(), log }) };
}

it('runs once for many changes, again when the core asks, and never sleeps long', async () => {
  const { clock, runs, driver } = setUp([0, 700, 2 ** 40]);
  for (let change = 0; change < 100; change++) driver.request();
  await clock.advance(11_000);
  expect(runs).toEqual([0, 0, 700, 10_700]);
});

it('goes on after a cycle that throws', async () => {
  const { clock, runs, errors, driver } = setUp([new Error('bug')]);
  driver.request();
  await clock.advance(2000);
  expect([runs, errors]).toEqual([[0, 1000], ['the scheduling cycle failed']]);
});
