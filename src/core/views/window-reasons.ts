import type { Node, PendingAsk, Pod, Shape, State } from '../model/read-only.js';
import { suits } from '../rules/eligibility.js';
import { barringWindow, outlastsGap } from '../rules/windows.js';
import { footprintOf } from '../values/pod-spec.js';
import type { Refusal, WindowBlock } from '../values/refusal.js';
import { timesIn } from '../values/resources.js';
import type { Occurrence } from '../values/window.js';
import { lifetimeOfSurveys } from './survey.js';

/** The nodes that suit a shape, if windows keep it off some. */
interface WindowSurvey {
  readonly block: WindowBlock;
  /** How many pods of the shape the nodes that it is kept off have room for. Infinity if it has no other. */
  readonly places: number;
}

const known = new WeakMap<PendingAsk | Shape, { readonly key: unknown[]; readonly found: WindowSurvey | undefined }>();

/** The reason that takes the place of a lack of room, if the pod could start but for a window, or has no node outside one. */
export function windowRefusal(state: State, pod: Pod, refusal: Refusal): Refusal | undefined {
  if (refusal.kind !== 'no-room' && refusal.kind !== 'reserved' && refusal.kind !== 'gang-no-room') return undefined;
  const ask = pod.ask as PendingAsk;
  const { starved, shields } = refusal;
  const found = remembered(state, pod, ask);
  const lacking = refusal.kind === 'gang-no-room' ? refusal.size - refusal.seated : 1;
  if (!found || found.places < lacking) return undefined;
  const isStarved = starved && found.places < Infinity;
  return { kind: 'window', ...found.block, ...(isStarved && { starved }), ...(isStarved && shields && { shields }) };
}

function remembered(state: State, pod: Pod, ask: PendingAsk): WindowSurvey | undefined {
  const shape = (ask.isWhole ? ask.shape : pod.shape) as Shape;
  const lifetime = lifetimeOfSurveys(state);
  const moment = lifetime > 0 ? [Math.floor(state.now / lifetime)] : [state.now, state.changes];
  const key = [...moment, state.windowsHold, ask.app.queue.partitionOrder];
  const owner = pod.charge ? ask : shape;
  const last = known.get(owner);
  if (last?.key.every((part, index) => part === key[index])) return last.found;
  const nodes = (): Node[] => ask.tickets.flatMap(({ account }) => [...account.partition.nodes]);
  const found = pod.charge ? surveyReserved(state, ask.reserved) : surveyWindows(state, shape, nodes());
  known.set(owner, { key, found });
  return found;
}

/** Names the window that ends first, of those on nodes with room if there are any. */
function surveyWindows(state: State, shape: Shape, nodes: Iterable<Node>): WindowSurvey | undefined {
  const { tenure } = shape;
  if (!tenure) return undefined;
  const size = shape.class === 'guaranteed' ? footprintOf(shape) : shape.request;
  const barred: { by: Occurrence; places: number; rank: number }[] = [];
  let others = 0;
  for (const node of nodes) {
    if (!suits(shape, node)) continue;
    const by = barringWindow(state, tenure, node.windows);
    const places = by ? Math.max(0, timesIn(size, node.free)) : 0;
    if (by) barred.push({ by, places, rank: 2 * Number(places === 0) + Number(outlastsGap(state, tenure, by.window)) });
    else others += 1;
  }
  const [first] = barred.sort((a, b) => a.rank - b.rank || a.by.end - b.by.end);
  if (!first) return undefined;
  const own = barred.filter(({ by }) => by.window === first.by.window).length;
  const block = { ...blockOf(state, tenure, first.by), nodes: own, others: others + barred.length - own };
  return { block, places: others === 0 ? Infinity : barred.reduce((total, { places }) => total + places, 0) };
}

/** The window whose end the reserved pods wait for. */
function surveyReserved(state: State, pods: Iterable<Pod>): WindowSurvey | undefined {
  const barred = [...pods].flatMap((pod) => {
    const node = pod.charge?.node;
    const by = node && node.windows.length > 0 && barringWindow(state, pod, node.windows);
    return by ? [{ pod, node, by }] : [];
  });
  const [last] = barred.sort((a, b) => b.by.end - a.by.end);
  if (!last) return undefined;
  const nodes = new Set(barred.filter(({ by }) => by.window === last.by.window).map(({ node }) => node));
  return { block: { ...blockOf(state, last.pod, last.by), nodes: nodes.size, isReserved: true }, places: Infinity };
}

function blockOf(state: State, tenure: NonNullable<Shape['tenure']>, by: Occurrence): Omit<WindowBlock, 'nodes'> {
  const { window, start, end } = by;
  const { timeLimit, service } = tenure.spec;
  const stay = timeLimit !== undefined ? 'time-limit' : service ? 'service' : 'estimate';
  const isEndless = outlastsGap(state, tenure, window);
  return {
    window: window.name,
    ...(window.queue !== undefined && { bookedFor: window.queue }),
    start,
    end,
    ...((isEndless || state.time.toDate(state.now) < start) && { stay }),
    ...(isEndless && { isEndless }),
  };
}
