import { describe, expect, it } from 'vitest';
import { node, nodes, pod, pods } from '../harness/index.js';
import { claim, storageClass, volume, withDisk } from '../harness/storage.js';
import { eventually, on, useStage } from '../scheduling/stage.js';
import { HOST, ZONE } from './random-cluster.js';

const stage = await useStage({ controllerManager: true });
const { cluster } = stage;

const queues = [
  { name: 'borrower', capacity: '25%' },
  { name: 'owner', capacity: '75%' },
];
const reclaim = { enabled: true, grace: '500ms' };
const labels = { job: 'x' };
const peers = (topologyKey: string) => ({ topologyKey, labelSelector: { matchLabels: labels } });
const required = (term: object) => ({ requiredDuringSchedulingIgnoredDuringExecution: [term] });
const apart = { affinity: { podAntiAffinity: required(peers(HOST)) } };
const lapses = () => stage.bobbin.metric('bobbin_grants_lapsed_total');
const nodesOf = (bindings: { node: string }[]) => bindings.map(({ node }) => node).sort();

function withPort(made: any): any {
  made.spec.containers[0].ports = [{ containerPort: 29500, hostPort: 29500 }];
  return made;
}

describe('a pod that may not use the only node with room', () => {
  const claimant = (spec: object) => pod('claimant', { queue: 'owner', cpu: 2, labels, spec });
  const barred = {
    'anti-affinity': [claimant(apart)],
    spread: [
      claimant({ topologySpreadConstraints: [{ ...peers(HOST), maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }] }),
    ],
    'a host port': [withPort(claimant({}))],
    'a local volume': [
      storageClass('local'),
      volume('local', { key: HOST, values: ['full'] }, { storageClassName: 'local' }),
      claim('data', 'default', { storageClassName: 'local' }),
      claimant({ volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] }),
    ],
  };

  /** A borrower fills one node. On the other, a pod that is not Bobbin's holds the label, the port and the disk. */
  async function open(config: object): Promise<void> {
    await stage.open({ nodes: [node('full', { cpu: 4 }), node('roomy', { cpu: 4 })], config: { queues, ...config } });
    await cluster.create(withDisk(withPort(pod('other', { labels, spec: { nodeName: 'roomy' } }))));
    await stage.place(pod('borrowed', { queue: 'borrower', cpu: 4, ...on('full') }));
  }

  async function submit(objects: any[]): Promise<any> {
    const storage = await cluster.create(objects.slice(0, -1));
    for (const each of storage.filter(({ kind }) => kind === 'PersistentVolume')) {
      await eventually(() => cluster.api.get(each)).toMatchObject({ status: { phase: 'Available' } });
    }
    return (await cluster.create(objects.at(-1)))[0];
  }

  it.for(Object.keys(barred))('because of %s reserves on the other, is starved, and reclaims there', async (cause) => {
    await open({});
    const waiter = await submit(barred[cause]);
    expect(await stage.waitsFor(waiter, 'reserved')).toMatchObject({ message: expect.stringContaining('full') });
    expect(await stage.gauge('pending', 'root.owner')).toBe(2);
    expect(await stage.bobbin.metric('bobbin_queue_starved_pods', { queue: 'root.owner' })).toBe(1);

    await stage.bobbin.configure({ queues, reclaim });
    expect(await stage.nodeOf(waiter)).toBe('full');
    expect(stage.history.removals()).toMatchObject([{ name: 'borrowed' }]);
    expect(await lapses()).toBe(0);
  });

  it('because of a disk in use, which only kube-scheduler knows of, learns that and does the same', async () => {
    await open({});
    const waiter = await submit([withDisk(claimant({}))]);
    expect(await stage.waitsFor(waiter, 'reserved')).toMatchObject({ message: expect.stringContaining('full') });
    expect(await stage.gauge('pending', 'root.owner')).toBe(2);
    expect(await stage.bobbin.metric('bobbin_queue_starved_pods', { queue: 'root.owner' })).toBe(1);
    expect(await stage.nodeOf(await stage.place(pod('plain', { queue: 'owner' })))).toBe('roomy');

    await stage.bobbin.configure({ queues, reclaim });
    expect(await stage.nodeOf(waiter)).toBe('full');
    expect(stage.history.removals()).toMatchObject([{ name: 'borrowed' }]);
  });
});

