import { include } from '../values/include.js';
import type { NodeSpec } from '../values/node-spec.js';
import { labelOf, type InterPodRule } from '../values/relations.js';
import { type Charge, isReservation } from './charge.js';
import type { Node } from './node.js';
import type { Pod } from './pod.js';
import { Signal } from './signal.js';

/**
 * When a plan's pods are to start: `now`; `soon`, once the pods that are leaving have left; or `ever`, once every
 * managed pod has.
 */
export type Horizon = 'now' | 'soon' | 'ever';

/** How many pods are there at each horizon, and how many more have reserved. */
export type Count = Record<Horizon | 'reserved', number>;

export function noCount(): Count {
  return { now: 0, soon: 0, ever: 0, reserved: 0 };
}

export function addCount(to: Count, count: Readonly<Count>, sign: 1 | -1): void {
  to.now += sign * count.now;
  to.soon += sign * count.soon;
  to.ever += sign * count.ever;
  to.reserved += sign * count.reserved;
}

/** The nodes that a spread constraint counts. */
export interface Scope {
  readonly includes: (node: NodeSpec) => boolean;
  /** How many domains they make up. */
  readonly domains: () => number;
}

/** Every pod of `except` is in `all` too. */
interface Difference {
  readonly all: TopologyCounts;
  readonly except: TopologyCounts;
}

/**
 * Topology counts: the pods that matter to one inter-pod constraint, by domain. For a host port, a node is a domain.
 */
export class TopologyCounts {
  readonly rule: InterPodRule;
  readonly scope: Scope | undefined;
  /** Only the domains that hold a counted pod. */
  readonly domains = new Map<string, Count & { readonly pods: Set<Pod> }>();
  /** By domain, those of its pods that have not started: room is only kept for them. */
  readonly waiting = new Map<string, Set<Pod>>();
  readonly total: Count = noCount();
  /** Fires when the constraint may rule out fewer nodes. */
  readonly eased: Signal;
  /**
   * Set if no pod joins it, and it stands for the pods of `all` that are not in `except`. Only anti-affinity has such
   * counts, so read those that a pod avoids through `includes`, `podsIn` and `PeerChanges`.
   */
  readonly difference: Difference | undefined;
  version = 0;

  constructor(rule: InterPodRule, scope?: Scope, difference?: Difference) {
    this.rule = rule;
    this.scope = scope;
    this.difference = difference;
    this.eased = difference?.all.eased ?? new Signal();
  }

  /** Whether it counts a pod that joins those. */
  includes(joins: readonly TopologyCounts[] = []): boolean {
    const { all = this, except } = this.difference ?? {};
    return joins.includes(all) && !(except && joins.includes(except));
  }

  /** Its pods in the node's domain; or only those that wait. */
  *podsIn(node: Pick<Node, 'name' | 'spec'>, onlyWaiting = false): Generator<Pod> {
    const { all = this, except } = this.difference ?? {};
    const domain = this.domainOf(node);
    if (domain === undefined) return;
    const excepted = except?.domains.get(domain)?.pods;
    for (const pod of (onlyWaiting ? all.waiting.get(domain) : all.domains.get(domain)?.pods) ?? [])
      if (!excepted?.has(pod)) yield pod;
  }

  domainOf({ name, spec }: Pick<Node, 'name' | 'spec'>): string | undefined {
    const { topologyKey } = this.rule;
    return topologyKey === undefined ? name : labelOf(spec?.labels, topologyKey);
  }

  /** The domain in which a pod on that node is counted, if in any. */
  homeOf(node: Pick<Node, 'name' | 'spec'>): string | undefined {
    return node.spec && this.scope?.includes(node.spec) === false ? undefined : this.domainOf(node);
  }

  /** What a charge adds. A spread does not count a pod that is terminating. */
  weightOf({
    kind,
    isLeaving,
    isTerminating,
    isExpected,
  }: Pick<Charge, 'kind' | 'isLeaving' | 'isTerminating' | 'isExpected'>): Count {
    if (isReservation(kind) || kind === 'placeholder' || isExpected) return { now: 0, soon: 0, ever: 0, reserved: 1 };
    const now = Number(!isTerminating || this.rule.kind !== 'spread');
    const soon = isLeaving ? 0 : now;
    return { now, soon, ever: kind === 'foreign' ? soon : 0, reserved: 0 };
  }

  post(charge: Charge, sign: 1 | -1): void {
    const domain = this.homeOf(charge.node);
    if (domain === undefined) return;
    let count = this.domains.get(domain);
    if (!count) this.domains.set(domain, (count = { now: 0, soon: 0, ever: 0, reserved: 0, pods: new Set() }));
    const weight = this.weightOf(charge);
    addCount(count, weight, sign);
    addCount(this.total, weight, sign);
    include(count.pods, charge.pod, sign > 0);
    if (weight.reserved > 0) {
      const waiting = this.waiting.get(domain) ?? new Set<Pod>();
      include(waiting, charge.pod, sign > 0);
      if (waiting.size > 0) this.waiting.set(domain, waiting);
      else this.waiting.delete(domain);
    }
    if (count.pods.size === 0) this.domains.delete(domain);
    this.version += 1;
    if (sign < 0 || this.rule.kind === 'affinity' || this.rule.kind === 'spread') this.eased.fire();
  }
}

/** A pod's inter-pod constraints, as topology counts. Most pods have none, and skip these checks. */
export interface InterPodRules {
  /** Equal for pods with the same constraints and the same counts. */
  readonly key: string;
  /** The counts that include this pod. */
  readonly joins: readonly TopologyCounts[];
  /** The pod's domain must hold no pod of any count in `avoids`, and some pod of each count in `needs`. */
  readonly avoids: readonly TopologyCounts[];
  readonly needs: readonly TopologyCounts[];
  readonly spreads: readonly {
    readonly topologyCounts: TopologyCounts;
    readonly maxSkew: number;
    readonly minDomains: number;
  }[];
}

/** The signals that fire when a pod with these constraints may have more nodes to choose from. */
export function signalsOfRules(interPod: InterPodRules | undefined): Signal[] {
  return interPod
    ? [...interPod.avoids, ...interPod.needs, ...interPod.spreads.map(({ topologyCounts }) => topologyCounts)].map(
        ({ eased }) => eased,
      )
    : [];
}
