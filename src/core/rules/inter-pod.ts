import type { Horizon } from '../model/topology-counts.js';
import type { TopologyCounts, Charge, Node, Pod, InterPodRules, Shape } from '../model/read-only.js';
import type { Outlook } from './plan.js';

/** A pod that wants a node, or its shape. */
type Newcomer = Pick<Shape, 'interPod' | 'queuePath' | 'class'>;

/**
 * The inter-pod constraint that rules the node out, if any, as kube-scheduler will judge it once the plan is carried
 * out. A reserved pod can block a newcomer as a placed one does, but cannot satisfy it: kube-scheduler cannot see it.
 */
export function brokenRule(newcomer: Newcomer, node: Node, plan: Outlook): TopologyCounts | undefined {
  const { interPod } = newcomer;
  if (!interPod) return undefined;
  for (const topologyCounts of interPod.avoids)
    if (isTaken(newcomer, topologyCounts, node, plan)) return topologyCounts;
  for (const topologyCounts of interPod.needs)
    if (!hasPeer(interPod, topologyCounts, node, plan)) return topologyCounts;
  for (const spread of interPod.spreads) if (!isEven(newcomer, spread, node, plan)) return spread.topologyCounts;
  return undefined;
}

/** Affinity and spread rule out a node that lacks their topology label, whatever pods there are. */
export function lacksDomain({ needs, spreads }: InterPodRules, node: Node): boolean {
  const lacks = (topologyCounts: TopologyCounts): boolean => topologyCounts.domainOf(node) === undefined;
  return needs.some(lacks) || spreads.some(({ topologyCounts }) => lacks(topologyCounts));
}

/** Whether the pod matches its own affinity. Kubernetes then lets it start as the first of its kind. */
export function isOwnPeer({ needs, joins }: InterPodRules): boolean {
  return needs.every((topologyCounts) => joins.includes(topologyCounts));
}

/** Whether the only pods that some affinity finds near the node are granted ones, which may never be bound. */
export function restsOnGrants({ needs }: InterPodRules, node: Node): boolean {
  return needs.some((topologyCounts) => {
    let hasGranted = false;
    for (const { phase, grant, charge } of topologyCounts.domains.get(topologyCounts.domainOf(node) ?? '')?.pods ??
      []) {
      if (phase === 'bound' && !charge?.isLeaving) return false;
      hasGranted ||= grant !== undefined;
    }
    return hasGranted;
  });
}

/** Whether the charge's pod is among those that make this constraint rule the node out. */
export function isInTheWay({ joins, node: own }: Charge, topologyCounts: TopologyCounts, node: Node): boolean {
  return (
    topologyCounts.rule.kind !== 'affinity' &&
    topologyCounts.includes(joins) &&
    topologyCounts.homeOf(own) === topologyCounts.domainOf(node)
  );
}

/** The constraints that other pods' presence can break: host ports, anti-affinity and spread. */
export function repellents({ avoids, spreads }: InterPodRules): TopologyCounts[] {
  return [...avoids, ...spreads.map(({ topologyCounts }) => topologyCounts)];
}

/** The constraints that other pods' presence can satisfy: affinity and spread. */
export function countedOn({ needs, spreads }: InterPodRules): TopologyCounts[] {
  return [...needs, ...spreads.map(({ topologyCounts }) => topologyCounts)];
}

/** Whether the node's domain holds a pod that the newcomer must avoid. */
function isTaken(newcomer: Newcomer, topologyCounts: TopologyCounts, node: Node, plan: Outlook): boolean {
  const { peers, countsAt, isAlone, stay } = plan;
  const domain = topologyCounts.domainOf(node);
  if (domain === undefined) return false;
  if (peers.in(topologyCounts, domain, countsAt) > 0) return true;
  if (isAlone || peers.in(topologyCounts, domain, 'reserved') <= 0) return false;
  for (const pod of waitingAgainst(newcomer, topologyCounts, node, plan)) {
    // A backfilled pod ends before the reserved one starts.
    if (!(stay && pod.phase === 'reserved' && pod.ask?.reservation?.lendsTo(stay))) return true;
  }
  return false;
}

/** The pods of the node's domain that have not started, and that count against the newcomer all the same. */
function* waitingAgainst(
  newcomer: Newcomer,
  topologyCounts: TopologyCounts,
  node: Node,
  plan: Outlook,
): Generator<Pod> {
  for (const pod of topologyCounts.podsIn(node, true))
    if (!plan.gone.has(pod) && keepsAway(pod, newcomer, topologyCounts, node)) yield pod;
}

/**
 * A waiting pod costs its queue only its own room, so it keeps other queues' pods away only if its reservation pays for
 * the nodes that it closes (see `closed-nodes.ts`), or else its victims' replacements could come straight back.
 */
function keepsAway(pod: Pod, newcomer: Newcomer, { rule }: TopologyCounts, node: Node): boolean {
  const { charge, ask, preemption } = pod;
  // kube-scheduler, too, counts a nominated pod only on its node.
  if (charge?.isExpected) return charge.node === node;
  if (!ask || pod.queuePath === newcomer.queuePath || ask.promise || ask.reservation?.closes) return true;
  if (preemption && (preemption.owed.length > 0 || newcomer.class === 'opportunistic')) return true;
  const isNewcomersRule = rule.kind === 'anti-affinity' || rule.kind === 'spread';
  return isNewcomersRule && charge?.node === node;
}

function hasPeer(
  interPod: InterPodRules,
  topologyCounts: TopologyCounts,
  node: Node,
  { peers, rulesAt }: Outlook,
): boolean {
  const domain = topologyCounts.domainOf(node);
  if (domain === undefined) return false;
  // Under `alone`, a peer may still arrive later. Under `ever`, peers count as at `soon`, since most will stay.
  if (rulesAt === 'alone' && !isOwnPeer(interPod)) return true;
  const at = rulesAt === 'now' ? 'now' : rulesAt === 'alone' ? 'ever' : 'soon';
  if (peers.in(topologyCounts, domain, at) > 0) return true;
  return isOwnPeer(interPod) && interPod.needs.every((each) => peers.anywhere(each, at) === 0);
}

function isEven(
  newcomer: Newcomer,
  { topologyCounts, maxSkew, minDomains }: InterPodRules['spreads'][number],
  node: Node,
  plan: Outlook,
): boolean {
  const domain = topologyCounts.domainOf(node);
  if (domain === undefined || plan.rulesAt === 'alone') return domain !== undefined;
  const hasWaiting = !plan.isAlone && plan.peers.in(topologyCounts, domain, 'reserved') > 0;
  const waiting = hasWaiting ? [...waitingAgainst(newcomer, topologyCounts, node, plan)].length : 0;
  const own = Number(newcomer.interPod?.joins.includes(topologyCounts));
  const isEvenAt = (at: Horizon): boolean => {
    const least = plan.peers.in(topologyCounts, domain, at) + waiting + own - maxSkew;
    if (least <= 0) return true;
    const domains = topologyCounts.scope?.domains() ?? 0;
    return domains >= minDomains && plan.peers.fewest(topologyCounts, domains, at) >= least;
  };
  // Pods that leave can make a spread worse as well as better.
  const at = plan.countsAt;
  return isEvenAt(at) || (at === 'ever' && isEvenAt('soon'));
}
