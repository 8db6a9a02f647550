import type { Resources } from '../../../core/values/resources.js';
import { shown } from '../../problem.js';
import { amountsText } from '../amounts.js';
import { Draft, sparedIf } from '../draft.js';
import type { Field } from '../field.js';
import { Remarked } from '../output.js';
import { percentText } from '../yarn/capacity.js';
import { readSize, type Size } from './resources.js';

/** The file may leave root out. */
export function readTree(allocations: Field): Draft {
  const top = allocations.all('queue', 'pool');
  const nameOf = (field: Field): string => field.get('name').required("the queue's name");
  const written = top.find((field) => nameOf(field).toLowerCase() === 'root')?.titled('root');
  if (written && top.length > 1) written.fail('no queue may stand beside root');
  const root = new Draft(written ?? allocations, written);
  const grow = (parent: Draft, fields: readonly Field[]): void => {
    for (const field of fields) {
      const name = nameOf(field);
      if (parent.child(name)?.name === name) field.fail(`${parent.fullName} has two queues named ${shown(name)}`);
      const queue = parent.add(name, field, field);
      field.titled(queue.fullName);
      grow(queue, field.all('queue', 'pool'));
    }
  };
  grow(root, written ? written.all('queue', 'pool') : top);
  return root;
}

/** Carries a queue and those below it. `ceiling` is its parent's, as a percentage of the cluster if it is one. */
export function carryQueue(queue: Draft, allocations: Field, ceiling: number | undefined): void {
  const { settings, keys } = queue;
  const type = settings.get('type');
  if (type.text() === 'parent' && queue.isLeaf)
    type.note('no placement rule makes leaves below it, so it became a leaf');
  if (queue.isLeaf) Object.assign(keys, leafKeys(allocations, settings));
  else keys.policy = policyOf(allocations, settings, true);
  const written = settings.get('maxRunningApps');
  const apps = queue.isLeaf ? orDefault(written, allocations, 'queueMaxAppsDefault') : written;
  const limit = apps.integer(0);
  if (limit !== undefined) queue.limitApps(apps, limit);
  if (settings.get('allowPreemptionFrom').flag() === false)
    for (const each of queue.parent ? [queue] : queue.children) each.keys.preemptible = false;

  let own = ceiling;
  if (queue.parent) {
    const weight = settings.get('weight');
    queue.weigh(weight, weight.number(0));
    const from = settings.get('minResources');
    queue.quota = { capacity: readFloor(from), from };
    const max = readMax(orDefault(settings.get('maxResources'), allocations, 'queueMaxResourcesDefault'), ceiling);
    if (max && 'amounts' in max) [queue.quota.max, own] = [max.amounts, undefined];
    else if (max) [keys.max, own] = [percentText(max.percent), ((ceiling ?? 100) * max.percent) / 100];
  } else {
    for (const key of ['minResources', 'maxResources']) settings.get(key).leave('root is always the whole cluster');
    settings.get('weight').skip();
  }
  for (const child of queue.children) carryQueue(child, allocations, own);
}

/** The keys of the leaves that are made below a parent. */
export function templateOf({ settings, lineage }: Draft, allocations: Field): object {
  const isCapped = lineage.some((queue) => queue.parent && queue.settings.peek('maxResources'));
  const field = orDefault(settings.get('maxChildResources'), allocations, 'queueMaxResourcesDefault');
  const max = readMax(field, isCapped ? undefined : 100);
  const apps = allocations.get('queueMaxAppsDefault').integer(0) ?? Infinity;
  const isSpared = lineage.some((queue) => queue.settings.get('allowPreemptionFrom').flag() === false);
  return {
    maxRunningApps: apps <= 1e9 ? apps : undefined,
    ...sparedIf(isSpared, max && ('amounts' in max ? amountsText(max.amounts) : percentText(max.percent))),
    ...leafKeys(allocations),
  };
}

function leafKeys(allocations: Field, settings?: Field): object {
  const share = orDefault(settings?.get('maxAMShare'), allocations, 'queueMaxAMShareDefault').number(-1);
  const percent = share === undefined ? undefined : percentText(share < 0 ? 100 : Math.min(share, 1) * 100);
  return {
    policy: policyOf(allocations, settings, false),
    maxDriverShare: percent && new Remarked(percent, "of the queue's ceiling, not of its fair share"),
  };
}

function policyOf(allocations: Field, settings: Field | undefined, isParent: boolean): string {
  const field = orDefault(
    settings?.get('schedulingPolicy', 'schedulingMode'),
    allocations,
    'defaultQueueSchedulingPolicy',
  );
  const policy = field.text() ?? 'fair';
  // Hadoop refuses fifo for a parent.
  if (/^fifo$|\.FifoPolicy$/i.test(policy)) return isParent ? 'fair' : 'fifo';
  if (!/^(fair|drf)$|\.(FairShare|DominantResourceFairness)Policy$/i.test(policy))
    field.note('the policies are fifo and fair; it became fair');
  return 'fair';
}

function orDefault(own: Field | undefined, allocations: Field, ...keys: [string, ...string[]]): Field {
  return own?.text() === undefined ? allocations.get(...keys) : own;
}

function readFloor(field: Field): Resources | undefined {
  const size = readSize(field);
  if (size && 'percent' in size) return field.leave('the Fair Scheduler takes only amounts as a minimum');
  return Object.fromEntries(Object.entries(size?.amounts ?? {}).filter(([, amount]) => amount > 0));
}

/** A percentage is of the cluster in the file, and of the parent's ceiling in Bobbin. */
function readMax(field: Field, ceiling: number | undefined): Size | undefined {
  const size = readSize(field);
  if (!size) return undefined;
  if ('percent' in size) {
    if (size.percent >= (ceiling ?? 100)) return undefined;
    if (ceiling !== undefined) return { percent: (size.percent * 100) / ceiling };
    return field.leave("a percentage is of the parent's max, so it cannot be one of the cluster here; give amounts");
  }
  const { cpu, ...others } = size.amounts;
  if (cpu !== 0 || !others.memory) return size;
  field.note('0 vcores beside some memory was read as no limit on CPU');
  return { amounts: others };
}
