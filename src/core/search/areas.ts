import { footprintOfAll } from '../model/ask.js';
import type { Ranking } from '../model/ranking.js';
import type { Node, Pod, Read, Shape, State } from '../model/read-only.js';
import { EVER, type Outlook, Plan } from '../rules/plan.js';
import { domainOf, type Level, levelOf } from '../rules/topology.js';
import { groupBy } from '../values/group-by.js';
import { dominantShare, fits, minus, sum } from '../values/resources.js';
import { closeTogether, type Domain, DomainGauge } from './domains.js';
import { type AskRequest, partFor } from './proposal.js';

/** The nodes on which a whole gang is tried. Without `nodes`, it may go anywhere. */
export interface Area {
  /** Sorted best first when a gang that asks for a domain is about to start. */
  readonly nodes?: readonly Node[];
  /** The shapes of the members that ask for a domain. The others may go anywhere. */
  readonly shapes?: ReadonlySet<Shape | undefined>;
  readonly domain?: Domain;
}

/** The area's nodes for a member of that shape; undefined if it is not bound to the area. */
export function nodesIn({ nodes, shapes }: Area, request: AskRequest, shape: Shape): Node[] | undefined {
  const { partition } = partFor(request, shape).account;
  return shapes?.has(shape) === false ? undefined : nodes?.filter((node) => node.partition === partition);
}

/** Whether a node found for a member of that shape is still in the request's partition and the area's domain. */
export function isStillIn({ domain, shapes }: Area, { account }: AskRequest, shape: Shape, node: Node): boolean {
  if (node.partition !== account.partition) return false;
  return !domain || shapes?.has(shape) === false || domainOf(domain.level, node) === domain.name;
}

/** As `nodesIn`, with the whole partition for a member that is not bound to the area. */
export function nodesOf(area: Area, request: AskRequest): (shape: Shape) => Node[] {
  return (shape) => nodesIn(area, request, shape) ?? [...partFor(request, shape).account.partition.nodes];
}

/** The areas in which to try to start the gang, in order: narrowest level first, then fullest domain that has room. */
export function* areasToStart(state: State, request: AskRequest, plan: Outlook): Generator<Area, void> {
  const gauge = DomainGauge.of(state, request);
  if (!gauge) return yield* byAffinity(request, {});
  const { count, sample, wish } = gauge;
  const ranking = request.asker.rankingOf(sample.shape as Shape);
  // Cached across levels, which is safe because the plan is unchanged whenever an area is made.
  const counted = new Map<Node, number>();
  const assignmentsOf = (node: Node): number =>
    counted.get(node) ?? counted.set(node, gauge.assignmentsOn(node, plan)).get(node) ?? 0;
  // Two counts of the members that a node takes, strictest first. Both leave out nodes with a soft taint; the first
  // also leaves out nodes whose devices the gang would strand.
  const measures = [(node: Node): boolean => ranking.spares && ranking.tierOf(node) > 0, (): boolean => false].map(
    (isSpared) =>
      (node: Node): number =>
        ranking.avoids(node) || isSpared(node) ? 0 : assignmentsOf(node),
  );
  const gradeOf = (nodes: readonly Node[]): number => {
    if (!nodes.some((node) => ranking.avoids(node) || (ranking.spares && ranking.tierOf(node) > 0))) return 0;
    const grade = measures.findIndex(
      (assignmentsOn) => nodes.reduce((total, node) => total + assignmentsOn(node), 0) >= count,
    );
    return grade < 0 ? measures.length : grade;
  };
  const arranged = (nodes: readonly Node[], level?: Level): Node[] => {
    const labels = [...new Set([...state.settings.topology.levels, wish.topologyPreferred ?? []].flat())];
    const below = labels.filter((label) => !level?.keys.includes(label)).map((label) => levelOf(state.settings, label));
    const assignmentsOn = measures[Math.min(gradeOf(nodes), measures.length - 1)] as (node: Node) => number;
    return closeTogether(inOrder(nodes, ranking), below, count, assignmentsOn, ranking.devices.length > 0);
  };
  // Waiting surplus members must join the domain that the minimum takes, so prefer one that has room for them too.
  const leftOut = ({ assignments }: Domain): number =>
    Math.max(0, count + request.asker.count - request.pods.length - assignments);
  for (const level of gauge.ladder().levels) {
    if (!level) return yield* byAffinity(request, { nodes: arranged([...state.nodes.values()]), shapes: gauge.shapes });
    const roomy = gauge
      .domains(level, plan)
      .filter((domain) => gauge.holds(domain, plan))
      .map((domain) => ({ domain, grade: gradeOf(domain.nodes) }))
      .sort(
        (a, b) =>
          a.grade - b.grade || leftOut(a.domain) - leftOut(b.domain) || a.domain.assignments - b.domain.assignments,
      );
    for (const { domain } of roomy)
      yield* byAffinity(request, { ...areaOf(gauge, domain), nodes: arranged(domain.nodes, level) });
  }
}

