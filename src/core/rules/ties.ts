import type { Horizon } from '../model/census.js';
import type { Census, Charge, Node, Pod, Ties } from '../model/read-only.js';
import type { Outlook } from './plan.js';

/**
 * The inter-pod constraint that rules the node out, if any, as kube-scheduler will judge it once the plan is carried
 * out. A reserved pod can block a newcomer as a placed one does, but cannot satisfy it: kube-scheduler cannot see it.
 */
export function brokenTie(ties: Ties, node: Node, plan: Outlook): Census | undefined {
  for (const census of ties.avoids) {
    const domain = census.domainOf(node);
    if (domain !== undefined && against(census, domain, plan, plan.tiesAt) > comingLater(census, domain, plan))
      return census;
  }
  for (const census of ties.needs) if (!hasPeer(ties, census, node, plan)) return census;
  for (const spread of ties.spreads) if (!isEven(ties, spread, node, plan)) return spread.census;
  return undefined;
}

/** Affinity and spread rule out a node that lacks their topology label, whatever pods there are. */
export function lacksDomain({ needs, spreads }: Ties, node: Node): boolean {
  const lacks = (census: Census): boolean => census.domainOf(node) === undefined;
  return needs.some(lacks) || spreads.some(({ census }) => lacks(census));
}

/** Whether the pod matches its own affinity. Kubernetes then lets it start as the first of its kind. */
export function isOwnPeer({ needs, joins }: Ties): boolean {
  return needs.every((census) => joins.includes(census));
}

/** Whether the only pods that some affinity finds near the node are granted ones, which may never be bound. */
export function restsOnGrants({ needs }: Ties, node: Node): boolean {
  return needs.some((census) => {
    let hasGranted = false;
    for (const { phase, grant, charge } of census.domains.get(census.domainOf(node) ?? '')?.pods ?? []) {
      if (phase === 'bound' && !charge?.isLeaving) return false;
      hasGranted ||= grant !== undefined;
    }
    return hasGranted;
  });
}

/** Whether the charge's pod is among those that make this constraint rule the node out. */
export function isInTheWay({ joins, node: own }: Charge, census: Census, node: Node): boolean {
  return (
    census.tie.kind !== 'affinity' && joins?.includes(census) === true && census.homeOf(own) === census.domainOf(node)
  );
}

/** The constraints that other pods' presence can break: host ports, anti-affinity and spread. */
export function repellents({ avoids, spreads }: Ties): Census[] {
  return [...avoids, ...spreads.map(({ census }) => census)];
}

/** The constraints that other pods' presence can satisfy: affinity and spread. */
export function countedOn({ needs, spreads }: Ties): Census[] {
  return [...needs, ...spreads.map(({ census }) => census)];
}

function against(census: Census, domain: string, { peers }: Outlook, at: Outlook['tiesAt']): number {
  return at === 'alone'
    ? peers.in(census, domain, 'ever')
    : peers.in(census, domain, at) + peers.in(census, domain, 'reserved');
}

/** How many pods reserved in the domain will start only after the plan's backfilled pods have ended. */
function comingLater(census: Census, domain: string, { stay, gone }: Outlook): number {
  if (!stay) return 0;
  const isLater = (pod: Pod): boolean =>
    pod.phase === 'reserved' && !gone.has(pod) && pod.ask?.reservation?.lendsTo(stay) === true;
  return [...(census.domains.get(domain)?.pods ?? [])].filter(isLater).length;
}

function hasPeer(ties: Ties, census: Census, node: Node, { peers, tiesAt }: Outlook): boolean {
  const domain = census.domainOf(node);
  if (domain === undefined) return false;
  // Under `alone`, a peer may still arrive later. Under `ever`, peers count as at `soon`, since most will stay.
  if (tiesAt === 'alone' && !isOwnPeer(ties)) return true;
  const at = tiesAt === 'now' ? 'now' : tiesAt === 'alone' ? 'ever' : 'soon';
  if (peers.in(census, domain, at) > 0) return true;
  return isOwnPeer(ties) && ties.needs.every((each) => peers.anywhere(each, at) === 0);
}

function isEven(
  ties: Ties,
  { census, maxSkew, minDomains }: Ties['spreads'][number],
  node: Node,
  plan: Outlook,
): boolean {
  const domain = census.domainOf(node);
  if (domain === undefined || plan.tiesAt === 'alone') return domain !== undefined;
  const isEvenAt = (at: Horizon): boolean => {
    const least = against(census, domain, plan, at) + Number(ties.joins.includes(census)) - maxSkew;
    if (least <= 0) return true;
    const domains = census.scope?.domains() ?? 0;
    return domains >= minDomains && plan.peers.fewest(census, domains, at) >= least;
  };
  // Pods that leave can make a spread worse as well as better.
  return isEvenAt(plan.tiesAt) || (plan.tiesAt === 'ever' && isEvenAt('soon'));
}
