import type { Locator } from 'playwright-core';
import { describe, expect, it } from 'vitest';
import {
  boundPod,
  busyScheduler,
  crowdedScheduler,
  node,
  NOW,
  pod,
  promisingScheduler,
  settle,
} from '../http/status/fixture.js';
import { dashboards } from './harness/dashboard.js';
import { cellOf, link, menu, namesIn, PATIENCE, rowOf, textOf, textsOf, tile } from './harness/locators.js';

const open = dashboards();

/** How many pixels of the map have the colour of that measure. */
function pixels(nodes: Locator, measure: string): Promise<number> {
  return nodes.locator('canvas').evaluate((canvas: any, name) => {
    const colour = parseInt(getComputedStyle(canvas).getPropertyValue(`--${name}`).trim().slice(1) + 'ff', 16);
    const data = new DataView(canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer);
    let count = 0;
    for (let at = 0; at < data.byteLength; at += 4) if (data.getUint32(at) === colour) count++;
    return count;
  }, measure);
}

it('shows queues, nodes and reasons, and follows the scheduler', async () => {
  const { scheduler, queues, nodes, pods, problems } = await open();
  const ml = queues.getByRole('row', { name: /^ml/ });
  await textOf(ml).toMatch(/4\s+0\s+4\s+4\s+3$/);
  await textOf(pods).toContain('queue root.eng.ml is at its max: cpu 4 of 4 in use, this pod asks for 1.5');
  // node-1 has half of its CPU requested and a quarter in use.
  await expect
    .poll(async () => (await pixels(nodes, 'requested')) / (await pixels(nodes, 'measured')))
    .toBeCloseTo(2, 0);

  scheduler.removePod('uid-train-1');
  await namesIn(pods).toEqual(['train-2', 'train-3', 'lost']);
  await textOf(ml).toMatch(/4\s+2$/);
  expect(problems).toEqual([]);
});

it("shows a waiting pod's promised start, or else who is in its way", async () => {
  let now = NOW;
  const scheduler = busyScheduler(2, {}, () => now);
  const { page, pods } = await open(scheduler);
  const row = rowOf(pods, 'train-1');
  await textOf(row).toContain('Blocked by team/running on node-1 (no known end)');

  scheduler.setPod({ ...scheduler.podSpec('uid-running')!, version: 2, timeLimit: 3_600_000 });
  for (; now < NOW + 30_000; now += 1000) scheduler.cycle();
  await textOf(row).toMatch(/Starts by .*\d:\d\d:\d\d/);
  await link(row, 'train-1').click();
  await textOf(page.getByRole('dialog')).toMatch(/Starts by\s+.*\d:\d\d:\d\d/);
});

it('searches waiting pods by text, reason and queue', async () => {
  const { pods } = await open();
  await pods.getByRole('searchbox').fill('train-2');
  await namesIn(pods).toEqual(['train-2']);
  await pods.getByRole('searchbox').fill('a&b=#%');
  await textOf(pods).toContain('No pod matches');
  await pods.getByRole('searchbox').fill('');
  await pods.getByRole('combobox', { name: 'Reason' }).selectOption('unknown-queue');
  await namesIn(pods).toEqual(['lost']);
  await pods.getByRole('combobox', { name: 'Reason' }).selectOption('');
  await menu(pods, 'Queue').selectOption('root.eng');
  await namesIn(pods).toEqual(['train-1', 'train-2', 'train-3']);
});

it('works from the keyboard, and keeps the focus through a refresh', async () => {
  const { page, scheduler, queues, nodes, pods } = await open();
  await link(page, 'Finished').press('Tab');
  await page.keyboard.press('ArrowRight');
  await textOf(queues).toContain('Use of memory');
  await queues.getByRole('button', { name: 'eng' }).press('Enter');
  await textOf(queues).not.toContain('etl');
  await nodes.getByRole('application').press('End');
  await page.keyboard.press('ArrowLeft');
  await textOf(nodes.getByRole('heading', { level: 3 })).toBe('node-1');

  await link(pods, 'train-3').focus();
  scheduler.removePod('uid-train-1');
  await namesIn(pods).not.toContain('train-1');
  await page.keyboard.press('Enter');
  await textOf(page.getByRole('dialog')).toContain('1 pod in its queue goes first (team/train-2)');
  await page.keyboard.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await textOf(page.locator(':focus')).toBe('train-3');
});