/** Where to reserve: at the widest level that the gang may use by now, the domain nearest to having the room. */
export function* areasToReserve(
  state: State,
  request: AskRequest,
  allows: (node: Node) => boolean,
): Generator<Area, void> {
  const gauge = DomainGauge.of(state, request);
  const level = gauge?.ladder().levels.at(-1);
  if (!gauge || !level) return yield* byAffinity(request, {});
  for (const domain of gauge
    .domains(level, new Plan('soon', request.own))
    .sort((a, b) => b.assignments - a.assignments)) {
    const nodes = domain.nodes.filter(allows);
    if (gauge.holds({ ...domain, nodes, assignments: gauge.assignmentsIn(nodes, EVER) }, EVER))
      yield* byAffinity(request, areaOf(gauge, domain));
  }
}

/**
 * Where to reclaim, for each level that the gang may use by now, the narrowest first. Domains that would hold it with
 * the `victims` gone come first, and among them those nearest to having the room.
 */
export function areasToReclaim(state: State, request: AskRequest, victims: readonly Pod[]): Area[][] {
  const gauge = DomainGauge.of(state, request);
  if (!gauge) return [[...byAffinity(request, {})]];
  const [soon, cleared] = [new Plan('soon', request.own), new Plan('soon', [...request.own, ...victims])];
  return gauge.ladder().levels.map((level) => {
    if (!level) return [...byAffinity(request, {})];
    return gauge
      .domains(level, EVER)
      .filter((domain) => gauge.holds(domain, EVER))
      .map((domain) => ({
        domain,
        now: gauge.assignmentsIn(domain.nodes, soon),
        cleared: Math.min(gauge.count, gauge.assignmentsIn(domain.nodes, cleared)),
      }))
      .sort((a, b) => b.cleared - a.cleared || b.now - a.now)
      .flatMap(({ domain }) => [...byAffinity(request, areaOf(gauge, domain))]);
  });
}

/** The areas that could ever hold the gang, the largest domain first. If none could, only the largest. */
export function areasEver(state: State, request: AskRequest): Area[] {
  const gauge = DomainGauge.of(state, request);
  const required = gauge?.required;
  if (!gauge || !required) return [...byAffinity(request, {})];
  const all = gauge.domains(required, EVER).sort((a, b) => b.assignments - a.assignments);
  const domains = all.filter((domain, index) => index === 0 || gauge.holds(domain, EVER));
  return domains.flatMap((domain) => [...byAffinity(request, areaOf(gauge, domain))]);
}

function areaOf(gauge: DomainGauge, domain: Domain): Area {
  return { nodes: domain.nodes, shapes: gauge.shapes, domain };
}

/**
 * Yields the whole area first. If members have affinity to each other, then yields each affinity domain within it, the
 * roomiest first: the best node for the first member may lie in a domain that cannot hold the rest.
 */
function* byAffinity({ pods, account }: AskRequest, area: Area): Generator<Area, void> {
  yield area;
  const joined = new Set(pods.flatMap(({ interPod }) => interPod?.joins ?? []));
  const needed = new Set(pods.flatMap(({ interPod }) => interPod?.needs ?? []));
  for (const topologyCounts of needed) {
    if (!joined.has(topologyCounts)) continue;
    const parts = groupBy(area.nodes ?? account.partition.nodes, (node) => topologyCounts.domainOf(node));
    const size = footprintOfAll(pods.filter(({ interPod }) => interPod?.needs.includes(topologyCounts)));
    const gapOf = (nodes: readonly Node[]): number =>
      dominantShare(minus(size, sum(nodes.map(({ room }) => room))), size);
    const large = [...parts.values()].filter((nodes) => fits(size, sum(nodes.map(({ capacity }) => capacity))));
    yield* large.map((nodes) => ({ ...area, nodes, gap: gapOf(nodes) })).sort((a, b) => a.gap - b.gap);
  }
}

export function inOrder(nodes: readonly Node[], { score }: Read<Ranking>): Node[] {
  return nodes.toSorted((a, b) => a.scoreBy(score) - b.scoreBy(score));
}
