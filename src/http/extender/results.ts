// Replies as k8s.io/kube-scheduler/extender/v1 defines them.
import type { FilterAnswer } from '../../core/scheduler.js';
import { SIGNATURE } from '../../kube/objects/pod-status.js';
import { describeRefusal } from '../../telemetry/refusal-text.js';
import type { ExtenderArgs, Victims } from './arguments.js';

/**
 * In the form that the request came in. A refusal is unresolvable, which keeps stock preemption from evicting for it,
 * and has one text for all nodes, which kube-scheduler folds into one line. Nodes that merely lost the choice are not
 * listed: nobody reads why, and there are thousands.
 */
export function filterResult({ names, nodes }: ExtenderArgs, answer: FilterAnswer): object {
  const passed = answer.kind === 'unmanaged' ? names : answer.kind === 'nodes' ? answer.nodes : [];
  const reason = answer.kind === 'refused' ? reasonOf(answer) : undefined;
  const chosen = nodes && new Set(passed);
  return {
    Nodes: nodes ? { metadata: {}, items: nodes.filter(({ metadata }) => chosen?.has(metadata?.name ?? '')) } : null,
    NodeNames: nodes ? null : passed,
    FailedNodes: {},
    FailedAndUnresolvableNodes: reason === undefined ? {} : Object.fromEntries(names.map((name) => [name, reason])),
    Error: '',
  };
}

/**
 * kube-scheduler writes a pod's status whenever the text of its verdict changes, and places no pod meanwhile. So a node
 * that it would itself call short, had it seen the grant that stands there, is refused in its own words.
 */
export function reasonOf({ refusal, insufficient }: Extract<FilterAnswer, { kind: 'refused' }>): string {
  if (insufficient === undefined) return SIGNATURE + describeRefusal(refusal);
  return insufficient === 'pods' ? 'Too many pods' : `Insufficient ${insufficient}`;
}

export function priorityList(names: readonly string[], scores: readonly number[]): object {
  return names.map((Host, index) => ({ Host, Score: Math.round(scores[index] ?? 0) }));
}

export function bindingResult(error: string | undefined): object {
  return { Error: error === undefined ? '' : SIGNATURE + error };
}

export function preemptionResult(allowed: readonly [node: string, Victims][]): object {
  const entries = allowed.map(([node, { uids, violations }]): [string, object] => [
    node,
    { Pods: uids.map((UID) => ({ UID })), NumPDBViolations: violations },
  ]);
  return { NodeNameToMetaVictims: Object.fromEntries(entries) };
}
