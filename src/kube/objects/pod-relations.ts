import type { V1Pod, V1PodAffinityTerm, V1PodSpec, V1TopologySpreadConstraint } from '@kubernetes/client-node';
import type { Requirement } from '../../core/values/constraints.js';
import type { HostPort, Labels, Relations, Spread, Term } from '../../core/values/relations.js';
import { meetsAll, NOBODY, relationsOf } from '../../core/values/relations.js';
import { Memo } from '../memo.js';
import { sortedSet, toRequirements } from './labels.js';
import { isSidecar } from './pod-size.js';

const shared = new Memo<Relations>(4096);

/** As kube-scheduler's NodePorts, InterPodAffinity and PodTopologySpread read a pod. Equal relations share one object. */
export function toRelations({ metadata = {}, spec }: V1Pod): Relations | undefined {
  if (!spec) return undefined;
  const ports = hostPorts(spec);
  const { affinity, topologySpreadConstraints } = spec;
  if (ports.length === 0 && !affinity && !topologySpreadConstraints) return undefined;
  const { namespace = '', labels = {}, uid } = metadata;
  // The API server merges a term's label keys into its selector once, as it stores the pod, which is after the webhook.
  // Labels that change later change no term. A spread's keys are read anew by kube-scheduler at each attempt.
  const terms = (written: readonly V1PodAffinityTerm[] | undefined): Term[] =>
    (written ?? []).map((term) => toTerm(term, namespace, uid ? {} : labels));
  return share(
    relationsOf({
      ports,
      affinity: terms(affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution),
      antiAffinity: terms(affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution),
      spread: (topologySpreadConstraints ?? [])
        .filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule')
        .map((constraint) => toSpread(constraint, namespace, labels)),
    }),
  );
}

/** The constraints that can be judged without namespace labels. They exclude no node that the full set would allow. */
export function withoutNamespaceLabels(relations: Relations): Relations | undefined {
  const { affinity, antiAffinity } = relations;
  if (!affinity.some(selectsNamespaces) && !antiAffinity.some(selectsNamespaces)) return relations;
  return share(
    relationsOf({
      ...relations,
      // A peer counts only if it meets every affinity term, so they stand or fall together.
      affinity: affinity.some(selectsNamespaces) ? [] : affinity,
      antiAffinity: antiAffinity.map((term) =>
        selectsNamespaces(term) ? { ...term, peers: { ...term.peers, namespaceSelector: undefined } } : term,
      ),
    }),
  );
}

/** The same relations, for as long as these are all the namespaces and their labels. */
export function withNamespacesNamed(relations: Relations, all: ReadonlyMap<string, Labels>): Relations | undefined {
  const named = (term: Term): Term => {
    if (!selectsNamespaces(term)) return term;
    const { labels, namespaces, namespaceSelector = [] } = term.peers;
    const selected = [...all].filter(([, own]) => meetsAll(namespaceSelector, own)).map(([name]) => name);
    return { ...term, peers: { labels, namespaces: sortedSet([...namespaces, ...selected]) } };
  };
  const { affinity, antiAffinity } = relations;
  return share(relationsOf({ ...relations, affinity: affinity.map(named), antiAffinity: antiAffinity.map(named) }));
}

function selectsNamespaces({ peers }: Term): boolean {
  return Boolean(peers.namespaceSelector?.length);
}

function share(relations: Relations | undefined): Relations | undefined {
  return relations && shared.get(relations.key, () => relations);
}

/** An init container that ends holds no port. */
function hostPorts({ containers, initContainers, hostNetwork }: V1PodSpec): HostPort[] {
  const sidecars = (initContainers ?? []).filter(isSidecar);
  const ports: HostPort[] = [];
  for (const container of [...sidecars, ...(containers ?? [])]) {
    for (const { hostPort, containerPort, hostIP, protocol } of container.ports ?? []) {
      const port = hostPort || (hostNetwork ? containerPort : 0);
      if (port > 0) ports.push({ protocol: protocol || 'TCP', ip: hostIP === '0.0.0.0' ? '' : (hostIP ?? ''), port });
    }
  }
  return ports;
}

function toTerm(term: V1PodAffinityTerm, own: string, unmerged: Labels): Term {
  const { topologyKey } = term;
  const labels = toRequirements(term.labelSelector, [
    ...byKeys(term.matchLabelKeys, 'In', unmerged),
    ...byKeys(term.mismatchLabelKeys, 'NotIn', unmerged),
  ]);
  if (!labels) return { peers: NOBODY, topologyKey };
  const namespaces = term.namespaces?.length || term.namespaceSelector ? sortedSet(term.namespaces ?? []) : [own];
  return { peers: { labels, namespaces, namespaceSelector: toRequirements(term.namespaceSelector) }, topologyKey };
}

/** Unlike a term's, an empty selector counts no pod. */
function toSpread(constraint: V1TopologySpreadConstraint, namespace: string, own: Labels): Spread {
  const labels = toRequirements(constraint.labelSelector, byKeys(constraint.matchLabelKeys, 'In', own));
  return {
    peers: labels?.length ? { labels, namespaces: [namespace] } : NOBODY,
    topologyKey: constraint.topologyKey,
    maxSkew: constraint.maxSkew,
    minDomains: constraint.minDomains ?? 1,
    honorsSelectors: constraint.nodeAffinityPolicy !== 'Ignore',
    honorsTaints: constraint.nodeTaintsPolicy === 'Honor',
  };
}

/** A key that the pod lacks asks nothing. */
function byKeys(keys: readonly string[] | undefined, operator: 'In' | 'NotIn', labels: Labels): Requirement[] {
  return (keys ?? [])
    .filter((key) => Object.hasOwn(labels, key))
    .map((key) => ({ key, operator, values: [labels[key] ?? ''] }));
}
