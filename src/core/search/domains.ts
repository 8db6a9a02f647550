import type { Node, Partition, Pod, Shape, State } from '../model/read-only.js';
import { mayUse, type Need, repelledOnly, roomFor, withoutRules } from '../rules/eligibility.js';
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
import { type AskRequest, partFor } from './proposal.js';

/** A topology domain. `assignments` is how many of the gang's commonest kind of member it has room for. */
export interface Domain {
  readonly level: Level;
  readonly name: string;
  readonly nodes: readonly Node[];
  readonly assignments: number;
}

/** By level, the domain that was last found large enough for a gang. It is tried first for the next. */
const lastToHold = new WeakMap<object, readonly Node[]>();

/** The members of a request that ask for a topology domain, and how to measure a domain for them. */
export class DomainGauge {
  readonly pods: readonly Pod[];
  readonly shapes: ReadonlySet<Shape | undefined>;
  /** The commonest kind of member, and how many there are of it. */
  readonly sample: Pod;
  readonly count: number;
  readonly #state: State;
  readonly #request: AskRequest;
  readonly #partition: Partition;
  readonly #need: Need;
  /** One member of each other kind. */
  readonly #others: readonly Pod[];

  private constructor(state: State, request: AskRequest, pods: readonly Pod[]) {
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
    this.#request = request;
    this.#partition = partFor(request, this.sample.shape as Shape).account.partition;
  }

  /** Undefined if no member asks for a domain. */
  static of(state: State, request: AskRequest): DomainGauge | undefined {
    const pods = request.asker.isGang ? request.pods.filter(({ spec }) => isConfined(spec)) : [];
    return pods.length > 0 ? new DomainGauge(state, request, pods) : undefined;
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
    const { missedAt = now, gang } = this.#request.asker;
    const preferred = preferredOf(settings, this.wish, this.required);
    if (gang?.hasStarted || settings.topology.wait === 0) return { levels: [...preferred, this.required] };
    const steps = Math.floor((now - missedAt) / settings.topology.wait);
    const possible = steps >= preferred.length ? preferred : preferred.filter((level) => this.#couldHold(level));
    if (steps >= possible.length) return { levels: [...possible, this.required] };
    return { levels: possible.slice(0, steps + 1), widensAt: missedAt + (steps + 1) * settings.topology.wait };
  }

  /** The level's domains; only the gang's own, if it has members there. */
  domains(level: Level, plan: Outlook): Domain[] {
    return [...this.#candidates(level)].map(([name, nodes]) => ({
      level,
      name,
      nodes,
      assignments: this.assignmentsIn(nodes, plan),
    }));
  }

  assignmentsIn(nodes: readonly Node[], plan: Outlook): number {
    return nodes.reduce((total, node) => total + this.assignmentsOn(node, plan), 0);
  }

  assignmentsOn(node: Node, plan: Outlook): number {
    const { interPod } = this.sample;
    if (node.partition !== this.#partition || !mayUse(this.#state, this.#need, node, plan)) return 0;
    const isOnePerNode = interPod?.avoids.some((topologyCounts) => topologyCounts.includes(interPod.joins));
    return isOnePerNode ? 1 : timesIn(this.sample.request, roomFor(this.sample, node, plan));
  }

  /** Whether the domain has room for all of the commonest members, and some node for each other kind. */
  holds({ nodes, assignments }: Domain, plan: Outlook): boolean {
    return (
      assignments >= this.count &&
      this.#maySpreadOver(nodes) &&
      this.#others.every((pod) => nodes.some((node) => mayUse(this.#state, withoutRules(pod), node, plan)))
    );
  }

  /**
   * Whether the gang's own spread lets all of it onto these nodes. While some domain of the spread stays empty, each of
   * the others takes at most `maxSkew` pods. A search would find that out in every domain, at great cost.
   */
  #maySpreadOver(nodes: readonly Node[]): boolean {
    const { interPod } = this.sample;
    if (!interPod || this.count < this.#request.pods.length) return true;
    return interPod.spreads.every(({ topologyCounts, maxSkew }) => {
      if (!interPod.joins.includes(topologyCounts) || topologyCounts.total.now > 0) return true;
      const { size } = new Set(nodes.map((node) => topologyCounts.domainOf(node)));
      return size >= (topologyCounts.scope?.domains() ?? 0) || size * maxSkew >= this.count;
    });
  }

  #candidates(level: Level): ReadonlyMap<string, readonly Node[]> {
    const [all, home] = [domainsOf(this.#state, level), homeDomainOf(this.#request.asker.gang, level)];
    return home === undefined ? all : new Map([[home, all.get(home) ?? []]]);
  }

  #couldHold(level: Level): boolean {
    const domains = this.#candidates(level);
    const holds = (nodes: readonly Node[] = []): boolean => {
      let left = this.count;
      return this.#maySpreadOver(nodes) && nodes.some((node) => (left -= this.assignmentsOn(node, EVER)) <= 0);
    };
    if (holds(lastToHold.get(domains))) return true;
    for (const nodes of domains.values()) {
      if (!holds(nodes)) continue;
      lastToHold.set(domains, nodes);
      return true;
    }
    return false;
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
  assignmentsOn: (node: Node) => number,
  keepsOrder: boolean,
): Node[] {
  const [level, ...below] = levels;
  if (!level && keepsOrder) return [...nodes];
  const groups = (
    level ? [...groupBy(nodes, (node) => domainOf(level, node) ?? node).values()] : nodes.map((node) => [node])
  )
    .map((own) => ({ own, assignments: own.reduce((total, node) => total + assignmentsOn(node), 0) }))
    .sort((a, b) => b.assignments - a.assignments);
  let [whole, left] = [0, count];
  for (; whole < groups.length && (groups[whole]?.assignments ?? 0) < left; whole++)
    left -= groups[whole]?.assignments ?? 0;
  const least = groups.findLast(({ assignments }, index) => index >= whole && assignments >= left)?.assignments;
  const last = groups.findIndex(({ assignments }, index) => index >= whole && assignments === least);
  if (last >= 0) groups.splice(whole, 0, ...groups.splice(last, 1));
  return groups.flatMap(({ own, assignments }, index) =>
    level && index <= whole
      ? closeTogether(own, below, index < whole ? assignments : left, assignmentsOn, keepsOrder)
      : own,
  );
}
