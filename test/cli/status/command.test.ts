import type { RequestHandler } from 'express';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { appsCommand } from '../../../src/cli/apps.js';
import { explainCommand } from '../../../src/cli/explain.js';
import { nodesCommand } from '../../../src/cli/nodes.js';
import { queuesCommand } from '../../../src/cli/queues.js';
import { paintFor, plain } from '../../../src/cli/status/terminal.js';
import { statusRouter } from '../../../src/http/status/router.js';
import { RecordBook } from '../../../src/runtime/records/book.js';
import { ending } from '../../runtime/records/endings.js';
import { busyScheduler, crowdedScheduler, listen, node, NOW, pod } from '../../http/status/fixture.js';

const COMMANDS = { queues: queuesCommand, nodes: nodesCommand, explain: explainCommand, apps: appsCommand };

async function run([name, ...args]: string[], handler: RequestHandler = statusRouter(busyScheduler())) {
  const { url, close } = await listen(handler);
  const result = { stdout: '', stderr: '' };
  vi.spyOn(console, 'log').mockImplementation((text) => (result.stdout += text));
  vi.spyOn(console, 'error').mockImplementation((text) => (result.stderr += text));
  onTestFinished(() => {
    close();
    vi.restoreAllMocks();
    process.exitCode = undefined;
  });
  await COMMANDS[name]()
    .exitOverride()
    .configureOutput({ writeErr: (text) => (result.stderr += text) })
    .parseAsync(['--server', url, ...args], { from: 'user' })
    .catch((error) => (process.exitCode = error.exitCode));
  return { ...result, failed: Boolean(process.exitCode) };
}

describe('queues', () => {
  it('draws the tree with bars', async () => {
    const { stdout } = await run(['queues', '-r', 'cpu']);
    expect(stdout).toMatch(
      /^QUEUE +RESOURCE +USE +ALLOCATED +GUARANTEE +MAX +RESERVED +OPPORTUNISTIC +PENDING +WAITING\nroot /,
    );
    expect(stdout).toMatch(/^│ {2}├─ ml +cpu +█{20} +4 +4 +4 +0 +0 +4\.5 +3\n│ {2}└─ etl +cpu +░{16}·{4} +0 +4 +- /m);
  });

  it('draws a tree for each partition', async () => {
    const scheduler = busyScheduler(2, { partitionLabel: 'pool' });
    scheduler.setNode(node('gpu-1', { pool: 'gpu' }));
    const { stdout } = await run(['queues'], statusRouter(scheduler));
    expect(stdout.match(/^Partition .*|^root/gm)).toEqual(['Partition (default)', 'root', 'Partition gpu', 'root']);
  });
});

it('lists nodes', async () => {
  const lines = (await run(['nodes'])).stdout.split('\n');
  expect(lines.map((line) => line.replace(/ +/g, ' '))).toEqual([
    'NODE STATE CPU MEMORY PODS CPU-USED MEMORY-USED OPPORTUNISTIC RESERVED-FOR',
    'node-1 open 4/8 1Gi/32Gi 1/110 25% 25% - -',
    'node-2 open 0/8 0/32Gi 0/110 - - - -',
  ]);
});

it('explains a pod', async () => {
  expect((await run(['explain', 'team/train-3'])).stdout.split('\n').slice(0, 8)).toEqual([
    'Pod:            team/train-3',
    'State:          waiting, behind the scheduling gate',
    'Expected start: 2026-03-01T12:17:30.000Z (a guess, from past run times)',
    'Reason:         queue-max',
    'Why:            queue root.eng.ml is at its max: cpu 4 of 4 in use, this pod asks for 1.5',
    'Blocked by:     team/running on node-1 (no known end)',
    'What to do:     wait for cpu 1.5 to be freed in root.eng.ml, or raise its max',
    'Pods ahead:     2 pods in its queue: team/train-1, team/train-2',
  ]);
});

it.each(['team/job/train', 'team/job.batch/train'])('sums up %s', async (subject) => {
  const paragraphs = (await run(['explain', subject], statusRouter(crowdedScheduler()))).stdout.split('\n\n');
  expect(paragraphs.map((text) => text.replace(/ +/g, ' ').split('\n'))).toEqual([
    [
      'Job: team/train',
      'State: running',
      'Pods: 1 running, 4 waiting',
      'Queue: root.eng.ml',
      'Allocated: cpu 4, memory 1Gi',
      'Pending: cpu 5.5, memory 4Gi',
      'Nodes: node-1',
    ],
    expect.arrayContaining(['Waiting: 3 pods, such as train-1', 'Reason: queue-max']),
    expect.arrayContaining(['Waiting: lost', 'Reason: unknown-queue']),
  ]);
});

