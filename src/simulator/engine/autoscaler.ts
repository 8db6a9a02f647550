import type { NodeSpec } from '../../core/values/node-spec.js';
import { purchasesFor } from '../../kube-scheduler/autoscaler.js';
import type { ScalingGroup } from '../workload.js';
import type { World } from './lifecycle.js';

/** Cluster Autoscaler's default. */
const SCAN_INTERVAL = 10_000;

/** Buys nodes for the pods that kube-scheduler has failed to place, and removes none. */
export class Autoscaler {
  readonly #world: World;
  readonly #groups: readonly ScalingGroup[];
  /** By group: how many nodes have been bought, and when the last of them comes. */
  readonly #sizes: number[];
  readonly #lastAt: number[];
  readonly #ordered = new Set<NodeSpec>();
  #scannedVersion = 0;
  #isDue = false;

  constructor(world: World, groups: readonly ScalingGroup[]) {
    this.#world = world;
    this.#groups = groups;
    this.#sizes = groups.map(() => 0);
    this.#lastAt = groups.map(() => -Infinity);
  }

  /** Plans the next scan, if a pod has changed since the last. */
  watch(): void {
    const { agenda, cluster } = this.#world;
    const canGrow = this.#groups.some(({ nodes }, index) => nodes.length > (this.#sizes[index] ?? 0));
    if (this.#isDue || !canGrow || cluster.version === this.#scannedVersion) return;
    this.#isDue = true;
    agenda.after(SCAN_INTERVAL - (agenda.now % SCAN_INTERVAL), () => this.#scan());
  }

  #scan(): void {
    const { agenda, cluster, history } = this.#world;
    [this.#isDue, this.#scannedVersion] = [false, cluster.version];
    const unschedulable = [...cluster.pods.values()]
      .map(({ spec }) => spec)
      .filter(({ nodeName, verdict }) => nodeName === undefined && verdict !== undefined);
    if (unschedulable.length === 0) return;
    const nodes = [...Array.from(cluster.cache.nodes.values(), ({ spec }) => spec), ...this.#ordered];
    const sight = { nodes, placed: cluster.cache.placed.values(), unschedulable };
    const groups = this.#groups.map((each) => (index: number) => each.nodes[index]);
    for (const { node, group } of purchasesFor(sight, groups, this.#sizes)) {
      const { delay, gap } = this.#groups[group] as ScalingGroup;
      const at = Math.max(agenda.now + delay, (this.#lastAt[group] ?? -Infinity) + gap);
      this.#sizes[group] = (this.#sizes[group] ?? 0) + 1;
      this.#lastAt[group] = at;
      this.#ordered.add(node);
      history.bought.push(node);
      agenda.after(at - agenda.now, () => {
        this.#ordered.delete(node);
        history.end = agenda.now;
        cluster.addNode(node);
      });
    }
  }
}
