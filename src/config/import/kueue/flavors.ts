import { LABEL_KEY, LABEL_VALUE } from '../../../kube/name-forms.js';
import { LIMITS } from '../../limits.js';
import { toleration } from '../../schema/pools.js';
import type { Field } from '../field.js';
import type { KubeObject } from '../objects.js';

export interface Partitioning {
  readonly label: string;
  /** The label's value for each flavor. */
  readonly values: ReadonlyMap<string, string>;
}

/** A node label that every one of the flavors sets, each to a value of its own. Then each flavor is a partition. */
export function partitionsFor(used: ReadonlySet<string>, flavors: readonly KubeObject[]): Partitioning | undefined {
  const labels = flavors
    .filter(({ name }) => used.has(name))
    .map(({ name, spec }) => ({ name, map: spec.peek('nodeLabels') }));
  if (labels.length < used.size || used.size > LIMITS.partitions) return undefined;
  for (const label of (labels[0]?.map?.keys ?? []).filter((key) => LABEL_KEY.test(key))) {
    const values = new Map(labels.map(({ name, map }) => [name, map?.peek(label)?.raw ?? '']));
    const distinct = new Set([...values.values()].filter((value) => value !== '' && LABEL_VALUE.test(value)));
    if (distinct.size < used.size) continue;
    for (const { map } of labels) map?.get(label).skip();
    return { label, values };
  }
  return undefined;
}

/** The flavors' tolerations, by partition. `listed` are the partitions that some queue has in its `partitionOrder`. */
export function readTolerations(
  { values }: Partitioning,
  flavors: readonly KubeObject[],
  listed: ReadonlySet<string>,
): Map<string, object[]> | undefined {
  const entries = flavors.flatMap(({ name, spec }): [string, object[]][] => {
    const partition = values.get(name);
    if (partition === undefined || !listed.has(partition)) return [];
    const tolerations = spec.get('tolerations').all().flatMap(readToleration);
    return tolerations.length > 0 ? [[partition, tolerations]] : [];
  });
  return entries.length > 0 ? new Map(entries) : undefined;
}

function readToleration(field: Field, index: number): object[] {
  if (index >= LIMITS.tolerations)
    return field.leave(`a partition has at most ${LIMITS.tolerations} tolerations`) ?? [];
  const [key, operator, value, effect] = ['key', 'operator', 'value', 'effect'].map((name) => field.get(name).text());
  const written = { key, operator, value, effect, tolerationSeconds: field.get('tolerationSeconds').integer() };
  const fault = toleration.safeParse(written).error?.issues[0];
  return fault ? (field.leave(`not a toleration that Bobbin can add: ${fault.message}`) ?? []) : [written];
}
