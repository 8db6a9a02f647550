import { DEFAULT_SETTINGS, type PlacementRule, type QueueSettings, type Settings } from '../values/settings.js';
import { Queue } from './queue.js';
import { ShownAsks } from './showing.js';

/** The queues, by path and by name. It follows the configuration, and keeps a removed queue while it has pods. */
export class QueueTree {
  readonly root = new Queue({ name: 'root' });
  readonly shown = new ShownAsks();
  readonly #byPath = new Map<string, Queue>([['root', this.root]]);
  #leavesByName: Map<string, Queue[]> | undefined;
  /** Grows whenever a queue is added, removed or configured. */
  version = 0;

  get(path: string): Queue | undefined {
    return this.#byPath.get(path);
  }

  /** Parents before their children. */
  all(from = this.root): Queue[] {
    const queues: Queue[] = [];
    const visit = (queue: Queue): void => {
      queues.push(queue);
      queue.children.forEach(visit);
    };
    visit(from);
    return queues;
  }

  /** The leaves that take pods and have this last name. */
  leavesNamed(name: string): readonly Queue[] {
    if (!this.#leavesByName) {
      this.#leavesByName = new Map();
      for (const queue of this.#byPath.values()) {
        if (!queue.isLeaf || queue.isDraining) continue;
        this.#leavesByName.set(queue.settings.name, [...(this.#leavesByName.get(queue.settings.name) ?? []), queue]);
      }
    }
    return this.#leavesByName.get(name) ?? [];
  }

  /**
   * A queue's name or path with each part in the case that the config gives it. YuniKorn ignores case, so pods that
   * were written for it may not match. A part that matches several queues is left as it is.
   */
  respelt(name: string): string {
    const spelling = (part: string, queues: readonly Queue[]): string => {
      const [match, other] = queues.filter((each) => !each.isDraining && isSameWord(each.settings.name, part));
      return match && !other ? match.settings.name : part;
    };
    if (!name.includes('.'))
      return spelling(
        name,
        [...this.#byPath.values()].filter(({ isLeaf }) => isLeaf),
      );
    let path = 'root';
    for (const part of name.replace(/^root\./i, '').split('.'))
      path += `.${spelling(part, this.get(path)?.children ?? [])}`;
    return path;
  }

  configure(all: Settings): void {
    const { queues, policy, historyHalfLife, nodePolicy, isNodePolicyWritten, devicePolicy, placement } = all;
    const isWritten = isNodePolicyWritten === true || nodePolicy !== DEFAULT_SETTINGS.nodePolicy;
    const parents = new Set(placement.filter((rule) => rule.perNamespace).map((rule) => rule.queue));
    const apply = (queue: Queue, settings: QueueSettings): void => {
      const others = new Set(queue.children);
      queue.settings = settings;
      queue.isDraining = queue.isRevived = false;
      queue.madeBy = undefined;
      queue.isLeaf = queue !== this.root && !settings.queues?.length && !parents.has(queue.path);
      const configured = (settings.queues ?? []).map((each) => {
        const child = this.#child(queue, each.name);
        others.delete(child);
        apply(child, each);
        return child;
      });
      queue.children = [...configured, ...others];
      for (const other of others) for (const each of this.all(other)) retire(each);
    };
    apply(this.root, { name: 'root', queues, policy, historyHalfLife, devicePolicy, ...(isWritten && { nodePolicy }) });
    this.#changed();
  }

  /** The namespace's own leaf under the rule's queue. A configured leaf of that name is left as it is. */
  leafOnDemand(parent: Queue, namespace: string, rule: PlacementRule): Queue {
    const known = this.get(`${parent.path}.${namespace}`);
    if (known && !known.isDraining) return known;
    const leaf = this.#child(parent, namespace);
    leaf.settings = { ...rule.perNamespace?.template, name: namespace, namespaces: [namespace] };
    leaf.isLeaf = true;
    leaf.isDraining = leaf.isRevived = false;
    leaf.madeBy = rule;
    this.#changed();
    return leaf;
  }

  /** The queue that a stamp names. One that is no longer configured is made again, to drain. */
  revive(path: string): Queue {
    const known = this.get(path);
    if (known) return known;
    let queue = this.root;
    for (const name of path.replace(/^root\./, '').split('.', MAX_REVIVED_DEPTH)) {
      const isNew = !this.get(`${queue.path}.${name}`);
      if (isNew && queue.isDraining) queue.isLeaf = false;
      queue = this.#child(queue, name);
      if (isNew) retire(queue);
      queue.isRevived ||= isNew;
    }
    this.#changed();
    return queue;
  }

  /** Removes the queue if it is draining and empty, and then its ancestors likewise. */
  prune(queue: Queue): void {
    const { parent } = queue;
    if (!parent || !queue.isDraining || queue.apps.size > 0 || queue.children.length > 0) return;
    if (this.get(queue.path) !== queue) return;
    parent.children = parent.children.filter((child) => child !== queue);
    this.#byPath.delete(queue.path);
    this.#changed();
    this.prune(parent);
  }

  #child(parent: Queue, name: string): Queue {
    let child = this.get(`${parent.path}.${name}`);
    if (!child) {
      child = new Queue({ name }, parent);
      parent.children.push(child);
      this.#byPath.set(child.path, child);
    }
    return child;
  }

  #changed(): void {
    this.version += 1;
    this.#leavesByName = undefined;
  }
}

function isSameWord(a: string, b: string): boolean {
  return a.length === b.length && a.toLowerCase() === b.toLowerCase();
}

/** Deeper than any configuration may be. */
const MAX_REVIVED_DEPTH = 64;

/** A draining queue takes no pod and is owed nothing. */
export function retire(queue: Queue): void {
  const { name, preemptible, evictionWarnings } = queue.settings;
  queue.settings = { name, preemptible, evictionWarnings, capacity: { amounts: {} }, weight: 0 };
  queue.isDraining = true;
  queue.madeBy = undefined;
}
