import { USABLE } from '../rules/standing.js';
import type { Account, Node, State } from '../model/read-only.js';
import { idleOf } from '../rules/idleness.js';
import { admits } from '../rules/placement.js';
import { headroomOf, unlentRoomOf } from '../rules/quota.js';
import { labelOf } from '../values/relations.js';
import { minus, NOTHING, plus, type Resources, sum } from '../values/resources.js';
import { budgetView } from './budgets.js';
import type { IdleRoom, NodeView, QueueView, Summary } from './view.js';

export function queueViews(state: State): QueueView[] {
  const { partitions, tree } = state;
  const resting = backingOff(state);
  const queues = tree.all();
  const isUnused = ({ allocated, pending, opportunistic }: Account): boolean =>
    allocated.pods + pending.pods + opportunistic.pods === 0;
  // Where every node has the partition label, the default partition is of no interest.
  const shown = [...partitions.values()].filter(
    (each) => each.name !== '' || partitions.size === 1 || each.nodes.size > 0 || !isUnused(tree.root.accountIn(each)),
  );
  return shown.flatMap((partition) => queues.map((queue) => queueView(queue.accountIn(partition), resting)));
}

export function leavesOpenTo({ tree }: State, namespace: string): string[] {
  const leaves = tree.all().filter((queue) => queue.isLeaf && !queue.isDraining && admits(queue, namespace));
  return leaves.map(({ path }) => path);
}

/** Pods that back off are in no ask, but wait all the same. Each counts in the partition where it was first tried. */
function backingOff({ parked, nodes, defaultPartition }: State): Map<Account, Resources> {
  const sizes = new Map<Account, Resources>();
  for (const { refusal, app, lapses, spec } of parked) {
    if (refusal?.kind !== 'backoff' || !app) continue;
    const [tried = ''] = lapses?.nodes ?? [];
    const { lineage } = app.queue.accountIn(nodes.get(tried)?.partition ?? defaultPartition);
    for (const account of lineage) sizes.set(account, plus(sizes.get(account) ?? NOTHING, spec.size));
  }
  return sizes;
}

function queueView(account: Account, resting: ReadonlyMap<Account, Resources>): QueueView {
  const { queue, partition, entitlement } = account;
  return {
    path: queue.path,
    partition: partition.name,
    leaf: queue.isLeaf,
    policy: queue.policy,
    state: queue.isDraining ? 'draining' : queue.isStopped ? 'stopped' : queue.isPaused ? 'paused' : 'running',
    guaranteed: USABLE(account),
    max: entitlement.reach.amounts,
    allocated: account.allocated.copy(),
    opportunistic: account.opportunistic.copy(),
    reserved: plus(account.reserved.amounts, { ...unlentRoomOf(partition, (owner) => account.covers(owner)), pods: 0 }),
    pending: plus(account.pending.amounts, resting.get(account) ?? NOTHING),
    headroom: headroomOf(account),
    runningApps: queue.runningApps,
    budget: queue.spending && budgetView(queue.spending),
  };
}

export function nodeViews({ nodes, settings }: State): NodeView[] {
  return [...nodes.values()].filter((node) => node.spec).map((node) => nodeView(node, settings.topology.levels));
}

function nodeView(node: Node, levels: readonly string[]): NodeView {
  return {
    name: node.name,
    partition: node.partition.name,
    closed: node.spec?.closed ?? true,
    allocatable: node.allocatable,
    requested: minus(node.requested.amounts, node.placeholders.amounts),
    reserved: sum([node.reserved.amounts, node.placeholders.amounts, ...node.unlent.values()]),
    opportunistic: { ...node.opportunistic.amounts },
    ...(node.sample && { measured: node.sample.usage }),
    projected: { cpu: node.projected('cpu'), memory: node.projected('memory') },
    reservedFor: [...node.reservations].map((pod) => pod.ref),
    ...(node.windows.length > 0 && { windows: node.windows.map(({ name }) => name) }),
    ...(levels.length > 0 && { domains: levels.map((label) => ({ label, name: labelOf(node.spec?.labels, label) })) }),
  };
}

export function summaryOf({
  nodes,
  pods,
  parked,
  partitions,
  tree,
  outstandingGrants,
  overdue,
  failingToStart,
}: State): Summary {
  const known = [...nodes.values()].filter((node) => node.spec);
  const pending = [...partitions.values()].map((partition) => tree.root.accountIn(partition).pending.pods);
  return {
    nodes: known.length,
    unmeasuredNodes: known.filter((node) => !node.sample).length,
    pods: pods.size,
    waitingPods: pending.reduce((total, count) => total + count, parked.size),
    outstandingGrants,
    overduePods: overdue.size,
    podsFailingToStart: failingToStart.size,
  };
}

export function idleRoomOf({ partitions, reserving }: State): IdleRoom[] {
  const asks = [...reserving].filter(({ head }) => head.charge && head.charge.kind !== 'preemption');
  const idle = asks.map((ask) => ({ isTimed: ask.promise !== undefined, rooms: idleOf(ask) }));
  return [...partitions.values()].map((partition) => {
    const total = (isTimed: boolean): Resources =>
      sum(idle.filter((each) => each.isTimed === isTimed).map(({ rooms }) => rooms.get(partition) ?? NOTHING));
    return { partition: partition.name, promised: total(true), open: total(false) };
  });
}
