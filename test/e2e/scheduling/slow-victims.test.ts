import { describe, expect, it } from 'vitest';
import { node, nodes, pod, pods } from '../harness/index.js';
import { eventually, namesOf, nextSecond, useStage } from './stage.js';

const stage = await useStage({ controllerManager: true });
const { cluster } = stage;

const WEEK = 604_800;
const queues = [{ name: 'borrower', capacity: { cpu: 1 } }, { name: 'owner' }];
const borrower = { queue: 'borrower' };
const slow = { ...borrower, spec: { terminationGracePeriodSeconds: WEEK } };
const claim = () => stage.place(pod('claimant', { queue: 'owner' }));

describe('an old pod goes, behind 140 newer ones', () => {
  it.for([
    ['under a budget that allows none', [140]],
    ['under two budgets, which the API server refuses to weigh', [0, 1]],
  ] as const)('%s', { timeout: 120_000 }, async ([, minimums]) => {
    const config = { reclaim: { enabled: true, grace: '0', stuckAfter: '1s' }, queues };
    await stage.open({ nodes: nodes('node', 2, { cpu: 80 }), config });
    await cluster.create(pods('old', 20, borrower));
    await cluster.bound('old');
    await nextSecond();
    const labels = { shielded: String(minimums.length) };
    await cluster.create(pods('new', 140, { ...borrower, labels }));
    await cluster.bound('new');
    for (const [index, minAvailable] of minimums.entries()) {
      const [budget] = await cluster.create({
        apiVersion: 'policy/v1',
        kind: 'PodDisruptionBudget',
        metadata: { name: `shield-${minimums.length}-${index}`, namespace: 'default' },
        spec: { minAvailable, selector: { matchLabels: labels } },
      });
      await eventually(async () => (await cluster.api.get(budget)).status).toMatchObject({ currentHealthy: 140 });
    }

    await claim();
    expect(namesOf(stage.history.removals())).toEqual([expect.stringMatching(/^old/)]);
    expect(await stage.bobbin.metric('bobbin_victims_passed_over_total', { cause: 'blocked' })).toBeLessThan(3);
  });
});

describe('a termination grace of a week', () => {
  const open = (cpu: number) =>
    stage.open({
      nodes: [node('node', { cpu })],
      config: { reclaim: { enabled: true, grace: '0', maxTerminationGrace: '45s' }, queues },
      // A pod uses all of a long grace.
      kubelet: { removeAfter: ({ metadata }) => (metadata.deletionGracePeriodSeconds > 45 ? Infinity : 0) },
    });

  it.for(['running', 'being deleted'])('has another pod go, when the newest has it and is %s', async (state) => {
    await open(10);
    await cluster.create(pods('old', 9, borrower));
    await cluster.bound('old');
    await nextSecond();
    const newest = await stage.place(pod('newest', slow));
    if (state !== 'running') await cluster.api.delete(newest, { gracePeriodSeconds: WEEK });

    await claim();
    expect(await stage.running('old')).toHaveLength(8);
    const { deletionGracePeriodSeconds } = (await cluster.api.get(newest)).metadata;
    expect(deletionGracePeriodSeconds).toBe(state === 'running' ? undefined : WEEK);
  });

  it.for(['running', 'being deleted'])('is cut short, when all have it and are %s', async (state) => {
    await open(2);
    const all = await cluster.create(pods('slow', 2, slow));
    await cluster.bound('slow');
    for (const one of state === 'running' ? [] : all) await cluster.api.delete(one, { gracePeriodSeconds: WEEK });

    await claim();
    await eventually(() => stage.bobbin.metric('bobbin_evictions_total', { reason: 'guarantee' })).toBe(1);
  });
});
