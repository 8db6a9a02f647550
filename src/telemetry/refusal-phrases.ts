import type {
  ConstraintBlock,
  NodeSurvey,
  Refusal,
  Shortfall,
  Shield,
  Fragmented,
  Starvation,
  Starved,
} from '../core/values/refusal.js';
import { amountText, counted, firstOf } from './amount-text.js';

// An Event's note holds 1 kB, so whatever users or the config can make long is cut.
const MAX_LISTED = 8;
const MAX_RULES = 2;
const MAX_LIST_LENGTH = 300;

export function cut(text: string, length = 100): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}...`;
}

/** Text that a user wrote, with its bounds shown and no line break. */
export function quoted(text: string, length?: number): string {
  return JSON.stringify(cut(text, length));
}

export function listed(names: readonly string[]): string {
  const shown: string[] = [];
  for (const name of names.slice(0, MAX_LISTED)) {
    if (shown.length > 0 && shown.join(', ').length + name.length > MAX_LIST_LENGTH) break;
    shown.push(cut(name, MAX_LIST_LENGTH));
  }
  return firstOf(shown, names.length);
}

/** RFC 3339, to the second. */
export function timeText(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** To the second, as a time limit may be written: `90s` gives `1m30s`. */
export function durationText(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  const counts = { d: seconds / 86_400, h: (seconds / 3600) % 24, m: (seconds / 60) % 60, s: seconds % 60 };
  const parts = Object.entries(counts).filter(([, count]) => count >= 1);
  return parts.map(([unit, count]) => `${Math.floor(count)}${unit}`).join('') || '0s';
}

/** From the core's units. */
export function quantity(resource: string, amount: number): string {
  return amountText(resource, resource === 'cpu' ? amount / 1000 : amount);
}

export function queueText({ queue, partition, isTotal }: { queue: string; partition: string; isTotal?: true }): string {
  return partition === '' || isTotal ? `queue ${queue}` : `queue ${queue} (partition ${partition})`;
}

export function holderText({ holder }: { readonly holder?: string }): string {
  return holder ?? "another namespace's pod";
}

export function shortfallText(
  { resource, asked, used, limit, isGang }: Shortfall & { isGang?: true },
  asker = isGang ? 'this gang' : 'this pod',
): string {
  const [a, u, l] = [asked, used, limit].map((amount) => quantity(resource, amount));
  return `${resource} ${u} of ${l} in use, ${asker} asks for ${a}`;
}

const RULES: Record<ConstraintBlock['kind'], string> = {
  'host-port': 'host port',
  affinity: 'affinity to',
  'anti-affinity': 'anti-affinity to',
  repelled: "another pod's anti-affinity",
  spread: 'spread of',
};

function ruleText({ kind, subject, topologyKey }: ConstraintBlock): string {
  if (kind === 'host-port') return `${RULES[kind]} ${subject}`;
  const domain = topologyKey === 'kubernetes.io/hostname' ? '' : ` by ${cut(topologyKey ?? '', 60)}`;
  if (kind === 'repelled') return RULES[kind] + domain;
  return `${RULES[kind]} ${subject === '' ? 'all pods' : `\`${cut(subject, 80)}\``}${domain}`;
}

/** For example: 3 nodes have room; anti-affinity to `job=x` rules out all 3. */
export function blocksText(ties: readonly ConstraintBlock[]): string {
  const total = ties.reduce((sum, { nodes }) => sum + nodes, 0);
  const all = total === 1 ? 'that node' : `all ${total}`;
  const parts = ties
    .slice(0, MAX_RULES)
    .map((each) => `${ruleText(each)} rules out ${ties.length === 1 ? all : each.nodes}`);
  return `${counted(total, 'node')} ${total === 1 ? 'has' : 'have'} room; ${firstOf(parts, ties.length)}`;
}

/** A further clause, if inter-pod constraints exclude some nodes. */
export function andBlocked(ties: readonly ConstraintBlock[] | undefined): string {
  return ties?.length ? `; ${blocksText(ties)}` : '';
}

export function surveyText(survey: NodeSurvey): string {
  const byResource = (counts: Readonly<Record<string, number>>, cause: string): [number, string][] =>
    Object.keys(counts)
      .sort()
      .map((resource) => [counts[resource] ?? 0, `${cause} ${resource === 'pods' ? 'pod slots' : cut(resource)}`]);
  const causes: [number, string][] = [
    ...byResource(survey.full, 'short of free'),
    [survey.reserved, 'reserved for other pods'],
    [survey.unlent ?? 0, "reserved by another queue's lendingLimit"],
    [survey.busy, 'too busy by measured use'],
    [survey.unmeasured, 'without a fresh usage sample'],
    ...byResource(survey.tooSmall, 'too small in'),
    [survey.selector, 'outside its selector or affinity'],
    [survey.failing ?? 0, 'avoided since the kubelet failed a pod like it'],
    [survey.taint, 'tainted or cordoned'],
    [survey.partition ?? 0, "outside its queue's partitionOrder"],
  ];
  const parts = causes.filter(([count]) => count > 0).map(([count, cause]) => `${count} ${cause}`);
  return parts.length > 0 ? `of ${counted(survey.nodes, 'node')}, ${listed(parts)}` : counted(survey.nodes, 'node');
}

const STARVATION: Record<Starvation, string> = {
  'reclaim-off': 'reclaim is off',
  'observe-only': 'reclaim only observes',
  'never-preempts': 'the pod has preemptionPolicy: Never',
  unproven: 'kube-scheduler could not place the pod last time, so nobody is evicted for it',
  'no-victims': 'no pods that may be evicted would make room',
};

const SHIELDS: Record<Shield, string> = {
  budget: 'disruption budgets',
  'min-run-time': 'minRunTime',
  'not-preemptible': 'preemptible: false',
};

export function shieldsText(shields: readonly Shield[]): string {
  return listed(shields.map((shield) => SHIELDS[shield]));
}

export function starvationText({ starved, shields }: Starved): string {
  const why = shields ? ` (some are shielded by ${shieldsText(shields)})` : '';
  return starved ? `; its queue is under its guarantee while others borrow, but ${STARVATION[starved]}${why}` : '';
}

export function fragmentationText({ movable }: Fragmented): string {
  return movable
    ? `; enough is free in all, and moving ${counted(movable, 'pod')} would make room, but defragmentation is off`
    : '';
}

const CEILINGS = { 'queue-max': 'max', 'opportunistic-max': 'opportunistic max', 'app-max': 'maxPerApp' };

/** For what is not a waiting pod. `takes` leads up to the amount that is asked for. */
export function excessText(r: Extract<Refusal, { kind: keyof typeof CEILINGS }>, takes: string): string {
  const [asked, used, limit] = [r.asked, r.used, r.limit].map((each) => quantity(r.resource, each));
  return `ask more of ${queueText(r)} than its ${r.isTotal ? 'totalMax' : CEILINGS[r.kind]} allows: ${takes} ${r.resource} ${asked}, and ${used} of ${limit} is in use`;
}