it('keeps hostile names and annotations as text', async () => {
  const hostile = '"><img src=x onerror="window.broken=1"><script>window.broken=1</script>';
  const scheduler = busyScheduler();
  scheduler.setNode(node(hostile));
  scheduler.setPod(
    pod(hostile, hostile, 1, { namespace: hostile.split('/')[0], app: hostile + 'w'.repeat(3000), user: hostile }),
  );
  scheduler.setPod(pod('w'.repeat(253), 'ml', 1));
  const { page, nodes, pods, problems } = await open(scheduler);
  await nodes.getByRole('searchbox').fill('<img');
  await textOf(nodes.getByRole('heading', { level: 3 })).toContain(hostile);
  await link(pods, hostile).click();
  await textOf(page.getByRole('dialog')).toContain(hostile + 'www');
  await page.keyboard.press('Escape');
  await link(page, 'Applications').click();
  await textOf(page.getByRole('main')).toContain(hostile + 'www');

  expect(await page.locator('main img, main script').count()).toBe(0);
  expect(await page.evaluate('[window.broken, document.documentElement.scrollWidth]')).toEqual([undefined, 1440]);
  expect(problems).toEqual([]);
});

it('shows 5,000 nodes on one screen, and any one of them in detail', async () => {
  const scheduler = busyScheduler(5000);
  scheduler.setPod(boundPod('last', 'root.eng.etl', 7, 'node-4321'));
  for (let index = 0; index < 5000; index++) scheduler.setPod(pod(`more-${index}`, 'ml', 1.5));
  settle(scheduler);
  const { page, nodes, pods, problems } = await open(scheduler);
  const [map, detail] = [nodes.getByRole('application'), nodes.getByRole('heading', { level: 3 })];
  await textOf(pods).toMatch(/5,004[^]*Page 1 of 101/);
  await expect.poll(async () => (await map.boundingBox())!.height, PATIENCE).toBeLessThan(600);
  expect(await page.locator('*').count()).toBeLessThan(2000);

  await map.hover({ position: { x: 15, y: 4 } });
  await textOf(detail).toMatch(/^node-2\D/);
  await map.press('End');
  await textOf(detail).toContain('node-5000');
  await nodes.getByRole('combobox', { name: 'Order' }).selectOption('requested');
  await map.click({ position: { x: 4, y: 4 } });
  await textOf(detail).toContain('node-4321');
  expect(problems).toEqual([]);
});

it('says when the service is unreachable or not ready, and recovers', async () => {
  const { page, service, queues } = await open();
  service.reachable = false;
  await textOf(page.getByRole('alert')).toMatch(/unreachable.*What is shown is from/);
  await textOf(queues).toContain('ml');
  Object.assign(service, { reachable: true, ready: false });
  await textOf(page.getByRole('alert')).toContain('not ready');
  service.ready = true;
  await textOf(page.getByRole('status')).toBe('Live');
});

it('follows the colour scheme, the map included', async () => {
  const { page, nodes } = await open();
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
  await expect.poll(() => pixels(nodes, 'measured'), PATIENCE).toBeGreaterThan(0);
});

