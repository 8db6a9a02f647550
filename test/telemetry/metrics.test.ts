import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { createLog } from '../../src/telemetry/log.js';
import { Metrics } from '../../src/telemetry/metrics.js';
import { StateGauges } from '../../src/telemetry/state-gauges.js';

const queue = (path, more = {}) => ({
  ...{ path, partition: '', leaf: true, guaranteed: {}, max: {}, headroom: {} },
  ...{ allocated: {}, opportunistic: {}, reserved: {}, pending: {}, ...more },
});

function setUp(queues, waitCounts = [], idleRoom = []) {
  const summary = () => ({ nodes: 2, unmeasuredNodes: 1, outstandingGrants: 0, overduePods: 0, podsFailingToStart: 0 });
  const core = {
    queues: () => queues,
    waitGroups: () => waitCounts,
    idleRoom: () => idleRoom,
    windows: () => [],
    heldJobs: () => new Map(),
    usedSeconds: () => queues.map(({ path }) => ({ queue: path, used: {} })),
    summary,
  };
  const source = { core, ready: true, leading: true };
  const metrics = new Metrics();
  const gauges = new StateGauges(metrics, source);
  return { source, metrics, lines: async () => (await gauges.scrape()).join('').split('\n') };
}

it('gives queues in base units, with a partition only where there is one', async () => {
  const { lines } = setUp(
    [
      queue('root.a', { allocated: { cpu: 1500, pods: 2 }, max: { 'nvidia.com/gpu': 4 } }),
      queue('root.a', { partition: 'gpu', opportunistic: { memory: 1024 } }),
    ],
    [
      { queue: 'root.a', reason: 'no-room', starved: true, pods: 3 },
      { queue: 'root.a', reason: 'no-room', starved: false, pods: 4 },
    ],
  );
  expect(await lines()).toEqual(
    expect.arrayContaining([
      'bobbin_queue_allocated{queue="root.a",resource="cpu",class="guaranteed"} 1.5',
      'bobbin_queue_allocated{queue="root.a",resource="nvidia.com/gpu",class="guaranteed"} 0',
      'bobbin_queue_allocated{queue="root.a",partition="gpu",resource="memory",class="opportunistic"} 1024',
      'bobbin_waiting_pods{queue="root.a",reason="no-room"} 7',
      'bobbin_queue_starved_pods{queue="root.a"} 3',
    ]),
  );
  const ceilings = (await lines()).filter((line) => line.startsWith('bobbin_queue_max'));
  expect(ceilings).toEqual(['bobbin_queue_max{queue="root.a",resource="nvidia.com/gpu"} 4']);
});

it('gives idle reserved room by whether a start is promised, on the leader only', async () => {
  const { source, lines } = setUp([], [], [{ partition: 'gpu', promised: { cpu: 1500 }, open: { 'x.io/gpu': 7 } }]);
  expect(await lines()).toEqual(
    expect.arrayContaining([
      'bobbin_reserved_idle{partition="gpu",resource="cpu",start="promised"} 1.5',
      'bobbin_reserved_idle{partition="gpu",resource="cpu",start="open"} 0',
      'bobbin_reserved_idle{partition="gpu",resource="x.io/gpu",start="open"} 7',
    ]),
  );
  source.leading = false;
  expect((await lines()).join()).not.toContain('bobbin_reserved_idle{');
});

it('ends every series of a removed queue, and every queue gauge on a standby', async () => {
  const queues = [queue('root.a'), queue('root.b')];
  const { source, metrics, lines } = setUp(queues);
  metrics.observeWait('root.b', 1);
  expect(await lines()).toContain('bobbin_wait_seconds_count{queue="root.b"} 1');
  queues.pop();
  expect((await lines()).join()).not.toContain('root.b');
  source.leading = false;
  expect((await lines()).join()).not.toContain('root.a');
});

it("gives each metric's series once and together, however many queues and scrapes there are", async () => {
  const paths = Array.from({ length: 75 }, (_, index) => `root.q${index}`);
  const waiting = paths.map((path) => ({ queue: path, reason: 'no-room', starved: true, pods: 2 }));
  const { metrics, lines } = setUp(
    paths.map((path) => queue(path)),
    waiting,
  );
  for (const path of paths) metrics.observeWait(path, 1);
  for (const scraped of [...(await Promise.all([lines(), lines()])), await lines()]) {
    let family;
    for (const line of scraped.filter((each) => each && !each.startsWith('# HELP'))) {
      if (line.startsWith('# TYPE')) family = line.split(' ')[2];
      else expect(line).toMatch(new RegExp(`^${family}(_bucket|_sum|_count)?[{ ]`));
    }
    expect(new Set(scraped).size).toBe(scraped.length);
    for (const name of ['waiting_pods', 'queue_starved_pods', 'wait_seconds_count'])
      expect(scraped.filter((line) => line.startsWith(`bobbin_${name}{`))).toHaveLength(75);
    expect(scraped.filter((line) => line.startsWith('bobbin_queue_pending{'))).toHaveLength(3 * 75);
  }
});

it('gives series to few of the resources that only pods name, and to all that the cluster has', async () => {
  const invented = Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`x.io/r${index}`, 1]));
  const amounts = { ...invented, 'z.io/gpu': 2 };
  const { lines } = setUp([
    queue('root', { guaranteed: { 'z.io/gpu': 8 }, pending: amounts }),
    queue('root.a', { pending: amounts, allocated: amounts }),
  ]);
  const scraped = await lines();
  expect(new Set(scraped.join().match(/x\.io\/r\d+/g)).size).toBe(16);
  expect(scraped).toContain('bobbin_queue_pending{queue="root.a",resource="z.io/gpu"} 2');
});

it('starts the counters that alerts use at 0', async () => {
  expect(await setUp([]).lines()).toEqual(
    expect.arrayContaining([
      'bobbin_invariant_breaches_total 0',
      'bobbin_config_reloads_total{result="failure"} 0',
      'bobbin_binds_total{result="refused"} 0',
      'bobbin_victims_passed_over_total{cause="stuck"} 0',
      'bobbin_config_last_reload_successful 1',
    ]),
  );
});

it('has a row in the manual for each metric, and no other', () => {
  const manual = readFileSync(new URL('../../docs/metrics.md', import.meta.url), 'utf8');
  const documented = [...manual.matchAll(/^\| `(bobbin_\w+)`/gm)].map(([, name]) => name);
  const exported = setUp([]).metrics.registry.getMetricsAsArray();
  expect(documented.sort()).toEqual(exported.map(({ name }) => name).sort());
});

it("logs one JSON object a line, whatever a user's text holds", () => {
  const lines: string[] = [];
  const log = createLog('info', { write: (line) => lines.push(line) });
  log.debug({}, 'hidden');
  log.warn({ app: 'a"\n{"level":"error"}' }, 'shown');
  expect(
    lines
      .join('')
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([{ level: 'warn', time: expect.any(String), app: 'a"\n{"level":"error"}', msg: 'shown' }]);
});
