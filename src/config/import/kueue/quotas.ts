import { type Resources, sum } from '../../../core/values/resources.js';
import { LARGEST_AMOUNT } from '../../schema/amounts.js';
import { readAmount } from '../amounts.js';
import type { Draft, Quota } from '../draft.js';
import type { Field } from '../field.js';
import { fitGuarantees } from '../guarantees.js';
import type { KubeObject } from '../objects.js';
import { Remarked } from '../output.js';
import { partitionsFor, readTolerations } from './flavors.js';
import type { Tree } from './tree.js';

/** What a ClusterQueue or Cohort has of one resource in one flavor. */
interface Entry {
  readonly flavor: string;
  readonly resource: string;
  readonly nominal: number;
  readonly borrows: number;
  readonly lends: number | undefined;
}

/** Gives each queue its capacity and max. Returns the top-level keys, if the flavors became partitions. */
export function carryQuotas({ root }: Tree, flavors: readonly KubeObject[]): object | undefined {
  const groups = new Map(root.subtree.map((queue) => [queue, queue.settings.get('resourceGroups').all()]));
  const entries = new Map([...groups].map(([queue, own]) => [queue, own.flatMap(readGroup)]));
  const all = [...entries.values()].flat();
  const devices = new Set(all.map(({ resource }) => resource).filter((name) => name.includes('/')));
  // With several groups a pod draws on several flavors at once, while it runs in one partition.
  const isSimple = [...groups.values()].every((own) => own.length <= 1);
  const partitions = isSimple ? partitionsFor(new Set(all.map(({ flavor }) => flavor)), flavors) : undefined;

  const carry = (queue: Draft, flavor?: string): Quota => {
    const own = (entries.get(queue) ?? []).filter((entry) => flavor === undefined || entry.flavor === flavor);
    const below = queue.children.map((child) => carry(child, flavor).capacity ?? {});
    const quota = quotaOf(queue, own, below, devices);
    const partition = flavor && partitions?.values.get(flavor);
    if (!partition) queue.quota = quota;
    else if (Object.keys(quota.capacity ?? {}).length > 0) queue.partitions.set(partition, quota);
    return quota;
  };
  for (const [flavor, partition] of partitions?.values ?? [[undefined, undefined]]) {
    for (const queue of root.children) carry(queue, flavor);
    fitGuarantees(root, partition);
  }

  const [rivalled, listed] = [inSeveralFlavors(all), new Set<string>()];
  for (const queue of root.subtree.slice(1)) {
    const isEmpty = Object.keys(queue.quota.capacity ?? {}).length === 0;
    if (isEmpty) Object.assign(queue.keys, { capacity: '0%', max: '0%' });
    if (isEmpty && queue.isLeaf && queue.partitions.size === 0) queue.field.note('it has no quota, so its max is 0%');
    // Each partition needs a max of its own, or the queue-wide 0% set above would apply there too.
    for (const [name, quota] of queue.partitions)
      quota.max = { ...queue.parent?.partitions.get(name)?.max, ...quota.max };
    if (!partitions) noteFlavors(groups.get(queue) ?? [], rivalled);
    const order = new Set(entries.get(queue)?.flatMap(({ flavor }) => partitions?.values.get(flavor) ?? []));
    if (!queue.isLeaf || order.size === 0) continue;
    queue.keys.partitionOrder = [...order];
    for (const name of order) listed.add(name);
  }
  return (
    partitions && {
      partitionLabel: new Remarked(partitions.label, 'each flavor is a partition, and no queue runs on other nodes'),
      partitionTolerations: readTolerations(partitions, flavors, listed),
    }
  );
}

function quotaOf(queue: Draft, own: readonly Entry[], below: readonly Resources[], devices: Set<string>): Quota {
  const bounded = (amounts: Resources): Resources =>
    Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [name, Math.min(amount, LARGEST_AMOUNT)]));
  const capacity = bounded(sum([...own.map(({ resource, nominal }) => ({ [resource]: nominal })), ...below]));
  const borrows = sum(own.map(({ resource, borrows }) => ({ [resource]: borrows })));
  const max: Record<string, number> = {};
  for (const [name, amount] of Object.entries(capacity)) {
    const extra = queue.parent?.parent ? (borrows[name] ?? Infinity) : 0;
    if (extra < Infinity) max[name] = Math.min(amount + extra, LARGEST_AMOUNT);
  }
  // Kueue admits nothing that asks for a resource with no quota, while a max limits only what it names.
  if (queue.isLeaf) for (const name of devices) if (!(name in capacity)) max[name] = 0;
  return { capacity, max, unlent: unlentOf(own, capacity) };
}

/** A Cohort's limit covers the quotas below it too, so it is taken from the whole capacity. */
function unlentOf(own: readonly Entry[], capacity: Resources): Resources {
  const limited = new Set(own.flatMap(({ resource, lends }) => (lends === undefined ? [] : resource)));
  const lent = sum(own.map(({ resource, nominal, lends = nominal }) => ({ [resource]: lends })));
  const unlent = [...limited].map((name) => [name, (capacity[name] ?? 0) - (lent[name] ?? 0)] as const);
  return Object.fromEntries(unlent.filter(([, amount]) => amount > 0));
}

function readGroup(group: Field): Entry[] {
  group.get('coveredResources').skip();
  return group
    .get('flavors')
    .all()
    .flatMap((each) => {
      const flavor = each.get('name').required("the flavor's name");
      return each
        .get('resources')
        .all()
        .flatMap((quota) => {
          const resource = quota.get('name').required("the resource's name");
          const written = quota.get('nominalQuota');
          const nominal = readAmount(written, resource, written.required('the quota'));
          const borrows = readAmount(quota.get('borrowingLimit'), resource) ?? Infinity;
          const lends = readAmount(quota.get('lendingLimit'), resource);
          return nominal === undefined ? [] : { flavor, resource, nominal, borrows, lends };
        });
    });
}

/** A flavor means something only where its resources come in another flavor too. */
function noteFlavors(groups: readonly Field[], rivalled: ReadonlySet<string>): void {
  for (const flavors of groups.map((group) => group.get('flavors'))) {
    const resources = flavors.all().flatMap((flavor) => flavor.get('resources').all());
    if (!resources.some((quota) => rivalled.has(quota.get('name').text() ?? ''))) continue;
    const what = flavors.keys.length > 1 ? 'the quotas of its flavors were added up, and hold' : 'its quota holds';
    flavors.note(
      `${what} on any node: flavors become partitions only if one node label tells them all apart, and no queue has two resource groups`,
    );
  }
}

function inSeveralFlavors(entries: readonly Entry[]): Set<string> {
  const last = new Map(entries.map(({ resource, flavor }) => [resource, flavor]));
  return new Set(
    entries.filter(({ resource, flavor }) => last.get(resource) !== flavor).map(({ resource }) => resource),
  );
}