describe('the address', () => {
  it('holds the filters and the open pod through a reload and the Back button', async () => {
    const { page, pods } = await open();
    const [search, dialog] = [pods.getByRole('searchbox'), page.getByRole('dialog')];
    await page.getByRole('radio', { name: 'memory' }).check();
    await search.pressSequentially('train-');
    await link(pods, 'train-2').click();
    await page.reload();
    await textOf(dialog).toMatch(/^team\/train-2[^]*queue-max/);

    await page.goBack();
    await dialog.waitFor({ state: 'detached' });
    await namesIn(pods).toEqual(['train-1', 'train-2', 'train-3']);
    expect(await search.inputValue()).toBe('train-');
    await page.goBack();
    await namesIn(pods).toContain('lost');
    expect(await search.inputValue()).toBe('');
    await textOf(page.getByRole('main')).toContain('Use of memory');
  });

  it('may be nonsense', async () => {
    const at = '#tab=x&state=x&reason=x&page=-3&partition=x&order=x&measure=x&level=x&x=%E0&pod=team/nobody';
    const { page, pods } = await open(busyScheduler(), { at });
    await textOf(page.getByRole('dialog')).toContain('No such pod');
    await page.keyboard.press('Escape');
    await namesIn(pods).toHaveLength(4);
    await page.goto(page.url().replace(/#.*/, '#tab=apps&queue=typo'));
    await textOf(page.getByRole('main')).toContain('no queue is named "typo"');
  });
});

describe('the list of pods', () => {
  it('finds a running pod by its name, application or user, with its queue and node', async () => {
    const { pods } = await open(crowdedScheduler());
    for (const [words, names] of [
      ['driver', ['driver']],
      ['data/worker', ['executor-1', 'executor-2']],
      ['spark', ['driver', 'executor-1', 'executor-2']],
    ] as const) {
      await pods.getByRole('searchbox').fill(words);
      await namesIn(pods).toEqual(names);
    }
    await textOf(rowOf(pods, 'driver')).toMatch(/root\.eng\.etl[^]*On node-2/);
  });

  it("drops an earlier search when a queue's waiting pods are asked for", async () => {
    const { queues, pods } = await open();
    await pods.getByRole('searchbox').fill('lost');
    await namesIn(pods).toEqual(['lost']);
    await cellOf(rowOf(queues, 'ml'), 'Waiting').getByRole('link').click();
    await namesIn(pods).toEqual(['train-1', 'train-2', 'train-3']);
  });

  it('counts the pods ahead in a remedy, and links to them', async () => {
    const scheduler = busyScheduler();
    scheduler.setPod(pod('train-4', 'ml', 1.5, { createdAt: NOW - 5000 }));
    settle(scheduler);
    const { page, pods } = await open(scheduler);
    await textOf(rowOf(pods, 'train-1')).toMatch(/\nwait for cpu 1.5/);
    await textOf(rowOf(pods, 'train-4')).toContain(
      '3 pods in its queue go first (team/train-1, team/train-2 and 1 more); then wait for cpu 1.5',
    );
    await link(rowOf(pods, 'train-4'), '1 more').click();
    await namesIn(pods).toEqual(['train-1', 'train-2', 'train-3', 'train-4']);
    await link(pods, 'train-4').click();
    await link(page.getByRole('dialog'), 'team/train-3').click();
    await textOf(page.getByRole('dialog')).toMatch(/^team\/train-3[^]*2 pods in its queue go first/);
  });
});

describe('the overview', () => {
  it('has one count of waiting pods, though the backlog changes between any two requests', async () => {
    const { page, scheduler, service, queues, pods } = await open();
    let added = 0;
    service.before = () => {
      scheduler.setPod(pod(`more-${added++}`, 'ml', 1.5));
      service.elapsed += 60_000;
    };
    const counts = tile(page, 'Waiting pods')
      .locator('.figure')
      .or(cellOf(rowOf(queues, 'root'), 'Waiting'))
      .or(pods.locator('h2 small'));
    const samples = new Set<string>();
    await expect.poll(async () => samples.add((await counts.allInnerTexts()).join()).size, PATIENCE).toBeGreaterThan(2);
    for (const sample of samples) expect(sample).toMatch(/^(\d+),\1,\1$/);
  });

  it('follows the partition in its tiles, starved tags and pods, and shows what is borrowed', async () => {
    const scheduler = busyScheduler(1, { queues: [{ name: 'a' }, { name: 'b' }], partitionLabel: 'pool' });
    for (const name of ['running', 'train-1', 'train-2', 'train-3', 'lost']) scheduler.removePod(`uid-${name}`);
    const taints = [{ key: 'gpu', value: '', effect: 'NoSchedule' }] as const;
    for (const name of ['gpu-1', 'gpu-2']) scheduler.setNode({ ...node(name, { pool: 'gpu' }), taints });
    scheduler.setPod(boundPod('borrower', 'root.a', 8, 'node-1'));
    scheduler.setPod(pod('owed', 'b', 2));
    settle(scheduler);
    const { page, queues, pods } = await open(scheduler);
    await textOf(tile(page, 'Waiting pods')).toMatch(/1\s+1 pod starved/);
    await textOf(rowOf(queues, 'b')).toContain('starved');
    await textOf(cellOf(rowOf(queues, 'a'), 'Borrowed')).toBe('4');

    await menu(page, 'Partition').selectOption('gpu');
    await textOf(tile(page, 'Waiting pods')).toMatch(/0\s+0 pods starved/);
    await textOf(tile(page, 'Nodes')).toMatch(/^Nodes\s+2/);
    await textOf(queues).not.toContain('starved');
    await textOf(pods).toContain('No pod is waiting');
    await pods.getByRole('searchbox').fill('borrower');
    await namesIn(pods).toEqual(['borrower']);
  });

  it('labels nodes by what tells them apart', async () => {
    const scheduler = busyScheduler(1);
    for (const last of [34, 35]) scheduler.setNode(node(`ip-10-0-12-${last}.eu-west-1.compute.internal`));
    const { nodes } = await open(scheduler);
    await textsOf(nodes.locator('.label')).toEqual(['ip-10-0-12-34', 'ip-10-0-12-35', 'node-1']);
  });

  it('groups nodes by rack where a topology is set', async () => {
    const scheduler = busyScheduler(4, { topology: { levels: ['x.io/block', 'x.io/rack'], wait: 60_000 } });
    for (const [name, rack] of Object.entries({ 'node-1': 'r10', 'node-2': 'r2', 'node-3': 'r10' })) {
      scheduler.setNode(node(name, { 'x.io/block': 'a', 'x.io/rack': rack }));
    }
    const { nodes } = await open(scheduler);
    await textsOf(nodes.locator('.domain')).toEqual(['a/r2 0%', 'a/r10 25%', 'no rack 0%']);
    await nodes.locator('.label', { hasText: 'node-3' }).click({ force: true });
    await textOf(nodes.getByRole('heading', { level: 3 })).toMatch(/^node-3\s*block a\s*rack r10/);
    await menu(nodes, 'Grouping').selectOption('Per block');
    await textsOf(nodes.locator('.domain')).toEqual(['a 17%', 'no block 0%']);
  });
});

describe('a slow or absent service', () => {
  it("leaves a pod's dialog its content and the focus, as does the pod's end", async () => {
    const { page, scheduler, service, pods } = await open();
    await link(pods, 'train-2').click();
    const dialog = page.getByRole('dialog');
    await link(dialog, 'team/train-1').focus();
    service.reachable = false;
    await textOf(dialog).toMatch(/unreachable. Trying again. This is how it was at[^]*is at its max/);
    scheduler.removePod('uid-train-2');
    service.reachable = true;
    await textOf(dialog).toMatch(/This pod is gone, and Bobbin has no record[^]*is at its max/);
    expect(await dialog.locator('.alert').count()).toBe(0);
    await textOf(dialog.locator(':focus')).toBe('team/train-1');
  });

  it('shows as stale while it is paused, and as loading until it first answers', async () => {
    const { page, service, pods } = await open();
    const resume = service.pause();
    await textOf(page.getByRole('status')).toBe('Stale');
    await textOf(page.getByRole('alert')).toMatch(/slow to answer.*What is shown is from/);
    await pods.getByRole('searchbox').fill('lost');
    await textOf(pods.getByRole('heading')).toContain('Loading');
    await page.reload();
    await textOf(page.getByRole('status')).toBe('Loading…');
    resume();
    await namesIn(pods).toEqual(['lost']);
    await textOf(page.getByRole('status')).toBe('Live');
  });
});

describe('the applications', () => {
  it('open from a queue, and are filtered, sorted, grouped by user and followed to their pods', async () => {
    const { page, queues, apps, pods, problems } = await open(crowdedScheduler());
    await cellOf(rowOf(queues, 'etl'), 'Allocated').getByRole('link').click();
    await namesIn(apps).toEqual(['spark', 'mpi', 'scrap']);
    await textOf(rowOf(apps, 'spark')).toMatch(/root.eng.etl\s+data\/default\s+3\s+0\s+cpu 3\s+memory 3Gi/);
    await textOf(rowOf(apps, 'mpi')).toMatch(/healing 1\/5 in 2 gangs/);
    await link(apps, 'Allocated').click();
    await namesIn(apps).toEqual(['scrap', 'mpi', 'spark']);
    await menu(apps, 'State').selectOption('waiting');
    await namesIn(apps).toEqual(['mpi']);
    await page.goBack();

    await apps.getByRole('radio', { name: 'By user' }).check();
    await textsOf(apps.locator('tbody th')).toEqual(['team/default', 'data/default', 'data/worker']);
    await cellOf(rowOf(apps, 'data/worker'), 'Running').getByRole('link').click();
    await namesIn(pods).toEqual(['executor-1', 'executor-2']);
    await link(pods, 'Remove the user filter').click();
    await namesIn(pods).toHaveLength(5);
    expect(problems).toEqual([]);
  });

  it('come in pages, and a search starts at the first', async () => {
    const scheduler = busyScheduler();
    for (let index = 100; index < 220; index++) scheduler.setPod(pod(`p${index}`, 'ml', 1, { app: `job-${index}` }));
    const { apps } = await open(scheduler, { at: '#tab=apps&sort=name&page=2' });
    await textOf(apps.locator('tbody a').first()).toBe('job-150');
    await link(apps, 'Next').click();
    await namesIn(apps).toHaveLength(22);
    await apps.getByRole('searchbox').fill('job-117');
    await namesIn(apps).toEqual(['job-117']);
  });
});

it('draws reservations up to their promised starts, in local time', async () => {
  const { page, apps } = await open(promisingScheduler(), { at: '#tab=reservations', timezoneId: 'Asia/Kolkata' });
  const lines = page.getByRole('main').getByRole('listitem');
  await textsOf(lines).toEqual([
    expect.stringMatching(/^team\/soon[^]*cpu 8, memory 1Gi on node-1[^]*Starts by Mar 1, 6:20:\d\d\sPM GMT\+5:30/),
    expect.stringMatching(/^team\/later[^]*Starts by Mar 1, 7:20/),
    expect.stringMatching(/^team\/unknown[^]*No promised start: blocked by team\/endless on node-3/),
  ]);
  await textOf(page.locator('.axis')).toMatch(/now\s+6:00\sPM\s+6:30\sPM\s+7:00\sPM/);
  const [soon, later] = await Promise.all([0, 1].map((at) => lines.nth(at).locator('i').boundingBox()));
  expect(soon!.width / later!.width).toBeCloseTo(50 / 110, 1);
  await link(page, 'Applications').click();
  await textOf(cellOf(rowOf(apps, 'soon'), 'Starts by')).toMatch(/6:20:\d\d\sPM/);
});

it("gives the times in a reason's message in local time", async () => {
  const scheduler = busyScheduler(1, { queues: [{ name: 'a' }] });
  scheduler.setPod(pod('near', 'a', 1, { preferNodes: ['elsewhere'] }));
  settle(scheduler);
  const { pods } = await open(scheduler, { timezoneId: 'Asia/Kolkata' });
  await textOf(rowOf(pods, 'near')).toMatch(/it waits until Mar 1, 5:30:\d\d\sPM/);
});

it.each([390, 1280])('hides and cuts no figure at %i px, with a queue of a long name', async (width) => {
  const { page } = await open(promisingScheduler('q'.repeat(63)), { width });
  const outOfSight = () =>
    page.locator('main :is(th, td, dd, p, a, select, input):visible').evaluateAll((all: any[]) =>
      all
        .filter((each) => {
          const [own, panel] = [each, each.closest('section, .tiles')].map((box) => box.getBoundingClientRect());
          return own.right > panel.right || (each.matches('th, td') && each.scrollWidth > each.clientWidth + 1);
        })
        .map((each) => each.outerHTML),
    );
  for (const [tab, text] of [
    ['Overview', 'Borrowed'],
    ['Applications', 'endless'],
    ['Nodes', '3 nodes'],
    ['Timeline', 'team/soon'],
    ['Usage', 'Last 7 days'],
    ['Pods', 'Starts by'],
  ]) {
    await link(page, tab!).click();
    await textOf(page.getByRole('main')).toContain(text);
    await page.locator('[aria-busy=true]').first().waitFor({ state: 'detached' });
    expect(await outOfSight()).toEqual([]);
    expect(await page.locator('td.number').filter({ visible: false }).count()).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
  }
});
