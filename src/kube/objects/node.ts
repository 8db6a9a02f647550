import type { V1Node } from '@kubernetes/client-node';
import type { NodeSpec, Taint } from '../../core/values/node-spec.js';
import { intern } from '../memo.js';
import { rounded, exactAmountsOf } from './resource-list.js';

const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', value: '', effect: 'NoSchedule' };
const CLOSING = new Set([CORDON.key, 'node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable']);

export function toNodeSpec(node: V1Node): NodeSpec {
  const taints = taintsOf(node, ['NoSchedule', 'NoExecute']);
  const softTaints = taintsOf(node, ['PreferNoSchedule']);
  // The taint follows the cordon only after a controller has seen it.
  const tainted = taints.some(({ key, value, effect }) => key === CORDON.key && !value && effect === CORDON.effect);
  if (node.spec?.unschedulable && !tainted) taints.push(CORDON);
  const ready = node.status?.conditions?.find(({ type }) => type === 'Ready');
  return {
    name: intern(node.metadata?.name ?? ''),
    allocatable: rounded(exactAmountsOf(node.status?.allocatable)).resources,
    labels: Object.fromEntries(Object.entries(node.metadata?.labels ?? {}).map(([key, value]) => [key, intern(value)])),
    taints,
    softTaints: softTaints.length > 0 ? softTaints : undefined,
    closed: (ready !== undefined && ready.status !== 'True') || taints.some(({ key }) => CLOSING.has(key)),
  };
}

function taintsOf(node: V1Node, effects: readonly string[]): Taint[] {
  return (node.spec?.taints ?? [])
    .filter(({ effect }) => effects.includes(effect))
    .map(({ key, value, effect }) => ({ key: intern(key), value: intern(value ?? ''), effect: intern(effect) }));
}
