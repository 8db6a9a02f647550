import { expect, it } from 'vitest';
import { useCluster } from '../cluster-fixture.js';
import {
  bobbinMain,
  find,
  holdsRoom,
  NAMESPACE,
  node,
  pathOf,
  pod,
  RELEASE,
  run,
  tenant,
  until,
} from '../harness/index.js';
import type { InstallOptions } from '../harness/installation.js';
import { eventually } from './stage.js';
import { job, priorityClass } from './workloads.js';

const cluster = await useCluster({ controllerManager: true, controllers: ['cronjob'] });
const { api } = cluster;

const JOBS = '/apis/batch/v1/namespaces/default/jobs';
const CONFIG = {
  jobs: { podsAhead: 2 },
  queues: [
    { name: 'a', max: { cpu: 2 } },
    { name: 'b', max: { cpu: 2 } },
  ],
};

const cli = (line: string) =>
  run(process.execPath, [bobbinMain(), ...line.split(' '), `--kubeconfig=${cluster.plane.kubeconfig}`]);
const read = (name: string) => api.get(`${JOBS}/${name}`);
const held = async () =>
  (await api.get(JOBS)).items.filter(({ spec }) => spec.suspend).map(({ metadata }) => metadata.name);
const running = async () => (await cluster.pods('')).filter(holdsRoom);
const runningJobs = async () => (await running()).map(({ metadata }) => metadata.labels['job-name']).sort();

/** `first` fills the queue `a`, and `second` is its front. Later Jobs are held. */
async function setUp(options: InstallOptions = {}, second = job('second', 2, { queue: 'a' })) {
  await cluster.create(node('node', { cpu: 16 }));
  await cluster.runKubelet();
  const bobbin = await cluster.install({ lease: false, config: CONFIG, ...options });
  await cluster.create(job('first', 2, { queue: 'a' }));
  await cluster.bound('first', 2);
  await cluster.create(second);
  await eventually(() => cluster.pods('second')).toHaveLength(2);
  return bobbin;
}

/** Lets what runs succeed, and waits for the pods of these Jobs to run in its place. */
async function turnOverTo(...jobs: string[]) {
  await Promise.all((await running()).map((each) => cluster.finish(each)));
  await eventually(runningJobs).toEqual(jobs);
}

it('holds Jobs behind a backlog, says why, and runs them in order through a failover', async () => {
  const gang = (name: string) =>
    job(name, 2, { queue: 'a', annotations: { 'bobbin.io/gang-size': 'auto' } }, { completionMode: 'Indexed' });
  // The gangs come first, since a gang may reserve ahead of the last pod of an older Job that starts pod by pod.
  const bobbin = await setUp({ lease: true, replicas: 2 }, gang('second'));
  await cluster.create(gang('gang'));
  await cluster.create(job('loose', 2, { queue: 'a' }));
  await cluster.create(job('doomed', 2, { queue: 'a' }));
  await cluster.create(job('edited', 2, { queue: 'a' }, { completions: 1, parallelism: 0 }));
  await cluster.create(job('last', 5, { queue: 'a' }), job('elsewhere', 1, { queue: 'b' }));
  await cluster.bound('elsewhere');
  expect(await held()).toEqual(['doomed', 'gang', 'last', 'loose']);
  await api.delete(`${JOBS}/doomed`, { propagationPolicy: 'Background' });
  await api.patch(`${JOBS}/last`, { spec: { parallelism: 2 } });
  await eventually(() => bobbin.metric('bobbin_queue_pending', { queue: 'root.a', resource: 'cpu' })).toBe(8);
  expect(await cluster.pods('')).toHaveLength(5);

  expect((await cli('explain default/job/gang')).replace(/ +/g, ' ')).toMatch(
    /State: held[^]*Pending: cpu 2[^]*Waiting: 2 pods, yet to be made[^]*Reason: queue-max[^]*Pods ahead: 2 pods/,
  );
  const notes = async () =>
    (await api.get('/apis/events.k8s.io/v1/namespaces/default/events')).items
      .filter(
        ({ regarding, reason }) => regarding.kind === 'Job' && regarding.name === 'loose' && reason === 'PodsWaiting',
      )
      .map(({ note }) => note);
  await eventually(notes).toEqual([expect.stringMatching(/^The Job is held, with 2 pods .*root\.a is at its max/)]);

  await bobbin.replica.kill();
  await bobbin.leader();
  for (const next of ['second', 'gang', 'loose', 'last']) await turnOverTo(next, next);
  expect(await held()).toEqual([]);
  expect((await read('gang')).metadata.annotations?.['bobbin.io/held']).toBeUndefined();
  expect(await bobbin.metric('bobbin_grants_lapsed_total')).toBe(0);
});

