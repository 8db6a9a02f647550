import type { Gang, Node, Pod, State } from '../model/read-only.js';
import { groupBy } from '../values/group-by.js';
import type { PodSpec } from '../values/pod-spec.js';
import { labelOf } from '../values/relations.js';
import type { Settings } from '../values/settings.js';

/** One way to divide the nodes into domains: by the value of `label`, and of all the `keys`. */
export interface Level {
  readonly label: string;
  readonly keys: readonly string[];
  /** A node without one of these is in no domain. */
  readonly needs: readonly string[];
}

type Wish = Pick<PodSpec, 'gangSize' | 'topologyRequired' | 'topologyPreferred'>;

export function isConfined({ gangSize, topologyRequired, topologyPreferred }: Wish): boolean {
  return gangSize !== undefined && (topologyRequired ?? topologyPreferred) !== undefined;
}

export function levelOf({ topology: { levels } }: Settings, label: string, within?: Level): Level {
  const keys = [...(within?.keys ?? []), ...levels.slice(0, levels.indexOf(label) + 1), label];
  return { label, keys: [...new Set(keys)], needs: [...(within?.needs ?? []), label] };
}

export function requiredOf(settings: Settings, { gangSize, topologyRequired }: Wish): Level | undefined {
  return gangSize === undefined || topologyRequired === undefined ? undefined : levelOf(settings, topologyRequired);
}

/** If members require different labels, the gang must share a value of every one of them. */
export function requiredOfAll(settings: Settings, pods: readonly Pod[]): Level | undefined {
  const labels = new Set(pods.flatMap(({ spec }) => (isConfined(spec) ? (spec.topologyRequired ?? []) : [])));
  return [...labels].reduce<Level | undefined>((within, label) => levelOf(settings, label, within), undefined);
}

/** The levels that a preference goes through, the narrowest first. The requirement, or anywhere, comes after them. */
export function preferredOf(settings: Settings, wish: Wish, required = requiredOf(settings, wish)): Level[] {
  if (wish.topologyPreferred === undefined) return [];
  const labels = levelOf(settings, wish.topologyPreferred).keys.filter((key) => !required?.keys.includes(key));
  return labels.toReversed().map((label) => levelOf(settings, label, required));
}

export function domainOf({ keys, needs }: Level, { spec }: Node): string | undefined {
  let domain: string | undefined;
  for (const key of keys) {
    const value = labelOf(spec?.labels, key);
    if (value === undefined && needs.includes(key)) return undefined;
    domain = domain === undefined ? (value ?? '') : `${domain}/${value ?? ''}`;
  }
  return domain;
}

const MAX_LEVELS = 32;
const divisions = new WeakMap<State, { version: number; byLevel: Map<string, Map<string, Node[]>> }>();

export function domainsOf(state: State, level: Level): ReadonlyMap<string, readonly Node[]> {
  let known = divisions.get(state);
  if (known?.version !== state.nodesVersion || known.byLevel.size >= MAX_LEVELS) {
    divisions.set(state, (known = { version: state.nodesVersion, byLevel: new Map() }));
  }
  const key = JSON.stringify(level);
  if (!known.byLevel.has(key))
    known.byLevel.set(
      key,
      groupBy(state.nodes.values(), (node) => domainOf(level, node)),
    );
  return known.byLevel.get(key) as Map<string, Node[]>;
}

/** How many members are sampled to find their gang's domain. */
const POLLED = 64;

/** No label can have this value. */
const UNKNOWN = '?';

/**
 * The domain that holds most of the gang's members. It is read from them each time, and so is never out of date. While
 * all their nodes are gone it is `UNKNOWN`, which matches no node, since the nodes may come back.
 */
export function homeDomainOf(gang: Gang | undefined, level: Level): string | undefined {
  const domains: string[] = [];
  let home: string | undefined;
  for (const { charge, spec, ask } of gang?.pods ?? []) {
    if (!charge || ask || spec.terminatesAt !== undefined || !isConfined(spec)) continue;
    if (!charge.node.spec) home = UNKNOWN;
    const domain = domainOf(level, charge.node);
    if (domain !== undefined && domains.push(domain) >= POLLED) break;
  }
  return [...groupBy(domains, (domain) => domain)].sort((a, b) => b[1].length - a[1].length)[0]?.[0] ?? home;
}

/** A test of whether a node is in the domain that the pod's gang requires; undefined if it requires none. */
export function confinementOf({ settings }: State, { spec, gang }: Pod): ((node: Node) => boolean) | undefined {
  const level = requiredOf(settings, spec);
  if (!level) return undefined;
  const home = homeDomainOf(gang, level);
  return (node) => (home === undefined ? domainOf(level, node) !== undefined : domainOf(level, node) === home);
}

/** Whether the nodes that these members have reserved are still in the one domain that they require. */
export function isInOneDomain({ settings }: State, pods: readonly Pod[]): boolean {
  const confined = pods.filter(({ spec }) => spec.topologyRequired !== undefined);
  const level = requiredOfAll(settings, confined);
  if (!level) return true;
  const domains = new Set(confined.map(({ charge }) => charge && domainOf(level, charge.node)));
  const home = homeDomainOf(confined[0]?.gang, level);
  return domains.size === 1 && !domains.has(undefined) && (home === undefined || domains.has(home));
}
