import { describe, expect, it } from 'vitest';
import { nodes, pod, pods, until } from '../harness/index.js';
import { eventually, namesOf, nextSecond, useStage } from '../scheduling/stage.js';
import { job } from '../scheduling/workloads.js';

const stage = await useStage({ controllerManager: true });
const { cluster } = stage;

const config = { queues: [{ name: 'a' }, { name: 'b' }] };
const succeeded = async (one) => (await cluster.api.get(one)).status.succeeded;

describe('workers', () => {
  it('take no room while their driver waits', async () => {
    await stage.open({ nodes: nodes('node', 2, { cpu: 4 }), config });
    const holders = await cluster.create(pods('holder', 2, { queue: 'b', cpu: 3 }));
    await cluster.bound('holder');
    const ray = (type) => ({ 'ray.io/cluster': 'ray', 'ray.io/node-type': type });
    await cluster.create(pod('ray-head', { queue: 'a', cpu: 4, labels: ray('head') }));
    await cluster.create(pods('ray-worker', 4, { queue: 'a', labels: ray('worker') }));
    await stage.hasWaiting(5);
    await stage.settlesAt('ray', 0);

    for (const holder of holders) await cluster.finish(holder);
    await cluster.bound('ray', 5);
  });
});

describe('a pod that a pod owns', () => {
  function ownedBy({ metadata: { name, uid } }, owned) {
    owned.metadata.ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name, uid, controller: true }];
    return owned;
  }
  const chargeOf = async (one) => {
    const { annotations } = (await stage.place(one)).metadata;
    return [annotations['bobbin.io/charged-queue'], annotations['bobbin.io/charged-app']];
  };

  it("takes a managed owner's queue and application, unless it names its own", async () => {
    await stage.open({ nodes: nodes('node', 1), config });
    const notebook = await stage.place(pod('notebook', { queue: 'a' }));
    const executor = { labels: { 'spark-app-selector': 'spark-1', 'spark-role': 'executor' } };
    expect(await chargeOf(ownedBy(notebook, pod('executor', executor)))).toEqual(['root.a', 'pod/notebook']);
    expect(await chargeOf(ownedBy(notebook, pod('unlabelled')))).toEqual(['root.a', 'pod/notebook']);
    expect(await chargeOf(ownedBy(notebook, pod('named', { app: 'own' })))).toEqual(['root.a', 'own']);
    expect((await chargeOf(ownedBy(notebook, pod('elsewhere', { queue: 'b' }))))[0]).toBe('root.b');

    const [outsider] = await cluster.create(pod('outsider'));
    const [stray] = await cluster.create(ownedBy(outsider, pod('stray')));
    expect(stray.spec.schedulerName).toBe('default-scheduler');
  });
});

describe('a Job that runs its pods one at a time', () => {
  const serial = (name) => job(name, 3, { queue: 'a', life: 500 }, { parallelism: 1 });

  it('finishes in a stopped queue, as does a pod that was accepted earlier', async () => {
    const queue = { name: 'a', max: { cpu: 1 } };
    await stage.open({ nodes: nodes('node', 1), config: { queues: [queue] } });
    const [steps] = await cluster.create(job('steps', 3, { queue: 'a' }, { parallelism: 1 }));
    await cluster.bound('steps', 1);
    await cluster.create(pod('accepted', { queue: 'a', life: 100 }));
    await stage.hasWaiting(1);
    await stage.bobbin.configure({ queues: [{ ...queue, state: 'stopped' }] });
    await expect(cluster.create(pod('late', { queue: 'a' }))).rejects.toThrow('stopped');

    const running = async () => (await cluster.pods('steps')).find(({ status }) => status.phase === 'Running');
    for (let step = 0; step < 3; step++) await cluster.finish(await until('the next step to run', running));
    await eventually(() => succeeded(steps)).toBe(3);
    await eventually(() => stage.history.bindings('accepted')).toHaveLength(1);
  });

  it('keeps its place under maxRunningApps between two pods', async () => {
    await stage.open({ nodes: nodes('node', 1), config: { queues: [{ name: 'a', maxRunningApps: 1 }] } });
    await cluster.create(serial('first'));
    await cluster.bound('first', 1);
    await nextSecond();
    await cluster.create(serial('second'));
    await eventually(() => stage.history.bindings()).toHaveLength(4);
    const jobs = namesOf(stage.history.bindings()).map((name) => name.split('-')[0]);
    expect(jobs).toEqual(['first', 'first', 'first', 'second']);
  });
});
