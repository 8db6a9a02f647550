import { expect, it, onTestFinished, vi } from 'vitest';
import { queuesCommand } from '../../../src/cli/queues.js';
import { usageCommand } from '../../../src/cli/usage.js';
import { statusRouter } from '../../../src/http/status/router.js';
import { busyScheduler, listen, NOW } from '../../http/status/fixture.js';

const budget = (hours: number) => ({ hours: { cpu: hours * 1000 }, period: 'month', whenSpent: 'hold' }) as const;

async function serve() {
  let now = NOW;
  const queues = [
    { name: 'eng', budget: budget(10), queues: [{ name: 'ml', max: { amounts: { cpu: 4000 } } }] },
    { name: 'secret', namespaces: ['other'], budget: budget(7) },
  ];
  const scheduler = busyScheduler(2, { queues }, () => now);
  now += 3_600_000;
  const { url, close } = await listen(statusRouter(scheduler));
  onTestFinished(() => {
    close();
    vi.restoreAllMocks();
  });
  return url;
}

it.each([
  ['queues', queuesCommand],
  ['usage', usageCommand],
])('%s ends with what each budget has left, and when it renews', async (_, command) => {
  const url = await serve();
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  vi.spyOn(console, 'error').mockImplementation(() => {});
  await command().parseAsync(['--server', url, '-A'], { from: 'user' });
  expect(log.mock.calls.join('\n').split('\n').slice(-3)).toEqual([
    'BUDGET OF    RESOURCE  HOURS  USED  LEFT  COMMITTED  STATE  WHEN SPENT  RENEWS',
    'root.eng     cpu       10     4     6     0          open   hold        2026-04-01T00:00:00Z',
    'root.secret  cpu       7      0     7     0          open   hold        2026-04-01T00:00:00Z',
  ]);
});

it.each([
  ['namespaces/team/usage', ['root.eng']],
  ['namespaces/team/usage?queue=secret', []],
  ['usage?queue=ml', ['root.eng']],
])('/%s has the budgets of %o', async (path, queues) => {
  const { budgets }: any = await (await fetch(`${await serve()}/api/v1/${path}`)).json();
  expect(budgets.map(({ queue }) => queue)).toEqual(queues);
});
