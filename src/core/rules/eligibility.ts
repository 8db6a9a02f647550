import type { Node, Partition, State } from '../model/read-only.js';
import type { Shape } from '../model/shape.js';
import { barrier } from '../values/constraints.js';
import { fits, MEASURED } from '../values/resources.js';
import { EVER, NOW, type Outlook } from './plan.js';

/** What a pod asks of a node. A shape is one, and so is a pod. */
export type Need = Pick<Shape, 'size' | 'request' | 'class' | 'constraints'>;

/** Why a pod may not use a node. `busy`: an opportunistic pod would take projected use past `admitBelow`. */
export type Objection = 'selector' | 'taint' | 'room' | 'busy';

/**
 * The one answer to whether a pod may use a node once the plan is carried out. Every search, `commit`, the moves at
 * `/filter` and the reasons ask here, so a new constraint on nodes is added here and nowhere else.
 */
export function objection(state: State, need: Need, node: Node, plan: Outlook = NOW): Objection | undefined {
  return fixedObjection(need, node) ?? (hasRoom(need, node, plan) ? busyObjection(state, need, node, plan) : 'room');
}

/** Whether there is no `objection`. It looks at the room first, which rules most nodes out soonest. */
export function mayUse(state: State, need: Need, node: Node, plan: Outlook = NOW): boolean {
  return hasRoom(need, node, plan) && objection(state, need, node, plan) === undefined;
}

/** Whether the node is of the right kind and size, whatever managed pods there are. */
export function suits(need: Need, node: Node): boolean {
  return hasRoom(need, node, EVER) && fixedObjection(need, node) === undefined;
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

/** What depends on the pod and the node alone. */
export function fixedObjection({ constraints }: Need, { spec }: Node): 'selector' | 'taint' | undefined {
  return spec ? barrier(constraints, spec) : 'selector';
}

function hasRoom(need: Need, node: Node, plan: Outlook): boolean {
  const isWhole = need.class === 'guaranteed' || plan.horizon === 'ever';
  return fits(isWhole ? need.size : need.request, plan.roomOn(node, need.class));
}

function busyObjection({ settings }: State, need: Need, node: Node, plan: Outlook): 'busy' | undefined {
  if (need.class === 'guaranteed' || plan.horizon === 'ever') return undefined;
  const isIdle = (name: (typeof MEASURED)[number]): boolean =>
    (need.size[name] ?? 0) <=
    ((node.allocatable[name] ?? 0) * settings.opportunistic.admitBelow) / 100 - plan.projectedOn(node, name);
  return MEASURED.every(isIdle) ? undefined : 'busy';
}
