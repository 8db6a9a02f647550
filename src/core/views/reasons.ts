import type { Account, PendingAsk, Charge, Node, Pod, Shape, State, Ticket } from '../model/read-only.js';
import { everFits } from '../rules/eligibility.js';
import { maxInTimeRefusal, promisedAway } from '../rules/headroom-in-time.js';
import { deviceRefusal, limitRefusal, maxRefusal } from '../rules/limits.js';
import { byChoiceOf, couldHold, mayJoin } from '../rules/partition-choice.js';
import { goesLast, holdRefusal, spentRefusal } from '../rules/spending.js';
import { requiredOf } from '../rules/topology.js';
import { deadlockOf } from '../search/deadlock.js';
import { requestFor } from '../search/proposal.js';
import { findNode } from '../search/room.js';
import { earlyRefusal } from '../search/start.js';
import { shortfall } from '../values/ceiling.js';
import { memoize } from '../values/memoize.js';
import type { Refusal } from '../values/refusal.js';
import { isReclaiming } from '../values/settings.js';
import { gangRefusal } from './gang-reasons.js';
import { excludedRefusal, bindingDelay, starvation } from './starvation.js';
import { surveyOf } from './survey.js';
import { windowRefusal } from './window-reasons.js';

type Surveyor = typeof surveyOf;

/** Under `whenSpent: last` the budget is the cause of these, since the pod may neither reserve nor reclaim. */
const BEHIND_OTHERS: ReadonlySet<Refusal['kind']> = new Set(['no-room', 'gang-no-room', 'turn']);

/** Why a parked, pending or reserved pod does not start. Shares must be up to date. */
export function refusalOf(state: State, pod: Pod, survey: Surveyor = surveyOf): Refusal {
  const plain = undatedRefusal(state, pod, survey);
  const refusal = (pod.shape?.tenure && windowRefusal(state, pod, plain)) ?? plain;
  if (pod.ask && goesLast(pod.ask) && BEHIND_OTHERS.has(refusal.kind))
    return spentRefusal(pod.ask.app.queue) ?? refusal;
  if (refusal.kind === 'headroom-held' && !refusal.holder?.startsWith(`${pod.spec.namespace}/`))
    return { ...refusal, holder: undefined, foreignHolder: refusal.holder };
  if ('until' in refusal) return { ...refusal, until: state.time.toDate(refusal.until) };
  if (!('deadline' in refusal) || refusal.deadline === undefined) return refusal;
  return { ...refusal, deadline: state.time.toDate(refusal.deadline) };
}

function undatedRefusal(state: State, pod: Pod, survey: Surveyor): Refusal {
  const { ask, refusal } = pod;
  if (refusal || !ask) return refusal ?? { kind: 'gone' };
  const held = holdRefusal({ asker: ask, pods: [pod] }, ask.isWhole ? [...ask.reserved] : [pod]);
  if (held) return held;
  if (pod.charge && pod.charge.kind !== 'gang') return reservedRefusal(state, ask, pod.charge, survey);
  if (ask.count < ask.quorum && ask.count + ask.copies >= ask.quorum) {
    // Only the first held gang of a lane has a placeholder for each member, and the others would get its answer.
    const first = ask.tickets[0]?.lane?.head;
    const isJudged = first !== undefined && first.count >= first.quorum;
    return isJudged ? undatedRefusal(state, first.head, survey) : { kind: 'turn', queue: pod.queuePath };
  }
  if (ask.count < ask.quorum) {
    const size = ask.gangSize ?? 1;
    const { controller } = pod.spec;
    return {
      kind: 'gang-incomplete',
      size,
      present: size - ask.quorum + ask.count,
      ...(controller !== undefined && { controller }),
    };
  }
  const first = ask.isWhole ? ask.head : pod;
  const isDivided = ({ account }: Ticket): boolean => ask.isWhole && requestFor(ask, account).parts !== undefined;
  const ticket =
    (ask.tickets.length > 1 ? ask.tickets.find(isDivided) : undefined) ??
    bestTicket(ask, ask.isWhole && ask.tickets.length > 1 ? ask.batch() : [first]);
  const account = first.charge?.account ?? ticket?.account ?? homeOf(ask);
  const request = requestFor(ask, account, ask.isWhole ? undefined : [pod]);
  const deadlock = deadlockOf(state, request);
  if (deadlock?.stops.has(ask.app)) {
    const queue = deadlock.stops.get(ask.app);
    return {
      kind: 'deadlock',
      ...(ask.app.driver?.ask === ask ? { drivers: 1, workers: deadlock.pods.size } : { drivers: deadlock.pods.size }),
      ...(queue && { queue }),
      reclaims: isReclaiming(state.settings),
    };
  }
  if (ask.isWhole) return gangRefusal(state, request);
  const limit = limitRefusal(request) ?? deviceRefusal(request);
  if (limit)
    return limit.kind === 'queue-max'
      ? (promisedAway(state, request) ?? {
          ...(maxInTimeRefusal(state, request, []) ?? limit),
          ...starvation(state, request, limit),
        })
      : limit;
  const shape = pod.shape as Shape;
  if (
    ask.tickets.some(
      (each) =>
        mayJoin(pod, each.account.partition) &&
        !limitRefusal({ ...request, account: each.account }) &&
        findNode(state, { ...request, account: each.account }),
    )
  ) {
    const onTrial = ask.app.backoffOf(pod.spec)?.onTrial?.title;
    return { kind: 'turn', queue: account.queue.path, ...(onTrial !== undefined && { onTrial }) };
  }
  if (pod.excluded?.refused) return excludedRefusal(state, request, pod);
  if (requiredOf(state.settings, pod.spec)) return gangRefusal(state, request);
  if (!ticket) return { kind: 'no-node', survey: survey(state, shape, undefined, ask.app.queue.partitionOrder) };
  const delay = bindingDelay(state, request);
  return delay
    ? { kind: 'locality', ...delay }
    : {
        kind: 'no-room',
        survey: survey(state, shape, undefined, ask.app.queue.partitionOrder),
        ...starvation(state, request),
      };
}

