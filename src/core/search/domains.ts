import type { Node, Partition, Pod, Shape, State } from '../model/read-only.js';
import { mayUse, type Need, repelledOnly, untied } from '../rules/eligibility.js';
import { EVER, type Outlook } from '../rules/plan.js';
import {
  domainOf,
  domainsOf,
  homeDomainOf,
  isConfined,
  type Level,
  preferredOf,
  requiredOfAll,
} from '../rules/topology.js';
import { groupBy } from '../values/group-by.js';
import type { PodSpec } from '../values/pod-spec.js';
import { timesIn } from '../values/resources.js';
import { type AskBid, partFor } from './proposal.js';

/** A topology domain. `seats` is how many of the gang's commonest kind of member it has room for. */
export interface Domain {
  readonly level: Level;
  readonly name: string;
  readonly nodes: readonly Node[];
  readonly seats: number;
}

/** The members of a request that ask for a topology domain, and how to measure a domain for them. */
export class DomainGauge {
  readonly pods: readonly Pod[];
  readonly shapes: ReadonlySet<Shape | undefined>;
  /** The commonest kind of member, and how many there are of it. */
  readonly sample: Pod;
  readonly count: number;
  readonly #state: State;
  readonly #bid: AskBid;
  readonly #partition: Partition;
  readonly #need: Need;
  /** One member of each other kind. */
  readonly #others: readonly Pod[];

  private constructor(state: State, bid: AskBid, pods: readonly Pod[]) {
    const [most = [], ...others] = [...groupBy(pods, ({ shape }) => shape).values()].sort(
      (a, b) => b.length - a.length,
    );
    this.pods = pods;
    this.shapes = new Set(pods.map(({ shape }) => shape));
    this.sample = most[0] as Pod;
    this.count = most.length;
    this.#state = state;
    this.#need = repelledOnly(this.sample);
    this.#others = others.map(([pod]) => pod as Pod);
    this.#bid = bid;
    this.#partition = partFor(bid, this.sample.shape as Shape).account.partition;
  }

  /** Undefined if no member asks for a domain. */
  static of(state: State, bid: AskBid): DomainGauge | undefined {
    const pods = bid.asker.isGang ? bid.pods.filter(({ spec }) => isConfined(spec)) : [];
    return pods.length > 0 ? new DomainGauge(state, bid, pods) : undefined;
  }

  /** The spec whose preferred topology level applies to all of the members. */
  get wish(): PodSpec {
    return (this.pods.find(({ spec }) => spec.topologyPreferred !== undefined) ?? this.sample).spec;
  }

  get required(): Level | undefined {
    return requiredOfAll(this.#state.settings, this.pods);
  }

  /**
   * The levels that the gang may use by now, the narrowest first; `undefined` stands for anywhere. A gang does not wait
   * for a level that could never hold it, and does not wait at all once it has started.
   */
  ladder(): { levels: (Level | undefined)[]; widensAt?: number } {
    const { settings, now } = this.#state;
    const { missedAt = now, gang } = this.#bid.asker;
    const preferred = preferredOf(settings, this.wish, this.required);
    if (gang?.hasStarted || settings.topology.wait === 0) return { levels: [...preferred, this.required] };
    const steps = Math.floor((now - missedAt) / settings.topology.wait);
    const possible = steps >= preferred.length ? preferred : preferred.filter((level) => this.#couldHold(level));
    if (steps >= possible.length) return { levels: [...possible, this.required] };
    return { levels: possible.slice(0, steps + 1), widensAt: missedAt + (steps + 1) * settings.topology.wait };
  }

  /** The level's domains; only the gang's own, if it has members there. */
  domains(level: Level, plan: Outlook): Domain[] {
    return this.#candidates(level).map(([name, nodes]) => ({ level, name, nodes, seats: this.seatsIn(nodes, plan) }));
  }

  seatsIn(nodes: readonly Node[], plan: Outlook): number {
    return nodes.reduce((total, node) => total + this.seatsOn(node, plan), 0);
  }

  seatsOn(node: Node, plan: Outlook): number {
    const { ties, request } = this.sample;
    if (node.partition !== this.#partition || !mayUse(this.#state, this.#need, node, plan)) return 0;
    const isOnePerNode = ties?.avoids.some((census) => ties.joins.includes(census));
    return isOnePerNode ? 1 : timesIn(request, plan.roomOn(node, this.sample.class));
  }

  /** Whether the domain has room for all of the commonest members, and some node for each other kind. */
  holds({ nodes, seats }: Domain, plan: Outlook): boolean {
    return (
      seats >= this.count &&
      this.#others.every((pod) => nodes.some((node) => mayUse(this.#state, untied(pod), node, plan)))
    );
  }

  #candidates(level: Level): [string, readonly Node[]][] {
    const [all, home] = [domainsOf(this.#state, level), homeDomainOf(this.#bid.asker.gang, level)];
    return home === undefined ? [...all] : [[home, all.get(home) ?? []]];
  }

  #couldHold(level: Level): boolean {
    return this.#candidates(level).some(([, nodes]) => this.seatsIn(nodes, EVER) >= this.count);
  }
}

/**
 * Orders the nodes so that filling them in turn uses few domains at each level, widest level first. It takes the
 * roomiest domains until one can hold the rest, and then the fullest that can. So too with nodes, unless `keepsOrder`.
 */
export function closeTogether(
  nodes: readonly Node[],
  levels: readonly Level[],
  count: number,
  seatsOn: (node: Node) => number,
  keepsOrder: boolean,
): Node[] {
  const [level, ...below] = levels;
  if (!level && keepsOrder) return [...nodes];
  const groups = (
    level ? [...groupBy(nodes, (node) => domainOf(level, node) ?? node).values()] : nodes.map((node) => [node])
  )
    .map((own) => ({ own, seats: own.reduce((total, node) => total + seatsOn(node), 0) }))
    .sort((a, b) => b.seats - a.seats);
  let [whole, left] = [0, count];
  for (; whole < groups.length && (groups[whole]?.seats ?? 0) < left; whole++) left -= groups[whole]?.seats ?? 0;
  const least = groups.findLast(({ seats }, index) => index >= whole && seats >= left)?.seats;
  const last = groups.findIndex(({ seats }, index) => index >= whole && seats === least);
  if (last >= 0) groups.splice(whole, 0, ...groups.splice(last, 1));
  return groups.flatMap(({ own, seats }, index) =>
    level && index <= whole ? closeTogether(own, below, index < whole ? seats : left, seatsOn, keepsOrder) : own,
  );
}
