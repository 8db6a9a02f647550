import { revoke } from '../lifecycle/revoke.js';
import type { Gang } from '../model/gang.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { brokenAt } from '../rules/give-back.js';
import { limitRefusal } from '../rules/limits.js';
import { Plan } from '../rules/plan.js';
import { mayGoTogether } from '../rules/victims.js';
import { assignNow } from '../search/gang.js';
import { requestFor } from '../search/proposal.js';
import { slice } from '../search/victim-pool.js';
import { giveBack } from './give-back.js';

/**
 * Reports each gang that has run below its minimum for `gangs.timeout`. A gang whose replacement pod has waited that
 * long is evicted, so that it can restart elsewhere. A gang with no replacement may simply be ending.
 */
export function tendGangs(state: State): void {
  const { timeout } = state.settings.gangs;
  const isDue = (since: number): boolean => {
    if (state.now < since + timeout) state.reviewBy(since + timeout);
    return state.now >= since + timeout;
  };
  for (const gang of [...state.shortGangs]) {
    const { short, size } = gang;
    const pod = gang.running.values().next().value;
    if (!short || !pod || !isDue(short.since)) continue;
    if (!short.isReported)
      state.emit({ kind: 'gang-short', pod: pod.ref, queue: pod.queuePath, size, members: size + gang.surplus });
    short.isReported = true;
    if (state.now < brokenAt(state, gang)) continue;
    const waiting = [...gang.pods].filter(
      ({ phase, charge }) =>
        (phase === 'parked' || phase === 'pending' || phase === 'reserved') && charge?.kind !== 'preemption',
    );
    // A grant may yet heal the gang. Once one has lapsed, retries do not count, or they would keep the room for good.
    const granted = [...gang.placed].filter(({ grant }) => grant);
    const isRetry = ({ lapses, phase, preemption }: Pod): boolean => !!lapses && phase !== 'binding' && !preemption;
    const hasFailed = (): boolean => hasLapsedSince(gang, short.sparedAt ?? short.since + timeout);
    if (granted.length > 0 && !(granted.every(isRetry) && hasFailed())) continue;
    const survivors = [...gang.running];
    if (![...waiting, ...granted].some(({ since }) => isDue(since)) || !mayGoTogether(state, survivors)) continue;
    giveBack(state, survivors, 'broken-gang', short);
    for (const each of granted) if (pod.eviction && each.grant) revoke(state, each);
  }
}

/**
 * Whether a broken gang's survivors are spared because their replacements could start now. A gang is spared at most
 * once every `gangs.timeout`, and not again if the replacement then lapsed, or it could be warned and spared without end.
 */
export function spareToHeal(state: State, survivors: readonly Pod[]): boolean {
  const gang = survivors[0]?.gang;
  const short = gang?.short;
  if (state.now < (short?.sparedAt ?? -Infinity) + state.settings.gangs.timeout) return false;
  if (gang && hasLapsedSince(gang, short?.sparedAt ?? Infinity)) return false;
  const heals = couldHeal(state, survivors);
  if (heals && short) short.sparedAt = state.now;
  return heals;
}

function hasLapsedSince({ pods }: Gang, time: number): boolean {
  return [...pods].some(({ lapses }) => lapses !== undefined && lapses.at > time);
}

/** Whether the replacements could start now, if these survivors stayed. */
function couldHeal(state: State, survivors: readonly Pod[]): boolean {
  const gang = survivors[0]?.gang;
  const ask = gang && [...gang.pods].find((pod) => pod.ask)?.ask;
  if (!gang || !ask) return false;
  const missing = gang.size - gang.members - survivors.length;
  const pods = slice(ask.inOrder(), 0, missing);
  return (
    pods.length >= missing &&
    ask.tickets.some(({ account }) => {
      const request = requestFor(ask, account, pods);
      return (
        !limitRefusal(request, request.own) && assignNow(state, request, new Plan('now', request.own)) === pods.length
      );
    })
  );
}