/** Of several partitions, the first choice that could ever hold the pods gives the most useful reason. */
function bestTicket({ tickets }: PendingAsk, pods: readonly Pod[]): Ticket | undefined {
  const first = pods[0] as Pod;
  const suited = tickets.filter(
    ({ account: { partition } }) => everFits(first.shape as Shape, partition) && mayJoin(first, partition),
  );
  if (suited.length <= 1) return suited[0];
  const byChoice = byChoiceOf(pods);
  suited.sort((a, b) => byChoice(a.account, b.account));
  return suited.find(({ account }) => couldHold(account, pods)) ?? suited[0];
}

function homeOf({ home }: PendingAsk): Account {
  return home as Account;
}

/** Counts the pods that are leaving the pod's node or its gang's, and those that were evicted for it elsewhere. */
function preemptingRefusal(state: State, ask: PendingAsk, pod: Pod, node: Node): Refusal {
  const serves = memoize((preemptors: readonly Pod[]) => preemptors.includes(pod));
  let [victims, deadline]: [number, number | undefined] = [0, undefined];
  for (const { emptying } of state.partitions.values()) {
    for (const each of emptying) {
      const isAwaited = each === node || (ask.isWhole && each.reservedBy.has(ask));
      for (const { charge, eviction } of each.pods) {
        const isOwn = eviction !== undefined && serves(eviction.preemptors);
        if (charge?.isLeaving && (isAwaited || isOwn)) victims += 1;
        if (isOwn && !eviction.isFinal) deadline ??= eviction.deadline;
      }
    }
  }
  if (victims > 0) return { kind: 'reclaiming', node: node.name, victims, ...(deadline !== undefined && { deadline }) };
  const request = requestFor(ask, pod.charge?.account as Account, ask.isWhole ? undefined : [pod]);
  return earlyRefusal(state, request) ?? maxRefusal(request, request.own) ?? { kind: 'turn', queue: pod.queuePath };
}

function reservedRefusal(
  state: State,
  ask: PendingAsk,
  { pod, kind, node, request: needed, account }: Charge,
  survey: Surveyor,
): Refusal {
  if (kind === 'preemption') return preemptingRefusal(state, ask, pod, node);
  const early = earlyRefusal(state, requestFor(ask, account as Account, [pod]));
  if (early) return early;
  const short = shortfall(needed, { amounts: node.allocatable, rest: 0 }, (name) => node.requested.of(name));
  const starved = starvation(state, requestFor(ask, account as Account, [pod]));
  const ties = pod.interPod && survey(state, pod.shape as Shape, pod.charge).ties;
  return { kind: 'reserved', node: node.name, ...(ties && { ties }), ...(short && { shortfall: short }), ...starved };
}
