import type { Ask, Pod, Shape, State } from '../model/read-only.js';
import { workerRefusal } from '../rules/drivers.js';
import { barringOf } from '../rules/eligibility.js';
import { maxInTimeRefusal, promisedAway } from '../rules/headroom-in-time.js';
import { limitRefusal } from '../rules/limits.js';
import { type Outlook, Plan } from '../rules/plan.js';
import { DomainGauge } from '../search/domains.js';
import { floorOf, isPaidFor, membersOf, seatNow } from '../search/gang.js';
import { type AskBid, partFor } from '../search/proposal.js';
import { seat } from '../search/seating.js';
import { earlyRefusal } from '../search/start.js';
import { tooLarge } from '../search/too-large.js';
import type { Barring, Closest, Refusal } from '../values/refusal.js';
import { barredRefusal, bindingDelay, starvation } from './starvation.js';

const NAMED_NODES = 3;

/**
 * Cached, since finding a reason means placing every member. The members of a minimum share one reason, and surplus
 * members one for each shape.
 */
const known = new WeakMap<Ask, { byShape: Map<Shape | undefined, Refusal>; changes: number; now: number }>();

/** Why the gang's minimum, its replacements, or a member that asks for a domain, does not start. */
export function gangRefusal(state: State, bid: AskBid): Refusal {
  const { changes, now } = state;
  let last = known.get(bid.asker);
  if (last?.changes !== changes || last.now !== now)
    known.set(bid.asker, (last = { byShape: new Map(), changes, now }));
  const shape = bid.asker.isWhole ? undefined : bid.pods[0]?.shape;
  if (!last.byShape.has(shape)) last.byShape.set(shape, find(state, bid));
  return last.byShape.get(shape) as Refusal;
}

function find(state: State, bid: AskBid): Refusal {
  const { asker: ask, pods, account } = bid;
  const large = tooLarge(state, bid);
  const barred = large && pods.find(({ bars }) => bars);
  if (large) return barred ? barredRefusal(state, bid, barred) : large;
  const refused = earlyRefusal(state, bid) ?? (isPaidFor(bid) ? workerRefusal(bid.asker) : limitRefusal(bid, bid.own));
  const limit =
    (refused?.kind === 'queue-max' && !ask.promise
      ? (promisedAway(state, bid) ?? maxInTimeRefusal(state, bid, bid.own))
      : undefined) ?? refused;
  if (limit && 'resource' in limit) {
    const part = bid.parts?.find((each) => each.account.partition.name === limit.partition) ?? bid;
    return {
      ...limit,
      ...(pods.length > 1 && { isGang: true }),
      ...(limit.kind === 'queue-max' && starvation(state, part, limit)),
    };
  }
  if (limit) return limit;
  let ties: Barring[] = [];
  const onStuck = (pod: Pod, plan: Outlook): void => {
    ties = barringOf(state, pod, partFor(bid, pod.shape as Shape).account.partition.nodes, plan);
  };
  const anywhere = seatNow(state, bid, new Plan('now', bid.own), onStuck);
  if (anywhere === pods.length) return { kind: 'turn', queue: account.queue.path };
  const delay = bindingDelay(state, bid);
  if (delay) return { kind: 'locality', ...delay };
  const { seated = anywhere, domain } = closestOf(state, bid);
  // A surplus member would make the gang one larger.
  const size = ask.isWhole ? (ask.gangSize ?? 1) : (ask.gang?.members ?? 0) + 1;
  const names = [...new Set([...ask.reserved].flatMap(({ charge }) => charge?.node.name ?? []))];
  return {
    kind: 'gang-no-room',
    size,
    seated: size - pods.length + seated,
    ...(domain && { domain }),
    ...(names.length > 0 && { reserved: { nodes: names.length, first: names.slice(0, NAMED_NODES) } }),
    ...(ties.length > 0 && { ties }),
    ...(bid.parts ?? [bid]).map((part) => starvation(state, part)).find(({ starved }) => starved),
  };
}

/** How close the best domain comes, at the widest level that the gang may use by now. */
function closestOf(state: State, bid: AskBid): { seated?: number; domain?: Closest } {
  const gauge = DomainGauge.of(state, bid);
  const { levels = [], widensAt } = gauge?.ladder() ?? {};
  const level = levels.at(-1);
  if (!gauge || !level) return {};
  const plan = new Plan('now', bid.own);
  const [best] = gauge.domains(level, plan).sort((a, b) => b.seats - a.seats);
  const area = { nodes: best?.nodes ?? [], shapes: gauge.shapes };
  const seated = seat(
    state,
    plan,
    membersOf(bid),
    floorOf(state, bid, plan, area, () => true, bid.pods.length),
  );
  const until = widensAt !== undefined && bid.asker.missedAt !== undefined && { widensAt: state.time.toDate(widensAt) };
  return { seated, domain: { label: level.label, ...(best && { name: best.name }), ...until } };
}
