import { chromium } from 'playwright-core';
import { expect, it, onTestFinished } from 'vitest';
import { decodeRecords } from '../../src/runtime/records/format.js';
import { useCluster } from './cluster-fixture.js';
import { bobbinMain, node, pathOf, pod, program, run, until } from './harness/index.js';
import { eventually } from './scheduling/stage.js';
import { job } from './scheduling/workloads.js';

const cluster = await useCluster({ controllerManager: true });
const { api } = cluster;

const QUEUES = [
  { name: 'borrower', capacity: '0%' },
  { name: 'owner', capacity: '100%' },
];
const RECLAIM = { reclaim: { enabled: true, grace: '500ms' }, queues: QUEUES };

function command({ statusUrl }, line: string): Promise<string> {
  return run(process.execPath, [bobbinMain(), ...line.split(' '), '--server', statusUrl]).then(
    (text) => text.replace(/ +/g, ' '),
    ({ code, stderr }) => `exit ${code}: ${stderr}`,
  );
}

const outcomes = async (replica) =>
  Object.fromEntries((await replica.status('/records')).items.map(({ job, name, outcome }) => [job ?? name, outcome]));

const logged = ({ bobbin }) =>
  bobbin
    .log()
    .split('\n')
    .filter((line) => line.includes('"msg":"finished"'))
    .map((line) => JSON.parse(line));

async function running(prefix, count) {
  const started = async () =>
    (await cluster.pods(prefix)).filter(
      ({ metadata, status }) => status.phase === 'Running' && !metadata.deletionTimestamp,
    );
  await eventually(started).toHaveLength(count);
  return started();
}

function crash(one) {
  const containerStatuses = [
    { name: 'main', image: 'pause', state: { terminated: { exitCode: 137, reason: 'OOMKilled' } } },
  ];
  return api.patch(`${pathOf(one)}/status`, { status: { phase: 'Failed', containerStatuses } });
}

it('tells how each Job ended, and that one which backs off has not', async () => {
  await cluster.create(node('node', { cpu: 16 }));
  await cluster.runKubelet();
  const config = { queues: [{ name: 'a' }, { name: 'full', max: { cpu: 1 } }] };
  const { replica } = await cluster.install({ lease: false, config });
  await cluster.create(pod('holder', { queue: 'full' }));
  await cluster.bound('holder');
  const [doomed] = await cluster.create(
    job('doomed', 1, { queue: 'a' }),
    job('steps', 3, { queue: 'a', life: 100 }, { parallelism: 1 }),
    job('brief', 2, { queue: 'a', life: 100 }, { ttlSecondsAfterFinished: 0 }),
    job('fatal', 2, { queue: 'a' }, { backoffLimit: 0 }),
    job('retry', 1, { queue: 'a' }),
    job('late', 1, { queue: 'full' }, { activeDeadlineSeconds: 3 }),
  );
  const [[fatal], [retry]] = [await running('fatal', 2), await running('retry', 1), await running('doomed', 1)];
  await Promise.all([crash(fatal), crash(retry), api.delete(doomed, { propagationPolicy: 'Background' })]);
  await eventually(() => command(replica, 'explain default/job/retry')).toMatch(
    /State: between pods[^]*Last failure: retry-\w+ on node failed at \S+: container main exited with code 137 \(OOMKilled\)/,
  );
  await cluster.finish((await running('retry', 1))[0]);

  const ends = {
    doomed: 'deleted',
    steps: 'succeeded',
    brief: 'succeeded',
    fatal: 'failed',
    retry: 'succeeded',
    late: 'failed',
  };
  await eventually(() => outcomes(replica)).toEqual(ends);
  expect(
    logged(replica)
      .map((record) => record.job)
      .sort(),
  ).toEqual(Object.keys(ends).sort());
  expect(await command(replica, 'explain default/job/steps')).toMatch(/State: succeeded at[^]*Ended pods: 3 succeeded/);
  expect(await command(replica, 'explain default/job/fatal')).toMatch(/BackoffLimitExceeded[^]*1 failed, 1 deleted/);
  expect(await command(replica, 'explain default/job/late')).toMatch(/DeadlineExceeded[^]*Ran: never/);
  expect(await command(replica, `explain default/${fatal.metadata.name}`)).toMatch(/State: failed at .*OOMKilled/);
  expect(await command(replica, 'explain default/job/typo')).toMatch(/^exit 1: .*does not exist/);
  expect(await command(replica, 'apps --outcome failed fatal')).toMatch(
    /\ndefault job\/fatal\/\w+ root.a \S+ failed 2 1 /,
  );
});

