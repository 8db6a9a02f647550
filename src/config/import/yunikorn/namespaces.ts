import { z } from 'zod';
import { parseJson } from '../../../kube/objects/json-annotation.js';
import { readAmount } from '../amounts.js';
import type { Draft } from '../draft.js';
import type { Field } from '../field.js';
import { annotationsOf, type KubeObject } from '../objects.js';

// apache/yunikorn-k8shim, pkg/common/constants.
const PREFIX = 'yunikorn.apache.org/';
const quantities = z.record(z.string(), z.string());

/**
 * YuniKorn gives the queue that it makes for a namespace the quota in that Namespace's annotations. Here each such
 * queue is written out, below the `parent` whose rule would make it, with the rest of the rule's `template`.
 */
export function carryNamespaces(namespaces: readonly KubeObject[], parent: Draft | undefined, template: object): void {
  for (const namespace of namespaces) {
    const { name, field, spec } = namespace;
    spec.skip();
    const annotations = annotationsOf(namespace);
    const [quota, cpu, memory, guaranteed, apps] = ['quota', 'max.cpu', 'max.memory', 'guaranteed', 'maxApps'].map(
      (key) => annotations.get(`${PREFIX}namespace.${key}`),
    ) as [Field, Field, Field, Field, Field];
    const limits = [quota, cpu, memory, guaranteed, apps];
    for (const other of annotations.all().filter((each) => each.key.startsWith(PREFIX) && !limits.includes(each)))
      other.leave('Bobbin reads no annotation of a Namespace; a placement rule chooses the queue of its pods');
    if (!limits.some(({ isSet }) => isSet)) continue;
    if (!parent || parent.child(name)) {
      const why = parent
        ? 'YuniKorn ignores it too, as queues.yaml lists the queue'
        : 'no rule that was carried over makes a queue for it';
      for (const each of limits) each.leave(`${why}, so it limits nothing`);
      continue;
    }
    if (quota.isSet) for (const each of [cpu, memory]) each.leave('namespace.quota overrides it');
    const max = quota.isSet ? readJson(quota) : amountsOf({ cpu: [cpu, cpu.text()], memory: [memory, memory.text()] });
    const leaf = parent.add(name, field);
    leaf.quota = { capacity: readJson(guaranteed), max, from: guaranteed.isSet ? guaranteed : undefined };
    Object.assign(leaf.keys, template, { namespaces: [name] });
    if (Object.keys(max).length > 0) delete leaf.keys.max;
    leaf.keys.maxRunningApps = apps.integer(0, 1e9) || leaf.keys.maxRunningApps;
  }
}

function readJson(field: Field): Record<string, number> {
  const text = field.text();
  if (text === undefined) return {};
  const { data } = quantities.safeParse(parseJson(text));
  if (!data) field.leave('not a JSON map of quoted quantities, so YuniKorn ignores it too, and it limits nothing');
  return amountsOf(Object.fromEntries(Object.entries(data ?? {}).map(([name, each]) => [name, [field, each]])));
}

/** Amounts that are all zero count as unset. */
function amountsOf(texts: Record<string, readonly [Field, string | undefined]>): Record<string, number> {
  const amounts = Object.entries(texts).flatMap(([name, [field, text]]) => {
    const amount = readAmount(field, name, text);
    return amount === undefined ? [] : [[name, amount] as const];
  });
  return amounts.some(([, amount]) => amount > 0) ? Object.fromEntries(amounts) : {};
}
