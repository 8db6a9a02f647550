import type { Account, PendingAsk, Pod, State } from '../model/read-only.js';
import { workerRefusal } from '../rules/drivers.js';
import type { Assignment } from '../rules/change.js';
import { mayUse } from '../rules/eligibility.js';
import { stayIfStarted } from '../rules/forecast.js';
import { maxInTimeRefusal } from '../rules/headroom-in-time.js';
import { deviceRefusal, type LimitRefusal, limitRefusal } from '../rules/limits.js';
import { reachOf } from '../rules/locality.js';
import { mayJoin, splitsGang } from '../rules/partition-choice.js';
import { Plan } from '../rules/plan.js';
import { yieldsTo } from '../rules/precedence.js';
import { scaleUpRefusal } from '../rules/scale-up-quota.js';
import { holdRefusal } from '../rules/spending.js';
import { isConfined, isInOneDomain } from '../rules/topology.js';
import { groupBy } from '../values/group-by.js';
import { equal, fits } from '../values/resources.js';
import { proposeGang } from './gang.js';
import { passingOn } from './pass-on.js';
import { type AskRequest, requestFor, isProposal, NO_ROOM, type Obstacle, ownerOf, type Proposal } from './proposal.js';
import { findNode, hasReservedRoomFor } from './room.js';

/** Proposes to start the ask's next pod, or its whole gang, in the account's partition. */
export function proposeStart(state: State, ask: PendingAsk, account: Account): Proposal | Obstacle {
  if (isHeldBack(ask)) return { kind: 'incomplete' };
  const request = requestFor(ask, account);
  if (splitsGang(request)) return (ask.isWhole ? undefined : startUnlike(state, request)) ?? NO_ROOM;
  const early = earlyRefusal(state, request);
  if (early) return (early.kind === 'budget-short' && ask.gang && !ask.isWhole && startUnlike(state, request)) || early;
  if (ask.isWhole) {
    const whole = proposeGang(state, request);
    return isProposal(whole) ? passingOn(request, whole) : whole;
  }
  const answer =
    takePlaceholder(state, request) ??
    fulfil(state, request) ??
    displace(state, request) ??
    (isConfined(ask.head.spec) ? proposeGang : startAnywhere)(state, request);
  return isProposal(answer) || !ask.gang ? answer : (startUnlike(state, request) ?? answer);
}

/**
 * A pause, budget or `max` that keeps a request from starting now, even if it has reserved. Opportunistic pods may hold
 * the devices under a `max`. A reservation with a start time may have been made before its headroom was free,
 * or have lent it to backfill.
 */
export function earlyRefusal(state: State, request: AskRequest): LimitRefusal | undefined {
  const held = holdRefusal(request, request.own) ?? scaleUpRefusal(request, request.own);
  if (held) return held;
  if (request.asker.promise) return maxInTimeRefusal(state, request, request.own, stayIfStarted(state, request.pods));
  return request.asker.class === 'guaranteed' ? deviceRefusal(request, request.own) : undefined;
}

/** Starts a surplus member of another shape: a gang's surplus shares one ask, but one shape must not block the rest. */
function startUnlike(state: State, { asker: ask, account }: AskRequest): Proposal | undefined {
  const unlike = ask.pods.items.filter(({ shape, spec }) => shape !== ask.shape && !ask.app.backoffOf(spec)?.onTrial);
  for (const [pod] of groupBy(unlike, ({ shape }) => shape).values()) {
    if (workerRefusal({ role: pod?.spec.role, app: ask.app }) || !mayJoin(pod as Pod, account.partition)) continue;
    const answer = proposeGang(state, requestFor(ask, account, [pod as Pod]));
    if (isProposal(answer)) return answer;
  }
  return undefined;
}

/** Whether the ask must wait: its gang is incomplete or already granted, or a pod of its shape is being retried. */
export function isHeldBack(ask: PendingAsk): boolean {
  if (ask.gang && (ask.gang.forming || ask.count < ask.quorum)) return true;
  return ask.app.backoffOf(ask.head.spec)?.onTrial !== undefined && ask.reserved.size === 0;
}