it('says for whom a Job was evicted, as far as the reader may know, in an open dialog and after a failover', async () => {
  await cluster.create(node('node', { cpu: 2 }));
  await cluster.runKubelet({ removeAfter: () => Infinity });
  const bobbin = await cluster.install({ replicas: 2, config: RECLAIM });
  const [first, second] = bobbin.replicas;
  await cluster.create(job('train', 2, { queue: 'borrower' }, { podReplacementPolicy: 'Failed' }));
  const victims = await running('train', 2);
  const victim = victims[0].metadata.name;
  const browser = await chromium.launch({
    executablePath: program('chromium'),
    args: ['--disable-gpu', '--disable-quic'],
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1440, height: 700 } });
  await page.goto(`${second.statusUrl}/#tab=finished&pod=default/${victim}`);
  const dialog = () => page.getByRole('dialog').innerText();
  await eventually(dialog).toContain('bound to node');

  const [claimant] = await cluster.create(pod('urgent', { namespace: 'rival', queue: 'owner', cpu: 2 }));
  await eventually(dialog).toMatch(
    /stopping on node; it was evicted at .*of queue root.owner .*that pod is rival\/urgent/,
  );
  expect(await command(first, 'explain default/job/train')).toMatch(/Stopping: train-.* was evicted at /);
  await cluster.delete(victims);
  await eventually(dialog).toMatch(/State\s+evicted at .*that pod is rival\/urgent/);
  await eventually(() => command(first, 'explain default/job/train')).toMatch(
    /State: waiting[^]*Eviction: train-\w+, with 1 other, was evicted at .*that pod is rival\/urgent/,
  );
  const own = JSON.stringify(
    await Promise.all([`pods/${victim}`, 'jobs/train'].map((path) => first.status(`/namespaces/default/${path}`))),
  );
  expect([/root\.owner/.test(own), /rival/.test(own)]).toEqual([true, false]);

  // Records that have not changed are not saved again, so the wait is for the contents and not for one more save.
  await until('both evictions to be saved', async () => {
    const { binaryData } = await api.get('/api/v1/namespaces/bobbin-system/configmaps/bobbin-records');
    return (await decodeRecords(binaryData)).saved?.open.some(({ pods }) => pods.evicted === 2);
  });
  expect((await first.metrics()).sum('bobbin_record_saves_total', { result: 'success' })).toBeGreaterThan(0);
  await first.kill();
  // It ends while no replica leads.
  await cluster.finish(claimant);
  await Promise.all((await running('train', 2)).map((each) => cluster.finish(each)));
  await eventually(() => outcomes(second)).toEqual({ train: 'succeeded', 'pod/urgent': 'succeeded' });
  expect(logged(second)).toMatchObject([
    { name: 'pod/urgent' },
    { pods: { succeeded: 2, evicted: 2 }, evictions: [{ pods: 2, reason: 'guarantee', preemptor: 'rival/urgent' }] },
  ]);

  await page.getByRole('button', { name: 'Close' }).click();
  const list = page.getByRole('region', { name: 'Finished applications' });
  await eventually(() => list.innerText()).toMatch(/job\/train[^]*2 succeeded, 2 evicted[^]*pod\/urgent/);
  await list.getByRole('combobox', { name: 'Outcome' }).selectOption('failed');
  await eventually(() => list.innerText()).toContain('No finished application matches');
});
