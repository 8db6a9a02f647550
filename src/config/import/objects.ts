import type { Field } from './field.js';

/** A Kubernetes object of a file. */
export interface KubeObject {
  readonly name: string;
  readonly namespace?: string;
  readonly field: Field;
  readonly spec: Field;
}

/** These are not listed among the notes, unless an importer says something of them. */
const BOOKKEEPING = ['apiVersion', 'kind', 'metadata', 'status'];
const NAMESPACED = ['ConfigMap', 'LocalQueue'];

/** Titles each Kubernetes object with its kind and name, which is how the notes call it. */
export function nameObjects(documents: readonly Field[]): void {
  for (const document of documents) {
    const [kind, metadata] = [document.peek('kind')?.raw, document.peek('metadata')];
    const name = ['namespace', 'name'].flatMap((key) => metadata?.peek(key)?.raw || []).join('/');
    if (kind) document.titled(`${kind} ${name}`.trim());
  }
}

/** The objects of one API group and kind. Of two with one name, the last holds, as under `kubectl apply`. */
export function objectsOf(documents: readonly Field[], group: RegExp, kind: string): KubeObject[] {
  const byName = new Map<string, KubeObject>();
  for (const field of documents) {
    if (field.peek('kind')?.raw !== kind || !group.test(field.peek('apiVersion')?.raw ?? '')) continue;
    const metadata = field.get('metadata');
    const name = metadata.get('name').required('the name');
    const namespace = NAMESPACED.includes(kind) ? metadata.get('namespace').text() : undefined;
    for (const key of BOOKKEEPING) field.get(key).skip();
    const id = `${namespace}/${name}`;
    byName.get(id)?.field.leave('a later object has its name, and the last one holds');
    byName.set(id, { name, namespace, field, spec: field.get('spec') });
  }
  return [...byName.values()];
}

export function annotationsOf({ field }: KubeObject): Field {
  return field.get('metadata').get('annotations');
}
