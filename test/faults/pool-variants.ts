// Variants with the keys for pools. A reload would draw a config without them, so these seeds have none.
import type { QueueSettings, Settings } from '../../src/core/values/settings.js';
import { DEDICATED, GPU, UNITS, UNITS_A_GPU, ZONE, type Plan } from './plan.js';
import type { Variant } from './variants.js';

function keeping(plan: Plan, settings: Partial<Settings>): Plan {
  return { ...plan, settings: { ...plan.settings, ...settings }, without: [...(plan.without ?? []), 'reloaded'] };
}

/** Each zone is a pool. Queues order them and have totals, pods prefer one, and the second may need a toleration. */
export const pools: Variant = (dice, plan) => {
  const pooled = (queue: QueueSettings): QueueSettings => ({
    ...queue,
    ...(dice.chance(0.4) && { partitionOrder: dice.pick([['z0', 'z1'], ['z1', 'z0'], ['z1', 'z0'], ['z0'], ['z1']]) }),
    ...(dice.chance(0.4) && plan.nodes.length < 10 && { totalMax: { cpu: dice.between(3, 10) * 1000 } }),
    queues: queue.queues?.map(pooled),
  });
  const isSpot = dice.chance(0.3);
  const nodes = plan.nodes.map((node) => (isSpot && node.zone === 'z1' ? { ...node, isTainted: true } : node));
  const jobs = plan.jobs.map((job) => (dice.chance(0.3) ? { ...job, prefersZone: dice.pick(['z0', 'z1']) } : job));
  return keeping(
    { ...plan, nodes, jobs },
    {
      partitionLabel: ZONE,
      ...(isSpot && { partitionTolerations: { z1: [{ key: DEDICATED, operator: 'Exists' }] } }),
      queues: plan.settings.queues.map(pooled),
    },
  );
};

/** One queue lends none of a few CPUs. */
export const lending: Variant = (dice, plan) => {
  const keys = { capacity: { amounts: { cpu: dice.between(1, 2) * 1000 } }, lendingLimit: { percent: 0 } };
  const queues = plan.settings.queues.map((queue) => (queue.name === 'c' ? { ...queue, ...keys } : queue));
  return keeping(plan, { queues });
};

/** Each GPU counts as some units, and what was a max of GPUs is one of units. */
export const countedGpus: Variant = (_, plan) => {
  const inUnits = (queue: QueueSettings): QueueSettings => {
    const { [GPU]: gpus, ...rest } = queue.max && 'amounts' in queue.max ? queue.max.amounts : {};
    const max = gpus ? { amounts: { ...rest, [UNITS]: gpus * UNITS_A_GPU } } : queue.max;
    return { ...queue, max, queues: queue.queues?.map(inUnits) };
  };
  return keeping(plan, { countsAs: { [GPU]: { [UNITS]: UNITS_A_GPU } }, queues: plan.settings.queues.map(inUnits) });
};
