import { footprintOf, type PodSpec } from './pod-spec.js';
import { MAX_AMOUNT, type Resources } from './resources.js';
import type { CountsAs } from './settings.js';

/** Factors are rounded down to a binary fraction, so that sums are exact: ten times 0.1 must not pass a max of 1. */
const STEPS = 2 ** 30;

/** The amounts, plus what their devices count as. The same object if none counts as anything. */
export function counted(amounts: Resources, countsAs: CountsAs | undefined): Resources {
  let all: Record<string, number> | undefined;
  for (const device in countsAs) {
    const count = amounts[device] ?? 0;
    for (const [name, factor] of count > 0 ? Object.entries(countsAs[device] ?? {}) : []) {
      all ??= { ...amounts };
      all[name] = Math.min(MAX_AMOUNT, (all[name] ?? 0) + (count * Math.floor(factor * STEPS)) / STEPS);
    }
  }
  return all ?? amounts;
}

/** The spec with the size that its queues are charged. Nodes still hold what it asked for. Safe to repeat. */
export function countedSpec(spec: PodSpec, countsAs: CountsAs | undefined): PodSpec {
  const { uncounted } = spec;
  if (!countsAs && !uncounted) return spec;
  const own = uncounted ?? { size: spec.size, footprint: spec.footprint };
  const size = counted(own.size, countsAs);
  if (size !== own.size) return { ...spec, size, footprint: footprintOf(own), uncounted: own };
  return uncounted ? { ...spec, ...own, uncounted: undefined } : spec;
}

/** The resources that the pod's devices count as. */
export function countedNamesOf({ size, uncounted }: PodSpec): string[] {
  return uncounted ? Object.keys(size).filter((name) => size[name] !== uncounted.size[name]) : [];
}
