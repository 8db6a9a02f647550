import { updateApp } from '../ledger/backlog.js';
import type { Application } from '../model/application.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import { shapeKeyOf } from '../model/shape.js';
import type { State } from '../model/state.js';
import { Backoff, doubled, REFUSAL_REMEMBERED } from '../values/backoff.js';
import { learn, shareExcluded } from './excluded-nodes.js';
import { blameFor, causeOf } from './causes.js';
import { revoke } from './revoke.js';

/**
 * After a failed attempt, a stock kube-scheduler backs a pod off for up to this long, and no wake-up shortens that. A
 * gang granted again sooner, or for less time, may never reach `/bind` together: each lapse fails the members that
 * came, and they miss the next turn.
 */
export const LONGEST_REST = 11_000;
/** After victims have gone in vain this often for one pod, or for the pods of one application, evictions back off. */
const VAIN_EVICTIONS = 2;
const VAIN_EVICTIONS_OF_APP = 4;

/**
 * Uncharges the pod, and its gang if not all members have reached `/bind`. A single pod that kube-scheduler refused
 * waits again at once, with the refused nodes excluded; all others back off. `offered`: all nodes that it was offered.
 */
export function lapse(state: State, pod: Pod, offered?: readonly Node[]): void {
  const pods = pod.grant?.barrier?.pods ?? [pod];
  const { backoff, maxBackoff } = state.settings.grants;
  const count = Math.max(...pods.map((each) => each.lapses?.count ?? 0)) + 1;
  const longest = pods.length > 1 ? Math.max(maxBackoff, LONGEST_REST) : maxBackoff;
  const rest = doubled(backoff, count - 1, longest);
  const blame = blameFor(pod, pods);
  const foundNodes = pods.every(({ grant }) => grant?.assumedAt !== undefined) && !offered;
  // What fails after kube-scheduler has found a node, such as a volume, may well come right soon.
  const penalty = foundNodes ? 2 * maxBackoff : REFUSAL_REMEMBERED;
  if (pod.app && !foundNodes && pods.some(({ preemption }) => preemption))
    state.changesAt((pod.app.vainEvictions ??= new Backoff(VAIN_EVICTIONS_OF_APP - 1)).fail(state.now, penalty));
  const refused: Pod[] = [];
  for (const each of pods) {
    const node = each.charge?.node as Node;
    const isCulprit = each === pod || each.phase === 'granted';
    const wasAssumed = each.phase !== 'granted' || (each.grant?.misses ?? 0) > 0;
    const isRefused = each === pod && offered ? true : !wasAssumed && causeOf(each) !== undefined;

    const endsAt = state.now + (isRefused && pods.length === 1 ? 0 : rest);
    const vainEvictions = each.lapses?.vainEvictions ?? new Backoff(VAIN_EVICTIONS - 1);
    if (each.preemption) vainEvictions.fail(state.now, penalty);
    if (each.preemption && isCulprit) state.changesAt(vainEvictions.until);
    each.lapses = {
      count,
      at: state.now,
      endsAt,
      until: state.time.toDate(state.now + rest),
      wasAssumed,
      ...blame,
      nodes: new Set([...(each.lapses?.nodes ?? []), ...(isCulprit ? [node.name] : [])]),
      // With every node excluded, keeping the exclusions past the back-off would only delay the gang.
      excludedUntil: pods.length > 1 && blame.cause?.lacksRoom === false && !offered ? endsAt : endsAt + rest,
      furtherRefusals: (each.lapses?.furtherRefusals ?? 0) + Number(each.excluded !== undefined),
      retries: each.lapses?.retries ?? 0,
      vainEvictions,
    };
    if (isRefused) refused.push(each);
    const wasTried = wasAssumed || isRefused || blame.cause !== undefined;
    // A pod for which kube-scheduler found a node, or that it never tried, may well start the next time.
    const lasts = foundNodes || !wasTried ? doubled(2 * maxBackoff, count - 1, REFUSAL_REMEMBERED) : REFUSAL_REMEMBERED;
    if (isCulprit) beginBackoff(state, each, wasTried, lasts);
    if (each.preemption && isCulprit) coolDown(state, node);
    state.emit({ kind: 'lapsed', pod: each.ref, queue: each.queuePath });
  }
  for (const each of refused) learn(state, each, each === pod ? offered : undefined);
  if (pods.length > 1) shareExcluded(state, refused, pods);
  if (pod.app) updateApp(pod.app);
  revoke(state, pod);
}

function beginBackoff(state: State, { app, spec }: Pod, wasTried: boolean, lasts: number): void {
  if (!app) return;
  const key = shapeKeyOf(spec);
  const backoff = app.backoffOf(spec) ?? { onTrial: undefined, retries: new Backoff(), untriedAt: undefined };
  backoff.untriedAt = wasTried ? undefined : state.now;
  (app.backoffs ??= new Map()).set(key, backoff);
  // On a full cluster no pod of the shape gets another try, so only a timer can end the back-off.
  state.timers.set(backoff, state.now + lasts, () => endBackoff(state, app, key));
}

/** The application's pods of that shape are no longer tried one at a time. */
export function endBackoff(state: State, app: Application, shapeKey: string): void {
  const backoff = app.backoffs?.get(shapeKey);
  if (!backoff) return;
  state.timers.clear(backoff);
  app.backoffs?.delete(shapeKey);
  if (app.backoffs?.size === 0) app.backoffs = undefined;
  updateApp(app);
  state.changed();
}

/** Stops preempting on the node for a while, since victims were evicted there for a pod that then did not start. */
function coolDown(state: State, node: Node): void {
  node.coolsUntil = state.now + state.settings.grants.maxBackoff;
  state.changesAt(node.coolsUntil);
}
