import { STILL_BORROWS } from '../draft.js';
import { percentText, readCeiling, readSiblings } from './capacity.js';
import { isLeaf, type YarnQueue } from './hierarchy.js';
import type { YarnKeys } from './keys.js';
import { leafLimits } from './leaf-limits.js';

/** Gives each queue its shares, state and ordering. `queues` has parents before children. */
export function carryQueues(keys: YarnKeys, queues: readonly YarnQueue[]): void {
  const exempt = new Set<YarnQueue | undefined>();
  for (const queue of queues) {
    const { path, parent, children, out } = queue;
    readSiblings(
      keys,
      children.map((child) => `${child.path}.capacity`),
    ).forEach((capacity, index) => {
      const keys =
        'weight' in capacity
          ? capacity
          : { capacity: 'amounts' in capacity ? capacity.amounts : percentText(capacity.percent) };
      Object.assign(children[index]?.out ?? {}, keys);
    });
    if (keys.flag(`${path}.disable_preemption`) ?? exempt.has(parent)) exempt.add(queue);
    if (!isLeaf(queue)) carryOrdering(keys, queue);
    if (!parent) continue;

    const borrows = exempt.has(queue) ? STILL_BORROWS : undefined;
    out.max = readCeiling(keys, `${path}.maximum-capacity`) ?? borrows;
    if (exempt.has(queue) !== (parent.parent !== undefined && exempt.has(parent))) out.preemptible = !exempt.has(queue);
    // Root has no keys of its own here, so its children take its state.
    const underStoppedRoot = !parent.parent && isStopped(keys, parent);
    if (isStopped(keys, queue) || underStoppedRoot) out.state = 'stopped';
  }
}

/** Gives each leaf its limits, once it has its capacity. */
export function carryLeafLimits(keys: YarnKeys, queues: readonly YarnQueue[]): void {
  for (const { path, parent, out } of queues.filter(isLeaf)) {
    const guaranteed = out.capacity !== '0%';
    Object.assign(out, leafLimits(keys, { prefixes: [path], parent, guaranteed }));
  }
}

function isStopped(keys: YarnKeys, { path }: YarnQueue): boolean {
  const state = keys.take(`${path}.state`)?.toUpperCase() ?? 'RUNNING';
  if (!['RUNNING', 'STOPPED', 'DRAINING'].includes(state)) keys.refuse(`${path}.state`, 'RUNNING or STOPPED');
  return state !== 'RUNNING';
}

function carryOrdering(keys: YarnKeys, { path, children }: YarnQueue): void {
  const key = `${path}.ordering-policy`;
  const policy = keys.take(key)?.toLowerCase() ?? 'utilization';
  if (policy === 'priority-utilization')
    keys.note(key, 'the order is by utilization, and priority only breaks ties; policy: fifo makes it strict');
  else if (policy !== 'utilization')
    keys.note(key, 'YARN orders the children of a parent by utilization, as the default policy does');
  for (const child of children) {
    const priority = keys.take(`${child.path}.priority`);
    if (priority === undefined) continue;
    if (!/^[+-]?\d{1,10}$/.test(priority)) keys.refuse(`${child.path}.priority`, 'a whole number');
    else if (Number(priority) !== 0) child.out.priority = Number(priority);
  }
}
