import { describe, expect, it } from 'vitest';
import { nodeOf } from '../../core/builders.js';
import { Rig } from '../../core/rig.js';
import { busyScheduler, NOW, pooledScheduler } from '../../http/status/fixture.js';
import { ending } from '../../runtime/records/endings.js';
import { dashboards } from '../harness/dashboard.js';
import { cellOf, link, menu, namesIn, rowOf, textOf, textsOf } from '../harness/locators.js';

const open = dashboards();
const HOUR = 3_600_000;

/** A gang of six has reserved rack-3, which is full for an hour. rack-1 has five free nodes, and one that is full for ten. */
function gangInRack() {
  const nodes = ['rack-1', 'rack-3'].flatMap((rack, at) =>
    [1, 2, 3, 4, 5, 6].map((index) => nodeOf(`node-${at * 6 + index}`, 1, { labels: { 'x.io/rack': rack } })),
  );
  const rig = new Rig({ topology: { levels: ['x.io/rack'] }, reservations: { maxNodes: 100 } }, nodes);
  rig.running('long', 1, 'node-1', { timeLimit: 10 * HOUR, namespace: 'other' });
  for (let index = 7; index <= 12; index++)
    rig.running(`short-${index}`, 1, `node-${index}`, { timeLimit: HOUR, namespace: 'other' });
  return rig.addMany('g', 6, 1, { gangSize: 6, topologyRequired: 'x.io/rack' }).run(5000).core;
}

const RACK_3 = ['node-7', 'node-8', 'node-9', 'node-10', 'node-11', 'node-12'];

describe.each(['', 'ns'])('in the view of namespace "%s"', (namespace) => {
  it("a gang's reason names the rack that it has reserved, and each list of its nodes opens whole", async () => {
    const { page, pods, nodes, problems } = await open(gangInRack(), { namespace });
    const row = rowOf(pods, 'g-0');
    await textOf(row).toContain('the x.io/rack that it waits for, rack-3, has room for 0 of its gang of 6');
    for (const name of ['rack-3', '3 more']) {
      await link(row, name).click();
      await textsOf(nodes.locator('.label')).toEqual(RACK_3);
      await textsOf(nodes.locator('.domain')).toEqual(['rack-3 100%']);
      await page.goBack();
    }

    await link(row, 'g-0').click();
    const reserved = page.getByRole('dialog').locator('div', { hasText: /^Reserved on/ });
    await textsOf(reserved.getByRole('link')).toHaveLength(6);
    await link(reserved, 'node-12').click();
    await textOf(nodes.getByRole('heading', { level: 3 })).toMatch(/^node-12\s*rack-3\s*no fresh/);

    await link(page, 'Timeline').click();
    await link(page, '5 more pods').click();
    await namesIn(pods).toHaveLength(6);
    await page.goBack();
    await link(page, '1 more').click();
    await textsOf(nodes.locator('.label')).toEqual(RACK_3);
    expect(problems).toEqual([]);
  });
});

describe.each(['', 'team'])('in the view of namespace "%s"', (namespace) => {
  it("a queue's figures open their own holders, in the partition that is named", async () => {
    const { page, queues, apps, pods } = await open(pooledScheduler(), { namespace });
    const allocated = cellOf(rowOf(queues, 'ml'), 'Allocated').getByRole('link');
    const held = apps.locator('[data-title=Allocated] p:first-child');
    await textOf(allocated).toBe('4');
    await allocated.click();
    await textsOf(held).toEqual(['cpu 4']);
    await textOf(menu(page, 'Partition').locator(':checked')).toBe('Default partition');
    await page.goBack();

    await menu(page, 'Partition').selectOption('gpu');
    await textOf(allocated).toBe('3');
    await allocated.click();
    await textsOf(held).toEqual(['cpu 2', 'cpu 1']);
    await cellOf(rowOf(apps, 'train'), 'Running').getByRole('link').click();
    await namesIn(pods).toEqual(['on-gpu']);
    await page.goBack();
    await menu(page, 'Partition').selectOption('All partitions');
    await textsOf(held).toEqual(['cpu 6', 'cpu 1']);
  });

  it('an open dialog says that its pod was evicted, and for whom as far as the reader may know', async () => {
    const { page, scheduler, service } = await open(busyScheduler(), { at: '#pod=team/running', namespace });
    const dialog = page.getByRole('dialog');
    await textOf(dialog).toContain('bound to node-1');
    const cause = "another namespace's pod of queue root.engine needs the borrowed room back";
    const end = { outcome: 'evicted', cause, preemptor: 'rival/urgent', preemptorQueue: 'root.engine' };
    service.book.add(ending('running', { endedAt: NOW, end }));
    scheduler.removePod('uid-running');
    await textOf(dialog).toMatch(/State\s+evicted at .*pod of queue root.engine needs/);
    expect(await dialog.getByRole('link').allInnerTexts()).toEqual(namespace ? [] : ['rival/urgent']);
    expect(await dialog.innerText()).not.toMatch(namespace ? /rival|is gone/ : /is gone/);
  });
});

it('a pod in the way, and its node, open from a reason', async () => {
  const { page, pods, nodes } = await open();
  await link(rowOf(pods, 'train-1'), 'team/running').click();
  await textOf(page.getByRole('dialog')).toMatch(/^team\/running[^]*bound to node-1/);
  await page.goBack();
  await link(rowOf(pods, 'train-1'), 'node-1').click();
  await textsOf(nodes.locator('.label')).toEqual(['node-1']);
});
