import type { V1NodeSelector, V1NodeSelectorRequirement } from '@kubernetes/client-node';
import type { Requirement, Selector } from '../../core/values/constraints.js';
import { LABEL_VALUE } from '../name-forms.js';

const OPERATORS: readonly Requirement['operator'][] = ['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt'];

/** As kube-scheduler reads it (k8s.io/component-helpers/scheduling/corev1/nodeaffinity): a faulty term meets no node. */
export function toSelector(selector: V1NodeSelector): Selector {
  return (selector.nodeSelectorTerms ?? [])
    .map((term) => [...(term.matchExpressions ?? []).map(onLabel), ...(term.matchFields ?? []).map(onName)])
    .filter((term): term is Requirement[] => term.length > 0 && !term.includes(undefined));
}

/** `spec.nodeSelector`, in one order however it was written. */
export function labelsToSelector(labels: Readonly<Record<string, string>>): Selector {
  const keys = Object.keys(labels).sort();
  return [keys.map((key) => ({ key, operator: 'In', values: [labels[key] ?? ''] }))];
}

function onLabel(requirement: V1NodeSelectorRequirement): Requirement | undefined {
  const operator = OPERATORS.find((known) => known === requirement.operator);
  const values = [...(requirement.values ?? [])];
  if (!operator || !takes(operator, values.length) || !values.every((value) => LABEL_VALUE.test(value))) return;
  return { key: requirement.key, operator, values };
}

function onName({ key, operator, values }: V1NodeSelectorRequirement): Requirement | undefined {
  if (key !== 'metadata.name' || (operator !== 'In' && operator !== 'NotIn') || values?.length !== 1) return;
  return { key: '', field: true, operator, values: [...values] };
}

function takes(operator: Requirement['operator'], values: number): boolean {
  if (operator === 'In' || operator === 'NotIn') return values > 0;
  return values === (operator === 'Gt' || operator === 'Lt' ? 1 : 0);
}
