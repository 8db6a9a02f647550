import { GANG_EVICTIONS } from '../evictions.js';
import { type Caveats, Remarked } from '../output.js';

/** Either scheduler preempts only if yarn-site.xml says so. */
export const RECLAIM = {
  enabled: new Remarked(false, `YARN's switch is in yarn-site.xml; see "Evictions" below before you set this`),
};

const YARN_SITE = 'yarn-site.xml';

export const CAPACITY_CAVEATS: Caveats = {
  evictions: [
    'YARN evicts inside a queue only with intra-queue-preemption.enabled. Here a pod always evicts lower priorities in its own queue.',
    'YARN spares a queue that is within max_ignored_over_capacity of its guarantee, 10% by default. Set reclaim.tolerance to that.',
    'YARN takes a part of the excess in each round. Bobbin takes at once all that a waiting pod needs, and a gang goes whole.',
    GANG_EVICTIONS,
  ],
  unseen: [
    {
      name: `${YARN_SITE}: yarn.resourcemanager.scheduler.monitor.enable, and the keys under yarn.resourcemanager.monitor.capacity.preemption`,
      effect: 'reclaim is off, so a queue gets what it has lent back only as pods end',
    },
    {
      name: `${YARN_SITE}: yarn.acl.enable, the minimum and maximum allocation, and the node labels`,
      effect: 'ACLs were read as if they were enforced; no size is rounded or capped; you label the nodes',
    },
  ],
};

export const FAIR_CAVEATS: Caveats = {
  evictions: [
    'YARN preempts for a queue only once its minSharePreemptionTimeout or fairSharePreemptionTimeout has passed, and by default never. Here every queue reclaims, after reclaim.grace.',
    'YARN preempts only up to fairSharePreemptionThreshold of a fair share, half by default, and only on a cluster that is over its utilization threshold. Bobbin reclaims the whole share.',
    'YARN evicts nothing for a priority. Here a pod evicts lower priorities in its own queue.',
    GANG_EVICTIONS,
  ],
  unseen: [
    {
      name: `${YARN_SITE}: yarn.scheduler.fair.preemption, and its cluster-utilization-threshold`,
      effect: 'reclaim is off, so a queue gets what it has lent back only as pods end',
    },
    {
      name: `${YARN_SITE}: yarn.scheduler.fair.user-as-default-queue and allow-undeclared-pools, and yarn.acl.enable`,
      effect: 'only the rules of this file make queues, and ACLs were read as if they were enforced',
    },
  ],
};
