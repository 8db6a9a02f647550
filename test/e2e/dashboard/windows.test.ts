import { expect, it } from 'vitest';
import { boundPod, busyScheduler, node, NOW, pod, settle } from '../../http/status/fixture.js';
import { dashboards } from '../harness/dashboard.js';
import { link, rowOf, textOf, textsOf, tile } from '../harness/locators.js';

const open = dashboards();
const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

/** It is noon. `firmware` has closed pool a until 13:00, `talk` books pool b for 20 minutes in 50, and `move` is weeks away. */
function withWindows() {
  const scheduler = busyScheduler(0, {
    queues: [{ name: 'ml' }, { name: 'guest' }],
    windows: [
      { name: 'move', nodeSelector: {}, start: NOW + 28 * DAY, duration: DAY, drain: DAY },
      { name: 'firmware', nodeSelector: { pool: 'a' }, start: NOW - 5 * MINUTE, duration: 65 * MINUTE, drain: HOUR },
      {
        ...{ name: 'talk', nodeSelector: { pool: 'b' }, queue: 'root.guest' },
        ...{ start: NOW + 30 * MINUTE, duration: 20 * MINUTE, every: 50 * MINUTE, drain: 10 * MINUTE },
      },
    ],
  });
  for (const name of ['running', 'train-1', 'train-2', 'train-3', 'lost']) scheduler.removePod(`uid-${name}`);
  for (const name of ['a-1', 'a-2', 'b-1']) scheduler.setNode(node(name, { pool: name[0] }));
  scheduler.setPod(boundPod('late', 'root.ml', 1, 'a-1'));
  scheduler.setPod({ ...boundPod('secret', 'root.ml', 1, 'a-2'), namespace: 'data' });
  scheduler.setPod(pod('long', 'ml', 1, { timeLimit: 2 * HOUR }));
  settle(scheduler);
  return scheduler;
}

it("draws each window's occurrences and drains, and opens its nodes", async () => {
  const { page, pods, nodes, problems } = await open(withWindows(), { timezoneId: 'Asia/Kolkata' });
  await textOf(tile(page, 'Nodes')).toContain('2 closed');
  const reason = rowOf(pods, 'long');
  await textOf(reason).toMatch(/window firmware closes 2 nodes .*until Mar 1, 6:30:00\sPM/);
  await link(reason, 'firmware').click();

  const lines = page.getByRole('region', { name: 'Windows' }).locator('ol > li');
  await textsOf(lines).toEqual([
    expect.stringMatching(
      /^firmware active\s+Closes 2 nodes\s+Until Mar 1, 6:30.*in 60m\s+2 pods outstay it: team\/late, data\/secret/,
    ),
    expect.stringMatching(
      /^talk upcoming\s+Books 1 node for root.guest, every 50m\s+From Mar 1, 6:00.*for 20m; drains from/,
    ),
    expect.stringMatching(/^move upcoming\s+Closes 3 nodes\s+From Mar 29/),
  ]);
  const closed = (await lines.nth(0).locator('.closing').boundingBox())!;
  const minutesOf = async (bar) => {
    const { x, width } = await bar.boundingBox();
    return [x, x + width].map((edge) => Math.round(((edge - closed.x) / closed.width) * 60));
  };
  expect(await minutesOf(lines.nth(1).locator('.draining').first())).toEqual([20, 30]);
  expect(await minutesOf(lines.nth(1).locator('.booked').first())).toEqual([30, 50]);
  expect(await lines.nth(2).locator('i').count()).toBe(0);

  await link(lines.nth(0), '2 nodes').click();
  await textsOf(nodes.locator('.label')).toEqual(['a-1', 'a-2']);
  await nodes.getByRole('application').press('Home');
  await textOf(nodes.getByRole('heading', { level: 3 })).toMatch(/^a-1.*window firmware\s*closed/);
  expect(problems).toEqual([]);
});

it("shows a tenant every window, and no other's pod, on a phone", async () => {
  const { page, problems } = await open(withWindows(), { at: '#tab=reservations', namespace: 'team', width: 390 });
  await textOf(page.getByRole('main')).toMatch(/2 pods outstay it: team\/late and 1 more[^]*talk[^]*move/);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
  expect(problems).toEqual([]);
});
