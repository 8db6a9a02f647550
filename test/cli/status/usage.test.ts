import { parse } from 'csv-parse/sync';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { usageCommand } from '../../../src/cli/usage.js';
import { DAY } from '../../../src/core/values/history.js';
import { statusRouter } from '../../../src/http/status/router.js';
import { busyScheduler, GI, listen, NOW } from '../../http/status/fixture.js';

const TODAY = NOW - DAY / 2;
const row = (queue, namespace, user, cpuHours, more = {}) => ({
  ...{ queue: `root.${queue}`, namespace, user, class: 'guaranteed' },
  used: { cpu: cpuHours * 3_600_000, ...more },
});
const DAYS = [
  { day: TODAY - 8 * DAY, rows: [row('gone', 'team', 'ann', 1000), row('eng.ml', '', '', 7)] },
  { day: TODAY - 7 * DAY, rows: [row('eng.ml', 'team', 'ann', 10, { 'nvidia.com/gpu': 7200, memory: 3600 * GI })] },
  {
    day: TODAY,
    rows: [row('engine', 'data', 'bob', 0.001), { ...row('eng.ml', 'team', 'ann', 5), class: 'opportunistic' }],
  },
];

async function run(args: string, days: any = DAYS, storage: any = 'saved') {
  const scheduler = busyScheduler();
  scheduler.restoreHistory({ at: NOW, since: NOW - 20 * DAY, days, usages: [], estimates: [] });
  const { url, close } = await listen(statusRouter(scheduler, { historyStorage: () => storage }));
  const result = { stdout: '', stderr: '' };
  vi.spyOn(console, 'log').mockImplementation((text) => (result.stdout += text));
  vi.spyOn(console, 'error').mockImplementation((text) => (result.stderr += text));
  onTestFinished(() => {
    close();
    vi.restoreAllMocks();
    process.exitCode = undefined;
  });
  await usageCommand()
    .exitOverride()
    .configureOutput({ writeErr: (text) => (result.stderr += text) })
    .parseAsync(['--server', url, ...args.split(' ')], { from: 'user' })
    .catch((error) => (process.exitCode = error.exitCode));
  return result;
}

describe('usage', () => {
  it('gives hours by namespace, queue and user, and their period', async () => {
    expect(await run('-A')).toEqual({
      stderr: '',
      stdout: [
        'Use in all namespaces from 2026-02-22T00:00:00Z to 2026-03-01T12:00:00Z',
        '',
        'NAMESPACE  QUEUE        USER  CPU-HOURS  GPU-HOURS  MEMORY-GIB-HOURS',
        'data       root.engine  bob   <0.01      0.00       0.00',
        'team       root.eng.ml  ann   15.00      2.00       1.00',
        'TOTAL                         15.00      2.00       1.00',
      ].join('\n'),
    });
  });

  it.each([
    ['-n team', 15],
    ['-n data -A', 15.001],
    ['-q eng', 15],
    ['-q ml --since 8d', 22],
    ['-q gone --since 30d', 1000],
    ['-u bob', 0.001],
    ['--since 1h', 5.001],
    ['--since 2026-02-01 --until 2026-02-21', 1007],
    ['--until 2026-02-28', 1017],
  ])('%s sums to %d', async (args, cpuHours) => {
    expect(JSON.parse((await run(`${args} -o json`)).stdout).total).toMatchObject({ cpuHours });
  });

  it('splits by partition, in CSV too', async () => {
    const used = (hours) => row('eng.ml', 'team', 'ann', 0, { 'nvidia.com/gpu': hours * 3600 });
    const rows = [used(1), { ...used(2), partition: 'a100' }, { ...used(3), partition: 'h100' }];
    const { stdout } = await run('-A --by partition -o csv', [{ day: TODAY, rows }]);
    expect(parse(stdout, { columns: true }).map((line: any) => [line.partition, line['gpu-hours']])).toEqual([
      ['(none)', '1'],
      ['a100', '2'],
      ['h100', '3'],
    ]);
  });

  it('splits by day and class', async () => {
    expect(JSON.parse((await run('-n team --by class,day -o json')).stdout).items).toMatchObject([
      { day: '2026-02-22', class: 'guaranteed', cpuHours: 10, gpuHours: 2, deviceHours: { 'nvidia.com/gpu': 2 } },
      { day: '2026-03-01', class: 'opportunistic', cpuHours: 5, gpuHours: 0 },
    ]);
  });

  it.each([
    ['--since 90d', 'stdout', 'from 2026-02-09T12:00:00Z, when the records begin, to'],
    ['--since 8d', 'stdout', /\(others\) +root\.eng\.ml +\(others\) +7\.00/],
    ['--since 8d -n team', 'stderr', 'left out'],
    ['--until 2026-01-31', 'stdout', 'for that period: the records begin at 2026-02-09T12:00:00Z'],
    ['-n nobody', 'stdout', /^No use in namespace nobody from .* -A shows/],
    ['--since 7', 'stderr', 'Give a duration such as 7d'],
    ['--since 2026-02-30', 'stderr', 'Give a duration such as 7d'],
    ['--since 2026-03-02', 'stderr', 'since is later than today'],
    ['--by team', 'stderr', 'Give one or more of day, namespace'],
    ['-q typo', 'stderr', 'no queue is named'],
  ])('%s says on %s: %s', async (args, stream, words) => {
    expect((await run(args))[stream]).toMatch(words);
  });

  it('says when the totals are not saved', async () => {
    expect((await run('-A', DAYS, 'off')).stderr).toContain('without --history');
  });

  it('writes CSV in which no name is a formula or leaves its cell, with a column for each further device', async () => {
    const users = ['=1+1', '+1', '-1', '@SUM(A1)', 'a;=1,"b"', '\t=1'];
    const rows = users.map((user) => row('engine', 'ns', user, 0.5, { 'nvidia.com/mig-1g.5gb': 3600 }));
    const { stdout } = await run('-n ns -o csv', [{ day: TODAY, rows }]);
    const records: any[] = parse(stdout, { columns: true, cast: true, delimiter: [',', ';'] });
    expect(records.map(({ user }) => user).sort()).toEqual(
      ["'=1+1", "'+1", "'-1", "'@SUM(A1)", 'a;=1,"b"', '\\u0009=1'].sort(),
    );
    expect(records[0]).toMatchObject({
      from: '2026-02-22T00:00:00.000Z',
      to: '2026-03-01T12:00:00.000Z',
      'cpu-hours': 0.5,
      'gpu-hours': 0,
      'nvidia.com/mig-1g.5gb-hours': 1,
    });
  });
});