/**
 * Starts a moved pod's replacement in its new place, or a pod of a job that restarts in the room of one that it lost, of
 * the same size if there is one. No limit is checked: the placeholder has counted against them all along.
 */
function takePlaceholder(state: State, { asker: ask, account }: AskRequest): Proposal | undefined {
  const { app, gang, head: pod } = ask;
  const kept = pod.placeholder?.charge ? [pod.placeholder] : app.restart && (gang ?? app.restart).placeholders;
  if (!kept || gang?.hasStarted || ask.class !== 'guaranteed') return undefined;
  for (const matches of [equal, fits]) {
    for (const placeholder of kept) {
      const { charge } = placeholder;
      if (charge?.account !== account || placeholder.user !== pod.user || !matches(pod.size, charge.size)) continue;
      const [{ node }, drops] = [charge, pod.charge ? [placeholder, pod] : [placeholder]];
      if (mayUse(state, pod, node, new Plan('now', drops)))
        return { ask, drops, assignments: [{ pod, node, kind: 'guaranteed' }] };
    }
  }
  return undefined;
}

/**
 * Starts a pod on its reserved node. No limit is checked: the reservation has counted against them since it was made.
 */
function fulfil(state: State, { asker: ask, account }: AskRequest): Proposal | undefined {
  for (const pod of ask.reserved) {
    const node = pod.charge?.node;
    if (node?.partition !== account.partition || !mayUse(state, pod, node, new Plan('now', [pod]))) continue;
    if (!isInOneDomain(state, [pod])) continue;
    return { ask, drops: [pod], assignments: [{ pod, node, kind: 'guaranteed' }] };
  }
  return undefined;
}

/** Starts the pod in the place of a single pod's reservation that yields to it, and whose room is all free. */
function displace(state: State, request: AskRequest): Proposal | undefined {
  const { asker: ask, account } = request;
  const pod = ask.head;
  for (const node of account.partition.withReservedRoomFree) {
    const owner = node.line[0]?.head;
    if (
      !owner?.ask ||
      owner.charge?.kind !== 'wait' ||
      owner.charge.node !== node ||
      !hasReservedRoomFor(state, node, pod)
    )
      continue;
    if ((yieldsTo(ownerOf(owner), request) ?? 'at-limit') === 'at-limit' || !reachOf(state, ask)(node)) continue;
    const drops = pod.charge ? [owner, pod] : [owner];
    if (!limitRefusal(request, drops))
      return passingOn(request, { ask, drops, assignments: [{ pod, node, kind: 'guaranteed' }] });
  }
  return undefined;
}

function startAnywhere(state: State, request: AskRequest): Proposal | Obstacle {
  const ask = request.asker;
  const pod = ask.head;
  const own = pod.charge ? [pod] : [];
  const refusal = limitRefusal(request, own);
  const traded = refusal && tradeFor(request, own);
  if (refusal && !traded) return refusal;
  const node = findNode(state, request);
  if (!node) return refusal ?? NO_ROOM;
  const start: Assignment = { pod, node, kind: ask.class };
  if (traded) return { ask, drops: [...own, traded], assignments: [start], others: 'traded' };
  return passingOn(request, { ask, drops: own, assignments: [start] });
}

/** A reservation of another ask of the application that, if given up, would bring this request within its limits. */
function tradeFor(request: AskRequest, own: readonly Pod[]): Pod | undefined {
  const ask = request.asker;
  if (ask.class !== 'guaranteed') return undefined;
  for (const other of ask.app.reservations ?? []) {
    const yields = other.charge?.kind === 'wait' && !other.ask?.promise && yieldsTo(ownerOf(other), request);
    if (yields && !limitRefusal(request, [...own, other])) return other;
  }
  return undefined;
}
