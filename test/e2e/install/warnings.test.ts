import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, it } from 'vitest';
import { useCluster } from '../cluster-fixture.js';
import { looseDefinition, NAMESPACE, pod, program, RELEASE, until } from '../harness/index.js';
import { Metrics } from '../harness/metrics.js';

const cluster = await useCluster({ controllerManager: true, reset: false });
const QUEUE = { 'bobbin.io/queue': 'a' };
const CONFIG = {
  queues: [
    { name: 'a', maxTimeLimit: '1h' },
    { name: 'closed', state: 'stopped' },
    { name: 'private', namespaces: ['other'] },
  ],
};
let bobbin;

/** Applies the objects, and gives the warnings that kubectl prints. It throws if any is refused. */
async function apply(...items) {
  const file = cluster.plane.write('applied.json', JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const args = ['--kubeconfig', cluster.plane.kubeconfig, 'apply', '--validate=false', '-f', file];
  const { stderr } = await promisify(execFile)(program('kubectl'), args);
  return stderr.split('\n').filter(Boolean);
}

const template = (name, { labels, annotations }: any = {}, restartPolicy = 'Always') => ({
  metadata: { labels: { name, ...labels }, annotations },
  spec: { restartPolicy, containers: [{ name: 'main', image: 'pause' }] },
});
const object = (apiVersion, kind, name, metadata, spec) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  spec,
});
const job = (name, own, inner?) => object('batch/v1', 'Job', name, own, { template: template(name, inner, 'Never') });
const replicated = (kind, name, own, inner?) =>
  object('apps/v1', kind, name, own, { selector: { matchLabels: { name } }, template: template(name, inner) });
const cronJob = (name, own, middle?, inner?) =>
  object('batch/v1', 'CronJob', name, own, {
    schedule: '0 0 1 1 *',
    jobTemplate: { metadata: middle, spec: job(name, {}, inner).spec },
  });
const misplaced = (map, from, to) =>
  `Warning: the ${map} bobbin.io/queue in ${from} does not reach the pods, so Bobbin ignores it; move it to ${to}.metadata.annotations`;

beforeAll(async () => {
  await cluster.create(looseDefinition('jobset.x-k8s.io/v1alpha2', 'JobSet', 'jobsets'));
  bobbin = await cluster.install({ config: CONFIG });
});

