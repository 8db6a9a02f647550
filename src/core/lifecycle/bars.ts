import { reshape } from '../ledger/backlog.js';
import type { Ask } from '../model/ask.js';
import type { Node } from '../model/node.js';
import type { Lapses, Pod } from '../model/pod.js';
import { shapeKeyOf } from '../model/shape.js';
import type { State } from '../model/state.js';
import { suits } from '../rules/eligibility.js';
import { Plan } from '../rules/plan.js';
import { brokenTie } from '../rules/ties.js';
import { doubled } from '../values/backoff.js';
import { groupBy } from '../values/group-by.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits, timesIn } from '../values/resources.js';

/** After this many further refusals, all nodes are excluded for a pod, so that it does not tie up each in turn. */
const MAX_SURPRISES = 3;

/**
 * Called when kube-scheduler found no node for the granted pod but those `offered`, for a cause that Bobbin does not
 * model. Excludes the other nodes that had room for it, or all nodes if none failed for lack of room.
 */
export function learn(state: State, pod: Pod, offered: readonly Node[] = []): void {
  const { lapses, spec } = pod;
  const isHopeless =
    (offered.length === 0 && lapses?.cause?.lacksRoom === false) || (lapses?.surprises ?? 0) >= MAX_SURPRISES;
  const nodes = new Set(pod.bars?.nodes);
  for (const node of state.nodes.values()) {
    const isRefused =
      node === pod.charge?.node ||
      (isHopeless ? suits(spec, node) : fits(spec.request, node.free) && suits(spec, node));
    // A refusal that an inter-pod constraint explains says nothing new, and may pass, so it excludes no node.
    if (isRefused && (isHopeless || node === pod.charge?.node || !isTiedOff(pod, node))) nodes.add(node.name);
  }
  for (const { name } of offered) nodes.delete(name);
  setBars(state, pod, nodes);
}

function isTiedOff(pod: Pod, node: Node): boolean {
  return pod.ties !== undefined && brokenTie(pod.ties, node, new Plan('now', [pod])) !== undefined;
}

/**
 * Shares excluded nodes among a gang's members of one shape, which would otherwise each lapse there in turn. Not if too
 * few nodes would be left: the cause is then more likely the one pod's own, such as its volume.
 */
export function shareBars(state: State, refused: readonly Pod[], members: readonly Pod[]): void {
  const byShape = groupBy(members, ({ spec }) => shapeKeyOf(spec));
  for (const [key, own] of groupBy(refused, ({ spec }) => shapeKeyOf(spec))) {
    const like = byShape.get(key) ?? [];
    const { spec } = own[0] as Pod;
    const barred = new Set([...new Set(own.map(({ bars }) => bars))].flatMap((bars) => [...(bars?.nodes ?? [])]));
    const open = [...state.nodes.values()].filter((node) => !barred.has(node.name) && suits(spec, node));
    if (open.reduce((seats, { capacity }) => seats + timesIn(footprintOf(spec), capacity), 0) < like.length) continue;
    setBars(state, own[0] as Pod, barred);
    for (const pod of like) pod.bars = own[0]?.bars;
  }
}

/** Stops excluding the nodes that kube-scheduler now offers. */
export function unbar(state: State, pod: Pod, offered: readonly Node[]): void {
  if (!pod.bars || !offered.some(({ name }) => pod.bars?.nodes.has(name))) return;
  const nodes = new Set(pod.bars.nodes);
  for (const { name } of offered) nodes.delete(name);
  setBars(state, pod, nodes);
}

/**
 * Clears the waiting pod's excluded nodes when their time is up. They stay excluded while it has a reservation, since a
 * failed retry would lose the reserved room.
 */
export function watchBars(state: State, pod: Pod): void {
  const { bars, lapses } = pod;
  if (!bars || !lapses) return;
  state.timers.set(pod, lapses.barredUntil, () => {
    const { ask, lapses: last } = pod;
    if (!ask || !last) return;
    const barredUntil = isGathering(state, ask, last)
      ? state.now + state.settings.grants.maxBackoff
      : bookRetrial(state, ask);
    if (barredUntil > state.now) {
      pod.lapses = { ...last, barredUntil };
      return watchBars(state, pod);
    }
    pod.lapses = { ...last, surprises: 0 };
    setBars(state, pod, new Set());
  });
}

/**
 * Whether a reservation keeps the exclusions. An estimate may never be met, so only for a time that doubles per lapse.
 */
function isGathering({ now, settings: { reservations } }: State, { reservation }: Ask, { count }: Lapses): boolean {
  if (!reservation?.holdsAnything) return false;
  const allowed = doubled(reservations.moveAfter, count);
  return reservation.start?.kind !== 'estimated' || now < reservation.since + allowed;
}

/**
 * An application's pods of one shape back off together, or one of them would always be holding room for a retry.
 * Returns when the next may be retried; if that is now, this call uses up the retry.
 */
function bookRetrial({ now, settings: { grants } }: State, { app, quorum, head }: Ask): number {
  const retrials = quorum > 1 ? undefined : app.backoffOf(head.spec)?.retrials;
  if (retrials?.holdsAt(now)) return retrials.until;
  retrials?.fail(now + grants.lapseAfter, grants.backoff, grants.maxBackoff);
  return now;
}

function setBars(state: State, pod: Pod, nodes: ReadonlySet<string>): void {
  const last = state.lastBars;
  const isSame = last?.nodes.size === nodes.size && [...nodes].every((name) => last.nodes.has(name));
  if (nodes.size > 0 && !isSame) state.lastBars = { id: state.nextSeq(), nodes };
  pod.bars = nodes.size > 0 ? state.lastBars : undefined;
  reshape(state, pod);
}
