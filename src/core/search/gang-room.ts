import type { GangNeed } from '../model/lane.js';
import type { Node, Partition, Shape, State } from '../model/read-only.js';
import { shapeKeyOf } from '../model/shape.js';
import { mayUse, roomFor, withoutRules } from '../rules/eligibility.js';
import { NOW } from '../rules/plan.js';
import { domainOf, isConfined } from '../rules/topology.js';
import { footprintOf } from '../values/pod-spec.js';
import { timesIn } from '../values/resources.js';
import { DomainGauge } from './domains.js';
import type { AskRequest } from './proposal.js';
import { searchFor } from './room.js';

/** What the gang needs of the free room, if its waiting members are all alike and it has no room of its own. */
export function gangNeedOf(
  state: State,
  request: AskRequest,
  ladder?: ReturnType<DomainGauge['ladder']>,
): GangNeed | undefined {
  const { asker: ask, pods, own } = request;
  const { shape } = ask;
  if (!ask.isWhole || own.length > 0 || ask.isScalingUp || shape.class !== 'guaranteed') return undefined;
  if (!ask.pods.items.every((pod) => pod.shape === shape)) return undefined;
  const areConfined = pods.every(({ spec }) => isConfined(spec));
  const levels = (areConfined && (ladder ?? DomainGauge.of(state, request)?.ladder())?.levels) || [undefined];
  const within = levels.includes(undefined) ? [] : levels.flatMap((level) => level ?? []);
  const member = shape.interPod ? `${shapeKeyOf(ask.head.spec)}|${shape.excluded?.id}|${shape.lender?.path}` : shape.id;
  const key = [member, pods.length, ...within.map(({ keys, needs }) => `${keys.join()};${needs.join()}`)].join('|');
  return { key, count: pods.length, within };
}

/**
 * Whether the free room could take the gang, but for inter-pod constraints. It looks only at nodes that have room for a
 * member, so in a full cluster it costs far less than a search.
 */
export function mayHold(state: State, partition: Partition, shape: Shape, { count, within }: GangNeed): boolean {
  const need = withoutRules(shape);
  const totals = new Map<string, number>();
  const fills = (domain: string, members: number): boolean =>
    (totals.set(domain, (totals.get(domain) ?? 0) + members).get(domain) ?? 0) >= count;
  return partition.sorter.has(searchFor(need), (node: Node) => {
    if (!mayUse(state, need, node)) return false;
    const members = timesIn(footprintOf(need), roomFor(need, node, NOW));
    if (within.length === 0) return fills('', members);
    return within.some((level) => {
      const domain = domainOf(level, node);
      return domain !== undefined && fills(`${level.label}=${domain}`, members);
    });
  });
}
