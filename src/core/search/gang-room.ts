import type { GangNeed } from '../model/lane.js';
import type { Node, Partition, PendingAsk, Shape, State } from '../model/read-only.js';
import { shapeKeyOf, tenureKeyOf } from '../model/shape.js';
import { mayUse, roomFor, withoutRules } from '../rules/eligibility.js';
import { NOW, type Outlook } from '../rules/plan.js';
import { domainOf, isConfined } from '../rules/topology.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits, timesIn } from '../values/resources.js';
import { DomainGauge } from './domains.js';
import type { AskRequest } from './proposal.js';
import { lendersOf, nodesFreedBy, searchFor } from './room.js';

/** Whether what starts next is several guaranteed pods together, and the ask has only one shape. */
export function isOfOneShape(ask: PendingAsk): boolean {
  const { shape } = ask;
  if (!ask.isWhole || ask.isScalingUp || shape.class !== 'guaranteed') return false;
  for (const pods of [ask.reserved, ask.pods.items]) for (const pod of pods) if (pod.shape !== shape) return false;
  return true;
}

/** What the gang needs of the free room, if its waiting members are all alike. */
export function gangNeedOf(
  state: State,
  request: AskRequest,
  ladder?: ReturnType<DomainGauge['ladder']>,
): GangNeed | undefined {
  const { asker: ask, pods } = request;
  const { shape } = ask;
  if (!isOfOneShape(ask)) return undefined;
  const areConfined = pods.every(({ spec }) => isConfined(spec));
  const levels = (areConfined && (ladder ?? DomainGauge.of(state, request)?.ladder())?.levels) || [undefined];
  const within = levels.includes(undefined) ? [] : levels.flatMap((level) => level ?? []);
  const member = shape.interPod
    ? `${shapeKeyOf(ask.head.spec)}|${shape.excluded?.id}|${shape.lender?.path}${tenureKeyOf(shape.tenure, state.settings.windows)}`
    : shape.id;
  const key = [member, pods.length, ...within.map(({ keys, needs }) => `${keys.join()};${needs.join()}`)].join('|');
  return { key, count: pods.length, within };
}

/**
 * Whether the room that is free, or that the plan opens, could take the gang, but for inter-pod constraints. It looks only at nodes that have room for a
 * member, so in a full cluster it costs far less than a search.
 */
export function mayHold(
  state: State,
  partition: Partition,
  shape: Shape,
  { count, within }: GangNeed,
  plan: Outlook = NOW,
): boolean {
  const need = withoutRules(shape);
  const totals = new Map<string, number>();
  const fills = (domain: string, members: number): boolean =>
    (totals.set(domain, (totals.get(domain) ?? 0) + members).get(domain) ?? 0) >= count;
  const isEnoughWith = (node: Node): boolean => {
    if (!mayUse(state, need, node, plan)) return false;
    const members = timesIn(footprintOf(need), roomFor(need, node, plan));
    if (within.length === 0) return fills('', members);
    return within.some((level) => {
      const domain = domainOf(level, node);
      return domain !== undefined && fills(`${level.label}=${domain}`, members);
    });
  };
  const lent = plan.stay ? lendersOf(partition).filter(({ free }) => fits(footprintOf(need), free)) : [];
  const opened = new Set([...nodesFreedBy(plan, partition), ...lent]);
  for (const node of opened) if (isEnoughWith(node)) return true;
  return partition.sorter.has(searchFor(need), (node) => !opened.has(node) && isEnoughWith(node));
}
