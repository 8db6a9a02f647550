// Selectors and tolerations as k8s.io/apimachinery and k8s.io/component-helpers read them.
import type { Requirement, Selector } from '../../src/core/values/constraints.js';
import type { NodeSpec, Taint } from '../../src/core/values/node-spec.js';
import type { PodSpec } from '../../src/core/values/pod-spec.js';
import type { Labels } from '../../src/core/values/relations.js';

export const has = (labels: Labels, key: string) => Object.keys(labels).includes(key);

export function matchesLabels(requirements: readonly Requirement[], labels: Labels = {}): boolean {
  return requirements.every(({ key, operator, values }) => {
    if (!has(labels, key)) return operator === 'NotIn' || operator === 'DoesNotExist';
    if (operator === 'Exists') return true;
    if (operator === 'DoesNotExist') return false;
    if (operator === 'In') return values.includes(labels[key]);
    if (operator === 'NotIn') return !values.includes(labels[key]);
    const [value, bound] = [parseInt64(labels[key]), parseInt64(values[0])];
    return value !== undefined && bound !== undefined && (operator === 'Gt' ? value > bound : value < bound);
  });
}

export function matchesNode(selectors: readonly Selector[], node: NodeSpec): boolean {
  const meets = (each: Requirement) => matchesLabels([each], each.field ? { [each.key]: node.name } : node.labels);
  return selectors.every((terms) => terms.some((term) => term.length > 0 && term.every(meets)));
}

export function untolerated(pod: PodSpec, node: NodeSpec): Taint[] {
  return node.taints.filter(
    (taint) =>
      !pod.constraints.tolerations.some(({ key, value, effect }) => {
        if (effect && effect !== taint.effect) return false;
        if (key && key !== taint.key) return false;
        return value === undefined || value === taint.value;
      }),
  );
}

function parseInt64(text = ''): bigint | undefined {
  if (!/^[-+]?[0-9]+$/.test(text)) return undefined;
  return BigInt(text) >= -(2n ** 63n) && BigInt(text) < 2n ** 63n ? BigInt(text) : undefined;
}
