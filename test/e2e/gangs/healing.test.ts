import { describe, expect, it } from 'vitest';
import { nodes, pathOf, pod } from '../harness/index.js';
import { eventually, namesOf, useStage } from '../scheduling/stage.js';
import { deployment, job } from '../scheduling/workloads.js';

const stage = await useStage({ controllerManager: true });
const { cluster } = stage;

const gpus = (count) => ({ resources: { 'nvidia.com/gpu': count } });
const config = { queues: [{ name: 'a' }] };
const evict = (member) =>
  cluster.api.request('POST', `${pathOf(member)}/eviction`, {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name: member.metadata.name },
  });
const rolledOut = async (web) => {
  const { metadata, status } = await cluster.api.get(web);
  return status.observedGeneration === metadata.generation && status;
};

describe('a running gang', () => {
  it.each([
    ['fails', (member) => cluster.finish(member, 'Failed')],
    ['is evicted by a drain', evict],
  ])('gets the room back when a member %s, though a small pod has waited longer', async (_, lose) => {
    await stage.open({ nodes: nodes('node', 2, gpus(8)), config });
    await cluster.create(job('train', 2, { queue: 'a', gangSize: 2, ...gpus(8) }, { completionMode: 'Indexed' }));
    const [lost] = await cluster.bound('train', 2);
    await cluster.create(pod('small', { queue: 'a', ...gpus(1) }));
    await stage.hasWaiting(1);

    await lose(lost);
    await eventually(() => stage.history.bindings('train')).toHaveLength(3);
    expect(stage.history.bindings('small')).toEqual([]);
  });

  it('is rolled out by its Deployment', async () => {
    await stage.open({ nodes: nodes('node', 1), config });
    const [web] = await cluster.create(deployment('web', 2, { queue: 'a', gangSize: 2 }));
    await cluster.bound('web', 2);
    await cluster.api.patch(web, { spec: { template: { metadata: { labels: { version: '2' } } } } });
    await eventually(() => rolledOut(web)).toMatchObject({ replicas: 2, updatedReplicas: 2, readyReplicas: 2 });
    expect(stage.history.bindings('web')).toHaveLength(4);
  });

  it('stays in its required rack, with ranks side by side, when it starts and when it heals', async () => {
    const rack = (name, count) => nodes(name, count, { cpu: 2, labels: { rack: name } });
    await stage.open({ nodes: [...rack('narrow', 1), ...rack('fit', 2), ...rack('wide', 3)], config });
    const member = { queue: 'a', gangSize: 4, annotations: { 'bobbin.io/topology-required': 'rack' } };
    await cluster.create(job('train', 4, member, { completionMode: 'Indexed' }));
    const members = await cluster.bound('train', 4);
    const [first, second, third, fourth] = members.map(({ spec }) => spec.nodeName);
    expect([first, third].sort()).toEqual(['fit-0', 'fit-1']);
    expect([second, fourth]).toEqual([first, third]);

    await cluster.delete(members[0]);
    await eventually(() => stage.history.bindings('train')).toHaveLength(5);
    expect(stage.history.bindings('train')[4].node).toBe(first);
  });
});

describe('a gang whose stamps name its ReplicaSet', () => {
  /** Binds a pod as Bobbin did before a Deployment was one application. */
  function bindAsBefore(member) {
    const [{ name, uid }] = member.metadata.ownerReferences;
    const annotations = {
      'bobbin.io/charged-queue': 'root.a',
      'bobbin.io/charged-class': 'guaranteed',
      'bobbin.io/charged-user': 'default/default',
      'bobbin.io/charged-app': `replicaset/${name}/${uid.slice(0, 8)}`,
    };
    const binding = { metadata: { name: member.metadata.name, annotations }, target: { name: 'node-0' } };
    return cluster.api.request('POST', `${pathOf(member)}/binding`, { apiVersion: 'v1', kind: 'Binding', ...binding });
  }

  it('keeps running, heals and rolls out', async () => {
    const member = { queue: 'a', gangSize: 2 };
    const manifest = deployment('web', 2, member);
    manifest.spec.template.spec.schedulerName = 'bobbin';
    const [web] = await cluster.create(manifest);
    await eventually(() => cluster.pods('web')).toHaveLength(2);
    const [lost, survivor] = await cluster.pods('web');
    await Promise.all([lost, survivor].map(bindAsBefore));

    await stage.open({ nodes: nodes('node', 1), config: { ...config, reclaim: { enabled: true, grace: '0' } } });
    await eventually(() => stage.gauge('allocated', 'root.a')).toBe(2);
    await cluster.delete(lost);
    await stage.settlesAt('web', 2);
    expect(namesOf(stage.history.removals())).toEqual(namesOf([lost]));

    await cluster.api.patch(web, { spec: { template: { metadata: { labels: { version: '2' } } } } });
    await eventually(() => rolledOut(web)).toMatchObject({ replicas: 2, updatedReplicas: 2, readyReplicas: 2 });
  });
});
