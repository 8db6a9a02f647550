import { describe, expect, it } from 'vitest';
import { boundPod, busyScheduler, crowdedScheduler, GI, node, NOW, pod } from '../../http/status/fixture.js';
import { dashboards } from '../harness/dashboard.js';
import { cellOf, link, menu, namesIn, PATIENCE, rowOf, textOf, textsOf, tile } from '../harness/locators.js';

const open = dashboards();

it('puts the busiest node first when nodes are sorted by use, with or without racks', async () => {
  const scheduler = busyScheduler(4, { topology: { levels: ['x.io/rack'], wait: 60_000 } });
  const cores = { 'node-1': 2, 'node-2': 5, 'node-3': 1, 'node-4': 7 };
  for (const [at, name] of Object.keys(cores).entries())
    scheduler.setNode(node(name, { 'x.io/rack': at < 2 ? 'rack-1' : 'rack-2' }));
  scheduler.setSamples(
    Object.entries(cores).map(([name, used]) => ({
      ...{ node: name, usage: { cpu: used * 1000, memory: GI } },
      ...{ from: NOW - 15_000, to: NOW },
    })),
  );
  const { nodes } = await open(scheduler);
  await menu(nodes, 'Order').selectOption('measured');
  await textsOf(nodes.locator('.label')).toEqual(['node-4', 'node-2', 'node-1', 'node-3']);
  await menu(nodes, 'Grouping').selectOption('Per rack');
  await textsOf(nodes.locator('.label')).toEqual(['node-4', 'node-3', 'node-2', 'node-1']);
  await textsOf(nodes.locator('.domain')).toEqual(['rack-2 50%', 'rack-1 44%']);
});

describe("a filter that is changed while there is no answer shows none of the last filter's rows", () => {
  it.each(['pods', 'apps'])('on the tab %s, if the service has stopped', async (tab) => {
    const { page, service } = await open(crowdedScheduler(), { at: `#tab=${tab}&state=running` });
    const panel = page.getByRole('region');
    await namesIn(panel).not.toEqual([]);
    service.reachable = false;
    await textOf(page.getByRole('status')).toBe('Offline');
    await menu(panel, 'State').selectOption('waiting');
    await textOf(panel).toContain('Bobbin is unreachable');
    expect(await panel.locator('tbody tr, h2 small').count()).toBe(0);
  });

  it('if the service hangs, and the counts that no filter changes stay', async () => {
    const { page, service, pods } = await open(crowdedScheduler(), { at: '#state=running' });
    const resume = service.pause();
    await menu(pods, 'State').selectOption('waiting');
    await namesIn(pods).toEqual([]);
    await textOf(pods.getByRole('heading')).toMatch(/^Waiting pods\s*Loading…$/);
    await textOf(tile(page, 'Waiting pods').locator('.figure')).toBe('5');
    resume();
    await namesIn(pods).toHaveLength(5);
  });
});

describe('the Requested tile', () => {
  it.each(['', 'team'])(
    'agrees with root, though pods start between any two requests, in the view of "%s"',
    async (namespace) => {
      const { page, scheduler, service } = await open(busyScheduler(), { namespace });
      let added = 0;
      service.before = () => {
        scheduler.setPod(boundPod(`more-${added++}`, 'root.eng.etl', 0.125, 'node-1'));
        service.elapsed += 60_000;
      };
      const figures = tile(page, 'Requested')
        .locator('dd:not(.figure)')
        .or(cellOf(rowOf(page.getByRole('region', { name: 'queues' }), 'root'), 'Allocated'));
      const samples = new Set<string>();
      await expect
        .poll(async () => samples.add((await figures.allInnerTexts()).join()).size, PATIENCE)
        .toBeGreaterThan(2);
      for (const sample of samples) expect(sample).toMatch(/^cpu ([\d.]+) of \d+( on those nodes)?,\1$/);
    },
  );

  it("gives root's figure too where pods outside the queues make them differ", async () => {
    const scheduler = busyScheduler();
    scheduler.setPod(
      pod('daemon', '', 1, { queue: undefined, schedulerName: 'other', gated: false, nodeName: 'node-2' }),
    );
    const { page } = await open(scheduler);
    await textOf(tile(page, 'Requested')).toMatch(/cpu 5 of 16\s+4 allocated to queues/);
  });
});

it.each([
  ['', 1440],
  ['apps', 390],
])('shows the top of the next page and of the previous, on the tab "%s" at %i px', async (tab, width) => {
  const scheduler = busyScheduler();
  for (let index = 100; index < 260; index++) scheduler.setPod(pod(`p${index}`, 'ml', 1, { app: `job-${index}` }));
  const { page } = await open(scheduler, { at: `#tab=${tab}`, width });
  const panel = page.getByRole('region').last();
  for (const step of ['Next', 'Next', 'Previous']) {
    const first = panel.locator('tbody th').first();
    const before = await first.innerText();
    await link(panel, step).click();
    await textOf(first).not.toBe(before);
    expect((await first.boundingBox())!.y).toSatisfy((y: number) => y > 0 && y < 400);
    expect(await panel.evaluate((element: any) => element.matches(':focus'))).toBe(true);
  }
});

it("keeps root's fold arrow whole on a phone", async () => {
  const { queues } = await open(busyScheduler(), { width: 390 });
  const [fold, frame] = await Promise.all(
    [queues.getByRole('button', { name: 'root' }), queues.locator('.scroll')].map((each) => each.boundingBox()),
  );
  expect(fold!.x).toBeGreaterThanOrEqual(frame!.x);
});
