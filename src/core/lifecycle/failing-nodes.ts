// A node whose kubelet fails pods has its room free again at once, so it would draw one pod after another. A tenant can
// cause or forge such failures, so they exclude the node only for that tenant's pods. For others it merely comes last.
import type { Application } from '../model/application.js';
import { holdersOf } from '../model/failing-nodes.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { REFUSAL_REMEMBERED } from '../values/backoff.js';
import type { PodSpec } from '../values/pod-spec.js';
import { excludeFailingNodes } from './excluded-nodes.js';

/**
 * The first back-off, in units of `grants.maxBackoff`: after a fault of the node, and after a refusal that may be a race
 * with a pod that was leaving. By default that is ten minutes, and half a minute.
 */
const AFTER_FAULT = 5;
const AFTER_MISMATCH = 1 / 4;
const EVERYONE = '';

/** Called with the spec that shows the pod to have ended, while the pod is still charged. */
export function noteRejection(state: State, pod: Pod, { rejection, stamp }: PodSpec): void {
  const { app, charge } = pod;
  if (!rejection || !stamp || !app || !charge || pod.hasRun) return;
  const { node } = charge;
  state.emit({ kind: 'rejected', pod: pod.ref, queue: pod.queuePath, node: node.name, reason: rejection.reason });
  const isNews = keepOff(state, app, node, rejection.isNodeFault ? AFTER_FAULT : AFTER_MISMATCH);
  if (isNews && rejection.isNodeFault) {
    const [{ queue }, { namespace }] = [app, pod.spec];
    // The second failure shows that the cause is not one application's, or has not passed.
    backOff(state, holdersOf(app).tenant, node, { first: AFTER_FAULT, free: 1 }, () => {
      for (const each of queue.apps.values()) if (each.id.startsWith(`${namespace}/`)) refresh(state, each);
    });
    backOff(state, EVERYONE, node, { first: AFTER_FAULT }, (isSuspect) => {
      node.isSuspect = isSuspect;
      if (node.spec) node.partition.nodeChanged(node, { gained: false, capacity: false });
    });
  }
  // Its placeholder must go where its replacement may.
  excludeFailingNodes(state, pod);
}

/** Excludes the node for the application's pods. Returns false if it was excluded already. */
export function keepOff(state: State, app: Application, node: Node, first = AFTER_FAULT): boolean {
  return backOff(state, holdersOf(app).app, node, { first }, () => {
    // The application may have ended meanwhile, and come back with its next pod.
    const current = app.queue.apps.get(app.id);
    if (current) refresh(state, current);
  });
}

function backOff(
  state: State,
  holder: string,
  { name }: Node,
  { first, free = 0 }: { first: number; free?: number },
  onChange: (holds: boolean) => void,
): boolean {
  const { failingNodes, timers } = state;
  const backoff = failingNodes.backoffOf(holder, name, free);
  if (backoff.holdsAt(state.now)) return false;
  const until = backoff.fail(state.now, first * state.settings.grants.maxBackoff);
  const follow = (): void => {
    failingNodes.changed();
    onChange(backoff.holdsAt(state.now));
  };
  const forgetLater = (): void =>
    timers.set(backoff, until + REFUSAL_REMEMBERED, () => failingNodes.forget(holder, name));
  if (!backoff.holdsAt(state.now)) forgetLater();
  else {
    follow();
    timers.set(backoff, until, () => {
      follow();
      forgetLater();
    });
  }
  return true;
}

function refresh(state: State, { asks }: Application): void {
  for (const ask of [...(asks?.values() ?? [])])
    for (const pod of [...ask.reserved, ...ask.pods.items]) excludeFailingNodes(state, pod);
}
