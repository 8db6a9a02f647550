import { refreshShares } from '../ledger/entitlements.js';
import { readmit } from '../lifecycle/excluded-nodes.js';
import { assume, isSpent, releaseGrant } from '../lifecycle/grants.js';
import { endBackoff, lapse } from '../lifecycle/lapses.js';
import { FULLY_SCANNED } from '../lifecycle/releases.js';
import { setPodOrTemplate } from '../lifecycle/templates.js';
import { requeue } from '../lifecycle/waiting.js';
import type { Charge } from '../model/charge.js';
import type { Node } from '../model/node.js';
import type { Grant, Pod } from '../model/pod.js';
import { shapeKeyOf } from '../model/shape.js';
import type { State } from '../model/state.js';
import { mayUse, withoutRules } from '../rules/eligibility.js';
import { destinationOf, isOursToPlace } from '../rules/placement.js';
import type { PodSpec } from '../values/pod-spec.js';
import type { Refusal } from '../values/refusal.js';
import { lacking } from '../values/resources.js';
import { refusalOf } from '../views/reasons.js';
import { moveGrant, movesOf, tryAtHand } from './moves.js';

export type FilterAnswer =
  | { readonly kind: 'unmanaged' }
  | { readonly kind: 'nodes'; readonly nodes: readonly string[] }
  /** `insufficient`: kube-scheduler's last verdict, that nodes lack this resource, holds for these nodes too. */
  | { readonly kind: 'refused'; readonly refusal: Refusal; readonly insufficient?: string };

/** How often a pod is woken again when kube-scheduler's sample holds no node that will do. */
const MAX_MISSES = 3;
const TOP_SCORE = 10;
const LACKS_OF_ROOM: readonly Refusal['kind'][] = ['no-room', 'reserved'];

export function manages(state: State, spec: PodSpec): boolean {
  return isOursToPlace(state, spec) && destinationOf(state, spec).kind !== 'unmanaged';
}

export function filter(state: State, spec: PodSpec, offered: readonly string[]): FilterAnswer {
  if (!state.pods.get(spec.uid)?.app && !manages(state, spec)) return { kind: 'unmanaged' };
  const pod = setPodOrTemplate(state, spec, 'verb');
  if (!pod || pod.phase === 'bound' || pod.phase === 'idle') return { kind: 'refused', refusal: { kind: 'gone' } };
  refreshShares(state);
  const nodes: Node[] = [];
  for (const name of offered) {
    const node = state.nodes.get(name);
    if (node) nodes.push(node);
  }
  const notOffered = { kind: 'refused', refusal: { kind: 'not-offered', offered: offered.length } } as const;
  if (pod.phase === 'binding') {
    const { name } = (pod.charge as Charge).node;
    return offered.includes(name) ? { kind: 'nodes', nodes: [name] } : notOffered;
  }
  if (isSpent(state, pod)) lapse(state, pod);
  readmit(state, pod, nodes);
  if (!pod.grant) {
    if (nodes.some((node) => mayUse(state, withoutRules(pod), node))) clearBackoff(state, pod);
    tryAtHand(state, pod);
  }
  if (!pod.grant) {
    pod.needsWake = true;
    const refusal = refusalOf(state, pod);
    const insufficient = LACKS_OF_ROOM.includes(refusal.kind) ? insufficientOn(state, pod, nodes) : undefined;
    return { kind: 'refused', refusal, ...(insufficient && { insufficient }) };
  }
  if (!moveGrant(state, pod, nodes, nodes.length < FULLY_SCANNED || pod.grant.misses >= MAX_MISSES)) {
    if (++pod.grant.misses > MAX_MISSES) lapse(state, pod, nodes.length < FULLY_SCANNED ? nodes : undefined);
    else releaseGrant(state, pod);
    return notOffered;
  }
  clearBackoff(state, pod);
  assume(state, pod);
  return { kind: 'nodes', nodes: choicesOf(state, pod, nodes).map(({ name }) => name) };
}

/**
 * The one resource that grants leave every offered node short of, if kube-scheduler last found the pod short of room.
 * kube-scheduler would say the same itself if it tried the pod after the granted ones.
 */
function insufficientOn({ granted }: State, { spec }: Pod, nodes: readonly Node[]): string | undefined {
  if (!spec.cause?.lacksRoom) return undefined;
  const taken = new Set(Array.from(granted, ({ charge }) => charge?.node));
  const lacks = new Set(nodes.map((node) => (taken.has(node) ? lacking(spec.request, node.free).join() : '')));
  return Object.keys(spec.request).find((name) => lacks.size === 1 && lacks.has(name));
}

/** Ends the back-off, as kube-scheduler can place the pod after all. A gang's members wait theirs out together. */
function clearBackoff(state: State, pod: Pod): void {
  const { app, lapses } = pod;
  if (app?.backoffs) {
    endBackoff(state, app, shapeKeyOf(pod.spec));
    if (!app.backoffs) app.vainEvictions = undefined;
  }
  // A pod that lapsed after `/filter` keeps its back-off, or it would pass and lapse again at once.
  if (!lapses || lapses.wasAssumed || pod.refusal?.kind !== 'backoff' || pod.spec.gangSize !== undefined) return;
  pod.lapses = { ...lapses, endsAt: state.now, until: state.time.toDate(state.now) };
  requeue(state, pod);
}

/**
 * The nodes to pass. Just one saves kube-scheduler its scoring, unless the pod has preferences that only it can score.
 */
function choicesOf(state: State, pod: Pod, nodes: readonly Node[]): Node[] {
  const granted = (pod.charge as Charge).node;
  const { ranking, isPinned } = pod.grant as Grant;
  const isOpen = !isPinned && (pod.spec.softPreferences === true || ranking.isOpen);
  if (!isOpen || pod.spec.preferNodes?.includes(granted.name)) return [granted];
  const mayMoveTo = movesOf(state, pod);
  const isChoice = (node: Node): boolean => node.partition === granted.partition && !node.isSuspect && mayMoveTo(node);
  return nodes.filter((node) => node === granted || isChoice(node));
}

/** Scores the nodes by rank. The granted node is first: it was the policy's best before the grant was charged to it. */
export function prioritize(state: State, spec: PodSpec, offered: readonly string[]): number[] {
  const pod = state.pods.get(spec.uid);
  const ranking = pod?.grant?.ranking ?? (pod?.shape && pod.ask?.rankingOf(pod.shape));
  if (!ranking || ranking.isOpen) return offered.map(() => 0);
  const granted = pod?.grant && pod.charge?.node;
  const scores = offered.map((name) => {
    const node = state.nodes.get(name);
    return node && (node === granted ? -Infinity : ranking.score(node) + ranking.penaltyOn(node, spec.request));
  });
  const distinct = [...new Set(scores.filter((score) => score !== undefined))].sort((a, b) => a - b);
  const ranks = new Map(distinct.map((score, rank) => [score, rank / Math.max(1, distinct.length - 1)]));
  return scores.map((score) => (score === undefined ? 0 : Math.round(TOP_SCORE * (1 - (ranks.get(score) ?? 1)))));
}
