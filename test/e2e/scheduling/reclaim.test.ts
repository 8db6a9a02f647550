import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { node, nodes, pod, pods } from '../harness/index.js';
import { eventually, namesOf, nextSecond, on, useStage } from './stage.js';
import { deployment, priorityClass } from './workloads.js';

const stage = await useStage({ controllerManager: true });
const { cluster } = stage;

const EVICT_AT = 'bobbin.io/evict-at';
const halves = [
  { name: 'borrower', capacity: '50%' },
  { name: 'owner', capacity: '50%' },
];
const reclaiming = (grace: string, queues: object[] = halves) => ({ reclaim: { enabled: true, grace }, queues });
const evictions = (reason: string) => stage.bobbin.metric('bobbin_evictions_total', { reason });
const deadlineOf = async (one: any) => (await cluster.api.get(one)).metadata.annotations[EVICT_AT];

/** Fills a node of 4 CPUs with pods of the borrower, and gives the newest. */
async function borrowAll(): Promise<any> {
  await cluster.create(pods('old', 3, { queue: 'borrower' }));
  await cluster.bound('old');
  await nextSecond();
  return stage.place(pod('newest', { queue: 'borrower' }));
}

describe('a queue under its guarantee', () => {
  const small = [node('node', { cpu: 4 })];

  it('has the newest borrower warned, then evicted at the deadline, and takes its room', async () => {
    await stage.open({ nodes: small, config: reclaiming('3s') });
    const victim = await borrowAll();
    await cluster.create(pod('queued', { queue: 'borrower' }));
    const claimed = Date.now();
    const [claimant] = await cluster.create(pod('claimant', { queue: 'owner' }));
    await eventually(() => deadlineOf(victim)).toBeDefined();
    const deadline = Date.parse(await deadlineOf(victim));
    // The annotation may be cut to the second.
    expect(deadline).toBeGreaterThan(claimed + 2000);
    expect((await stage.event(victim, 'EvictionWarning')).message).toContain('pod default/claimant needs');

    await stage.whenBound(claimant);
    await stage.event(victim, 'Evicted');
    expect(namesOf(stage.history.removals())).toEqual(['newest']);
    expect(stage.history.removals()[0].at).toBeGreaterThanOrEqual(deadline);
    expect(stage.history.bindings('queued')).toEqual([]);
    expect(await evictions('guarantee')).toBe(1);
    expect(await stage.bobbin.metric('bobbin_eviction_warnings_total')).toBe(1);
    await eventually(() => stage.bobbin.metric('bobbin_claim_to_start_seconds_count')).toBe(1);
  });

  it('spares a warned pod when the need passes', async () => {
    await stage.open({ nodes: small, config: reclaiming('1m') });
    const victim = await borrowAll();
    const [claimant] = await cluster.create(pod('claimant', { queue: 'owner' }));
    await eventually(() => deadlineOf(victim)).toBeDefined();

    await cluster.finish(pod('old-0'));
    await stage.whenBound(claimant);
    await stage.event(victim, 'Spared');
    await eventually(() => deadlineOf(victim)).toBeUndefined();
    expect(stage.history.removals()).toEqual([]);
  });

  it('works around a disruption budget', async () => {
    await stage.open({ nodes: nodes('node', 2, { cpu: 2 }), config: reclaiming('500ms') });
    await stage.place(pod('exposed', { queue: 'borrower', cpu: 2 }));
    await nextSecond();
    const labels = { shielded: 'yes' };
    const shielded = await stage.place(pod('shielded', { queue: 'borrower', cpu: 2, labels }));
    const [budget] = await cluster.create({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: 'shield', namespace: 'default' },
      spec: { minAvailable: 1, selector: { matchLabels: labels } },
    });
    const statusOfBudget = async () => (await cluster.api.get(budget)).status;
    await eventually(statusOfBudget).toMatchObject({ currentHealthy: 1, disruptionsAllowed: 0 });

    await stage.place(pod('claimant', { queue: 'owner', cpu: 2 }));
    expect(namesOf(stage.history.removals())).toEqual(['exposed']);
    expect((await stage.event(shielded, 'PassedOver')).message).toContain('PodDisruptionBudget');
    expect(await deadlineOf(shielded)).toBeUndefined();
    expect(await stage.bobbin.metric('bobbin_victims_passed_over_total', { cause: 'blocked' })).toBe(1);
  });

  it('passes over a victim that never finishes terminating', async () => {
    await stage.open({
      nodes: nodes('node', 3, { cpu: 2 }),
      config: {
        reclaim: { enabled: true, grace: '0', stuckAfter: '1s' },
        queues: [{ name: 'borrower', capacity: { cpu: 2 } }, { name: 'owner' }],
      },
      kubelet: { removeAfter: ({ metadata }) => (metadata.name === 'stuck' ? Infinity : 0) },
    });
    const borrower = { queue: 'borrower', cpu: 2, spec: { terminationGracePeriodSeconds: 1 } };
    await cluster.create(pods('old', 2, borrower));
    await cluster.bound('old');
    await nextSecond();
    const stuck = await stage.place(pod('stuck', borrower));

    await stage.place(pod('claimant', { queue: 'owner', cpu: 2 }));
    expect(namesOf(stage.history.removals())).toEqual(['stuck', expect.stringMatching(/^old/)]);
    expect((await stage.event(stuck, 'PassedOver')).message).toContain('past its termination grace');
  });

  it("gets its room through a full parent, though the victims' Deployment recreates them at once", async () => {
    const organization = (name: string, leaf: string) => ({ name, capacity: '50%', queues: [{ name: leaf }] });
    const queues = [organization('sales', 'borrower'), organization('research', 'owner')];
    await stage.open({ nodes: nodes('node', 2, { cpu: 4 }), config: reclaiming('500ms', queues) });
    await cluster.create(deployment('web', 8, { queue: 'borrower' }));
    await cluster.bound('web', 8);

    await cluster.create(pods('claimant', 6, { queue: 'owner' }));
    await stage.settlesAt('claimant', 4);
    await stage.hasWaiting(6);
    await sleep(2000);
    expect(await evictions('guarantee')).toBe(4);
    expect(stage.history.bindings('web')).toHaveLength(8);
  });

  it('evicts at most once for a pod that kube-scheduler will never place', async () => {
    const grants = { lapseAfter: '1s', backoff: '200ms', maxBackoff: '200ms' };
    await stage.open({ nodes: small, config: { ...reclaiming('0'), grants } });
    await cluster.create(deployment('web', 4, { queue: 'borrower' }));
    await cluster.bound('web', 4);

    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'missing' } }];
    await cluster.create(pod('claimant', { queue: 'owner', spec: { volumes } }));
    // If it was ungated before its victim left, its verdict is no news, and a preemptor's grant is then kept for 30 s.
    await expect.poll(() => stage.history.bindings('web'), { timeout: 60_000 }).toHaveLength(5);
    // Time for several more grants to lapse.
    await sleep(4000);
    expect(await evictions('guarantee')).toBe(1);
    expect(await stage.running('web')).toHaveLength(4);
  });

  it('takes a gang whole, once', async () => {
    await stage.open({ nodes: nodes('node', 2, { cpu: 10 }), config: reclaiming('500ms') });
    await cluster.create(pods('gang', 6, { queue: 'borrower', app: 'g', gangSize: 6, cpu: 2 }));
    await cluster.bound('gang');
    await cluster.create(pods('owned', 4, { queue: 'owner', cpu: 2 }));
    await cluster.bound('owned');

    await stage.place(pod('claimant', { queue: 'owner', cpu: 2 }));
    await stage.settlesAt('gang', 0);
    expect(await evictions('guarantee')).toBe(6);
  });

  it('evicts nobody while reclaim is off or only observes, and says so', async () => {
    await stage.open({ nodes: small, config: { queues: halves } });
    const victim = await borrowAll();
    const [claimant] = await cluster.create(pod('claimant', { queue: 'owner' }));
    const reason = async () => (await stage.reason(claimant)).message;
    await eventually(reason).toContain('under its guarantee while others borrow, but reclaim is off');
    expect(await stage.bobbin.metric('bobbin_queue_starved_pods', { queue: 'root.owner' })).toBe(1);

    await stage.bobbin.configure({ reclaim: { enabled: true, observeOnly: true, grace: '0' }, queues: halves });
    await stage.event(victim, 'WouldEvict');
    await eventually(reason).toContain('reclaim only observes');
    await stage.settlesAt('', 4);
    expect(stage.history.removals()).toEqual([]);
  });
});