describe('apps', () => {
  async function apps(...args: string[]) {
    const { stdout, stderr } = await run(['apps', ...args], statusRouter(crowdedScheduler(), { now: () => NOW }));
    return [...stdout.replace(/ +/g, ' ').split('\n'), ...(stderr ? [stderr] : [])];
  }

  it('lists one namespace', async () => {
    expect(await apps('-n', 'team', '-q', 'eng')).toEqual([
      'NAME QUEUE USER RUNNING WAITING ALLOCATED PENDING AGE GANG REASON',
      'train root.eng.ml team/default 1 3 cpu=4,memory=1Gi cpu=4.5,memory=3Gi 1m - queue-max',
      'mpi root.eng.etl team/default 1 1 cpu=1,memory=1Gi cpu=2,memory=1Gi 1m healing 1/5 in 2 gangs gang-incomplete',
    ]);
  });

  it('lets -A outrank -n, and says that there is a further page', async () => {
    expect(await apps('-A', '-n', 'team', '--limit', '1', '--page', '2')).toEqual([
      'NAMESPACE NAME QUEUE USER RUNNING WAITING ALLOCATED PENDING AGE',
      'data spark root.eng.etl data/default 3 0 cpu=3,memory=3Gi - 1m',
      'Showing 1 of 5. --page 3 shows the next.',
    ]);
  });

  it('groups by user', async () => {
    expect(await apps('data/', '--by', 'user', '--sort', 'user')).toEqual([
      'USER APPS RUNNING WAITING ALLOCATED OPPORTUNISTIC PENDING QUEUES',
      'data/default 2 2 0 cpu=1,memory=1Gi cpu=1,memory=1Gi - root.eng.etl',
      'data/worker 1 2 0 cpu=2,memory=2Gi - - root.eng.etl',
    ]);
  });

  it.each([
    [['-n', 'web'], 'No applications found in namespace web. -A shows every namespace.'],
    [['--page', '2'], 'There is no page 2: the last is 1.'],
  ])('says why a list is empty (%j)', async (args, text) => {
    expect(await apps(...args)).toEqual([text]);
  });
});

describe("users' text", () => {
  const hostile = 'a\u001b[2J\u009b1m\r\n\u202e\u007f';
  const serveHostile = () => {
    const scheduler = busyScheduler();
    scheduler.setNode(node(hostile));
    scheduler.setPod(pod('odd', hostile, 1, { app: hostile, user: hostile }));
    return statusRouter(scheduler);
  };

  it.each([
    ['apps'],
    ['apps', '--by', 'user'],
    ['nodes'],
    ['nodes', '-o', 'json'],
    ['explain', 'team/odd'],
    ['explain', `team/${hostile}`],
  ])('never brings a control character to the terminal (%#)', async (...args) => {
    const { stdout, stderr } = await run(args, serveHostile());
    expect(stdout + stderr).toContain('a\\u001b[2J\\u009b1m');
    expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  });

  it('is whole in JSON', async () => {
    const { stdout } = await run(['nodes', '-o', 'json'], serveHostile());
    expect(JSON.parse(stdout).items.map(({ name }) => name)).toContain(hostile);
  });
});

it.each<[string[], RequestHandler | undefined, string]>([
  [['explain', 'team/nobody'], undefined, 'pod team/nobody does not exist'],
  [['explain', 'train-1'], undefined, 'NAMESPACE/POD'],
  [['explain', 'team/deployment/web'], undefined, 'NAMESPACE/job/NAME'],
  [['apps', '--limit', '0'], undefined, 'from 1 to 50000'],
  [['explain', '../queues'], undefined, 'NAMESPACE/POD'],
  [['queues', '-o', 'yaml'], undefined, 'text, json'],
  [['queues', '--server', 'ftp://127.0.0.1'], undefined, 'Give a URL'],
  [['queues', '--context', 'prod'], undefined, 'cannot be used with'],
  [['queues'], (_, response) => response.status(503).json({ error: 'Bobbin is not ready' }), 'Bobbin is not ready'],
  [['queues'], (_, response) => response.send('<html>'), "is not Bobbin's status API"],
  [['queues'], (_, response) => response.json({}), "is not from Bobbin's status API"],
  [['queues'], (request) => request.socket.destroy(), 'cannot reach http://127.0.0.1'],
  [['queues', '--request-timeout', '50ms'], (_, response) => response.write('{'), 'no answer in 0.05s'],
])('fails with the cause on stderr (%#)', async (args, handler, cause) => {
  expect(await run(args, handler)).toEqual({ failed: true, stdout: '', stderr: expect.stringContaining(cause) });
});

it('colours only a terminal that has colours', () => {
  expect(paintFor({ isTTY: false } as any)).toBe(plain);
  expect(paintFor({ isTTY: true, hasColors: () => false } as any)).toBe(plain);
  expect(paintFor({ isTTY: true, hasColors: () => true } as any)).not.toBe(plain);
});

describe('what has ended', () => {
  function withRecords(storage: any = 'saved') {
    const book = new RecordBook();
    const [record] = book.add(ending('old', { end: { outcome: 'failed', cause: 'it broke\x1b[2J' } }));
    book.put({ ...record, outcome: 'failed' });
    return statusRouter(busyScheduler(), { now: () => NOW, records: { book, storage } });
  }

  it('is listed by apps --finished, with a note if it is not being saved', async () => {
    const { stdout, stderr } = await run(['apps', '--finished', '-n', 'team'], withRecords('unsaved'));
    expect(stdout.replace(/ +/g, ' ').split('\n')).toEqual([
      'NAME QUEUE USER OUTCOME PODS FAILED WAITED RAN CPU-HOURS ENDED',
      'pod/old root.eng.ml team/default failed 1 1 1m 1h 1.00 1m ago',
    ]);
    expect(stderr).toContain('Records are not being saved');
  });

  it('is explained, with no control character', async () => {
    const { stdout, failed } = await run(['explain', 'team/old'], withRecords());
    expect(stdout).toMatch(
      /State: +failed at 2026-03-01T11:59:00.000Z: it broke.*\nRan: +1h on node-1, after a wait of 1m\n/,
    );
    expect([failed, stdout.includes('\x1b')]).toEqual([false, false]);
  });

  it.each([['--finished'], ['--outcome', 'failed']])('cannot be sorted by what it holds (%s)', async (...flags) => {
    const { stderr } = await run(['apps', ...flags, '--sort', 'pending'], withRecords());
    expect(stderr).toMatch(/cannot be used with option '--sort/);
  });
});
