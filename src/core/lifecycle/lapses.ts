import { updateApp } from '../ledger/backlog.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import { shapeKeyOf } from '../model/shape.js';
import type { State } from '../model/state.js';
import { evictsAgainAt } from '../rules/victims.js';
import { learn, shareBars } from './bars.js';
import { blameFor, causeOf } from './causes.js';
import { revoke } from './revoke.js';

/**
 * After a failed attempt, a stock kube-scheduler rests a pod for up to this long, and no wake-up shortens that. A gang
 * that is granted again sooner, or for less, may never meet: each lapse fails those who came, and they miss the next turn.
 */
export const LONGEST_REST = 11_000;

/**
 * Uncharges the pod, and its gang if that has not met. A single pod that kube-scheduler has refused waits on at once,
 * barred from the nodes that it was refused; all others back off. `offered`: all that kube-scheduler found for it.
 */
export function lapse(state: State, pod: Pod, offered?: readonly Node[]): void {
  const pods = pod.grant?.cohort?.pods ?? [pod];
  const { backoff, maxBackoff } = state.settings.grants;
  const count = Math.max(...pods.map((each) => each.lapses?.count ?? 0)) + 1;
  const longest = pods.length > 1 ? Math.max(maxBackoff, LONGEST_REST) : maxBackoff;
  const rest = Math.min(longest, backoff * 2 ** (count - 1));
  const blame = blameFor(pod, pods);
  const foundNodes = pods.every(({ grant }) => grant?.assumedAt !== undefined) && !offered;
  const isInVain = ({ lien }: Pod): boolean => lien !== undefined && (offered ?? blame.cause) !== undefined;
  if (pod.app && !foundNodes && pods.some(isInVain)) pod.app.vainLiens += 1;
  const refused: Pod[] = [];
  for (const each of pods) {
    const node = each.charge?.node as Node;
    const isCulprit = each === pod || each.phase === 'granted';
    const wasAssumed = each.phase !== 'granted' || (each.grant?.misses ?? 0) > 0;
    const isRefused = each === pod && offered ? true : !wasAssumed && causeOf(each) !== undefined;

    const endsAt = state.now + (isRefused && pods.length === 1 ? 0 : rest);
    const isVain = isInVain(each);
    const vainLiens = (each.lapses?.vainLiens ?? 0) + Number(isVain);
    const evictsFrom = isVain ? evictsAgainAt(state, vainLiens, foundNodes) : (each.lapses?.evictsFrom ?? state.now);
    each.lapses = {
      count,
      endsAt,
      until: state.time.toDate(state.now + rest),
      wasAssumed,
      ...blame,
      nodes: new Set([...(each.lapses?.nodes ?? []), ...(isCulprit ? [node.name] : [])]),
      // Bars on every node would only make a gang's rest longer.
      barredUntil: pods.length > 1 && blame.cause?.lacksRoom === false && !offered ? endsAt : endsAt + rest,
      surprises: (each.lapses?.surprises ?? 0) + Number(each.bars !== undefined),
      vainLiens,
      evictsFrom,
    };
    if (isVain && evictsFrom > state.now && evictsFrom < Infinity) state.changesAt(evictsFrom);
    if (isRefused) refused.push(each);
    const key = shapeKeyOf(each.spec);
    if (each.app && isCulprit) (each.app.unproven ??= new Map()).set(key, each.app.unproven.get(key));
    if (each.lien && isCulprit) coolDown(state, node);
    state.emit({ kind: 'lapsed', pod: each.ref, queue: each.queuePath });
  }
  for (const each of refused) learn(state, each, each === pod ? offered : undefined);
  if (pods.length > 1) shareBars(state, refused, pods);
  if (pod.app) updateApp(pod.app);
  revoke(state, pod);
}

/** Victims went for a pod that then did not start, so the node is left alone for a while. */
function coolDown(state: State, node: Node): void {
  node.coolsUntil = state.now + state.settings.grants.maxBackoff;
  state.changesAt(node.coolsUntil);
}
