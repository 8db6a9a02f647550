import { type Constraints, selects, toleratesAll } from '../values/constraints.js';
import type { NodeSpec } from '../values/node-spec.js';
import type { PodSpec } from '../values/pod-spec.js';
import {
  type Peers,
  type Relations,
  relationsOf,
  type Spread,
  subjectOf,
  type InterPodRule,
} from '../values/relations.js';
import { TopologyCounts, type Scope, type InterPodRules } from './topology-counts.js';
import type { Node } from './node.js';
import type { Pod } from './pod.js';
import { type NewWatch, type Watch, Watches } from './watches.js';

const MAX_SCOPES = 1024;
const NO_PODS: readonly Pod[] = [];

/** The topology counts for one set of inter-pod constraints, shared by the pods that have that set. */
export interface InterPodGroup extends InterPodRules {
  readonly id: number;
  readonly watches: readonly Watch[];
  users: number;
}

/** Works out each pod's inter-pod constraints, from its own spec and from the specs of the pods that select it. */
export class InterPodIndex {
  readonly watches: Watches;
  readonly #nodes: ReadonlyMap<string, Node>;
  readonly #byKey = new Map<string, InterPodGroup>();
  /** By a spread's scope: how many domains it has. */
  readonly #domains = new Map<string, number>();
  #made = 0;
  #hasNodeChanges = false;

  constructor(pods: ReadonlyMap<string, Pod>, nodes: ReadonlyMap<string, Node>) {
    this.watches = new Watches(pods);
    this.#nodes = nodes;
  }

  /** Updates the indexes from the pod's spec. Returns the pods whose inter-pod constraints may have changed. */
  file(pod: Pod): Iterable<Pod> {
    const { labels, constraints, finished } = pod.spec;
    const relations = finished ? undefined : relationsInForce(pod.spec);
    if (labels !== pod.labels || finished) this.watches.labels.put(pod, finished ? undefined : labels);
    if (!relations && !pod.interPod && this.watches.size === 0) return NO_PODS;
    const changed = new Set([pod]);
    const key = relations && relations.key + (relations.spread.length > 0 ? constraints.key : '');
    if (key !== pod.interPodGroup?.key) {
      const interPodGroup =
        relations && (this.#byKey.get(key as string) ?? this.#make(key as string, relations, constraints, changed));
      if (interPodGroup) interPodGroup.users += 1;
      this.#release(pod);
      pod.interPodGroup = interPodGroup;
    }
    return changed;
  }

  forget(pod: Pod): void {
    this.watches.labels.put(pod, undefined);
    this.#release(pod);
  }

  rulesOf(pod: Pod): InterPodRules | undefined {
    const { interPodGroup } = pod;
    const selecting = this.watches.selecting(pod);
    if (!interPodGroup && selecting.length === 0) return undefined;
    const repellersOf = (watch: Watch): TopologyCounts | undefined =>
      watch.exception?.otherOwners ??
      (selecting.some(({ exception }) => exception?.to === watch) ? undefined : watch.owners);
    return {
      key: `${interPodGroup?.id ?? ''}:${selecting.map(({ id }) => id).join()}`,
      joins: [...(interPodGroup?.joins ?? []), ...selecting.map(({ topologyCounts }) => topologyCounts)],
      avoids: [...(interPodGroup?.avoids ?? []), ...selecting.flatMap((watch) => repellersOf(watch) ?? [])],
      needs: interPodGroup?.needs ?? [],
      spreads: interPodGroup?.spreads ?? [],
    };
  }

  /** A node has come, gone or changed, and with it perhaps a domain. */
  nodesChanged(): void {
    this.#domains.clear();
    this.#hasNodeChanges = true;
  }

  /**
   * After nodes have changed, wakes the asks that wait on a constraint. Batched, as a list brings thousands of nodes.
   */
  wakeAfterNodeChanges(): void {
    if (!this.#hasNodeChanges) return;
    this.#hasNodeChanges = false;
    for (const { topologyCounts } of this.watches.all())
      if (topologyCounts.rule.topologyKey !== undefined) topologyCounts.eased.fire();
  }

  #release(pod: Pod): void {
    const { interPodGroup } = pod;
    pod.interPodGroup = undefined;
    if (!interPodGroup || --interPodGroup.users > 0) return;
    this.#byKey.delete(interPodGroup.key);
    for (const watch of interPodGroup.watches) this.watches.release(watch);
  }

  #make(
    key: string,
    { ports, affinity, antiAffinity, spread }: Relations,
    own: Constraints,
    selected: Set<Pod>,
  ): InterPodGroup {
    const watches: Watch[] = [];
    const watch = (rule: InterPodRule, peers: readonly Peers[], variant = '', scope?: Scope, to?: Watch): Watch => {
      const make = (): NewWatch => {
        const topologyCounts = new TopologyCounts(rule, scope);
        if (rule.kind !== 'anti-affinity') return { peers, topologyCounts };
        // No subject: the selector may be another tenant's, and the repelled pod's reason would quote it.
        const owners = new TopologyCounts({ ...rule, kind: 'repelled', subject: '' });
        if (!to?.owners) return { peers, topologyCounts, owners };
        const otherOwners = new TopologyCounts(owners.rule, undefined, { all: to.owners, except: owners });
        return { peers, topologyCounts, owners, exception: { to, otherOwners } };
      };
      watches.push(this.watches.acquire(JSON.stringify([rule, peers, variant]), make, selected));
      return watches.at(-1) as Watch;
    };
    const ruleOf = (kind: InterPodRule['kind'], peers: readonly Peers[], topologyKey: string): InterPodRule => ({
      kind,
      subject: subjectOf(peers),
      topologyKey,
    });
    const [joins, avoids] = [new Set<TopologyCounts>(), new Set<TopologyCounts>()];
    for (const { protocol, port, ip } of ports) {
      // A port on all addresses clashes with any use of it. On one address, it clashes with that address and with
      // "all".
      const on = (address: string): TopologyCounts =>
        watch({ kind: 'host-port', subject: `${port}/${protocol}` }, [], address).topologyCounts;
      joins.add(on('any')).add(on(ip));
      for (const address of ip === '' ? ['any'] : ['', ip]) avoids.add(on(address));
    }
    for (const { peers, topologyKey } of antiAffinity) {
      const owned = (selected: Peers, variant?: string, to?: Watch): Watch => {
        const made = watch(ruleOf('anti-affinity', [selected], topologyKey), [selected], variant, undefined, to);
        joins.add(made.owners as TopologyCounts);
        return made;
      };
      // A pod is one owner of a shared rule, so it can have only one exception to it.
      const split = splitAtException(peers);
      const [before, all] = [joins.size, split && owned(split.all, split.key)];
      if (split && all && joins.size > before) {
        const difference = { all: all.topologyCounts, except: owned(split.except, `${all.id}`, all).topologyCounts };
        avoids.add(new TopologyCounts(ruleOf('anti-affinity', [peers], topologyKey), undefined, difference));
      } else avoids.add(owned(peers).topologyCounts);
    }
    // A peer counts only if it meets every affinity term.
    const wanted = affinity.map(({ peers }) => peers);
    const needs = affinity.map(
      ({ topologyKey }) => watch(ruleOf('affinity', wanted, topologyKey), wanted).topologyCounts,
    );
    const keys = spread.map(({ topologyKey }) => topologyKey);
    const spreads = spread.map((each) => {
      const [variant, scope] = this.#scopeOf(each, keys, own);
      const { topologyCounts } = watch(ruleOf('spread', [each.peers], each.topologyKey), [each.peers], variant, scope);
      return { topologyCounts, maxSkew: each.maxSkew, minDomains: each.minDomains };
    });
    const interPodGroup = {
      id: this.#made++,
      key,
      joins: [...joins],
      avoids: [...avoids],
      needs,
      spreads,
      watches,
      users: 0,
    };
    this.#byKey.set(key, interPodGroup);
    return interPodGroup;
  }

