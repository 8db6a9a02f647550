import type { Node, State } from '../model/read-only.js';
import { MEASURED } from '../values/resources.js';
import type { HiddenUse } from '../values/settings.js';

/** Cluster Autoscaler's default: a node is needed while this share of its CPU or memory is requested. */
const LOOKS_BUSY = 0.5;

const HAS_USE: Readonly<Record<HiddenUse, (node: Node) => boolean>> = {
  reserved: (node) => node.reservations.size + node.placeholders.pods + node.unlent.size > 0,
  opportunistic: ({ opportunistic, foreign, requested, allocatable }) =>
    opportunistic.pods > 0 &&
    (opportunistic.pods + foreign.pods === requested.pods ||
      MEASURED.every((name) => requested.of(name) < (allocatable[name] ?? 0) * LOOKS_BUSY)),
};

/** The nodes that would look idle to an autoscaler, and that the settings protect. */
export function nodesToProtect({ nodes, settings }: State): string[] {
  const uses = settings.autoscaler.protectNodes;
  if (uses.length === 0) return [];
  return [...nodes.values()].filter((node) => uses.some((use) => HAS_USE[use](node))).map(({ name }) => name);
}
