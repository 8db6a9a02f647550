// The names in a pod's sentences, and where each leads. The sentences are the service's, which the commands print too.
import type { Closest } from '../core/values/refusal.js';
import type { PodEnd } from '../telemetry/record-documents.js';
import type { Ahead, PodStatus } from '../telemetry/status-documents.js';
import type { View } from './address.js';

export interface Mention {
  /** The words just before it, which tell a short name from the same letters elsewhere. */
  readonly after: string;
  /** A pattern is for a count whose value depends on the wording. */
  readonly name: string | RegExp;
  readonly to: View;
}

type Subject = Omit<PodStatus, 'state'>;

/** The end of a list that `firstOf` has cut short. */
export function theRest(to: View): Mention {
  return { after: ' and ', name: /\d+ more/, to };
}

export function nodeMention(after: string, node: string): Mention {
  return { after, name: node, to: { tab: 'nodes', partition: undefined, node } };
}

export function podMentions(pods: readonly string[]): Mention[] {
  return pods.map((pod) => ({ after: '', name: pod, to: { pod } }));
}

function reservedNodesView({ namespace, name }: Subject): View {
  return { tab: 'nodes', partition: undefined, reservedFor: `${namespace}/${name}` };
}

/** A list of the pod's reserved nodes, which begins `after` those words. */
export function reservedMentions(pod: Subject, after: string, nodes: readonly string[]): Mention[] {
  return [...nodes.map((node, at) => nodeMention(at === 0 ? after : ', ', node)), theRest(reservedNodesView(pod))];
}

export function reasonMentions(pod: Subject): Mention[] {
  const details: { window?: string; node?: string; domain?: Closest; reserved?: { first: string[] } } =
    pod.reason?.details ?? {};
  const { window, node, domain, reserved } = details;
  return [
    ...(window ? [{ after: 'window ', name: window, to: { tab: 'reservations' } }] : []),
    ...(node ? [nodeMention('node ', node)] : []),
    ...(domain?.isReserved && domain.name ? [{ after: ', ', name: domain.name, to: reservedNodesView(pod) }] : []),
    ...(reserved ? reservedMentions(pod, 'reserved on ', reserved.first) : []),
  ];
}

/** Blockers that are only counted are among the pods that run on the reason's node or in its queue. */
export function blockerMentions({ blockedBy = [], reason, partition }: Subject): Mention[] {
  const { node, queue }: { node?: string; queue?: string } = reason?.details ?? {};
  const named = blockedBy.flatMap(({ pod, node }) =>
    pod && node ? [...podMentions([pod]), nodeMention(' on ', node)] : [],
  );
  return [...named, theRest({ tab: 'pods', state: 'running', partition, node, queue })];
}

export function aheadMentions({ queue, partition }: Subject, { first }: Ahead): Mention[] {
  return [...podMentions(first), theRest({ tab: 'pods', queue, partition })];
}

export function endMentions(end: PodEnd | undefined): Mention[] {
  return end?.preemptor ? [{ after: ' ', name: end.preemptor, to: { pod: end.preemptor } }] : [];
}
