import type { PendingAsk, Node, State } from '../model/read-only.js';
import { confinementOf } from './topology.js';

export interface Place {
  /** Set where the nodes are few enough to list. */
  readonly nodes?: readonly Node[] | undefined;
  readonly allows: (node: Node) => boolean;
}

export interface Delay {
  readonly level: 'node' | 'rack';
  readonly until: number;
}

const ANYWHERE: readonly Place[] = [{ allows: () => true }];

/** The locality delay that the ask is in, if any. It runs from the ask's first turn that found no preferred room. */
export function delayOf({ now, settings: { locality } }: State, ask: PendingAsk): Delay | undefined {
  if (!ask.head.spec.preferNodes || !ask.app.queue.has('localityDelay')) return undefined;
  const nodeUntil = (ask.missedAt ?? now) + locality.nodeDelay;
  if (now < nodeUntil) return { level: 'node', until: nodeUntil };
  const rackUntil = nodeUntil + locality.rackDelay;
  return now < rackUntil ? { level: 'rack', until: rackUntil } : undefined;
}

/** The places that the ask may use by now, the nearest first. Each includes those before it. */
export function placesOf(state: State, ask: PendingAsk): readonly Place[] {
  const { preferNodes } = ask.head.spec;
  const places = preferNodes ? placesNear(state, preferNodes, delayOf(state, ask)?.level) : ANYWHERE;
  // A gang's minimum is not confined here: its members may differ, so each is confined as it is placed.
  const isInDomain = ask.isGang && !ask.isWhole ? confinementOf(state, ask.head) : undefined;
  if (!isInDomain) return places;
  return places.map(({ nodes, allows }) => ({
    nodes: nodes?.filter(isInDomain),
    allows: (node) => allows(node) && isInDomain(node),
  }));
}

export function placesNear(state: State, names: readonly string[], level?: Delay['level']): readonly Place[] {
  const nodes = names.flatMap((name) => state.nodes.get(name) ?? []);
  const named: Place = { nodes, allows: (node) => nodes.includes(node) };
  if (level === 'node') return [named];
  const rackOf = (node: Node): string | undefined => node.spec?.labels[state.settings.locality.rackLabel];
  const racks = new Set(nodes.map(rackOf).filter((rack) => rack !== undefined));
  const near: Place = { allows: (node) => named.allows(node) || racks.has(rackOf(node) as string) };
  return level === 'rack' ? [named, near] : [named, near, ...ANYWHERE];
}

/** Whether the ask may use a node by now. */
export function reachOf(state: State, ask: PendingAsk): (node: Node) => boolean {
  return (placesOf(state, ask).at(-1) as Place).allows;
}
