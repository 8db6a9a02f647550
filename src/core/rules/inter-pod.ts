import type { Horizon } from '../model/topology-counts.js';
import type { TopologyCounts, Charge, Node, Pod, InterPodRules } from '../model/read-only.js';
import type { Outlook } from './plan.js';

/**
 * The inter-pod constraint that rules the node out, if any, as kube-scheduler will judge it once the plan is carried
 * out. A reserved pod can block a newcomer as a placed one does, but cannot satisfy it: kube-scheduler cannot see it.
 */
export function brokenRule(interPod: InterPodRules, node: Node, plan: Outlook): TopologyCounts | undefined {
  for (const topologyCounts of interPod.avoids) {
    const domain = topologyCounts.domainOf(node);
    if (
      domain !== undefined &&
      against(topologyCounts, domain, plan, plan.rulesAt) > comingLater(topologyCounts, domain, plan)
    )
      return topologyCounts;
  }
  for (const topologyCounts of interPod.needs)
    if (!hasPeer(interPod, topologyCounts, node, plan)) return topologyCounts;
  for (const spread of interPod.spreads) if (!isEven(interPod, spread, node, plan)) return spread.topologyCounts;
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
    joins?.includes(topologyCounts) === true &&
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

function against(topologyCounts: TopologyCounts, domain: string, { peers }: Outlook, at: Outlook['rulesAt']): number {
  return at === 'alone'
    ? peers.in(topologyCounts, domain, 'ever')
    : peers.in(topologyCounts, domain, at) + peers.in(topologyCounts, domain, 'reserved');
}

/** How many pods reserved in the domain will start only after the plan's backfilled pods have ended. */
function comingLater(topologyCounts: TopologyCounts, domain: string, { stay, gone }: Outlook): number {
  if (!stay) return 0;
  const isLater = (pod: Pod): boolean =>
    pod.phase === 'reserved' && !gone.has(pod) && pod.ask?.reservation?.lendsTo(stay) === true;
  return [...(topologyCounts.domains.get(domain)?.pods ?? [])].filter(isLater).length;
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
  interPod: InterPodRules,
  { topologyCounts, maxSkew, minDomains }: InterPodRules['spreads'][number],
  node: Node,
  plan: Outlook,
): boolean {
  const domain = topologyCounts.domainOf(node);
  if (domain === undefined || plan.rulesAt === 'alone') return domain !== undefined;
  const isEvenAt = (at: Horizon): boolean => {
    const least = against(topologyCounts, domain, plan, at) + Number(interPod.joins.includes(topologyCounts)) - maxSkew;
    if (least <= 0) return true;
    const domains = topologyCounts.scope?.domains() ?? 0;
    return domains >= minDomains && plan.peers.fewest(topologyCounts, domains, at) >= least;
  };
  // Pods that leave can make a spread worse as well as better.
  return isEvenAt(plan.rulesAt) || (plan.rulesAt === 'ever' && isEvenAt('soon'));
}
