import type { Refusal } from '../../core/values/refusal.js';
import { inBaseUnits, mapAmounts, type Resources } from '../../core/values/resources.js';
import type { BudgetView, Explanation, NodeView, PodView, QueueView } from '../../core/views/view.js';
import type { WindowView } from '../../core/views/windows.js';
import { byTime, outlookOf } from '../../telemetry/outlook.js';
import { describeRefusal } from '../../telemetry/refusal-text.js';
import { remedyFor } from '../../telemetry/remedy-text.js';
import type {
  Ahead,
  BudgetStatus,
  ExplanationStatus,
  NodeStatus,
  PodStatus,
  QueueStatus,
  Reason,
  WindowStatus,
} from '../../telemetry/status-documents.js';

export function timestamp(time: number): string {
  return new Date(time).toISOString();
}

function podName(pod: { namespace: string; name: string }): string {
  return `${pod.namespace}/${pod.name}`;
}

const NAMED_NODES = 5;
const NAMED_PODS = 100;

export function namedNodes(nodes: ReadonlySet<string>): { nodes: string[]; nodeCount: number } {
  return { nodes: [...nodes].sort().slice(0, NAMED_NODES), nodeCount: nodes.size };
}

const AMOUNT_FIELDS = new Set(['asked', 'used', 'limit', 'held', 'grace']);
const TIME_FIELDS = new Set(['start', 'end', 'until', 'deadline', 'renewsAt']);

/** A refusal's fields as the API gives all others: amounts in base units, limits in seconds, times in RFC 3339. */
function details(fields: object, isTimeLimit = false): Record<string, unknown> {
  const inThousandths = isTimeLimit || ('resource' in fields && fields.resource === 'cpu');
  const converted: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(fields) as [string, unknown][]) {
    if (typeof value === 'number' && inThousandths && AMOUNT_FIELDS.has(key)) converted[key] = value / 1000;
    else if (typeof value === 'number' && TIME_FIELDS.has(key)) converted[key] = timestamp(value);
    else if (key === 'shortfall' && value) converted[key] = details(value);
    else converted[key] = value;
  }
  return converted;
}

/** Only the whole view still has a `foreignHolder`. */
function withHolder(refusal: Refusal): Refusal {
  if (refusal.kind !== 'headroom-held') return refusal;
  const { holder, foreignHolder, ...rest } = refusal;
  return { ...rest, holder: holder ?? foreignHolder };
}

export function toReason(given: Refusal): Reason {
  const refusal = withHolder(given);
  const { kind, ...fields } = refusal;
  const isTimeLimit = kind === 'max-time-limit' || kind === 'time-limit-unwritten';
  return { kind, message: describeRefusal(refusal), remedy: remedyFor(refusal), details: details(fields, isTimeLimit) };
}

/** Zeros are left out, since a node has many resources that nobody uses. */
export function amounts(resources: Resources): Resources {
  return inBaseUnits(Object.fromEntries(Object.entries(resources).filter(([, amount]) => amount !== 0)));
}

function toBudgetStatus(budget: BudgetView): BudgetStatus {
  const rounded = (hours: Resources): Resources => mapAmounts(inBaseUnits(hours), (each) => Number(each.toFixed(5)));
  return {
    ...budget,
    hours: rounded(budget.hours),
    used: rounded(budget.used),
    left: rounded(budget.left),
    committed: rounded(budget.committed),
    since: timestamp(budget.since),
    renewsAt: timestamp(budget.renewsAt),
  };
}

export function toQueueStatus(queue: QueueView): QueueStatus {
  return {
    ...queue,
    guaranteed: amounts(queue.guaranteed),
    max: inBaseUnits(queue.max),
    allocated: amounts(queue.allocated),
    opportunistic: amounts(queue.opportunistic),
    reserved: amounts(queue.reserved),
    pending: amounts(queue.pending),
    headroom: amounts(mapAmounts(queue.headroom, (amount) => Math.max(0, amount))),
    budget: queue.budget && toBudgetStatus(queue.budget),
  };
}

export function toNodeStatus(node: NodeView): NodeStatus {
  return {
    ...node,
    allocatable: amounts(node.allocatable),
    requested: amounts(node.requested),
    reserved: amounts(node.reserved),
    opportunistic: amounts(node.opportunistic),
    measured: node.measured && inBaseUnits(node.measured),
    projected: amounts(node.projected),
    reservedFor: node.reservedFor.map(podName),
  };
}

export function toWindowStatus(window: WindowView): WindowStatus {
  return {
    ...window,
    drainsFrom: timestamp(window.drainsFrom),
    start: timestamp(window.start),
    end: timestamp(window.end),
    every: window.every && window.every / 1000,
    nodes: namedNodes(new Set(window.nodes)).nodes,
    outstayingPods: window.outstayingPods.slice(0, NAMED_PODS).map(podName),
  };
}

export function toPodStatus({ refusal, startsBy, expectedStart, blockedBy, blockers, ...pod }: PodView): PodStatus {
  return {
    ...pod,
    size: amounts(pod.size),
    createdAt: timestamp(pod.createdAt),
    endsBy: byTime(pod.endsBy),
    evictAt: pod.evictAt === undefined ? undefined : timestamp(pod.evictAt),
    reason: refusal && toReason(refusal),
    ...outlookOf({ startsBy, expectedStart, blockedBy, blockers }),
  };
}

export function toAhead({ count, first }: Explanation['ahead']): Ahead {
  return { count, first: first.map(podName) };
}

export function toExplanationStatus({ ahead, queuesAhead, ...pod }: Explanation): ExplanationStatus {
  return { ...toPodStatus(pod), ahead: toAhead(ahead), queuesAhead };
}
