import type { PendingAsk, Pod, Shape, State } from '../model/read-only.js';
import { workerRefusal } from '../rules/drivers.js';
import { blocksOf } from '../rules/eligibility.js';
import { maxInTimeRefusal, promisedAway } from '../rules/headroom-in-time.js';
import { limitRefusal } from '../rules/limits.js';
import { type Outlook, Plan } from '../rules/plan.js';
import { domainOf } from '../rules/topology.js';
import { DomainGauge } from '../search/domains.js';
import { candidateNodesOf, isPaidFor, membersOf, assignNow } from '../search/gang.js';
import { type AskRequest, partFor } from '../search/proposal.js';
import { assign } from '../search/assign.js';
import { earlyRefusal } from '../search/start.js';
import { tooLarge } from '../search/too-large.js';
import type { ConstraintBlock, Closest, Refusal } from '../values/refusal.js';
import { excludedRefusal, bindingDelay, starvation } from './starvation.js';

const NAMED_NODES = 3;

/**
 * Cached, since finding a reason means placing every member. The members of a minimum share one reason, and surplus
 * members one for each shape.
 */
const known = new WeakMap<PendingAsk, { byShape: Map<Shape | undefined, Refusal>; changes: number; now: number }>();

/** Why the gang's minimum, its replacements, or a member that asks for a domain, does not start. */
export function gangRefusal(state: State, request: AskRequest): Refusal {
  const { changes, now } = state;
  let last = known.get(request.asker);
  if (last?.changes !== changes || last.now !== now)
    known.set(request.asker, (last = { byShape: new Map(), changes, now }));
  const shape = request.asker.isWhole ? undefined : request.pods[0]?.shape;
  if (!last.byShape.has(shape)) last.byShape.set(shape, find(state, request));
  return last.byShape.get(shape) as Refusal;
}

function find(state: State, request: AskRequest): Refusal {
  const { asker: ask, pods, account } = request;
  const large = tooLarge(state, request);
  const barred = large && pods.find(({ excluded }) => excluded);
  if (barred?.excluded && !barred.excluded.refused && large)
    return large.shortfall ? large : { ...large, failing: barred.excluded.nodes.size };
  if (large) return barred ? excludedRefusal(state, request, barred) : large;
  const refused =
    earlyRefusal(state, request) ??
    (isPaidFor(request) ? workerRefusal(request.asker) : limitRefusal(request, request.own));
  const limit =
    (refused?.kind === 'queue-max' && !ask.promise
      ? (promisedAway(state, request) ?? maxInTimeRefusal(state, request, request.own))
      : undefined) ?? refused;
  if (limit && 'partition' in limit) {
    const part = request.parts?.find((each) => each.account.partition.name === limit.partition) ?? request;
    return {
      ...limit,
      ...(pods.length > 1 && { isGang: true }),
      ...(limit.kind === 'queue-max' && starvation(state, part, limit)),
    };
  }
  if (limit) return limit;
  let ties: ConstraintBlock[] = [];
  const onStuck = (pod: Pod, plan: Outlook): void => {
    ties = blocksOf(state, pod, partFor(request, pod.shape as Shape).account.partition.nodes, plan);
  };
  const anywhere = assignNow(state, request, new Plan('now', request.own), onStuck);
  if (anywhere === pods.length) return { kind: 'turn', queue: account.queue.path };
  const delay = bindingDelay(state, request);
  if (delay) return { kind: 'locality', ...delay };
  const { seated = anywhere, domain } = closestOf(state, request);
  // A surplus member would make the gang one larger.
  const size = ask.isWhole ? (ask.gangSize ?? 1) : (ask.gang?.members ?? 0) + 1;
  const names = reservedNodesOf(ask);
  return {
    kind: 'gang-no-room',
    size,
    seated: size - pods.length + seated,
    ...(domain && { domain }),
    ...(names.length > 0 && { reserved: { nodes: names.length, first: names.slice(0, NAMED_NODES) } }),
    ...(ties.length > 0 && { ties }),
    ...(request.parts ?? [request]).map((part) => starvation(state, part)).find(({ starved }) => starved),
  };
}

export function reservedNodesOf({ reserved }: PendingAsk): string[] {
  return [...new Set([...reserved].flatMap(({ charge }) => charge?.node.name ?? []))];
}

/** How close the gang's reserved domain comes, or else the best, at the widest level that the gang may use by now. */
function closestOf(state: State, request: AskRequest): { seated?: number; domain?: Closest } {
  const gauge = DomainGauge.of(state, request);
  const { levels = [], widensAt } = gauge?.ladder() ?? {};
  const level = levels.at(-1);
  if (!gauge || !level) return {};
  const plan = new Plan('now', request.own);
  const domains = gauge.domains(level, plan).sort((a, b) => b.assignments - a.assignments);
  const held = new Set(gauge.pods.map(({ charge }) => charge && domainOf(level, charge.node)));
  const reserved = held.size === 1 ? domains.find(({ name }) => held.has(name)) : undefined;
  const best = reserved ?? domains[0];
  const area = { nodes: best?.nodes ?? [], shapes: gauge.shapes };
  const seated = assign(
    state,
    plan,
    membersOf(request),
    candidateNodesOf(state, request, plan, area, () => true, request.pods.length),
  );
  const until = widensAt !== undefined &&
    request.asker.missedAt !== undefined && { widensAt: state.time.toDate(widensAt) };
  const which = best && { name: best.name, ...(reserved && { isReserved: true as const }) };
  return { seated, domain: { label: level.label, ...which, ...until } };
}
