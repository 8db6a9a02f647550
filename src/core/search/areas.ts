import { sizeOf } from '../model/ask.js';
import type { Ranking } from '../model/ranking.js';
import type { Node, Read, Shape, State } from '../model/read-only.js';
import { EVER, type Outlook, Plan } from '../rules/plan.js';
import { type Level, levelOf } from '../rules/topology.js';
import { groupBy } from '../values/group-by.js';
import { dominantShare, fits, minus, sum } from '../values/resources.js';
import { closeTogether, type Domain, DomainGauge } from './domains.js';
import { type AskBid, partFor } from './proposal.js';

/** How many domains of a level are tried. The first nearly always does, unless the members differ. */
const MAX_TRIED = 16;

/** Where a whole gang is to sit. Without `nodes`, it is anywhere. */
export interface Area {
  /** The best first, for a gang that asks for a domain and is to start. */
  readonly nodes?: readonly Node[];
  /** The shapes of the members that ask for a domain. The others may sit anywhere. */
  readonly shapes?: ReadonlySet<Shape | undefined>;
  readonly domain?: Domain;
}

/** The area's nodes for a member of that shape; undefined if it is not bound to the area. */
export function nodesIn({ nodes, shapes }: Area, bid: AskBid, shape: Shape): Node[] | undefined {
  const { partition } = partFor(bid, shape).account;
  return shapes?.has(shape) === false ? undefined : nodes?.filter((node) => node.partition === partition);
}

/** Where to try to start the gang, in turn: at the narrowest level, the fullest domain that has the room. */
export function* areasToStart(state: State, bid: AskBid, plan: Outlook): Generator<Area> {
  const gauge = DomainGauge.of(state, bid);
  if (!gauge) return yield* areasByAffinity(bid);
  const { count, sample, pods } = gauge;
  const ranking = bid.asker.rankingOf(sample.shape as Shape);
  const shapes = new Set(pods.map(({ shape }) => shape));
  const seatsOn = (node: Node): number => (ranking.shuns(node) ? 0 : gauge.seatsOn(node, plan));
  const arranged = (nodes: readonly Node[], level?: Level): Node[] => {
    const labels = [...new Set([...state.settings.topology.levels, sample.spec.topologyPreferred ?? []].flat())];
    const below = labels.filter((label) => !level?.keys.includes(label)).map((label) => levelOf(state.settings, label));
    return closeTogether(inOrder(nodes, ranking), below, count, seatsOn);
  };
  for (const level of gauge.ladder().levels) {
    if (!level) return yield { nodes: arranged([...state.nodes.values()]), shapes };
    const isShunned = ({ nodes }: Domain): number =>
      Number(
        nodes.some((node) => ranking.shuns(node)) && nodes.reduce((total, node) => total + seatsOn(node), 0) < count,
      );
    const roomy = gauge
      .domains(level, plan)
      .filter(({ seats }) => seats >= count)
      .map((domain) => ({ domain, shunned: isShunned(domain) }));
    // The surplus that waits will be held to the domain that the minimum takes.
    const leftOut = ({ seats }: Domain): number => Math.max(0, count + bid.asker.count - bid.pods.length - seats);
    roomy.sort(
      (a, b) => a.shunned - b.shunned || leftOut(a.domain) - leftOut(b.domain) || a.domain.seats - b.domain.seats,
    );
    for (const { domain } of new Set([...roomy.slice(0, MAX_TRIED), ...roomy.slice(-MAX_TRIED).reverse()])) {
      yield { nodes: arranged(domain.nodes, level), shapes, domain };
    }
  }
}

/** Where room could gather for the gang: at the widest level that it may use by now, the domain nearest to having it. `worthOf` comes before that. */
export function areasToGather(
  state: State,
  bid: AskBid,
  allows: (node: Node) => boolean = () => true,
  worthOf: (area: Area) => number = () => 0,
): Area[] {
  const gauge = DomainGauge.of(state, bid);
  const level = gauge?.ladder().levels.at(-1);
  if (!gauge || !level) return [...areasByAffinity(bid)].slice(0, MAX_TRIED);
  const shapes = new Set(gauge.pods.map(({ shape }) => shape));
  return gauge
    .domains(level, new Plan('soon', bid.own))
    .filter(({ nodes }) => gauge.seatsIn(nodes.filter(allows), EVER) >= gauge.count)
    .map((domain) => ({ nodes: domain.nodes, shapes, domain, worth: worthOf(domain) }))
    .sort((a, b) => b.worth - a.worth || b.domain.seats - a.domain.seats)
    .slice(0, MAX_TRIED);
}

/** Where the gang could ever sit, the largest domain first. */
export function areasEver(state: State, bid: AskBid): Area[] {
  const gauge = DomainGauge.of(state, bid);
  if (!gauge?.required) return [...areasByAffinity(bid)];
  const shapes = new Set(gauge.pods.map(({ shape }) => shape));
  const domains = gauge.domains(gauge.required, EVER).sort((a, b) => b.seats - a.seats);
  return domains.slice(0, MAX_TRIED).map((domain) => ({ nodes: domain.nodes, shapes, domain }));
}

/**
 * Anywhere, first. Members that need each other are then tried domain by domain, the roomiest first, since
 * the best node for the first of them may lie in a domain that cannot hold the rest.
 */
function* areasByAffinity({ pods, account }: AskBid): Generator<Area> {
  yield {};
  const joined = new Set(pods.flatMap(({ ties }) => ties?.joins ?? []));
  const needed = new Set(pods.flatMap(({ ties }) => ties?.needs ?? []));
  for (const census of needed) {
    if (!joined.has(census)) continue;
    const domains = groupBy(account.partition.nodes, (node) => census.domainOf(node));

    const size = sizeOf(pods.filter(({ ties }) => ties?.needs.includes(census)));
    const gapOf = (nodes: readonly Node[]): number =>
      dominantShare(minus(size, sum(nodes.map(({ room }) => room))), size);
    const large = [...domains.values()].filter((nodes) => fits(size, sum(nodes.map(({ capacity }) => capacity))));
    yield* large.map((nodes) => ({ nodes, gap: gapOf(nodes) })).sort((a, b) => a.gap - b.gap);
  }
}

export function inOrder(nodes: readonly Node[], { score }: Read<Ranking>): Node[] {
  return nodes.toSorted((a, b) => a.scoreBy(score) - b.scoreBy(score));
}
