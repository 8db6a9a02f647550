import { updateApp, updateGang } from '../ledger/backlog.js';
import { uncharge } from '../ledger/ledger.js';
import type { BindBarrier, Grant, Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import type { Refusal } from '../values/refusal.js';
import { forgetIfEmpty } from './leftovers.js';
import { syncMember } from './members.js';
import { endRun } from './runs.js';
import { enqueue } from './waiting.js';

/** Uncharges the pod, and its gang if not all members have reached `/bind`, and has them wait again. */
export function revoke(state: State, pod: Pod): void {
  ungrant(state, pod);
  enqueue(state, pod);
}

/** As `revoke`, but the pod itself is left idle. */
export function ungrant(state: State, pod: Pod): void {
  const barrier = pod.grant?.barrier;
  if (!barrier) return void withdraw(state, pod);
  const refusal: Refusal = { kind: 'gang-broken', size: barrier.pods.length, arrived: barrier.arrived };
  disband(state, barrier);
  for (const member of barrier.pods) {
    if (member.phase === 'binding') state.emit({ kind: 'abort-bind', pod: member.ref, refusal });
    withdraw(state, member);
  }
  for (const member of barrier.pods) if (member !== pod) enqueue(state, member);
}

/** Ends the bind barrier. From here each member's grant stands alone. */
export function disband(state: State, barrier: BindBarrier): void {
  state.timers.clear(barrier);
  for (const { grant, gang } of barrier.pods) {
    if (grant) grant.barrier = undefined;
    if (gang?.forming !== barrier) continue;
    gang.forming = undefined;
    updateGang(gang);
  }
}

/** Forgets the grant and leaves the charge, as when the pod is bound. */
export function closeGrant(state: State, pod: Pod): void {
  if (pod.grant) setOutstanding(state, pod.grant, false);
  const backoff = pod.app?.backoffOf(pod.spec);
  if (pod.app && backoff?.onTrial === pod) {
    backoff.onTrial = undefined;
    updateApp(pod.app);
  }
  pod.grant = undefined;
  state.granted.delete(pod);
  state.timers.clear(pod);
}

function withdraw(state: State, pod: Pod): void {
  const node = pod.charge?.node;
  closeGrant(state, pod);
  uncharge(state, pod);
  endRun(state, pod);
  pod.phase = 'idle';
  pod.preemption = undefined;
  pod.needsWake = true;
  syncMember(state, pod);
  if (node) forgetIfEmpty(state, node);
}

export function setOutstanding(state: State, grant: Grant, isOutstanding: boolean): void {
  state.outstandingGrants += Number(isOutstanding) - Number(grant.isOutstanding);
  grant.isOutstanding = isOutstanding;
}