it('works out the pods that the API server will make of a template', async () => {
  await cluster.create(
    priorityClass('low', -5),
    {
      apiVersion: 'node.k8s.io/v1',
      kind: 'RuntimeClass',
      metadata: { name: 'vm' },
      handler: 'vm',
      overhead: { podFixed: { cpu: '250m' } },
    },
    {
      apiVersion: 'v1',
      kind: 'LimitRange',
      metadata: { name: 'usual', namespace: 'default' },
      spec: { limits: [{ type: 'Container', default: { cpu: '1', memory: '64Mi' }, defaultRequest: { cpu: '500m' } }] },
    },
  );
  const bobbin = await setUp();
  const containers = [
    { name: 'bare', image: 'pause' },
    { name: 'limited', image: 'pause', resources: { limits: { cpu: '750m' } } },
  ];
  await cluster.create(
    job('sized', 1, { queue: 'a', spec: { containers, priorityClassName: 'low', runtimeClassName: 'vm' } }),
  );
  const listed = async () => (await bobbin.status('/pods')).items.find(({ owner }) => owner?.name === 'sized');
  const { size, priority, unmade } = await until('the held Job to be listed', listed);
  expect([size.cpu, priority, unmade]).toEqual([1.5, -5, { pods: 1, isHeld: true }]);
  await turnOverTo('second', 'second');
  await eventually(listed).toMatchObject({ name: expect.stringMatching(/^sized-/), size, priority });
});

it("holds a CronJob's Job, and one with a deadline until it can start, but none that another has a say in", async () => {
  await setUp();
  const marked = (name, metadata) => {
    const { metadata: own, ...rest } = job(name, 1, { queue: 'a' });
    return { ...rest, metadata: { ...own, ...metadata } };
  };
  await cluster.create(job('timed', 2, { queue: 'a' }, { activeDeadlineSeconds: 600 }));
  const others = [
    marked('hook', { annotations: { 'helm.sh/hook': 'pre-install' } }),
    marked('tracked', { annotations: { 'argocd.argoproj.io/tracking-id': 'app:batch/Job:default/tracked' } }),
    marked('owned', { ownerReferences: [{ apiVersion: 'x.io/v1', kind: 'X', name: 'x', uid: 'x', controller: true }] }),
    job('unmanaged', 1, {}),
  ];
  for (const each of others) expect((await api.create(each, { dryRun: true })).spec.suspend).toBe(false);
  await cluster.create(job('paused', 1, { queue: 'a' }, { suspend: true }));

  await turnOverTo('second', 'second');
  await cluster.create(job('front', 2, { queue: 'a' }));
  expect(await held()).toEqual(['front', 'paused', 'timed']);
  const jobTemplate = { spec: job('nightly', 1, { queue: 'a' }).spec };
  const [cron] = await cluster.create({
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata: { name: 'nightly', namespace: 'default' },
    spec: { schedule: '* * * * *', concurrencyPolicy: 'Forbid', jobTemplate },
  });
  // A run that is overdue starts at once.
  await api.patch(`${pathOf(cron)}/status`, { status: { lastScheduleTime: new Date(Date.now() - 90_000) } });
  await eventually(held).toEqual(['front', expect.stringMatching(/^nightly-/), 'paused', 'timed']);
  await api.patch(pathOf(cron), { spec: { suspend: true } });
  await turnOverTo('timed', 'timed');
  await turnOverTo('front', 'front');
  await turnOverTo(expect.stringMatching(/^nightly-/));
  expect(await held()).toEqual(['paused']);
  await api.delete(cron);
});

