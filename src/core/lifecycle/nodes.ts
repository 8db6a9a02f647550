import { reorder } from '../ledger/backlog.js';
import { charge, recount, uncharge } from '../ledger/ledger.js';
import { followLendingLimits } from '../ledger/unlent.js';
import type { Charge } from '../model/charge.js';
import type { Node } from '../model/node.js';
import { Partition } from '../model/partition.js';
import type { State } from '../model/state.js';
import type { NodeSpec } from '../values/node-spec.js';
import { isDevice } from '../values/resources.js';
import type { QueueSettings, Settings } from '../values/settings.js';
import { chargeBound, nodeNamed } from './bound.js';
import { forgetIfEmpty } from './leftovers.js';
import { revoke } from './revoke.js';
import { dropQuota, unreserve } from './reservations.js';
import { selectWindows } from './windows.js';

export function setNode(state: State, spec: NodeSpec): void {
  const node = nodeNamed(state, spec.name);
  // Most updates of a node are heartbeats.
  if (node.spec && JSON.stringify(node.spec) === JSON.stringify(spec)) return;
  const from = node.partition;
  place(state, node, spec);
  if (from !== node.partition) closeIfEmpty(state, from);
}

export function removeNode(state: State, name: string): void {
  const node = state.nodes.get(name);
  if (!node?.spec) return;
  place(state, node, undefined);
  state.hotNodes.delete(node);
  forgetIfEmpty(state, node);
  closeIfEmpty(state, node.partition);
}

/** Puts every node in the partition that the settings now give it. */
export function repartition(state: State): void {
  for (const name of configuredPartitions(state.settings)) partitionNamed(state, name);
  for (const node of [...state.nodes.values()]) {
    if (node.partition !== partitionOf(state, node)) place(state, node, node.spec);
  }
  closeEmptyPartitions(state);
  for (const partition of state.partitions.values()) {
    if (partition.countsAs === state.settings.countsAs) continue;
    partition.countsAs = state.settings.countsAs;
    for (const node of partition.nodes) partition.nodeChanged(node, { gained: false, capacity: true });
  }
}

export function closeEmptyPartitions(state: State): void {
  for (const partition of [...state.partitions.values()]) closeIfEmpty(state, partition);
}

/** The partitions that exist even with no nodes: those with a `clusterSize`, or in a `partitionOrder`. */
function configuredPartitions({ clusterSize, queues, placement }: Settings): Set<string> {
  const listed = (queue: Partial<QueueSettings>): readonly string[] => [
    ...(queue.partitionOrder ?? []),
    ...(queue.queues ?? []).flatMap(listed),
  ];
  const templates = placement.flatMap(({ perNamespace }) => perNamespace?.template ?? []);
  return new Set([...Object.keys(clusterSize), ...[...queues, ...templates].flatMap(listed)]);
}

function place(state: State, node: Node, spec: NodeSpec | undefined): void {
  if (spec) node.lastLabels = spec.labels;
  if (spec?.closed === false) node.hasBeenOpen = true;
  const partition = partitionOf(state, node);
  const isMoving = partition !== node.partition;
  if (isMoving || !spec) {
    for (const pod of [...node.reservations]) unreserve(state, pod, 'dropped');
    for (const pod of [...node.pods])
      if (pod.grant && (pod.phase !== 'binding' || pod.grant.barrier)) revoke(state, pod);
  }
  const charges = isMoving ? [...node.pods].map((pod) => pod.charge as Charge) : [];
  if (isMoving) {
    for (const { pod } of charges) uncharge(state, pod);
    describe(state, node, undefined);
    node.partition = partition;
  }
  const isFirst = spec !== undefined && partition.nodes.size === 0;
  describe(state, node, spec);
  for (const { pod, kind } of charges) charge(state, pod, node, kind);
  for (const pod of [...node.pods]) if (pod.phase === 'bound' && pod.termination) chargeBound(state, pod);
  selectWindows(state, node);
  // Asks are counted as pending in the first partition that could hold them.
  if (isFirst && state.partitions.size > 1) reorder(state);
  state.changed();
}

function describe(state: State, node: Node, spec: NodeSpec | undefined): void {
  recount(state, [...node.pods, ...node.reservations], () => (node.spec = spec));
  node.devices = Object.keys(node.allocatable).filter((name) => isDevice(name) && node.allocatable[name] !== 0);
  node.partition.nodeChanged(node, { gained: true, capacity: true });
  state.interPodIndex.nodesChanged();
  state.nodesVersion += 1;
}

/** A node that was never seen has no label, so what runs there counts in the default partition. */
function partitionOf(state: State, { lastLabels }: Node): Partition {
  const label = state.settings.partitionLabel;
  const hasLabel = label !== undefined && Object.hasOwn(lastLabels, label);
  return partitionNamed(state, hasLabel ? (lastLabels[label] ?? '') : '');
}

function partitionNamed(state: State, name: string): Partition {
  let partition = state.partitions.get(name);
  if (!partition) {
    state.partitions.set(name, (partition = new Partition(name)));
    partition.countsAs = state.settings.countsAs;
    reorder(state);
  }
  return partition;
}

function closeIfEmpty(state: State, partition: Partition): void {
  const { name, nodes } = partition;
  if (name === '' || nodes.size > 0 || configuredPartitions(state.settings).has(name)) return;
  // A deleted node may come back, with the pods that it still has.
  for (const node of state.nodes.values()) if (node.partition === partition) return;
  for (const ask of [...state.reserving]) {
    if ([...(ask.reservation?.quota?.accounts ?? [])].some((account) => account.partition === partition))
      dropQuota(state, ask);
  }
  followLendingLimits(state, partition, []);
  state.partitions.delete(name);
  reorder(state);
  for (const queue of state.tree.all()) queue.closeAccountIn(partition);
}
