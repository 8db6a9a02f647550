import { Remarked } from '../output.js';
import { LEFT_OPEN, namespaceFor } from '../principals.js';
import type { YarnQueue } from './hierarchy.js';
import type { YarnKeys } from './keys.js';

/** What the ACLs from root down to a queue grant. */
interface Grants {
  readonly names: readonly string[];
  readonly everyoneAdministers: boolean;
}

/**
 * Turns ACLs into `namespaces`. A grant anywhere on the branch suffices in YARN, while Bobbin needs one at every level,
 * so each leaf gets the union of its branch and parents get none. Administrators may submit too; but where that is
 * everyone, as it is until root says otherwise, the queue is as closed as its submit ACLs meant it to be.
 */
export function carryAccess(keys: YarnKeys, queues: readonly YarnQueue[], usersAsNamespaces: boolean): void {
  const granted = new Map<YarnQueue | undefined, Grants>();
  for (const queue of queues) {
    const [key, adminKey] = [`${queue.path}.acl_submit_applications`, `${queue.path}.acl_administer_queue`];
    const namesIn = (text = queue.parent ? '' : '*'): string[] => text.match(/[^\s,]+/g) ?? [];
    const above = granted.get(queue.parent) ?? { names: [], everyoneAdministers: false };
    const [own, admins] = [namesIn(keys.takeRaw(key)), namesIn(keys.takeRaw(adminKey))];
    const named = admins.filter((name) => name !== '*');
    const names = [...new Set([...above.names, ...own, ...named])];
    const everyoneAdministers = above.everyoneAdministers || admins.includes('*');
    granted.set(queue, { names, everyoneAdministers });
    if (keys.peek(adminKey)) keys.note(adminKey, 'Kubernetes RBAC decides who may delete pods or edit the config');
    if (own.includes('*')) continue;
    if (above.names.includes('*')) {
      keys.note(
        key,
        'it has no effect in YARN, where an ancestor (root, by default) lets everyone submit; to close the queue, set namespaces',
      );
    } else if (!usersAsNamespaces) {
      keys.note(key, LEFT_OPEN);
    } else {
      for (const [from, list] of [[key, own] as const, [adminKey, named] as const])
        for (const name of list.filter((name) => !namespaceFor(name)))
          keys.note(from, `${name} was left out: no namespace can have that name`);
      if (everyoneAdministers)
        keys.note(key, 'it holds now; in YARN everyone may submit here, since acl_administer_queue admits everyone');
      const namespaces = [...new Set(names.flatMap((name) => namespaceFor(name) ?? []))];
      if (queue.children.length > 0) {
        if (queue.dynamic) keys.note(key, 'leaves made per namespace are open to their namespace, whatever this says');
      } else {
        queue.out.namespaces =
          namespaces.length > 0 ? namespaces : new Remarked([], 'the ACLs of its branch admit nobody');
      }
    }
  }
}
