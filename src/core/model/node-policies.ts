import { dominantShare } from '../values/resources.js';
import type { NodePolicy } from '../values/settings.js';
import type { Node } from './node.js';
import type { Read } from './read-only.js';

/** The lowest score is the best node. */
export type NodeScore = (node: Read<Node>) => number;

/** Small enough that a later term only breaks ties of an earlier one. */
const TIE = 1e-4;

/** The fuller of CPU and memory decides; then their sum; then the number of pods, so that empty pods spread too. */
function load(node: Read<Node>, cpu: number, memory: number, other = 0): number {
  return Math.max(cpu, memory, other) + TIE * (cpu + memory + TIE * node.pods.size);
}

const utilized: NodeScore = (node) => {
  const { cpu, memory } = node.allocatable;
  return load(node, node.projected('cpu') / (cpu || 1), node.projected('memory') / (memory || 1));
};

const allocated: NodeScore = (node) => {
  const { allocatable, requested } = node;
  const [cpu, memory] = [
    requested.of('cpu') / (allocatable.cpu || 1),
    requested.of('memory') / (allocatable.memory || 1),
  ];
  return load(node, cpu, memory, dominantShare(requested.amounts, allocatable));
};

export const NODE_SCORES: Readonly<Record<NodePolicy, NodeScore>> = {
  'least-utilized': utilized,
  'least-allocated': allocated,
  'most-allocated': (node) => -allocated(node),
  // kube-scheduler will choose the node, but until then the grant must be charged to one.
  none: allocated,
};
