import type { Account, Application, Charge, Pod } from '../model/read-only.js';
import type { Shortfall } from '../values/refusal.js';
import { NOTHING, type Resources, sum } from '../values/resources.js';

export function sizeCharged(pods: readonly Pod[], counts: (charge: Charge) => boolean): Resources {
  if (pods.length === 0) return NOTHING;
  return sum(pods.flatMap(({ charge }) => (charge && counts(charge) ? [charge.size] : [])));
}

export function limitIn(
  { queue, partition }: Account,
  short: Shortfall,
): Shortfall & { queue: string; partition: string } {
  return { queue: queue.path, partition: partition.name, ...short };
}

export function vacanciesOf({ gangs }: Application): Pod[] {
  return [...(gangs?.values() ?? [])].flatMap(({ vacancies }) => [...vacancies]);
}

/** Among stakes, those are vacancies. */
export function withEnds(pods: readonly Pod[]): Pod[] {
  return pods.filter(({ charge }) => charge && charge.endsAt < Infinity);
}
