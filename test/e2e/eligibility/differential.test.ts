import { expect, it } from 'vitest';
import { Cache } from '../../../src/kube-scheduler/cache.js';
import { feasibleNodes } from '../../../src/kube-scheduler/filters.js';
import { toNodeSpec } from '../../../src/kube/objects/node.js';
import { toPodSpec } from '../../../src/kube/objects/pod.js';
import { Dice } from '../../faults/dice.js';
import { useCluster } from '../cluster-fixture.js';
import { holdsRoom, pathOf } from '../harness/index.js';
import { offersFor } from './offers.js';
import { namespaceLabels, NAMESPACES, podLabels, randomNode, randomPod } from './random-cluster.js';
import { mountVolumes, randomClasses, randomVolume } from './random-storage.js';
import { watchingCore } from './watching-core.js';

const cluster = await useCluster();
const { api } = cluster;

const FIRST = Number(process.env.SEED ?? 1);
const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 3) }, (_, index) => FIRST + index);
const NEWCOMERS = 100;

/** The cluster as it is now, in the model of kube-scheduler that the simulator and the demo run. */
async function modelled(): Promise<Cache> {
  const cache = new Cache();
  for (const { metadata } of await api.list('/api/v1/namespaces')) cache.namespaces.set(metadata.name, metadata.labels);
  for (const node of await api.list('/api/v1/nodes')) cache.setNode(toNodeSpec(node));
  for (const pod of await cluster.pods()) if (holdsRoom(pod)) cache.place(toPodSpec(pod), pod.spec.nodeName);
  return cache;
}

function disagreements(pods: any[], offers: Record<string, string[]>, nodesFor: (pod: any) => string[]): object[] {
  return pods.flatMap((pod) => {
    const { name, namespace, labels } = pod.metadata;
    const [allowed, offered] = [nodesFor(pod).sort().join(), offers[name].join()];
    const { nodeSelector, affinity, topologySpreadConstraints: spread, volumes } = pod.spec;
    const asks = JSON.stringify({ namespace, labels, nodeSelector, ...affinity, spread, volumes });
    return allowed === offered ? [] : [{ name, allowed, offered, asks }];
  });
}

async function populate(dice: Dice) {
  for (const name of NAMESPACES) await cluster.namespace(name, namespaceLabels(dice));
  const nodes = await cluster.createAtOnce(dice.times(6, 12, (index) => randomNode(dice, `node-${index}`)));
  const names = nodes.map(({ metadata }) => metadata.name);
  await cluster.create(randomClasses(dice));
  const volumes = await cluster.createAtOnce(dice.times(12, 20, (index) => randomVolume(dice, `free-${index}`, names)));
  for (const each of volumes) await api.patch(`${pathOf(each)}/status`, { status: { phase: 'Available' } });
  const residents = dice.times(10, 50, (index) => randomPod(dice, `resident-${index}`, dice.pick(names)));
  // Bobbin counts its own pods and those of other schedulers alike.
  for (const { metadata, spec } of residents.filter(() => dice.chance(0.5))) {
    [metadata.annotations['bobbin.io/queue'], spec.schedulerName] = ['a', 'bobbin'];
  }
  return { nodes, names, volumes, residents: await cluster.createAtOnce(residents) };
}

/** Pods end, leave and are relabelled; so are namespaces and nodes; and volumes are taken. */
async function disturb(dice: Dice, { nodes, volumes, residents }: Awaited<ReturnType<typeof populate>>) {
  const replace = (object, path, value) => api.patch(object, [{ op: 'add', path, value }], 'json');
  const changes = [
    (pod) => cluster.finish(pod),
    (pod) => cluster.delete(pod),
    (pod) => api.delete(pod, { gracePeriodSeconds: 3600 }),
    (pod) => replace(pod, '/metadata/labels', podLabels(dice)),
  ];
  for (const pod of residents) if (dice.chance(0.5)) await dice.pick(changes)(pod);
  for (const name of NAMESPACES) await cluster.namespace(name, namespaceLabels(dice));
  for (const node of nodes.filter(() => dice.chance(0.3))) {
    const { metadata, spec } = randomNode(dice, node.metadata.name);
    await replace(node, '/metadata/labels', metadata.labels);
    await replace(node, '/spec', spec);
  }
  await cluster.delete(nodes.slice(0, dice.between(0, 1)));
  for (const volume of volumes.filter(() => dice.chance(0.3))) {
    await api.patch(volume, { spec: { claimRef: { namespace: 'default', name: 'other' } } });
  }
}

async function newcomers(dice: Dice, prefix: string, names: string[]): Promise<any[]> {
  const written = Array.from({ length: NEWCOMERS }, (_, index) => randomPod(dice, `${prefix}-${index}`));
  const storage = written.map((pod) => mountVolumes(dice, pod, names));
  const pods = await cluster.createAtOnce(written);
  // The claim of an ephemeral volume must be its pod's own.
  pods.forEach(({ metadata: { name, uid } }, index) => {
    for (const { kind, metadata } of storage[index]) {
      if (kind !== 'PersistentVolumeClaim') continue;
      metadata.ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name, uid, controller: true }];
    }
  });
  await cluster.createAtOnce(storage.flat());
  return pods;
}

it.for(SEEDS)(
  'allows a pod the nodes that kube-scheduler offers, before and after changes (seed %i)',
  async (seed, { annotate }) => {
    const dice = new Dice(seed, 'eligibility');
    const world = await populate(dice);
    const { core, specOf } = await watchingCore(cluster.plane.kubeconfig);

    for (const round of ['listed', 'watched']) {
      if (round === 'watched') await disturb(dice, world);
      const pods = await newcomers(dice, round, world.names);
      const offers = await offersFor(cluster, pods);
      const model = await modelled();
      await expect
        .poll(() => disagreements(pods, offers, (pod) => core.nodesFor(pod.metadata.uid)), { timeout: 5000 })
        .toEqual([]);
      expect(
        disagreements(pods, offers, (pod) => feasibleNodes(model, specOf(pod))),
        'the model',
      ).toEqual([]);

      const answers = new Set(Object.values(offers).map(String)).size;
      await annotate(`${round}: ${answers} different sets of nodes for ${pods.length} pods`);
      expect(answers).toBeGreaterThan(8);
      await cluster.delete(pods);
    }
  },
);
