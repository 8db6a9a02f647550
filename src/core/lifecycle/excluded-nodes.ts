import { reshape } from '../ledger/backlog.js';
import type { PendingAsk } from '../model/ask.js';
import type { Node } from '../model/node.js';
import type { Lapses, Pod } from '../model/pod.js';
import { type ExcludedNodes, shapeKeyOf } from '../model/shape.js';
import type { State } from '../model/state.js';
import { suits } from '../rules/eligibility.js';
import { Plan } from '../rules/plan.js';
import { brokenRule } from '../rules/inter-pod.js';
import { doubled } from '../values/backoff.js';
import { groupBy } from '../values/group-by.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits, timesIn } from '../values/resources.js';

/** After this many further refusals, all nodes are excluded for a pod, so that it does not tie up each in turn. */
const MAX_FURTHER_REFUSALS = 3;

/**
 * Called when kube-scheduler found no node for the granted pod but those `offered`, for a cause that Bobbin does not
 * model. Excludes the other nodes that had room for it, or all nodes if none failed for lack of room.
 */
export function learn(state: State, pod: Pod, offered: readonly Node[] = []): void {
  const { lapses, spec } = pod;
  const isHopeless =
    (offered.length === 0 && lapses?.cause?.lacksRoom === false) ||
    (lapses?.furtherRefusals ?? 0) >= MAX_FURTHER_REFUSALS;
  const nodes = new Set(pod.excluded?.refused);
  for (const node of state.nodes.values()) {
    const isRefused =
      node === pod.charge?.node ||
      (isHopeless ? suits(spec, node) : fits(spec.request, node.free) && suits(spec, node));
    // A refusal that an inter-pod constraint explains says nothing new, and may pass, so it excludes no node.
    if (isRefused && (isHopeless || node === pod.charge?.node || !breaksRule(pod, node))) nodes.add(node.name);
  }
  for (const { name } of offered) nodes.delete(name);
  setExcluded(state, pod, nodes);
}

function breaksRule(pod: Pod, node: Node): boolean {
  return pod.interPod !== undefined && brokenRule(pod, node, new Plan('now', [pod])) !== undefined;
}

/**
 * Shares excluded nodes among a gang's members of one shape, which would otherwise each lapse there in turn. Not if too
 * few nodes would be left: the cause is then more likely the one pod's own, such as its volume.
 */
export function shareExcluded(state: State, refused: readonly Pod[], members: readonly Pod[]): void {
  const byShape = groupBy(members, ({ spec }) => shapeKeyOf(spec));
  for (const [key, own] of groupBy(refused, ({ spec }) => shapeKeyOf(spec))) {
    const like = byShape.get(key) ?? [];
    const { spec } = own[0] as Pod;
    const barred = new Set(
      [...new Set(own.map(({ excluded }) => excluded))].flatMap((excluded) => [...(excluded?.refused ?? [])]),
    );
    const open = [...state.nodes.values()].filter((node) => !barred.has(node.name) && suits(spec, node));
    if (open.reduce((assignments, { capacity }) => assignments + timesIn(footprintOf(spec), capacity), 0) < like.length)
      continue;
    setExcluded(state, own[0] as Pod, barred);
    for (const pod of like) pod.excluded = own[0]?.excluded;
  }
}

/** Stops excluding the nodes that kube-scheduler now offers. */
export function readmit(state: State, pod: Pod, offered: readonly Node[]): void {
  const refused = pod.excluded?.refused;
  if (!refused || !offered.some(({ name }) => refused.has(name))) return;
  const nodes = new Set(refused);
  for (const { name } of offered) nodes.delete(name);
  setExcluded(state, pod, nodes);
}

/**
 * Clears the waiting pod's excluded nodes when their time is up. They stay excluded while it has a reservation, since a
 * failed retry would lose the reserved room.
 */
export function expireExcluded(state: State, pod: Pod): void {
  const { excluded, lapses } = pod;
  if (!excluded?.refused || !lapses) return;
  state.timers.set(pod, lapses.excludedUntil, () => {
    const { ask, lapses: last } = pod;
    if (!ask || !last) return;
    const excludedUntil = keepsExclusions(state, ask, last)
      ? state.now + state.settings.grants.maxBackoff
      : bookRetry(state, ask);
    if (excludedUntil > state.now) {
      pod.lapses = { ...last, excludedUntil };
      return expireExcluded(state, pod);
    }
    pod.lapses = { ...last, furtherRefusals: 0, retries: last.retries + Number(ask.reserved.size > 0) };
    setExcluded(state, pod, new Set());
  });
}

/**
 * Whether a reservation keeps the exclusions. An estimate may never be met, so only for a time that doubles per retry.
 */
function keepsExclusions(
  { now, settings: { reservations } }: State,
  { reservation }: PendingAsk,
  { retries }: Lapses,
): boolean {
  if (!reservation?.holdsAnything) return false;
  const allowed = doubled(reservations.moveAfter, retries + 1);
  return reservation.start?.kind !== 'estimated' || now < reservation.since + allowed;
}

/**
 * An application's pods of one shape back off together, or one of them would always be holding room for a retry.
 * Returns when the next may be retried; if that is now, this call uses up the retry.
 */
function bookRetry({ now, settings: { grants } }: State, { app, quorum, head }: PendingAsk): number {
  const retries = quorum > 1 ? undefined : app.backoffOf(head.spec)?.retries;
  if (retries?.holdsAt(now)) return retries.until;
  retries?.fail(now + grants.lapseAfter, grants.backoff, grants.maxBackoff);
  return now;
}

/** Brings the pod's excluded nodes in line with the nodes that have failed its application's or its tenant's pods. */
export function excludeFailingNodes(state: State, pod: Pod): void {
  const { excluded } = pod;
  if (!excluded && !failingNodesOf(state, pod)) return;
  setExcluded(state, pod, excluded?.refused ?? new Set());
}

function failingNodesOf(state: State, { app }: Pod): ExcludedNodes | undefined {
  return app && state.failingNodes.excludedFor(app, state.now, () => state.nextSeq());
}

function setExcluded(state: State, pod: Pod, refused: ReadonlySet<string>): void {
  const [last, failing] = [state.lastExcluded, failingNodesOf(state, pod)];
  const nodes = failing && refused.size > 0 ? new Set([...refused, ...failing.nodes]) : refused;
  const isSame = areSame(nodes, last?.nodes) && areSame(refused, last?.refused);
  if (nodes.size > 0 && !isSame) state.lastExcluded = { id: state.nextSeq(), nodes, refused };
  pod.excluded = nodes.size > 0 ? state.lastExcluded : failing;
  reshape(state, pod);
}

function areSame(names: ReadonlySet<string>, others: ReadonlySet<string> | undefined): boolean {
  return others?.size === names.size && [...names].every((name) => others.has(name));
}
