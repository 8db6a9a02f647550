import type { V1ObjectMeta } from '@kubernetes/client-node';
import type { Store } from '../kube/api/mirror.js';

interface Specified<Spec> {
  readonly metadata?: V1ObjectMeta;
  readonly spec?: Spec;
}

export interface NamespacedSpecs<Spec> extends Store<Specified<Spec>> {
  in(namespace: string): Specified<Spec>[];
}

/** The names and specs of one kind of object in each namespace, such as the LimitRanges that the webhook heeds. */
export function namespacedSpecs<Spec>(): NamespacedSpecs<Spec> {
  const byNamespace = new Map<string, Map<string, Specified<Spec>>>();
  const remove = ({ metadata: { namespace = '', name = '' } = {} }: Specified<Spec>): void => {
    const objects = byNamespace.get(namespace);
    if (objects?.delete(name) && objects.size === 0) byNamespace.delete(namespace);
  };
  return {
    in: (namespace) => [...(byNamespace.get(namespace)?.values() ?? [])],
    set({ metadata: { namespace = '', name = '' } = {}, spec }) {
      const objects = byNamespace.get(namespace) ?? new Map<string, Specified<Spec>>();
      byNamespace.set(namespace, objects.set(name, { metadata: { namespace, name }, spec }));
      return `${namespace}/${name}`;
    },
    remove,
    keep(keys) {
      for (const [namespace, objects] of byNamespace) {
        for (const [name, object] of objects) if (!keys.has(`${namespace}/${name}`)) remove(object);
      }
    },
  };
}
