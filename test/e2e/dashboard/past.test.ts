import { expect, it } from 'vitest';
import { DAY, dayOf } from '../../../src/core/values/history.js';
import { NOW, pooledScheduler } from '../../http/status/fixture.js';
import { ending } from '../../runtime/records/endings.js';
import { dashboards } from '../harness/dashboard.js';
import { link, menu, textOf, textsOf } from '../harness/locators.js';

const open = dashboards();

function used(queue, user, cpuHours, gpuHours = 0) {
  const amounts = { cpu: cpuHours * 3_600_000, ...(gpuHours && { 'nvidia.com/gpu': gpuHours * 3600 }) };
  const partition = gpuHours ? 'gpu' : undefined;
  return { queue, user, namespace: user.split('/')[0], class: 'guaranteed', partition, used: amounts } as const;
}

/** Today is 1 March. */
function withHistory() {
  const scheduler = pooledScheduler();
  const days = [
    { day: dayOf(NOW) - 20 * DAY, rows: [used('root.engine', 'data/spark', 9000)] },
    {
      day: dayOf(NOW) - DAY,
      rows: [used('root.eng.etl', 'data/spark', 1500), used('root.eng.ml', 'team/ann', 100, 30)],
    },
    { day: dayOf(NOW), rows: [used('root.eng.ml', 'team/bo', 400, 10)] },
  ];
  scheduler.restoreHistory({ at: NOW, since: NOW - 40 * DAY, days, usages: [], estimates: [] });
  return scheduler;
}

async function openUsage(namespace = '') {
  const { page, problems } = await open(withHistory(), { at: '#tab=usage', namespace });
  const usage = page.getByRole('region', { name: 'Usage' });
  const lines = () =>
    expect.poll(
      async () => (await usage.locator('tbody tr').allInnerTexts()).map((line) => line.replace(/\s+/g, ' ')),
      { timeout: 30_000 },
    );
  return { page, problems, usage, lines, names: () => textsOf(usage.locator('tbody th')) };
}

it('gives usage by queue, user and partition, the largest first, and breaks a line down', async () => {
  const { page, problems, usage, lines, names } = await openUsage();
  await lines().toEqual([
    'root.eng.ml 100% 500.00 40.00 0.00',
    'root.eng.etl 0% 1,500.00 0.00 0.00',
    'Total 2,000.00 40.00 0.00',
  ]);
  await link(usage, 'CPU-hours').click();
  await lines().toContain('root.eng.etl 75% 1,500.00 0.00 0.00');
  await names().toEqual(['root.eng.etl', 'root.eng.ml', 'Total']);
  await link(usage, 'root.eng.ml').click();
  await names().toEqual(['team/bo', 'team/ann', 'Total']);
  await page.goBack();
  await usage.getByRole('radio', { name: 'Partition' }).check();
  await names().toEqual(['(none)', 'gpu', 'Total']);
  await link(usage, 'gpu').click();
  await lines().toEqual(['root.eng.ml 100% 500.00 40.00 0.00', 'Total 500.00 40.00 0.00']);
  expect(problems).toEqual([]);
});

it('gives usage for a calendar month', async () => {
  const { usage, lines } = await openUsage();
  await menu(usage, 'Period').selectOption('This month');
  await lines().toContain('Total 400.00 10.00 0.00');
  await menu(usage, 'Period').selectOption('Last month');
  await lines().toContain('Total 10,600.00 30.00 0.00');
  await textOf(usage).toMatch(/Hours held from Feb 1, .* to Mar 1, /);
});

it("gives a tenant only its own namespace's usage", async () => {
  const { usage, names } = await openUsage('team');
  await names().toEqual(['root.eng.ml', 'Total']);
  await usage.getByRole('radio', { name: 'User' }).check();
  await names().toEqual(['team/ann', 'team/bo', 'Total']);
  await menu(usage, 'Measure').selectOption('CPU-hours');
  await names().toEqual(['team/bo', 'team/ann', 'Total']);
});

it.each([
  ['', ['pod/theirs', 'pod/crashed']],
  ['team', ['pod/crashed']],
])('lists the finished applications in the view of "%s", and opens the pod that failed', async (namespace, names) => {
  const { page, service } = await open(pooledScheduler(), { at: '#tab=finished', namespace });
  for (const [name, more] of [
    ['crashed', { end: { outcome: 'failed', cause: 'container main exited with code 137' } }],
    ['theirs', { namespace: 'data', endedAt: NOW }],
  ] as const) {
    const ended = ending(name, more);
    for (const record of service.book.add(ended)) service.book.put({ ...record, outcome: ended.pod.end.outcome });
  }
  const list = page.getByRole('region', { name: 'Finished applications' });
  await textsOf(list.locator('tbody th')).toEqual(names.map((name) => expect.stringContaining(name)));
  await link(list, 'crashed').click();
  await textOf(page.getByRole('dialog')).toMatch(/State\s+failed at .*code 137/);
});
