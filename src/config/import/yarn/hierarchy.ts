import { exceeds, LIMITS } from '../../limits.js';
import { shown } from '../../problem.js';
import { isValidName, substituteName } from '../queue-name.js';
import { splitList, type YarnKeys } from './keys.js';

export interface YarnQueue {
  /** As YARN's keys spell it. */
  readonly path: string;
  /** These two are Bobbin's, which differ where YARN's name is not valid. */
  readonly name: string;
  readonly fullName: string;
  readonly parent?: YarnQueue;
  readonly children: YarnQueue[];
  /** YARN creates leaves below it. */
  readonly dynamic: boolean;
  /** Its keys in the config being written. */
  readonly out: Record<string, unknown>;
}

export function isLeaf(queue: YarnQueue): boolean {
  return queue.children.length === 0 && !queue.dynamic;
}

/** Every queue that the `queues` keys list: root first, and parents before children. */
export function readHierarchy(keys: YarnKeys): [YarnQueue, ...YarnQueue[]] {
  const make = (path: string, name: string, parent?: YarnQueue): YarnQueue => ({
    path,
    name,
    fullName: parent ? `${parent.fullName}.${name}` : name,
    parent,
    children: [],
    dynamic: ['auto-create-child-queue', 'auto-queue-creation-v2'].some(
      (key) => keys.peek(`${path}.${key}.enabled`)?.toLowerCase() === 'true',
    ),
    out: parent ? { name } : {},
  });
  const queues: [YarnQueue, ...YarnQueue[]] = [make('root', 'root')];
  for (const parent of queues) {
    const key = `${parent.path}.queues`;
    const names = new Set(splitList(keys.take(key)));
    if (queues.length + names.size > LIMITS.queues + 1) keys.fail(key, exceeds('queues', LIMITS.queues));
    else if (names.size > 0 && parent.path.split('.').length > LIMITS.depth)
      keys.fail(key, exceeds('levels of queues', LIMITS.depth));
    else {
      const taken = new Set(parent.parent ? names : [...names, 'root']);
      for (const typed of names) {
        if (/[.;\s]|\$\{/.test(typed)) keys.refuse(key, 'names without dots or spaces, separated by commas');
        let name = typed;
        if (!isValidName(typed, !parent.parent)) {
          name = substituteName(typed, (each) => taken.has(each));
          taken.add(name);
          keys.note(key, `${shown(typed)} is not a valid queue name, and became ${name}`);
        }
        const child = make(`${parent.path}.${typed}`, name, parent);
        parent.children.push(child);
        queues.push(child);
      }
    }
  }
  return queues;
}