it('lets an operator move and prioritize a held Job, and a tenant neither', async () => {
  await setUp();
  await cluster.create(
    job('plain', 2, { queue: 'a' }),
    job('urgent', 2, { queue: 'a' }),
    job('moved', 2, { queue: 'a' }),
  );
  const user = await tenant(cluster, 'default');
  for (const key of ['app-priority', 'charged-ruling']) {
    const patch = { metadata: { annotations: { [`bobbin.io/${key}`]: '9' } } };
    await expect(user.patch(`${JOBS}/plain`, patch)).rejects.toThrow('is for operators');
  }
  expect(await cli('move default/job/moved b')).toMatch(/root\.b/);
  await cluster.bound('moved', 2);
  expect(await cli('prioritize default/job/urgent 10')).toMatch(/10/);
  await eventually(() => cluster.pods('urgent')).toHaveLength(2);
  await turnOverTo('urgent', 'urgent');
});

it('gives a tenant nothing for resuming its Job, and leaves its later suspension alone', async () => {
  const bobbin = await setUp();
  await cluster.create(job('eager', 2, { queue: 'a' }));
  await api.patch(`${JOBS}/eager`, { spec: { suspend: false } });
  await eventually(async () => (await read('eager')).metadata.annotations?.['bobbin.io/held']).toBeUndefined();
  await eventually(() => cluster.pods('eager')).toHaveLength(2);
  await turnOverTo('second', 'second');
  await api.patch(`${JOBS}/eager`, { spec: { suspend: true } });
  await turnOverTo();
  await cluster.create(pod('later', { queue: 'a' }));
  await cluster.bound('later');
  expect(await held()).toEqual(['eager']);

  const account = await cluster.plane.clientFor(NAMESPACE, RELEASE);
  for (const spec of [{ suspend: false }, { parallelism: 1 }])
    await expect(account.patch(`${JOBS}/eager`, { spec })).rejects.toThrow('Bobbin may change only');
  expect(await bobbin.metric('bobbin_invariant_breaches_total')).toBe(0);
});

it('keeps no room for a Job whose pods the API server refuses', async () => {
  await setUp({ config: { ...CONFIG, jobs: { podsAhead: 1 } } });
  await cluster.create(job('refused', 2, { queue: 'a', spec: { priorityClassName: 'missing' } }));
  await cluster.create(job('next', 2, { queue: 'a' }));
  await turnOverTo('second', 'second');
  await turnOverTo('next', 'next');
});

it('keeps the place of a Job whose pods the API server refuses at first', async () => {
  await setUp({ config: { ...CONFIG, jobs: { podsAhead: 1 } } });
  await cluster.create(job('late', 2, { queue: 'a', spec: { priorityClassName: 'missing' } }));
  await cluster.create(job('next', 2, { queue: 'a' }));
  await turnOverTo('second', 'second');
  await eventually(() => cluster.pods('next')).toHaveLength(2);
  await cluster.create(priorityClass('missing', 0));
  await eventually(() => cluster.pods('late')).toHaveLength(2);
  await turnOverTo('late', 'late');
});

it('holds nothing while Bobbin is down, and release-all resumes what it held', async () => {
  const bobbin = await setUp();
  await cluster.create(job('stranded', 2, { queue: 'a' }), job('paused', 1, { queue: 'a' }, { suspend: true }));
  await bobbin.replica.kill();
  await cluster.create(job('meanwhile', 2, { queue: 'a' }));
  await api.delete(find(bobbin.objects, 'MutatingWebhookConfiguration'));
  expect(await cli('release-all --dry-run')).toContain('would resume Job default/stranded');
  expect(await held()).toEqual(['paused', 'stranded']);
  expect(await cli('release-all')).toContain('resumed Job default/stranded');
  expect(await held()).toEqual(['paused']);
});
