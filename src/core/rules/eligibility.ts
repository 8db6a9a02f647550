import type { TopologyCounts, Node, Partition, Read, Shape, State } from '../model/read-only.js';
import { barrier } from '../values/constraints.js';
import { footprintOf } from '../values/pod-spec.js';
import type { ConstraintBlock } from '../values/refusal.js';
import { fits, MEASURED, type Resources } from '../values/resources.js';
import { EVER, NOW, type Outlook } from './plan.js';
import { brokenRule, lacksDomain } from './inter-pod.js';
import { barringWindow, startRoundWindows } from './windows.js';

/** What a pod asks of a node. A shape is one, and so is a pod. */
export type Need = Pick<Shape, 'size' | 'request' | 'footprint' | 'class' | 'constraints' | 'queuePath'> &
  Read<Pick<Shape, 'interPod' | 'excluded' | 'lender' | 'tenure'>>;

/**
 * Why a pod may not use a node. `refused`: kube-scheduler would not place it there. `busy`: an opportunistic pod would
 * take projected use past `admitBelow`. A `TopologyCounts` names the inter-pod constraint that would be broken.
 */
export type Objection = FixedObjection | 'room' | 'window' | 'busy' | TopologyCounts;
type FixedObjection = 'selector' | 'taint' | 'refused';

/**
 * The one answer to whether a pod may use a node once the plan is carried out. Every search, `commit`, the moves at
 * `/filter` and the reasons ask here, so a new constraint on nodes is added here and nowhere else.
 */
export function objection(state: State, need: Need, node: Node, plan: Outlook = NOW): Objection | undefined {
  return (
    fixedObjection(need, node) ?? (hasRoom(need, node, plan) ? objectionOfOthers(state, need, node, plan) : 'room')
  );
}

/** The objections that depend on the time or on other pods, apart from room. */
function objectionOfOthers(state: State, need: Need, node: Node, plan: Outlook): Objection | undefined {
  if (node.windows.length > 0 && isKeptOff(state, need, node, plan)) return 'window';
  return (need.interPod && brokenRule(need, node, plan)) ?? busyObjection(state, need, node, plan);
}

/** Windows pass, so they make no node unsuitable. A reservation may wait for the end of one. */
function isKeptOff(state: State, need: Need, node: Node, plan: Outlook): boolean {
  if (!need.tenure || plan.isAlone) return false;
  if (plan.horizon !== 'ever') return barringWindow(state, need.tenure, node.windows) !== undefined;
  return startRoundWindows(state, [[need, node]], -Infinity) === Infinity;
}

/** Whether there is no `objection`. It looks at the room first, which rules most nodes out soonest. */
export function mayUse(state: State, need: Need, node: Node, plan: Outlook = NOW): boolean {
  return hasRoom(need, node, plan) && !fixedObjection(need, node) && !objectionOfOthers(state, need, node, plan);
}

/** Whether the node is of the right kind and size, whatever managed pods there are. */
export function suits(need: Need, node: Node): boolean {
  return (
    hasRoom(need, node, EVER) &&
    fixedObjection(need, node) === undefined &&
    !(need.interPod && lacksDomain(need.interPod, node))
  );
}

/** The need without its inter-pod constraints. */
export function withoutRules(need: Need): Need {
  const { size, request, footprint, constraints, interPod, excluded, lender, tenure } = need;
  return interPod ? { size, request, footprint, class: need.class, constraints, excluded, lender, tenure } : need;
}

/** The need with only host ports and anti-affinity: the constraints that adding more pods could never satisfy. */
export function repelledOnly(need: Need): Need {
  const { interPod, queuePath } = need;
  return interPod ? { ...withoutRules(need), queuePath, interPod: { ...interPod, needs: [], spreads: [] } } : need;
}

/** The inter-pod constraints that rule out nodes with room for the need, the one that rules out most first. */
export function blocksOf(state: State, need: Need, nodes: Iterable<Node>, plan: Outlook): ConstraintBlock[] {
  const counts = new Map<string, ConstraintBlock>();
  for (const node of need.interPod ? nodes : []) {
    const cause = objection(state, need, node, plan);
    if (typeof cause !== 'object') continue;
    const key = Object.values(cause.rule).join();
    counts.set(key, { ...cause.rule, nodes: (counts.get(key)?.nodes ?? 0) + 1 });
  }
  return [...counts.values()].sort((a, b) => b.nodes - a.nodes);
}

interface Verdict {
  readonly topology: number;
  readonly verdict: boolean;
}

const suited = new WeakMap<Need, Map<Partition, Verdict>>();

/** Whether some node of the partition `suits` the shape. */
export function everFits(shape: Need, partition: Partition): boolean {
  let verdicts = suited.get(shape);
  if (!verdicts) suited.set(shape, (verdicts = new Map<Partition, Verdict>()));
  const known = verdicts.get(partition);
  if (known?.topology === partition.topology) return known.verdict;
  let verdict = false;
  for (const node of partition.nodes) if ((verdict = suits(shape, node))) break;
  verdicts.set(partition, { topology: partition.topology, verdict });
  return verdict;
}

/** The objections that depend on the pod and the node alone. */
export function fixedObjection({ constraints, excluded }: Need, { spec }: Node): FixedObjection | undefined {
  return spec ? (barrier(constraints, spec) ?? (excluded?.nodes.has(spec.name) ? 'refused' : undefined)) : 'selector';
}

/** The room that the pod may take on the node. What is never lent can move, so it does not make a node too small. */
export function roomFor(need: Need, node: Node, plan: Outlook): Resources {
  const room = plan.roomOn(node, need.class);
  return node.unlent.size === 0 || plan.rulesAt === 'alone' ? room : node.lendable(room, need.lender);
}

function hasRoom(need: Need, node: Node, plan: Outlook): boolean {
  const isWhole = need.class === 'guaranteed' || plan.horizon === 'ever';
  const room = roomFor(need, node, plan);
  if (!fits(isWhole ? footprintOf(need) : need.request, room)) return false;
  const { size, footprint } = need;
  if (!footprint || plan.horizon !== 'now' || node.reservations.size === 0) return true;
  // kube-scheduler may give the pod whatever is free, up to its size, so none of that may be reserved.
  const free = plan.freeOn(node);
  return Object.entries(size).every(
    ([name, most]) => most === footprint[name] || Math.min(most, free[name] ?? 0) <= Math.max(0, room[name] ?? 0),
  );
}

function busyObjection({ settings }: State, need: Need, node: Node, plan: Outlook): 'busy' | undefined {
  if (need.class === 'guaranteed' || plan.horizon === 'ever') return undefined;
  const allocatable = node.unlent.size > 0 ? node.lendable(node.allocatable, need.lender) : node.allocatable;
  const isIdle = (name: (typeof MEASURED)[number]): boolean =>
    (need.size[name] ?? 0) <=
    ((allocatable[name] ?? 0) * settings.opportunistic.admitBelow) / 100 - plan.projectedOn(node, name);
  return MEASURED.every(isIdle) ? undefined : 'busy';
}
