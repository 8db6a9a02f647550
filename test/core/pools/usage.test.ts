import { Registry } from 'prom-client';
import { expect, it } from 'vitest';
import { fold } from '../../../src/core/values/history.js';
import { UsedSecondsCounter } from '../../../src/telemetry/used-seconds.js';
import { GPU } from '../builders.js';
import { gpus, inPool, pools } from './setups.js';

const busy = () => pools({}).add('a', gpus(1), inPool('a100')).add('h', gpus(2), inPool('h100')).run(100_000);
const gpuSeconds = (rows) => Object.fromEntries(rows.map(({ partition, used }) => [partition, used[GPU]]));

it('daily totals are kept by partition, through a restart', () => {
  const rig = busy();
  const saved = rig.core.history();
  rig.restart().core.restoreHistory(saved);
  expect(gpuSeconds(rig.run(100_000).core.history().days[0]!.rows)).toEqual({ a100: 200, h100: 400 });
});

it('folded rows keep their partition', () => {
  const { rows } = busy().core.history().days[0]!;
  const many = ['x', 'y', 'z'].flatMap((user) => rows.map((row) => ({ ...row, user })));
  expect(gpuSeconds(fold(many, 2))).toEqual({ a100: 300, h100: 600 });
});

it('the metric has a series for each partition', async () => {
  const { values } = await new UsedSecondsCounter(new Registry()).set(busy().core.usedSeconds()).get();
  const series = values.filter(({ labels }) => labels.queue === 'root.q' && labels.resource === GPU);
  expect(series.map(({ labels, value }) => [labels.partition, value])).toEqual([
    ['a100', 100],
    ['h100', 200],
  ]);
});
