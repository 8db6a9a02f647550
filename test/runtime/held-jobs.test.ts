import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/config/load.js';
import { namespaceSource, sharedReadings } from '../../src/http/status/namespace-source.js';
import { WaitTally } from '../../src/http/status/wait-tally.js';
import { ApiError } from '../../src/kube/api/api-error.js';
import { configOf, node, pod, replica } from './replica.js';

const MINUTE = 60_000;

/** The queue `a` is at its max, and every Job behind another pod stays held. */
async function setUp(config = '') {
  const parts = replica();
  const { cluster, time, clock, runtime, logs } = parts;
  const settings = parseConfig(`${configOf()}\njobs: { podsAhead: 1 }\n${config}`, 'test.yaml').settings;
  cluster['getJob'] = async ({ name }) => cluster.get('jobs', name) ?? Promise.reject(new ApiError(404, 'not found'));
  cluster['patchJob'] = async ({ name }, _, { suspend }) => {
    const job = cluster.get('jobs', name);
    cluster.put('jobs', { ...job, metadata: { ...job.metadata, annotations: {} }, spec: { ...job.spec, suspend } });
  };
  const now = () => new Date(Math.floor(clock.now() / 1000) * 1000).toISOString();
  const submit = async (name, { spec = {}, labels = {}, queue = 'a' }: any = {}) => {
    const { metadata, spec: written } = pod(name, { queue, schedulingGates: undefined, ...spec });
    const job: any = {
      metadata: { namespace: 'ns', name, uid: `job-${name}`, creationTimestamp: now(), labels },
      spec: { parallelism: 3, template: { metadata: { annotations: metadata.annotations }, spec: written } },
    };
    const isHeld = runtime.holdsJob(job);
    if (isHeld) [job.spec.suspend, job.metadata.annotations] = [true, { 'bobbin.io/held': 'true' }];
    cluster.put('jobs', job);
    await time.advance(3000);
    return isHeld;
  };
  runtime.configure(settings);
  runtime.start();
  await time.advance(10);
  for (const name of ['running', 'waiting']) cluster.put('pods', pod(name, { requests: { cpu: '4' } }));
  await time.advance(100);
  parts.schedule('running');
  await time.advance(100);
  const finished = () => logs.filter(({ message }) => message === 'finished');
  const isSuspended = (name) => cluster.get('jobs', name).spec.suspend;
  return { ...parts, now, submit, finished, isSuspended };
}

describe('a held Job', () => {
  it.each<[string, (cluster: any, now: string) => void]>([
    ['at once', (cluster) => cluster.delete('jobs', 'sweep')],
    ['while the watch is down', (cluster) => cluster.whileWatchIsDown('jobs', () => cluster.delete('jobs', 'sweep'))],
    [
      'in the foreground',
      (cluster, deletionTimestamp) => {
        const job = cluster.get('jobs', 'sweep');
        cluster.put('jobs', { ...job, metadata: { ...job.metadata, deletionTimestamp } });
        cluster.delete('jobs', 'sweep');
      },
    ],
  ])('that is deleted %s has one record, with its wait and no pods', async (_, remove) => {
    const { submit, cluster, time, now, finished } = await setUp();
    expect(await submit('sweep')).toBe(true);
    await time.advance(10 * MINUTE);
    remove(cluster, now());
    await time.advance(2 * MINUTE);
    expect(finished()).toMatchObject([{ job: 'sweep', queue: 'root.a', outcome: 'deleted', pods: { deleted: 0 } }]);
    expect(finished()[0].longestWait).toBeCloseTo(603, -1);
  });

  it('has its wait counted from its creation, by a process that never saw it held', async () => {
    const { cluster, time, now, finished } = await setUp();
    const metadata = { namespace: 'ns', name: 'sweep', uid: 'job-sweep', creationTimestamp: now() };
    await time.advance(10 * MINUTE);
    const made: any = pod('sweep-0', { nodeName: 'n1', schedulingGates: undefined });
    made.metadata.creationTimestamp = now();
    made.metadata.ownerReferences = [{ ...metadata, apiVersion: 'batch/v1', kind: 'Job', controller: true }];
    cluster.put('pods', made);
    await time.advance(MINUTE);
    cluster.put('pods', { ...made, status: { phase: 'Succeeded' } });
    cluster.put('jobs', { metadata, status: { conditions: [{ type: 'Complete', status: 'True' }] } });
    await time.advance(MINUTE);
    expect(finished()).toMatchObject([{ job: 'sweep', longestWait: 600 }]);
  });

  it('is counted in a gauge until it is resumed', async () => {
    const { submit, metric, cluster, time } = await setUp();
    for (const name of ['first', 'second']) await submit(name);
    const before = await metric('bobbin_held_jobs', { queue: 'root.a' });
    cluster.delete('pods', 'waiting');
    await time.advance(3000);
    expect([before, await metric('bobbin_held_jobs', { queue: 'root.a' })]).toEqual([2, 1]);
  });

  it("counts as all its pods in a tenant's view, and in a list's tally", async () => {
    const { submit, runtime, clock } = await setUp();
    await submit('sweep');
    const source = namespaceSource(
      runtime.core,
      sharedReadings(runtime.core, () => clock.monotonic()),
      'ns',
    );
    const tally = new WaitTally();
    tally.add(runtime.core.brief('job-sweep')!);
    const inGroups = [...(await source.waitGroups())].reduce((total, { pods }) => total + pods, 0);
    expect([(await source.summary()).waitingPods, inGroups, tally.counts[0].pods]).toEqual([4, 4, 3]);
  });

  it("waits in the queue that Kueue's label names, where that is adopted", async () => {
    const { submit, runtime, time, isSuspended } = await setUp('adopt: { from: [kueue] }');
    expect(await submit('sweep', { queue: '', labels: { 'kueue.x-k8s.io/queue-name': 'a' } })).toBe(true);
    await time.advance(MINUTE);
    expect([isSuspended('sweep'), runtime.core.pod('job-sweep')]).toMatchObject([true, { queue: 'root.a' }]);
  });

  it('may use only the nodes of its volume, which is bound while it waits', async () => {
    const { submit, runtime, cluster, time, isSuspended } = await setUp();
    cluster.put('nodes', node('n2', {}, { disk: 'here' }));
    await submit('sweep', { spec: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] } });
    const matchExpressions = [{ key: 'disk', operator: 'In', values: ['here'] }];
    const nodeAffinity = { required: { nodeSelectorTerms: [{ matchExpressions }] } };
    cluster.put('persistentvolumes', { metadata: { name: 'pv' }, spec: { nodeAffinity } });
    const claim = { metadata: { namespace: 'ns', name: 'data' }, spec: { volumeName: 'pv' } };
    cluster.put('persistentvolumeclaims', { ...claim, status: { phase: 'Bound' } });
    await time.advance(1000);
    expect([isSuspended('sweep'), runtime.core.nodesFor('job-sweep')]).toEqual([true, ['n2']]);
  });
});