describe('a higher priority', () => {
  const urgent = { priorityClassName: 'urgent' };

  it('reclaims from a lower one in its own leaf', async () => {
    await cluster.api.apply(priorityClass('urgent', 100));
    await stage.open({ nodes: [node('node', { cpu: 4 })], config: reclaiming('0', [{ name: 'borrower' }]) });
    await borrowAll();
    await stage.place(pod('claimant', { queue: 'borrower', spec: urgent }));
    expect(namesOf(stage.history.removals())).toEqual(['newest']);
    expect(await evictions('priority')).toBe(1);
  });

  it("takes nothing from a queue within its guarantee, even with kube-scheduler's preemption on", async () => {
    await cluster.api.apply(priorityClass('urgent', 100));
    const values = { scheduler: { preemption: true } };
    await stage.open({ nodes: nodes('node', 2, { cpu: 2 }), config: reclaiming('0'), values });
    await stage.place(pod('modest', { queue: 'owner', cpu: 2, ...on('node-0') }));
    await stage.place(pod('urgent-0', { queue: 'borrower', cpu: 2, spec: urgent }));
    await cluster.create(pod('urgent-1', { queue: 'borrower', cpu: 2, spec: urgent }));
    await eventually(() => stage.bobbin.metric('bobbin_verb_seconds_count', { verb: 'preempt' })).toBeGreaterThan(0);
    await stage.settlesAt('urgent', 1);
    expect(stage.history.removals()).toEqual([]);
  });
});
