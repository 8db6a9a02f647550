import { refreshShares } from '../ledger/entitlements.js';
import type { State } from '../model/state.js';
import { confinementOf } from '../rules/topology.js';
import { mayEvict, reasonToEvict } from '../rules/victims.js';
import { PreemptionPlan } from '../search/preemption-plan.js';
import { requestFor } from '../search/proposal.js';
import { isPastALimit, mayReclaim } from '../search/reclaim.js';
import { isHeldBack } from '../search/start.js';
import { footprintOf, type PodSpec } from '../values/pod-spec.js';
import { lacking } from '../values/resources.js';
import { isReclaiming } from '../values/settings.js';
import { manages } from './filter.js';

/**
 * Whether kube-scheduler may preempt these victims: only if reclaim could too, and never gangs, which it would break.
 */
export function mayPreempt(state: State, spec: PodSpec, victimUids: readonly string[]): boolean {
  if (!manages(state, spec)) return true;
  const pod = state.pods.get(spec.uid);
  const victims = victimUids.map((uid) => state.pods.get(uid)?.charge);
  const node = victims[0]?.node;
  if (!pod?.ask || !node || pod.ask.isWhole || confinementOf(state, pod)?.(node) === false) return false;
  refreshShares(state);
  const request = requestFor(pod.ask, pod.ask.app.queue.accountIn(node.partition), [pod]);
  if (pod.charge?.kind === 'preemption' || isHeldBack(pod.ask) || isPastALimit(request, true)) return false;
  if (!mayEvict(state, pod) || !mayReclaim(state, request)) return false;
  const plan = new PreemptionPlan(request);
  const lacks = lacking(footprintOf(pod), node.free);
  const { takenFrom, opportunisticIn } = plan;
  const rights = { request, reclaims: isReclaiming(state.settings), lacks, takenFrom, opportunisticIn };

  for (const victim of victims) {
    const reason = victim && victim.pod.spec.gangSize === undefined && reasonToEvict(state, rights, victim);
    if (!reason) return false;
    plan.take({ pods: [victim.pod], reason });
  }
  return plan.lackOfHeadroom() === undefined;
}
