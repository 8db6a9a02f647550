import { sum } from '../../core/values/resources.js';
import { LARGEST_AMOUNT } from '../schema/amounts.js';
import { amountText } from './amounts.js';
import type { Draft, Quota } from './draft.js';

/** Bobbin divides a parent's guarantee among its children, so one that the file omits becomes the sum of theirs. */
export function fillGuarantees(queue: Draft): void {
  queue.children.forEach(fillGuarantees);
  const { quota, children } = queue;
  const below = Object.entries(sum(children.map((child) => child.quota.capacity ?? {})));
  const bounded = below.map(([name, amount]) => [name, Math.min(amount, quota.max?.[name] ?? LARGEST_AMOUNT)] as const);
  if (queue.parent) quota.capacity = { ...Object.fromEntries(bounded), ...quota.capacity };
}

/** Other schedulers accept guarantees that cannot all be kept, and Bobbin does not. Each one lowered gets a note. */
export function fitGuarantees(queue: Draft, partition?: string): void {
  const quotaOf = ({ quota, partitions }: Draft): Quota =>
    partition === undefined ? quota : (partitions.get(partition) ?? {});
  const lower = (child: Draft, name: string, amount: number, why: string): void => {
    const quota = quotaOf(child);
    if (amount >= (quota.capacity?.[name] ?? 0)) return;
    quota.capacity = { ...quota.capacity, [name]: amount };
    (quota.from ?? child.field).note(`the guarantee of ${name} was lowered to ${amountText(name, amount)}: ${why}`);
  };
  for (const child of queue.children) {
    for (const [name, max] of Object.entries(quotaOf(child).max ?? {})) lower(child, name, max, 'that is its max');
  }
  const { capacity, max } = quotaOf(queue);
  for (const [name, bound] of Object.entries({ ...max, ...capacity })) {
    const promised = (child: Draft): bigint => BigInt(quotaOf(child).capacity?.[name] ?? 0);
    const total = queue.children.reduce((total, child) => total + promised(child), 0n);
    if (total <= bound) continue;
    const why = `with its siblings' it was more than ${queue.fullName} has`;
    for (const child of queue.children) lower(child, name, Number((promised(child) * BigInt(bound)) / total), why);
  }
  for (const child of queue.children) fitGuarantees(child, partition);
}
