import { updateCoverage } from '../ledger/ledger.js';
import type { Node } from '../model/node.js';
import type { State } from '../model/state.js';
import { include } from '../values/include.js';
import type { Sample } from '../values/node-spec.js';
import type { MEASURED } from '../values/resources.js';
import { noteProjection } from './bound.js';

/** Samples that go stale within this time of each other are dropped in one sweep, early rather than late. */
const SWEEP = 1000;
/**
 * How far ahead a node's clock may be. A sample from later would cover pods that it never saw, and outlast true ones.
 */
const MAX_SKEW = 10_000;

/** A node keeps its sample with `to` in the core's time. `from` stays a date, for comparing with pods' starts. */
export function setSamples(state: State, samples: Iterable<Sample>): void {
  for (const dated of samples) {
    const sample = { ...dated, to: state.time.fromDate(dated.to) };
    const node = state.nodes.get(sample.node);
    const isFresh = expiryOf(state, sample) > state.now && sample.to <= state.now + MAX_SKEW;
    const isNew = sample.to > (node?.sample?.to ?? -Infinity) && sample.from !== node?.sample?.from;
    if (node?.spec && isFresh && isNew) resample(state, node, sample);
  }
  expireSamples(state);
}

/** Called before each decision, so that no timer need wake the scheduler when a sample goes stale. */
export function dropStaleSamples(state: State): void {
  if (state.now >= state.samplesExpireAt) expireSamples(state);
}

export function expireSamples(state: State): void {
  let next = Infinity;
  for (const node of state.nodes.values()) {
    const expiry = node.sample ? expiryOf(state, node.sample) : Infinity;
    if (expiry <= state.now || (expiry <= state.now + SWEEP && state.settings.metricsStaleAfter > 10 * SWEEP)) {
      resample(state, node, undefined);
    } else next = Math.min(next, expiry);
  }
  state.samplesExpireAt = next;
}

/** How far the node's measured use is above `evictAbove`. */
export function heatOf({ settings }: State, node: Node, name: (typeof MEASURED)[number]): number {
  return (node.sample?.usage[name] ?? 0) - ((node.allocatable[name] ?? 0) * settings.opportunistic.evictAbove) / 100;
}

function expiryOf({ settings }: State, sample: Sample): number {
  return sample.to + settings.metricsStaleAfter;
}

function resample(state: State, node: Node, sample: Sample | undefined): void {
  node.sample = sample;
  for (const { charge } of node.pods) if (charge) updateCoverage(state, charge);
  noteProjection(node);
  node.hotSamples = heatOf(state, node, 'cpu') > 0 ? node.hotSamples + 1 : 0;
  const isHot = node.hotSamples > 0 || heatOf(state, node, 'memory') > 0;
  include(state.hotNodes, node, isHot);
  if (isHot && node.opportunistic.pods > 0) state.changed();
}
