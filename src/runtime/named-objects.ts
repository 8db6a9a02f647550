import type { V1ObjectMeta } from '@kubernetes/client-node';
import type { Store } from '../kube/api/mirror.js';

/** The objects of a small cluster-wide kind, by name. */
export function namedObjects<T extends { metadata?: V1ObjectMeta }>(): Store<T> & { byName: ReadonlyMap<string, T> } {
  const byName = new Map<string, T>();
  return {
    byName,
    set(object) {
      const name = object.metadata?.name ?? '';
      byName.set(name, object);
      return name;
    },
    remove: ({ metadata }) => void byName.delete(metadata?.name ?? ''),
    keep(names) {
      for (const name of byName.keys()) if (!names.has(name)) byName.delete(name);
    },
  };
}
