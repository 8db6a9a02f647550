import { refreshShares } from '../ledger/entitlements.js';
import { assume, releaseGrant } from '../lifecycle/grants.js';
import { lapse } from '../lifecycle/lapses.js';
import { noteBound } from '../lifecycle/pods.js';
import { disband, revoke } from '../lifecycle/revoke.js';
import type { Charge } from '../model/charge.js';
import type { BindBarrier, Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { isTooLateToBind } from '../rules/windows.js';
import type { Outcome } from '../values/effect.js';
import type { Stamp } from '../values/pod-spec.js';
import type { Refusal } from '../values/refusal.js';
import { refusalOf } from '../views/reasons.js';
import { moveGrant, tryAtHand } from './moves.js';

/** `accepted`: a `bind` or `abort-bind` effect for the pod follows, at once or when its whole gang has come. */
export type BindAnswer =
  | { readonly kind: 'unmanaged' }
  | { readonly kind: 'accepted' }
  | { readonly kind: 'already-bound'; readonly node: string }
  | { readonly kind: 'refused'; readonly refusal: Refusal };

const NOT_OFFERED: BindAnswer = { kind: 'refused', refusal: { kind: 'not-offered', offered: 1 } };

export function bind(state: State, uid: string, name: string): BindAnswer {
  const pod = state.pods.get(uid);
  if (pod?.spec.nodeName !== undefined) return { kind: 'already-bound', node: pod.spec.nodeName };
  if (!pod || pod.spec.finished || pod.spec.terminatesAt !== undefined)
    return { kind: 'refused', refusal: { kind: 'gone' } };
  if (pod.phase === 'idle') return { kind: 'unmanaged' };
  if (pod.phase === 'binding') return pod.charge?.node.name === name ? { kind: 'accepted' } : NOT_OFFERED;
  refreshShares(state);
  if (!pod.grant) tryAtHand(state, pod);
  if (!pod.grant) {
    pod.needsWake = true;
    return { kind: 'refused', refusal: refusalOf(state, pod) };
  }
  const node = state.nodes.get(name);
  if (!node || !moveGrant(state, pod, [node])) {
    // The granted node still has the room, so the pod keeps its turn, and its gang need not start over.
    pod.grant.isPinned = true;
    pod.grant.misses += 1;
    releaseGrant(state, pod);
    return NOT_OFFERED;
  }
  const { barrier } = pod.grant;
  const due = barrier && barrier.arrived + 1 === barrier.pods.length ? barrier.pods : [pod];
  if (due.some((each) => isTooLateToBind(state, each))) {
    revoke(state, pod);
    return { kind: 'refused', refusal: refusalOf(state, pod) };
  }
  if (pod.phase === 'granted') assume(state, pod);
  pod.phase = 'binding';
  state.timers.clear(pod);
  if (barrier) meet(state, barrier, pod);
  else write(state, pod);
  return { kind: 'accepted' };
}

export function bindSettled(state: State, pod: Pod, outcome: Exclude<Outcome, 'gone'>): void {
  if (pod.phase !== 'binding' || pod.grant?.barrier) return;
  if (outcome === 'refused') return lapse(state, pod);
  noteBound(state, pod, { ...pod.spec, nodeName: (pod.charge as Charge).node.name, stamp: stampOf(pod) });
}

/** The bind barrier: no member is bound until all have reached `/bind`. */
function meet(state: State, barrier: BindBarrier, pod: Pod): void {
  if (++barrier.arrived === barrier.pods.length) {
    disband(state, barrier);
    for (const member of barrier.pods) write(state, member);
  } else if (barrier.arrived === 1) {
    const late = (): Pod => barrier.pods.find((member) => member.phase !== 'binding') ?? pod;
    state.timers.set(barrier, state.now + state.settings.gangs.bindTimeout, () => lapse(state, late()));
  }
}

function write(state: State, pod: Pod): void {
  state.emit({ kind: 'bind', pod: pod.ref, node: (pod.charge as Charge).node.name, stamp: stampOf(pod) });
}

function stampOf({ app, user, spec, charge, queuePath, placeholder }: Pod): Stamp {
  const podClass = charge?.kind === 'opportunistic' ? 'opportunistic' : 'guaranteed';
  const name = app?.name ?? spec.app;
  return {
    queue: queuePath,
    class: podClass,
    user,
    app: name,
    ...(app?.queue.has('preemptible') && { preemptible: true }),
    ...(placeholder && { moved: true }),
  };
}