describe('kubectl apply', () => {
  it('warns of a key on a Job that is created suspended, and on one that an edit adds it to', async () => {
    const suspended = job('suspended', { annotations: QUEUE });
    const warning = misplaced('annotation', 'metadata', 'spec.template');
    expect(await apply({ ...suspended, spec: { ...suspended.spec, suspend: true } })).toEqual([warning]);
    expect(await apply(job('edited', {}))).toEqual([]);
    expect(await apply(job('edited', { annotations: QUEUE }))).toEqual([warning]);
  });

  it('warns of a key on a workload, and names its pod template', async () => {
    expect(await apply(job('j', { annotations: QUEUE }))).toEqual([
      misplaced('annotation', 'metadata', 'spec.template'),
    ]);
    expect(await apply(replicated('StatefulSet', 's', { labels: QUEUE }))).toEqual([
      misplaced('label', 'metadata', 'spec.template'),
    ]);
    expect(await apply(cronJob('c1', { annotations: QUEUE }), cronJob('c2', {}, { labels: QUEUE }))).toEqual([
      misplaced('annotation', 'metadata', 'spec.jobTemplate.spec.template'),
      misplaced('label', 'spec.jobTemplate.metadata', 'spec.jobTemplate.spec.template'),
    ]);
  });

  it("warns of a key that an edit adds, but not of the copy on a Deployment's ReplicaSet", async () => {
    expect(await apply(replicated('Deployment', 'd', {}))).toEqual([]);
    expect(await apply(replicated('Deployment', 'd', { annotations: QUEUE }))).toEqual([
      misplaced('annotation', 'metadata', 'spec.template'),
    ]);
    const { metadata } = await until('the copy', async () =>
      (await cluster.api.list('/apis/apps/v1/namespaces/default/replicasets')).find(
        ({ metadata }) => metadata.annotations['bobbin.io/queue'],
      ),
    );
    const args = ['--kubeconfig', cluster.plane.kubeconfig, 'label', 'replicaset', metadata.name, 'seen=yes'];
    expect((await promisify(execFile)(program('kubectl'), args)).stderr).toBe('');
  });

  it("warns of a key on an operator's workload, when it is made and when it is edited", async () => {
    const jobSet = (own, middle?) =>
      object('jobset.x-k8s.io/v1alpha2', 'JobSet', 'set', own, {
        replicatedJobs: [{ name: 'w', template: { metadata: middle, spec: job('set', {}).spec } }],
      });
    const path = 'spec.replicatedJobs[0].template';
    expect(await apply(jobSet({ labels: QUEUE }))).toEqual([misplaced('label', 'metadata', `${path}.spec.template`)]);
    expect(await apply(jobSet({}, { annotations: QUEUE }))).toEqual([
      misplaced('annotation', `${path}.metadata`, `${path}.spec.template`),
    ]);
  });

  it('gives the nearest key for a misspelt one, whether or not the pod is managed', async () => {
    const warnings = await apply(
      pod('unmanaged', { annotations: { 'bobin.io/queue': 'a' } }),
      pod('managed', { queue: 'a', annotations: { 'bobbin.io/gangsize': '2' } }),
      cronJob('c3', {}, undefined, { labels: { 'bobbin.io/qeueu': 'a' } }),
    );
    expect(warnings).toEqual([
      'Warning: the annotation bobin.io/queue means nothing to Bobbin; did you mean bobbin.io/queue?',
      'Warning: the annotation bobbin.io/gangsize means nothing to Bobbin; did you mean bobbin.io/gang-size?',
      'Warning: the label bobbin.io/qeueu in spec.jobTemplate.spec.template.metadata means nothing to Bobbin; did you mean bobbin.io/queue?',
    ]);
  });

  it('warns once of a pod that has its node or another scheduler, and leaves it as it is', async () => {
    const slip = { queue: 'a', annotations: { 'bobbin.io/gangsize': '2' } };
    const placed = [
      pod('on-node', { ...slip, spec: { nodeName: 'n' } }),
      pod('other', { ...slip, spec: { schedulerName: 'x' } }),
    ];
    for (const each of placed) {
      expect(await apply(each)).toEqual([expect.stringContaining('did you mean bobbin.io/gang-size?')]);
      expect((await cluster.api.get(each)).spec.schedulerName).not.toBe('bobbin');
    }
  });

  it('costs a managed pod one call of the webhook, and an unmanaged one none', async () => {
    const calls = async () =>
      new Metrics(await cluster.api.get('/metrics')).sum('apiserver_admission_webhook_request_total');
    const before = await calls();
    await cluster.create(pod('one-call', { queue: 'a', app: 'x' }), pod('no-call'));
    expect((await calls()) - before).toBe(1);
  });

  it('is silent on what is right', async () => {
    const right = { annotations: QUEUE };
    const workloads = [
      job('r1', {}, right),
      replicated('Deployment', 'r2', right, right),
      cronJob('r3', {}, {}, right),
    ];
    expect(await apply(...workloads, pod('r4', { queue: 'a' }), job('r5', {}))).toEqual([]);
  });

  it('warns of a queue that will refuse the pods, and creates the workload', async () => {
    const naming = (queue, more = {}) => ({ annotations: { 'bobbin.io/queue': queue, ...more } });
    const refusal = (path, cause) => `Warning: Bobbin will refuse the pods of ${path}: ${cause}; valid queues: root.a`;
    const jobSet = object(
      'jobset.x-k8s.io/v1alpha2',
      'JobSet',
      'q5',
      {},
      {
        replicatedJobs: ['a', 'nope'].map((name) => ({ name, template: { spec: job(name, {}, naming(name)).spec } })),
      },
    );
    const closed = job('q2', {}, naming('closed'));
    const warnings = await apply(
      job('q1', {}, naming('nope')),
      closed,
      cronJob('q3', {}, {}, { labels: naming('nope').annotations }),
      replicated('Deployment', 'q4', {}, naming('private')),
      jobSet,
      job('q6', {}, naming('a', { 'bobbin.io/time-limit': '2h' })),
      job('q7', {}, naming('a', { 'bobbin.io/class': 'cheap' })),
      cronJob('q8', {}, {}, naming('a', { 'bobbin.io/gang-size': 'auto' })),
    );
    expect(warnings).toEqual([
      refusal('spec.template', 'queue "nope" does not exist'),
      refusal('spec.template', 'queue root.closed is stopped'),
      refusal('spec.jobTemplate.spec.template', 'queue "nope" does not exist'),
      refusal('spec.template', 'namespace default may not submit to queue root.private'),
      refusal('spec.replicatedJobs[1].template.spec.template', 'queue "nope" does not exist'),
      expect.stringContaining('is over the maxTimeLimit of queue root.a'),
      expect.stringContaining('annotation bobbin.io/class cannot be "cheap"'),
    ]);
    expect(await apply({ ...closed, metadata: { name: 'q2', labels: { edited: 'yes' } } })).toEqual([]);
  });

  it('calls the webhook once for a Job, and not at all if it has none of its keys', async () => {
    const calls = async () => {
      const metrics = new Metrics(await cluster.api.get('/metrics'));
      const callsOf = (name) => metrics.sum('apiserver_admission_webhook_request_total', { name });
      return callsOf('warnings.bobbin.io') + callsOf('jobs.bobbin.io');
    };
    const before = await calls();
    await apply(job('plain', {}), cronJob('plain', {}), job('ours', {}, { annotations: QUEUE }));
    expect((await calls()) - before).toBe(1);
  });

  it("refuses an edit of Bobbin's ConfigMap that a replica could not start on", async () => {
    const configMap = (data, metadata = {}) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: RELEASE, namespace: NAMESPACE, ...metadata },
      data,
    });
    const over = 'apiVersion: bobbin.io/v1\nqueues: [{ name: a, capacity: 60% }, { name: b, capacity: 50% }]\n';
    await expect(apply(configMap({ 'config.yaml': over }))).rejects.toThrow(/config\.yaml:2:\d+: .*110%/);
    await expect(cluster.api.patch(configMap({}), { data: null })).rejects.toThrow('has no key config.yaml');
    await apply(
      configMap({ 'config.yaml': over }, { name: 'another' }),
      configMap({ 'config.yaml': over.replace('50%', '40%') }),
      configMap({ 'config.yaml': 'newKey: 1' }, { annotations: { 'bobbin.io/image': 'bobbin:9.0.0' } }),
    );
  });

  it("warns of an unknown queue in another scheduler's key on the Job", async () => {
    await bobbin.configure({ ...CONFIG, adopt: { from: ['kueue'] } });
    const naming = (queue) => ({ labels: { 'kueue.x-k8s.io/queue-name': queue } });
    let made = 0;
    await expect
      .poll(() => apply(job(`kueue-${made++}`, naming('nope'))), { timeout: 30_000 })
      .toEqual([expect.stringContaining('queue "nope" does not exist')]);
    expect(await apply(job('kueue-right', naming('a')))).toEqual([]);
  });

  it('blocks nothing while the webhook is down', async () => {
    await bobbin.kill();
    const misspelt = pod('late', { annotations: { 'bobbin.io/qeue': 'a' } });
    expect(await apply(job('late', { annotations: QUEUE }), misspelt)).toEqual([]);
    expect(await apply(job('late-queue', {}, { annotations: { 'bobbin.io/queue': 'nope' } }))).toEqual([]);
    await cluster.api.patch(`/api/v1/namespaces/${NAMESPACE}/configmaps/${RELEASE}`, { data: { more: 'x' } });
  });
});
