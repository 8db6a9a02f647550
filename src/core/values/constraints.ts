import type { NodeSpec, Taint } from './node-spec.js';

export interface Requirement {
  /** The label to test. With `field` it is ignored, and the node's name is tested. */
  readonly key: string;
  readonly field?: true;
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
  readonly values: readonly string[];
}

/** Met when all requirements of any one term are. A term with no requirement is met by no node. */
export type Selector = readonly (readonly Requirement[])[];

/** A term of a pod's preferred node affinity. */
export interface Preference {
  readonly weight: number;
  readonly selector: Selector;
}

/** A toleration as it is written on a pod. */
export interface WrittenToleration {
  readonly key?: string;
  readonly operator?: string;
  readonly value?: string;
  readonly effect?: string;
  readonly tolerationSeconds?: number;
}

/** An empty key or effect matches any; so does an absent value. */
export interface Toleration {
  readonly key: string;
  readonly value?: string;
  /** The taint's value must be an integer that is greater, or less, than `value`. Default: it must equal it. */
  readonly operator?: 'Gt' | 'Lt';
  readonly effect: string;
}

/** Which nodes a pod may use, as far as Bobbin looks. kube-scheduler judges the rest. */
export interface Constraints {
  /** Equal for equal constraints. */
  readonly key: string;
  /** All must be met: the node selector and the required node affinity. */
  readonly selectors: readonly Selector[];
  /** All must be met too: the nodes where each volume and claimed device is, or could be provided. */
  readonly volumes?: readonly Selector[];
  readonly tolerations: readonly Toleration[];
}

export function constraintsOf(
  selectors: readonly Selector[],
  tolerations: readonly Toleration[],
  volumes: readonly Selector[] = [],
): Constraints {
  return { key: JSON.stringify([selectors, tolerations, volumes]), selectors, volumes, tolerations };
}

/** An operator that Bobbin does not know is read as `Exists`, which leaves the verdict to kube-scheduler. */
export function toToleration({ key, operator, value, effect }: WrittenToleration): Toleration {
  const any = { key: key ?? '', effect: effect ?? '' };
  if (operator === 'Gt' || operator === 'Lt') return { ...any, operator, value: value ?? '' };
  return operator && operator !== 'Equal' ? any : { ...any, value: value ?? '' };
}

/** Those of `added` that a pod with the tolerations `own` lacks, each once. */
export function missingTolerations(
  own: readonly Toleration[],
  added: readonly WrittenToleration[],
): WrittenToleration[] {
  const missing = new Map(added.map((each) => [JSON.stringify(toToleration(each)), each]));
  for (const each of missing.size > 0 ? own : []) missing.delete(JSON.stringify(each));
  return [...missing.values()];
}

export function withTolerations(constraints: Constraints, added: readonly WrittenToleration[] = []): Constraints {
  const { selectors, tolerations, volumes } = constraints;
  const missing = missingTolerations(tolerations, added).map(toToleration);
  return missing.length > 0 ? constraintsOf(selectors, [...tolerations, ...missing], volumes) : constraints;
}

export const ANY_NODE: Constraints = constraintsOf([], []);

/** Why the pod may not use the node, if it may not. */
export function barrier(constraints: Constraints, node: NodeSpec): 'selector' | 'taint' | undefined {
  for (const selector of constraints.selectors) if (!selects(selector, node)) return 'selector';
  if (constraints.volumes?.some((selector) => !selects(selector, node))) return 'selector';
  return toleratesAll(constraints.tolerations, node.taints) ? undefined : 'taint';
}

/** Whether some node whose `label` has this value (or lacks it) could meet the selectors. */
export function allowsLabel(constraints: Constraints, label: string, value: string | undefined): boolean {
  return [...constraints.selectors, ...(constraints.volumes ?? [])].every((selector) =>
    selector.some((term) => term.every((each) => each.field === true || each.key !== label || meets(each, value))),
  );
}

/** Whether every node that meets the selectors has all these labels. */
export function requiresLabels({ selectors }: Constraints, labels: NodeSpec['labels']): boolean {
  const names = ({ key, field, operator, values }: Requirement, label: string): boolean =>
    !field && key === label && operator === 'In' && values.every((value) => value === labels[label]);
  return Object.keys(labels).every((label) =>
    selectors.some((selector) => selector.every((term) => term.some((each) => names(each, label)))),
  );
}

export function selects(selector: Selector, node: NodeSpec): boolean {
  return selector.some((term) => term.length > 0 && term.every((each) => meets(each, valueOn(node, each))));
}

function valueOn(node: NodeSpec, { key, field }: Requirement): string | undefined {
  if (field) return node.name;
  return Object.hasOwn(node.labels, key) ? node.labels[key] : undefined;
}

export function meets({ operator, values }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
    case 'Lt': {
      const [actual, bound] = [int64(value), int64(values[0])];
      if (actual === undefined || bound === undefined) return false;
      return operator === 'Gt' ? actual > bound : actual < bound;
    }
  }
}

function int64(text: string | undefined): bigint | undefined {
  if (text === undefined || !/^[+-]?\d+$/.test(text)) return undefined;
  const value = BigInt(text);
  return BigInt.asIntN(64, value) === value ? value : undefined;
}

export function toleratesAll(tolerations: readonly Toleration[], taints: readonly Taint[]): boolean {
  for (const taint of taints) if (!tolerations.some((toleration) => tolerates(toleration, taint))) return false;
  return true;
}

function tolerates({ key, value, operator, effect }: Toleration, taint: Taint): boolean {
  return (
    (effect === '' || effect === taint.effect) &&
    (key === '' || key === taint.key) &&
    (value === undefined || (operator ? compares(operator, taint.value, value) : value === taint.value))
  );
}

/** Unlike a selector, a toleration takes no integer with a plus sign or a leading zero. */
function compares(operator: 'Gt' | 'Lt', actual: string, bound: string): boolean {
  const isCanonical = (text: string): boolean => String(int64(text)) === text;
  return isCanonical(actual) && isCanonical(bound) && meets({ key: '', operator, values: [bound] }, actual);
}
