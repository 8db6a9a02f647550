import { abandon } from '../lifecycle/evictions.js';
import { REPLACED_WITHIN } from '../lifecycle/healing.js';
import { beginMigration, endMigration } from '../lifecycle/migrations.js';
import type { Ticket } from '../model/lane.js';
import type { Node } from '../model/node.js';
import type { Migration, Pod } from '../model/pod.js';
import { writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { mayMoveTo, wouldStartAgain } from '../rules/movable.js';
import { Plan } from '../rules/plan.js';
import { isFragmented, proposeDefragmentation } from '../search/defragment.js';
import { inLots, type Stepwise } from '../values/stepwise.js';
import { isReady, LOT, make, nextRequestOf, report, unchangedTestFor } from './reclaim.js';
import type { Round } from './reserve.js';

/**
 * An ask searches again after this part of its wait, but within a minute if the cluster has changed. Time alone can make
 * a move worth it, as pods outlast their estimates.
 */
const RETRY = { part: 1 / 8, least: 2000, afterChange: 60_000, most: 3_600_000 };

/** Makes room for the ask's next pod or its gang by moving others, if that would help. Returns whether it searched. */
export function* defragment(state: State, round: Round, ticket: Ticket): Stepwise<boolean> {
  const { now, changes, settings } = state;
  const request = nextRequestOf(ticket);
  if (!request || !isFragmented(state, request)) return false;
  if (now < dueAt(state, ticket) || round.defragmentations === 0) {
    state.reviewBy(dueAt(state, ticket));
    return false;
  }
  round.defragmentations -= 1;
  const stands = unchangedTestFor(state, ticket, request, false);
  const proposal = yield* inLots(proposeDefragmentation(state, request), LOT, stands);
  if (proposal && settings.reclaim.observeOnly) report(state, request, proposal.units);
  else if (proposal && !isReady(state, ticket, request, proposal)) return true;
  else if (proposal && make(state, request, proposal))
    for (const [pod, node] of writable<Map<Pod, Node>>(proposal.places)) beginMigration(state, pod, node);
  ticket.defragmentation = { at: now, changes };
  state.reviewBy(dueAt(state, ticket));
  return true;
}

function dueAt({ changes, settings }: State, { ask: { head }, defragmentation: last }: Ticket): number {
  if (!last) return head.since + settings.reservations.after;
  const most = last.changes === changes ? RETRY.most : RETRY.afterChange;
  return last.at + Math.min(most, Math.max(RETRY.least, (last.at - head.since) * RETRY.part));
}

/** Calls off the moves whose new place is lost, and gives up the places that no replacement will take. */
export function tendMigrations(state: State): void {
  for (const migration of state.migrations) {
    const { pod, eviction } = migration;
    if (pod.eviction === eviction && !eviction.isFinal && !mayGoOn(state, migration)) abandon(state, eviction);
  }
  for (const migration of [...state.migrations]) {
    const { pod, eviction, placeholder } = migration;
    if (eviction.isFinal && migration.until === Infinity)
      migration.until = state.now + (pod.spec.grace ?? 0) + REPLACED_WITHIN;
    const isSpared = eviction.isFinal ? eviction.refused.length > 0 : pod.eviction !== eviction;
    if (isSpared || !placeholder.charge || state.now >= migration.until) endMigration(state, migration);
    else state.reviewBy(migration.until);
  }
}

function mayGoOn(state: State, { pod, placeholder }: Migration): boolean {
  const { defragment, reclaim } = state.settings;
  const [from, to] = [pod.charge, placeholder.charge];
  if (!defragment.enabled || reclaim.observeOnly || !from || !to || from.account !== to.account) return false;
  return wouldStartAgain(state, from) && mayMoveTo(state, pod, to.node, new Plan('now', [pod, placeholder]));
}
