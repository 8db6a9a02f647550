import { expect, it, vi } from 'vitest';
import { ApiError } from '../../src/kube/api/api-error.js';
import { node, pod, replica } from './replica.js';

const term = { topologyKey: 'host', labelSelector: {}, namespaceSelector: { matchLabels: { tier: 'prod' } } };
const affinity = { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
const shop = (tier) => ({ metadata: { name: 'shop', labels: { tier } } });

/** A pod of the namespace `shop` runs on n2, and `p` must run beside a pod of a production namespace. */
async function start(denied = new Map<string, number>()) {
  const parts = replica();
  const { cluster, runtime, time } = parts;
  const list = cluster.list.bind(cluster);
  cluster.list = (resource) =>
    denied.has(resource) ? Promise.reject(new ApiError(denied.get(resource), 'no')) : list(resource);
  for (const host of ['n1', 'n2']) cluster.put('nodes', node(host, {}, { host }));
  cluster.put('namespaces', shop('dev'));
  const peer = pod('peer', { queue: '', nodeName: 'n2' });
  cluster.put('pods', { ...peer, metadata: { ...peer.metadata, namespace: 'shop' } });
  cluster.put('pods', pod('p', { affinity }));
  runtime.start();
  await time.advance(100);
  return { ...parts, allowed: () => runtime.core.nodesFor('uid-p').sort() };
}

it('starts a pod when a namespace gains the label that its affinity selects', async () => {
  const { cluster, runtime, time } = await start();
  expect(cluster.writes).toEqual([]);
  cluster.put('namespaces', shop('prod'));
  await time.advance(100);
  expect(runtime.core.pod('uid-p')).toMatchObject({ state: 'granted', node: 'n2' });
});

it('does without what it may not read, says so once, and takes it up when it may', async () => {
  const denied = new Map([
    ['namespaces', 403],
    ['storageclasses', 403],
  ]);
  const { runtime, time, logs, allowed } = await start(denied);
  expect([runtime.ready, allowed()]).toEqual([true, ['n1', 'n2']]);
  await time.advance(60_000);
  expect(
    logs
      .filter(({ message }) => message.startsWith('cannot read'))
      .map(({ resource }) => resource)
      .sort(),
  ).toEqual([...denied.keys()]);

  denied.clear();
  await time.advance(10_000);
  expect(runtime.core.podSpec('uid-p').relations.affinity).toHaveLength(1);
  expect(allowed()).toEqual([]);
});

it('is not ready while such a list fails for another cause', async () => {
  const { runtime } = await start(new Map([['namespaces', 500]]));
  expect(runtime.ready).toBe(false);
});

it('tells the core of disruption budgets, and of those that go while the watch is down', async () => {
  const { cluster, runtime, time } = await start();
  const [set, remove] = [vi.spyOn(runtime.core, 'setBudget'), vi.spyOn(runtime.core, 'removeBudget')];
  const budget = (name, selector?) => ({
    metadata: { name, uid: name, namespace: 'shop' },
    spec: { selector },
    status: { disruptionsAllowed: 2 },
  });
  for (const name of ['a', 'b', 'c', 'kept']) cluster.put('poddisruptionbudgets', budget(name, {}));
  await time.advance(100);
  expect(set).toHaveBeenCalledWith({ uid: 'a', namespace: 'shop', labels: [], allowed: 2 });

  cluster.put('poddisruptionbudgets', budget('a'));
  cluster.delete('poddisruptionbudgets', 'b');
  await time.advance(100);
  expect(remove.mock.calls.flat()).toEqual(['a', 'b']);
  cluster.whileWatchIsDown('poddisruptionbudgets', () => cluster.delete('poddisruptionbudgets', 'c'));
  await time.advance(10_000);
  expect(new Set(remove.mock.calls.flat())).toEqual(new Set(['a', 'b', 'c']));
});
