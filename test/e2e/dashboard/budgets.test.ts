import { expect, it } from 'vitest';
import { DAY, dayOf } from '../../../src/core/values/history.js';
import { busyScheduler, NOW, pod, settle } from '../../http/status/fixture.js';
import { dashboards } from '../harness/dashboard.js';
import { link, menu, namesIn, rowOf, textOf, textsOf } from '../harness/locators.js';

const open = dashboards();

/** It is Sunday 1 March. `ml` has used 85 of its week's 100 CPU-hours, and `private` 12 of its month's 10. */
function withBudgets() {
  const scheduler = busyScheduler(2, {
    queues: [
      { name: 'ml', budget: { hours: { cpu: 100_000 }, period: 'week', whenSpent: 'last' } },
      { name: 'private', namespaces: ['data'], budget: { hours: { cpu: 10_000 }, period: 'month', whenSpent: 'hold' } },
    ],
  });
  const row = (queue, user, hours) =>
    ({ queue, user, namespace: user.split('/')[0], class: 'guaranteed', used: { cpu: hours * 3_600_000 } }) as const;
  const days = [
    { day: dayOf(NOW) - 7 * DAY, rows: [row('root.ml', 'team/last-week', 50)] },
    { day: dayOf(NOW) - DAY, rows: [row('root.ml', 'team/ann', 25), row('root.ml', 'data/spark', 60)] },
    { day: dayOf(NOW), rows: [row('root.private', 'data/spark', 12)] },
  ];
  scheduler.restoreHistory({ at: NOW, since: NOW - 40 * DAY, days, usages: [], estimates: [] });
  scheduler.setPod(pod('held', 'private', 1, { namespace: 'data' }));
  settle(scheduler);
  return scheduler;
}

it('marks the queues with budgets, and shows what is left, when it renews and who used it', async () => {
  const { page, queues, pods, problems } = await open(withBudgets(), { timezoneId: 'Asia/Kolkata' });
  await textOf(rowOf(queues, 'private')).toContain('budget spent');
  await textOf(rowOf(pods, 'held')).toMatch(/starts nothing until it renews at Apr 1, 5:30:00\sAM/);
  await link(queues, 'budget 85% used').click();
  const [budgets, usage] = ['Budgets', 'Usage'].map((name) => page.getByRole('region', { name }));
  await namesIn(budgets!).toEqual(['root.ml']);
  await textOf(budgets!).toMatch(
    /cpu hours: 15 left of 100; 85 used[^]*goes last\s+Mar 2, 5:30[^]*in 12h, and each week/,
  );
  await link(budgets!, 'root.ml').click();
  await textsOf(usage!.locator('tbody th')).toEqual(['data/spark', 'team/ann', 'Total']);
  await textOf(rowOf(usage!, 'Total')).toContain('85.00');
  await menu(usage!, 'Queue').selectOption('');
  await namesIn(budgets!).toEqual(['root.private', 'root.ml']);
  await textOf(budgets!).toContain('cpu hours: 0 left of 10; 12 used');
  expect(problems).toEqual([]);
});

it("shows a tenant the budgets of its own queues, with everyone's use but no other's name", async () => {
  const { page } = await open(withBudgets(), { at: '#tab=usage&by=user&period=week', namespace: 'team', width: 390 });
  await textOf(page.getByRole('main')).toMatch(/85 used[^]*team\/ann/);
  expect(await page.getByRole('main').innerText()).not.toMatch(/private|spark/);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
});
