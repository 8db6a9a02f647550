import { sleep } from '../kube/api/clock.js';
import { WRITE_DEADLINE } from '../kube/api/cluster.js';
import { toPodSpec } from '../kube/objects/pod.js';
import type { Surroundings } from './surroundings.js';

/**
 * For a replica with no Lease. Resolves when no Binding or promotion of the process before this one can still land:
 * after the write deadline, or as soon as one page shows that there is no pod for one to land on.
 */
export function lastProcessSettled({ cluster, clock }: Surroundings): Promise<void> {
  const deadline = sleep(clock, WRITE_DEADLINE);
  const look = async (): Promise<void> => {
    const { items, next } = await cluster.list('pods', {});
    const specs = items.map((pod) => toPodSpec(pod));
    const isOpen = specs.some((spec) => (spec.nodeName === undefined ? !spec.gated : spec.class === 'opportunistic'));
    if (isOpen || next !== undefined) await deadline;
  };
  return Promise.race([deadline, look().catch(() => deadline)]);
}
