import { describe, expect, it } from 'vitest';
import { node, nodes, pathOf, pod, pods } from '../harness/index.js';
import { withDisk } from '../harness/storage.js';
import { eventually, on, useStage } from './stage.js';

const stage = await useStage();
const { cluster } = stage;

const queues = [{ name: 'a' }];
const nominationOf = async (one: any) => (await cluster.api.get(one)).status.nominatedNodeName;

/** Only kube-scheduler knows that the pod's volume claim is missing. */
function unplaceable(one: any) {
  one.spec.volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'missing' } }];
  return one;
}

it("a gang that lapses three times tells every member kube-scheduler's cause, and whose it is", async () => {
  const grants = { lapseAfter: '1s', backoff: '500ms', maxBackoff: '1s' };
  await stage.open({ nodes: nodes('node', 2), config: { queues, grants } });
  const members = pods('gang', 3, { queue: 'a', app: 'g', gangSize: 3 });
  unplaceable(members[1]);
  await cluster.create(members);
  for (const member of members) {
    let reason;
    await eventually(async () => (reason = await stage.reason(member))?.details.lapses ?? 0).toBeGreaterThanOrEqual(3);
    expect(reason.details.verdict).toMatch(/^0\/2 nodes are available: persistentvolumeclaim "missing" not found\.$/);
    expect(reason.details.culprit).toBe(member === members[1] ? undefined : 'default/gang-1');
  }
});

it("a pod that Bobbin refuses while it backs off keeps kube-scheduler's cause", async () => {
  await stage.open({ nodes: [node('node')], config: { queues, grants: { backoff: '1m' } } });
  const holder = await stage.place(withDisk(pod('holder', { queue: 'a' })));
  const members = pods('gang', 2, { queue: 'a', app: 'g', gangSize: 2 });
  withDisk(members[1]);
  await cluster.create(members);
  await stage.waitsFor(members[1], 'backoff');
  await cluster.api.delete(holder);
  await eventually(async () => (await cluster.api.get(members[1])).status.conditions[0].message).toContain('[bobbin]');
  expect((await stage.reason(members[1])).details.verdict).toMatch(/^[^[]*no available disk\.$/);
});

describe('a nomination', () => {
  it('is cleared when its grant lapses, and its room goes to the next pod', async () => {
    // First, since admission learns of it through a watch.
    const meek = { metadata: { name: 'meek' }, value: 0, preemptionPolicy: 'Never' };
    await cluster.api.create({ apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', ...meek });
    await cluster.createAtOnce([node('large', { cpu: 3 }), ...nodes('small', 100, { cpu: 1 })]);
    await stage.open({ config: { queues, grants: { backoff: '1m' } } });
    const options = {
      queue: 'a',
      cpu: 2,
      preferNodes: 'large',
      spec: { preemptionPolicy: 'Never', priorityClassName: 'meek' },
    };
    const [bad, good] = await cluster.create(unplaceable(pod('bad', options)), pod('good', { queue: 'a', cpu: 2 }));
    expect(await stage.nodeOf(good)).toBe('large');
    expect(await nominationOf(bad)).toBeUndefined();
    const cleared = { kind: 'clear-nomination', outcome: 'done' };
    await eventually(() => stage.bobbin.metric('bobbin_api_writes_total', cleared)).toBe(1);
  });

  it("is cleared by the next leader, unless it is stock preemption's", async () => {
    await stage.open({ nodes: [node('node')], config: { queues } });
    const waiters = await cluster.create(pods('waiter', 2, { queue: 'a', ...on('nowhere') }));
    await stage.bobbin.replica.bobbin.stop();
    for (const [index, manager] of ['kube-scheduler', 'bobbin'].entries()) {
      const path = `${pathOf(waiters[index])}/status?fieldManager=${manager}`;
      await cluster.api.patch(path, { status: { nominatedNodeName: 'node' } });
    }
    await stage.bobbin.replica.start();
    await eventually(() => nominationOf(waiters[1])).toBeUndefined();
    expect(await nominationOf(waiters[0])).toBe('node');
  });
});
