import { describe, expect, it } from 'vitest';
import { useCluster } from '../cluster-fixture.js';
import { NAMESPACE, node, pod, render, until } from '../harness/index.js';

const cluster = await useCluster();
/** 36 CPU-seconds, which a pod of 8 CPUs uses in 4.5 s. */
const config = (hours = 0.01, rest = {}) => ({
  queues: [{ name: 'lab', budget: { hours: { cpu: hours }, whenSpent: 'hold' }, ...rest }, { name: 'other' }],
});

describe('a budget', () => {
  it('holds a queue once spent, through a restart, and a pause holds it after a raise', async () => {
    await cluster.create(node('node', { cpu: 10 }));
    const bobbin = await cluster.install({ lease: false, config: config() });
    const { replica } = bobbin;
    const waitsFor = (reason) =>
      until(reason, () => bobbin.metric('bobbin_waiting_pods', { queue: 'root.lab', reason }));
    await cluster.create(pod('first', { queue: 'lab', cpu: 8 }));
    const [first] = await cluster.bound('first', 1);
    const event = await until('an Event', async () => {
      const { items } = await cluster.api.get(`/apis/events.k8s.io/v1/namespaces/${NAMESPACE}/events`);
      return items.find(({ reason }) => reason === 'BudgetSpent');
    });
    expect(event.note).toMatch(/^Queue root.lab has used .* of cpu 0.01 hours a month, and starts nothing/);
    await cluster.create(pod('second', { queue: 'lab', cpu: 1 }));
    await waitsFor('budget-spent');
    await cluster.delete(first);
    await until('the room to be free', async () => (await bobbin.metric('bobbin_queue_allocated')) === 0);
    const used = await bobbin.metric('bobbin_queue_budget_used_hours');

    await replica.bobbin.stop();
    await replica.start();
    await cluster.create(pod('bystander', { queue: 'other', cpu: 1 }));
    await cluster.bound('bystander', 1);
    await waitsFor('budget-spent');
    expect(used).toBeGreaterThanOrEqual(0.01);
    expect(await bobbin.metric('bobbin_queue_budget_used_hours')).toBeCloseTo(used, 5);

    await bobbin.configure(config(100, { state: 'paused' }));
    await waitsFor('paused-queue');
    await bobbin.configure(config(100));
    await cluster.bound('second', 1);
  });

  it('is refused by the chart without the history', async () => {
    const history = { enabled: false };
    await expect(render({ history, config: config() })).rejects.toThrow('needs history.enabled: true');
    await expect(render({ history, config: { queues: [{ name: 'budget' }] } })).resolves.toBeDefined();
  });
});
