import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import express from 'express';
import { type Cluster, until } from '../harness/index.js';

/**
 * The nodes that a stock kube-scheduler offers an extender for each of these pods, by name. The extender passes none,
 * so no pod is bound. The scheduler starts now, so it judges by a full cache.
 */
export async function offersFor(cluster: Cluster, pods: any[]): Promise<Record<string, string[]>> {
  const offers = new Map<string, string[]>();
  const app = express().post('/filter', express.json({ limit: '1mb' }), ({ body }, response) => {
    offers.set(body.Pod.metadata.name, body.NodeNames.sort());
    response.json({ NodeNames: [] });
  });
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const urlPrefix = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const scheduler = await cluster.runStockScheduler({
    percentageOfNodesToScore: 100,
    clientConnection: { qps: 1000, burst: 1000 },
    profiles: [{ plugins: { multiPoint: { disabled: [{ name: 'DefaultPreemption' }] } } }],
    extenders: [{ urlPrefix, filterVerb: 'filter', nodeCacheCapable: true }],
  });
  try {
    await until(
      'a verdict on every pod',
      async () => {
        const current = await cluster.pods();
        const refused = current.filter(({ status }) =>
          status.conditions?.some(({ reason }: any) => reason === 'Unschedulable'),
        );
        return refused.length === pods.length;
      },
      { interval: 300 },
    );
  } finally {
    await scheduler.kill();
    server.close();
  }
  return Object.fromEntries(pods.map(({ metadata: { name } }) => [name, offers.get(name) ?? []]));
}
