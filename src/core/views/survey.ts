import type { Charge, Node, Partition, Shape, State } from '../model/read-only.js';
import { blocksOf, objection } from '../rules/eligibility.js';
import { NOW, Plan } from '../rules/plan.js';
import { footprintOf } from '../values/pod-spec.js';
import type { NodeSurvey } from '../values/refusal.js';
import { firstLacking, fits } from '../values/resources.js';

/** A survey walks every node, so in a cluster larger than this it is cached for a time even if nodes change. */
const LARGE = 200;
const LIFETIME_A_NODE = 2;

/** The `partitionOrder` of the pod's queue. */
type Order = readonly string[] | undefined;

const surveys = new WeakMap<Shape | Charge, { survey: NodeSurvey; version: number; at: number; order: Order }>();

export function lifetimeOfSurveys({ nodes }: State): number {
  return nodes.size > LARGE ? nodes.size * LIFETIME_A_NODE : 0;
}

/** How many nodes fail the shape, and why. The reservation `own` does not count against inter-pod constraints. */
export function surveyOf(state: State, shape: Shape, own?: Charge, order?: Order): NodeSurvey {
  const partitions = [...state.partitions.values()];
  const version = partitions.reduce((total, partition) => total + partition.version, 0);
  const known = surveys.get(own ?? shape);
  const lifetime = lifetimeOfSurveys(state);
  if (known && known.order === order && (known.version === version || state.now < known.at + lifetime))
    return known.survey;
  const ties = blocksOf(state, shape, state.nodes.values(), own ? new Plan('now', [own.pod]) : NOW);
  const isOpen = ({ name }: Partition): boolean => order?.includes(name) ?? true;
  const counts = count(state, partitions.filter(isOpen), shape);
  const barred = partitions.reduce((total, each) => total + (isOpen(each) ? 0 : each.nodes.size), 0);
  const survey = {
    ...counts,
    ...(barred > 0 && { nodes: counts.nodes + barred, partition: barred }),
    ...(ties.length > 0 && { ties }),
  };
  surveys.set(own ?? shape, { survey, version, at: state.now, order });
  return survey;
}

function count(state: State, partitions: readonly Partition[], shape: Shape): NodeSurvey {
  const tooSmall: Record<string, number> = {};
  const full: Record<string, number> = {};
  let failing = 0;
  const survey = { nodes: 0, selector: 0, taint: 0, tooSmall, full, reserved: 0, busy: 0, unmeasured: 0 };
  const isGuaranteed = shape.class === 'guaranteed';
  let unlent = 0;
  const tally = (node: Node): void => {
    survey.nodes += 1;
    const cause = objection(state, shape, node);
    const small = firstLacking(footprintOf(shape), isGuaranteed ? node.capacity : node.allocatable);
    const short = firstLacking(isGuaranteed ? footprintOf(shape) : shape.request, node.free);
    if (cause === 'selector' || cause === 'taint') survey[cause] += 1;
    else if (cause === 'refused' && !shape.excluded?.refused) failing += 1;
    else if (small) tooSmall[small] = (tooSmall[small] ?? 0) + 1;
    else if (short) full[short] = (full[short] ?? 0) + 1;
    else if (cause === 'room' && !fits(shape.request, node.lendable(node.free, shape.lender))) unlent += 1;
    else if (cause === 'room' || cause === 'busy')
      survey[isGuaranteed ? 'reserved' : node.sample ? 'busy' : 'unmeasured'] += 1;
  };
  for (const { nodes } of partitions) nodes.forEach(tally);
  return { ...survey, ...(failing > 0 && { failing }), ...(unlent > 0 && { unlent }) };
}
