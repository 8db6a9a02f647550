import { isDevice, minus, type Resources } from '../values/resources.js';
import { Tally } from '../values/tally.js';
import type { Node } from './node.js';

/** The nodes that have the same taints: what they offer to managed pods, and what those take. */
interface Group {
  readonly key: string;
  nodes: number;
  readonly offered: Tally;
  readonly used: Tally;
}

/** The key of the nodes that a window has closed. No pod tolerates that, so they count only for what runs on them. */
const IN_MAINTENANCE = '';

/** Tells how much of a partition's room is behind taints that its pods are not seen to tolerate. */
export class TaintedRoom {
  readonly #groups = new Map<string, Group>();
  readonly #counted = new Map<Node, { group: Group; offered: Resources; used: Resources }>();
  /** The nodes that have changed since the last reading, and whether each is tainted now. */
  readonly #changed = new Map<Node, boolean>();

  nodeChanged(node: Node): void {
    const isTainted = node.spec !== undefined && (node.spec.taints.length > 0 || node.isInMaintenance);
    if (isTainted || this.#counted.has(node)) this.#changed.set(node, isTainted);
    else if (this.#changed.size > 0) this.#changed.delete(node);
  }

  /**
   * The part of `whole` that guarantees do not divide. A tainted node counts only for what runs on it. But a pool is
   * often tainted to keep it for its devices, or is all there is; such a resource counts in full on the nodes with the
   * same taints once a pod runs on one of them, and on all nodes while it could be had nowhere else.
   */
  unusable(whole: Resources): Resources {
    for (const [node, isTainted] of this.#changed) this.#recount(node, isTainted);
    this.#changed.clear();
    const groups = [...this.#groups.values()];
    const unusable: Record<string, number> = {};
    for (const [name, total] of groups.length > 0 ? Object.entries(whole) : []) {
      const isDedicated = isDevice(name) || groups.reduce((sum, { offered }) => sum + offered.of(name), 0) >= total;
      const idle = groups
        .filter(({ key, used }) => key === IN_MAINTENANCE || !isDedicated || used.pods === 0)
        .reduce((sum, { offered, used }) => sum + Math.max(0, offered.of(name) - used.of(name)), 0);
      if (idle > 0 && idle < total) unusable[name] = idle;
    }
    return unusable;
  }

  #recount(node: Node, isTainted: boolean): void {
    this.#post(node, -1);
    this.#counted.delete(node);
    if (!isTainted) return;
    const taints = node.spec?.taints.map((each) => [each.key, each.value].join('=')).sort();
    const key = node.isInMaintenance ? IN_MAINTENANCE : JSON.stringify(taints);
    const group = this.#groups.get(key) ?? { key, nodes: 0, offered: new Tally(), used: new Tally() };
    this.#groups.set(key, group);
    const used = minus(node.requested.amounts, node.foreign.amounts);
    this.#counted.set(node, { group, offered: node.wholeContribution, used });
    this.#post(node, 1);
  }

  #post(node: Node, sign: 1 | -1): void {
    const counted = this.#counted.get(node);
    if (!counted) return;
    const { group, offered, used } = counted;
    group.offered.add(offered, sign);
    group.used.add(used, sign);
    if ((group.nodes += sign) === 0) this.#groups.delete(group.key);
  }
}
