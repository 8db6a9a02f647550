import { meets, type Requirement } from '../../../core/values/constraints.js';
import { OBJECT_NAME } from '../../schema/names.js';
import type { Draft } from '../draft.js';
import type { Field } from '../field.js';
import { objectsOf } from '../objects.js';
import { Remarked } from '../output.js';
import { namespaceFor } from '../principals.js';
import { KUEUE, type Tree } from './tree.js';

const NAME_LABEL = 'kubernetes.io/metadata.name';

/** Gives each leaf its `namespaces`, and returns the leaves by NAMESPACE/LOCALQUEUE. */
export function carryLocalQueues({ leaves }: Tree, documents: readonly Field[]): Map<string, string> {
  const labels = new Map<string, Field>();
  for (const { name, field, spec } of objectsOf(documents, /^v1$/, 'Namespace')) {
    spec.skip();
    labels.set(name, field.get('metadata').get('labels'));
  }
  const routes = new Map<string, string>();
  const users = new Map<Draft, Set<string>>();
  for (const { name, namespace: written, field, spec } of objectsOf(documents, KUEUE, 'LocalQueue')) {
    const namespace = written ?? 'default';
    if (namespaceFor(namespace) !== namespace) field.get('metadata').get('namespace').refuse("a namespace's name");
    if (!OBJECT_NAME.test(name)) field.get('metadata').get('name').refuse("an object's name");
    const target = spec.get('clusterQueue');
    const leaf = leaves.get(target.required('the ClusterQueue'));
    if (!leaf) {
      field.leave(`its ClusterQueue, ${target.text()}, is not in the input`);
      continue;
    }
    if (!written) field.note('it names no namespace, so default was taken');
    if (name === 'default') field.note('jobs with no queue label do not come here; a placement rule would send them');
    const stop = spec.get('stopPolicy');
    if ((stop.text() ?? 'None') !== 'None') stop.note('only a queue can be paused, so this name stays OPEN');
    routes.set(`${namespace}/${name}`, leaf.fullName);
    users.set(leaf, (users.get(leaf) ?? new Set<string>()).add(namespace));
  }
  // Where LocalQueues are given, a ClusterQueue that has none takes no jobs.
  const nobody = routes.size > 0 ? new Set<string>() : undefined;
  for (const leaf of leaves.values()) leaf.keys.namespaces = namespacesOf(leaf, users.get(leaf) ?? nobody, labels);
  return routes;
}

/** In Kueue a namespace needs both a LocalQueue and a match with the ClusterQueue's `namespaceSelector`. */
function namespacesOf(leaf: Draft, users: Set<string> | undefined, labels: Map<string, Field>): unknown {
  const selector = leaf.settings.peek('namespaceSelector');
  if (!selector) {
    leaf.field.note('it has no namespaceSelector, which in Kueue admits nobody; set namespaces');
    return [];
  }
  const requirements = readSelector(selector);
  if (requirements.length === 0) return users && new Remarked([...users], 'those with a LocalQueue');
  const named = requirements.find(({ key, operator }) => key === NAME_LABEL && operator === 'In')?.values;
  const candidates = [...(users ?? named ?? labels.keys())].filter((name) => namespaceFor(name) === name);
  const admitted = candidates.filter((name) =>
    requirements.every((each) =>
      each.key === NAME_LABEL
        ? meets(each, name)
        : !labels.has(name) || meets(each, labels.get(name)?.peek(each.key)?.raw),
    ),
  );
  if (!named || requirements.some(({ key }) => key !== NAME_LABEL)) {
    const isGuess = admitted.some((name) => !labels.has(name)) && requirements.some(({ key }) => key !== NAME_LABEL);
    const how = isGuess ? 'were taken to match; import the Namespaces too to have that checked' : 'match now';
    selector.note(
      `access is by name, not by label: ${admitted.length > 0 ? `the namespaces listed ${how}` : 'none that could submit is known to match, so set namespaces'}`,
    );
  }
  return admitted;
}

function readSelector(selector: Field): Requirement[] {
  const equal = selector
    .get('matchLabels')
    .all()
    .map((label): Requirement => ({ key: label.key, operator: 'In', values: [label.text() ?? ''] }));
  const others = selector
    .get('matchExpressions')
    .all()
    .map((expression): Requirement => {
      const operator = expression.get('operator');
      return {
        key: expression.get('key').required('the key'),
        operator: operator.oneOf('In', 'NotIn', 'Exists', 'DoesNotExist') ?? operator.fail('the operator is missing'),
        values: expression
          .get('values')
          .all()
          .map((value) => value.text() ?? ''),
      };
    });
  return [...equal, ...others];
}