  /** A spread counts the nodes that have the keys of all of the pod's spreads, and pass its inclusion policies. */
  #scopeOf(
    { topologyKey, honorsSelectors, honorsTaints }: Spread,
    keys: readonly string[],
    own: Constraints,
  ): [string, Scope] {
    const [selectors, tolerations] = [honorsSelectors ? own.selectors : [], honorsTaints ? own.tolerations : undefined];
    const key = JSON.stringify([topologyKey, keys, selectors, tolerations]);
    const includes = (node: NodeSpec): boolean =>
      keys.every((each) => Object.hasOwn(node.labels, each)) &&
      selectors.every((selector) => selects(selector, node)) &&
      (!tolerations || toleratesAll(tolerations, node.taints));
    const domains = (): number => {
      if (!this.#domains.has(key)) {
        const values = new Set<string | undefined>();
        for (const { spec } of this.#nodes.values()) if (spec && includes(spec)) values.add(spec.labels[topologyKey]);
        if (this.#domains.size >= MAX_SCOPES) this.#domains.clear();
        this.#domains.set(key, values.size);
      }
      return this.#domains.get(key) ?? 0;
    };
    return [key, { includes, domains }];
  }
}

/**
 * Splits a selector for all jobs but one, as JobSet's exclusive topology and `mismatchLabelKeys` make. The jobs then
 * share one count of them all. With a count each, every pod would be in that of every other job.
 */
function splitAtException(peers: Peers): { key: string; all: Peers; except: Peers } | undefined {
  const spared = peers.labels.findLast(({ operator, values }) => operator === 'NotIn' && values.length === 1);
  if (!spared) return undefined;
  const labels = peers.labels.filter((each) => each !== spared);
  const except: Peers = { ...peers, labels: [{ ...spared, operator: 'In' }, ...labels] };
  return { key: `by ${spared.key}`, all: { ...peers, labels }, except };
}

/** For a pod that Bobbin did not bind, only host ports and anti-affinity matter, since they constrain other pods. */
function relationsInForce({ relations, nodeName, stamp }: PodSpec): Relations | undefined {
  if (!relations || nodeName === undefined || stamp || relations.affinity.length + relations.spread.length === 0)
    return relations;
  return relationsOf({ ports: relations.ports, antiAffinity: relations.antiAffinity });
}