describe('a gang', () => {
  const gang = (name: string, size: number, options: object) =>
    pods(name, size, { queue: 'owner', app: name, gangSize: size, labels, ...options });

  it('of one pod to a node has one victim on each', async () => {
    await stage.open({ nodes: nodes('node', 3, { cpu: 4 }), config: { queues, reclaim } });
    await cluster.createAtOnce(pods('borrowed', 12, { queue: 'borrower' }));
    await cluster.bound('borrowed');
    await cluster.create(gang('gang', 3, { spec: apart }));
    await stage.settlesAt('gang', 3);
    expect(nodesOf(stage.history.removals())).toEqual(['node-0', 'node-1', 'node-2']);
    expect(await lapses()).toBe(0);
  });

  it('that keeps to one zone takes the zone that can hold it, at the first try', async () => {
    const inZone = (zone: string, count: number) => nodes(zone, count, { labels: { [ZONE]: zone } });
    await stage.open({ nodes: [...inZone('a', 1), ...inZone('b', 3)], config: { queues } });
    await cluster.create(gang('gang', 3, { cpu: 8, spec: { affinity: { podAffinity: required(peers(ZONE)) } } }));
    await eventually(() => nodesOf(stage.history.bindings())).toEqual(['b-0', 'b-1', 'b-2']);
    expect(await lapses()).toBe(0);
  });

  it('starts at once beside another that wants the same host port, which follows it', async () => {
    await stage.open({ nodes: nodes('node', 8), config: { queues } });
    await cluster.createAtOnce([...gang('one', 8, {}), ...gang('two', 8, {})].map(withPort));
    await stage.settlesAt('', 8);
    const first = await stage.running();
    expect(new Set(first.map((name) => name.split('-')[0])).size).toBe(1);
    expect(await stage.gauge('allocated', 'root.owner')).toBe(8);

    await Promise.all(first.map((name) => cluster.finish(pod(name))));
    await eventually(() => stage.history.bindings()).toHaveLength(16);
    expect(await lapses()).toBe(0);
  });
});

it('charges only those of 200 pods, one to a node, that run, and starts a pod behind them', async () => {
  await stage.open({ nodes: nodes('node', 4), config: { queues } });
  await cluster.createAtOnce(pods('single', 200, { queue: 'owner', labels, spec: apart }));
  await stage.settlesAt('single', 4);
  expect(await stage.gauge('allocated', 'root.owner')).toBe(4);
  expect(await stage.gauge('pending', 'root.owner')).toBe(196);
  expect((await stage.reason(pod('single-199'))).message).toContain('anti-affinity to `job=x`');

  await stage.place(pod('plain', { queue: 'owner' }));
  expect(await stage.bobbin.metric('bobbin_verb_seconds_count', { verb: 'filter' })).toBe(5);
  expect(await lapses()).toBe(0);
});

it('uses an empty node with a PreferNoSchedule taint only when no other will do', async () => {
  const taints = [{ key: 'DeletionCandidateOfClusterAutoscaler', value: '1', effect: 'PreferNoSchedule' }];
  await stage.open({ nodes: [node('leaving', { spec: { taints } }), node('staying', { cpu: 3 })], config: { queues } });
  for (const each of pods('p', 4, { queue: 'owner' })) await stage.place(each);
  await eventually(() => stage.history.bindings().map(({ node }) => node)).toEqual([
    'staying',
    'staying',
    'staying',
    'leaving',
  ]);
});
