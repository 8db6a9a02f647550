import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { DAY, HISTORY_LIMITS } from '../../../src/core/values/history.js';
import { sum } from '../../../src/core/values/resources.js';
import { decodeHistory, encodeHistory } from '../../../src/runtime/history/format.js';

const at = Date.UTC(2030, 0, 2, 12);
const zipped = (file) => gzipSync(typeof file === 'string' ? file : JSON.stringify(file)).toString('base64');
const average = {
  partition: '',
  class: 'guaranteed',
  queue: 'root.a',
  user: 'zoë',
  halfLife: DAY,
  average: { cpu: 1.5 },
};
const usage = {
  version: 1,
  at: '2030-01-02T12:00:00.000Z',
  since: '2030-01-01T12:00:00.000Z',
  holders: [['root.a', 'ns', 'zoë', 'opportunistic']],
  days: [{ day: '2030-01-02', rows: [[0, { cpu: 7000, 'nvidia.com/gpu': 3 }]] }],
};
const stored = (file: any = usage, averages: any = [average]) => ({
  'usage.json.gz': zipped(file),
  'averages.json.gz': zipped({ version: 1, averages }),
});
const withRow = (row) => stored({ ...usage, days: [{ day: '2030-01-02', rows: [row] }] });
const throughTheMap = async (history) => {
  const data = await encodeHistory(history);
  const bytes = Object.values(data).reduce((total, value) => total + Buffer.byteLength(value, 'base64'), 0);
  expect(bytes).toBeLessThan(2 ** 20);
  return ((await decodeHistory(data)) as any).saved;
};

const ESTIMATES = [
  { user: 'ns/zoë', jobs: 3, runTime: 60_000 },
  { user: 'ns/zoë', size: 'cpu=1000,pods=1', jobs: 1, runTime: 1000 },
];

it('reads version 1 with or without estimates, and what it writes', async () => {
  const row = { queue: 'root.a', namespace: 'ns', user: 'zoë', class: 'opportunistic' };
  const days = [{ day: at - DAY / 2, rows: [{ ...row, used: { cpu: 7000, 'nvidia.com/gpu': 3 } }] }];
  const history = { at, since: at - DAY, days, usages: [average], estimates: ESTIMATES };
  expect(await decodeHistory(stored())).toEqual({ kind: 'restored', saved: { ...history, estimates: [] } });
  expect(await throughTheMap(history)).toEqual(history);
});

it('keeps rows apart by partition, in a file whose holders are as version 1 has them', async () => {
  const row = { queue: 'root.a', namespace: 'ns', user: 'zoë', class: 'guaranteed', used: { cpu: 1 } };
  const rows = [row, { ...row, partition: 'h100' }, { ...row, partition: 'a100' }];
  const history: any = { at, since: 0, days: [{ day: 0, rows }], usages: [], estimates: [] };
  expect(await throughTheMap(history)).toEqual(history);
  const file = gunzipSync(Buffer.from((await encodeHistory(history))['usage.json.gz']!, 'base64'));
  expect(JSON.parse(file.toString())).toMatchObject({
    version: 1,
    holders: Array(3).fill(['root.a', 'ns', 'zoë', 'guaranteed']),
  });
});

it.each([
  ['is not gzip', { ...stored(), 'usage.json.gz': 'AAAA' }, 'usage.json.gz: incorrect header'],
  ['is cut short', { ...stored(), 'usage.json.gz': zipped(usage).slice(0, 80) }, 'unexpected end'],
  ['lacks a file', { 'usage.json.gz': zipped(usage) }, 'averages.json.gz is missing'],
  ['is not JSON', stored('{'), 'JSON'],
  ['has no version', stored({}), 'version'],
  ['unzips to too much', stored(' '.repeat(9 * 2 ** 20)), 'larger than'],
  ['has a million faults', stored({ ...usage, holders: Array(1e6).fill(0) }), 'expected tuple'],
  ['has a negative amount', withRow([0, { cpu: -1 }]), 'expected amounts'],
  ['names an unknown holder', withRow([1, {}]), 'no holder 1'],
  [
    'has a run time of zero',
    { ...stored(), 'estimates.json.gz': zipped({ version: 1, estimates: [{ user: 'ns/a', jobs: 1, runTime: 0 }] }) },
    'runTime',
  ],
  ['has a half-life of zero', stored(usage, [{ ...average, halfLife: 0 }]), 'halfLife'],
])('calls one damaged that %s', async (_, data, cause) => {
  expect(await decodeHistory(data)).toEqual({ kind: 'damaged', cause: expect.stringContaining(cause) });
});

const noise = (seed, length) => createHash('shake256', { outputLength: length }).update(`${seed}`).digest('hex');

it('keeps the first estimates where not all fit', async () => {
  const estimates = Array.from({ length: 20_000 }, (_, index) => ({ user: noise(index, 20), jobs: 1, runTime: 1000 }));
  const kept = (await throughTheMap({ at, since: 0, days: [], usages: [], estimates })).estimates;
  expect(kept.length).toSatisfy((count: number) => count > 1000 && count < estimates.length);
  expect(kept).toEqual(estimates.slice(0, kept.length));
});

const daysOf = (count, userOf) =>
  Array.from({ length: count }, (_, day) => ({
    day: day * DAY,
    rows: Array.from({ length: HISTORY_LIMITS.rowsOfPastDay }, (_, index) => {
      const cpu = index === 0 ? 1e9 : 1e6 + parseInt(noise([day, index], 3), 16) / 7;
      const used = { cpu, memory: cpu * Math.PI * 1e6, pods: cpu / 1700 };
      return { queue: `root.q${index % 7}`, namespace: 'ns', user: userOf(day, index), class: 'guaranteed', used };
    }),
  }));

it('keeps every row of the most days and users that the core keeps', async () => {
  const { days } = await throughTheMap({
    at,
    since: 0,
    days: daysOf(62, (_, index) => `u${index}`),
    usages: [],
    estimates: [],
  });
  expect(days.map(({ rows }) => rows.length)).toEqual(Array(62).fill(HISTORY_LIMITS.rowsOfPastDay));
});

it('fits under a flood of names that do not compress, and keeps the totals, the queues and the heavy user', async () => {
  const days = daysOf(12, (day, index) => (index === 0 ? 'heavy' : noise([day, index], 126)));
  const usages = [
    ...Array.from({ length: 3000 }, (_, index) => ({ ...average, user: noise(index, 126) })),
    { ...average, user: 'heavy', average: { cpu: 99 } },
    { ...average, user: undefined },
  ];
  const kept = await throughTheMap({ at, since: 0, days, usages, estimates: [] });
  const cpuOf = ({ rows }) => sum(rows.filter(({ queue }) => queue === 'root.q3').map(({ used }) => used)).cpu;
  for (const [index, day] of kept.days.entries()) {
    expect(day.rows.length).toBeLessThan(HISTORY_LIMITS.rowsOfPastDay);
    expect(day.rows[0].user).toBe('heavy');
    expect(cpuOf(day) / cpuOf(days[index])).toBeCloseTo(1, 6);
  }
  expect(kept.usages.length).toBeLessThan(3000);
  expect(kept.usages.slice(0, 2).map(({ user }) => user)).toEqual([undefined, 'heavy']);
});
