import { LIMITS } from '../../limits.js';
import { Remarked } from '../output.js';
import { namespaceFor, NOT_NAMESPACES } from '../principals.js';
import { readCeiling } from './capacity.js';
import { isLeaf, type YarnQueue } from './hierarchy.js';
import { splitList, type YarnKeys } from './keys.js';
import { leafLimits } from './leaf-limits.js';

const KEY = 'queue-mappings';

export interface Placement {
  defaultQueue?: string;
  readonly rules: object[];
}

/** Turns `queue-mappings` into `defaultQueue` and, where users may be read as namespaces, placement rules. */
export function carryMappings(keys: YarnKeys, queues: readonly YarnQueue[], usersAsNamespaces: boolean): Placement {
  const byName = new Map<string, YarnQueue | undefined>();
  for (const queue of queues) {
    const short = queue.path.slice(queue.path.lastIndexOf('.') + 1);
    byName.set(short, byName.has(short) ? undefined : queue);
  }
  for (const queue of queues) byName.set(queue.path, queue);
  const find = (name: string): YarnQueue | undefined => byName.get(name) ?? byName.get(`root.${name}`);
  const fallback = find('default');
  const placement: Placement = {
    defaultQueue: fallback && isLeaf(fallback) ? fallback.fullName : undefined,
    rules: [],
  };
  let catchAll: string | undefined;

  /** Gives the reason if the mapping is not carried over. */
  const carry = (mapping: string): string | undefined => {
    const [kind, source, target, extra] = mapping.split(':').map((part) => part.trim());
    if (!source || !target || extra !== undefined || (kind !== 'u' && kind !== 'g'))
      return 'expected u:USER:QUEUE or g:GROUP:QUEUE';
    if (catchAll) return `${catchAll} comes first and matches everyone`;
    const everyone = source === '%user';
    const perUser = /(^|\.)%user$/.test(target);
    const name = perUser ? target.replace(/\.?%user$/, '') : target;
    if (name.includes('%')) return 'a pod has no group to choose a queue by';
    const queue = name === '' ? undefined : find(name);
    if (name !== '' && (!queue || isLeaf(queue) === perUser))
      return `${name} is not one ${perUser ? 'parent' : 'leaf'} of this file`;
    if (queue && everyone && !perUser) {
      [placement.defaultQueue, catchAll] = [queue.fullName, mapping];
      return undefined;
    }
    if (!usersAsNamespaces) return `${NOT_NAMESPACES}; write a placement rule, or import with --users-as-namespaces`;
    const namespace = everyone ? '*' : namespaceFor(source);
    if (!namespace) return `no namespace can be named ${source}`;
    if (queue && !perUser) {
      placement.rules.push({ namespace, queue: queue.fullName });
      return undefined;
    }
    const before = placement.rules.length;
    for (const leaf of (queue?.children ?? queues).filter(isLeaf)) {
      const own = namespaceFor(leaf.name);
      if (own && (everyone || own === namespace)) placement.rules.push({ namespace: own, queue: leaf.fullName });
    }
    if (queue?.dynamic) {
      const matches = everyone
        ? new Remarked('*', 'this makes Bobbin schedule the pods of every namespace; narrow it')
        : namespace;
      placement.rules.push({ namespace: matches, queue: queue.fullName, perNamespace: perNamespace(keys, queue) });
      if (everyone) catchAll = mapping;
    }
    return placement.rules.length === before ? 'no leaf has such a name' : undefined;
  };

  const mappings = splitList(keys.take(KEY));
  for (const mapping of mappings) {
    if (Math.max(mappings.length, placement.rules.length) > LIMITS.placementRules) {
      keys.fail(KEY, `comes to more than ${LIMITS.placementRules} rules, which is the limit`);
      break;
    }
    const why = carry(mapping);
    if (why) keys.note(KEY, `${mapping}: ${why}`);
  }
  return placement;
}

function perNamespace(keys: YarnKeys, parent: YarnQueue): object {
  const v2 = `${parent.path}.auto-queue-creation-v2`;
  keys.take(`${parent.path}.auto-create-child-queue.enabled`);
  const flexible = keys.flag(`${v2}.enabled`) ?? false;
  const prefixes = flexible ? [`${v2}.leaf-template`, `${v2}.template`] : [`${parent.path}.leaf-queue-template`];
  for (const prefix of prefixes)
    keys.note(`${prefix}.capacity`, 'leaves made per namespace share their parent equally');
  const max = readCeiling(keys, keys.firstSet(...prefixes.map((prefix) => `${prefix}.maximum-capacity`)));
  const limit =
    keys.number(keys.firstSet(`${v2}.max-queues`, `${parent.path}.auto-create-child-queue.max-queues`)) ?? 1000;
  return {
    limit: limit < 1 ? LIMITS.queues : Math.min(Math.floor(limit), LIMITS.queues),
    template: { max, ...leafLimits(keys, { prefixes, parent, guaranteed: true, flexible }) },
  };
}
