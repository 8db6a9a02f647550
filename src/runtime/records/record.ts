import { isDevice, NOTHING, plus, type Resources } from '../../core/values/resources.js';
import { appOfOwner } from '../../kube/objects/application.js';
import { isJob } from '../../kube/objects/job-tracking.js';
import { hoursOf } from '../../telemetry/hours.js';
import type { EndedPods, Outcome, Past, RecordStatus } from '../../telemetry/record-documents.js';
import type { EndedPod, Ending } from './endings.js';

export interface JobRef {
  readonly name: string;
  readonly uid: string;
}

/**
 * The sum of the pods of an application that have ended. It is open until the application has finished, and then has an
 * outcome. Times are milliseconds since the epoch.
 */
export interface AppRecord extends Pick<
  Past,
  | 'namespace'
  | 'name'
  | 'queue'
  | 'user'
  | 'longestWait'
  | 'pods'
  | 'nodes'
  | 'hasMoreNodes'
  | 'evictions'
  | 'lastFailure'
> {
  /**
   * `job`: the application is one Job. `app`: it is anything else, and `job` is that of the last pod that had one.
   * `part`: the record is of one Job within such an application, and only serves to explain that Job.
   */
  readonly scope: 'job' | 'app' | 'part';
  readonly job?: JobRef;
  readonly createdAt: number;
  readonly startedAt?: number;
  readonly endedAt: number;
  /** Amounts times seconds. */
  readonly used: Resources;
  /** The outcome by its pods alone. `isByDriver`: no other pod can change it. */
  readonly byPods: Outcome;
  readonly isByDriver?: true;
  /** Its Job was found unfinished, after its last pod. */
  readonly pause?: 'suspended' | 'between-pods';
  readonly outcome?: Outcome;
  readonly cause?: string;
}

const NAMED_NODES = 8;
const NAMED_EVICTIONS = 5;
const MOST_RESOURCES = 16;
/** Pods that are evicted for one cause within this time are told of together. */
const EVICTED_TOGETHER = 60_000;

export function keyOf({
  scope,
  namespace,
  name,
  job,
}: Pick<AppRecord, 'scope' | 'namespace' | 'name' | 'job'>): string {
  return scope === 'app' ? `${namespace}/app/${name}` : jobKey(namespace, job?.uid ?? '');
}

export function jobKey(namespace: string, uid: string): string {
  return `${namespace}/job/${uid}`;
}

/** The empty records of all that the pod counts towards. */
export function recordsFor(pod: EndedPod): AppRecord[] {
  const { namespace, app: name, user, owner, createdAt, endedAt, end } = pod;
  const job = owner && isJob(owner) ? { name: owner.name, uid: owner.uid } : undefined;
  const scopes: AppRecord['scope'][] =
    !owner || !job ? ['app'] : name === appOfOwner(owner) ? ['job'] : ['part', 'app'];
  const pods = { succeeded: 0, failed: 0, evicted: 0, deleted: 0 };
  const sums = { longestWait: 0, pods, nodes: [], evictions: [], used: NOTHING, byPods: end.outcome };
  return scopes.map((scope) => ({ scope, namespace, name, job, user, createdAt, endedAt, ...sums }));
}

export function withEnding(record: AppRecord, ending: Ending): AppRecord {
  const { name, queue, user, node, createdAt, boundAt, endedAt, end, size } = ending.pod;
  const ended: EndedPods = { ...end, pods: 1, pod: name, node };
  const isNewNode = node !== undefined && !record.nodes.includes(node);
  // The time of a binding is known only to the second.
  const seconds = boundAt === undefined ? 0 : Math.max(0, Math.floor(endedAt / 1000) - Math.floor(boundAt / 1000));
  return {
    ...record,
    queue,
    user,
    createdAt: Math.min(record.createdAt, createdAt),
    startedAt: boundAt === undefined ? record.startedAt : Math.min(record.startedAt ?? Infinity, boundAt),
    endedAt: Math.max(record.endedAt, endedAt),
    longestWait: Math.max(record.longestWait, Math.floor(((boundAt ?? endedAt) - createdAt) / 1000)),
    pods: { ...record.pods, [end.outcome]: record.pods[end.outcome] + Number(ending.part !== 'held') },
    nodes: isNewNode && record.nodes.length < NAMED_NODES ? [...record.nodes, node].sort() : record.nodes,
    hasMoreNodes: (isNewNode && record.nodes.length >= NAMED_NODES) || record.hasMoreNodes,
    evictions: end.outcome === 'evicted' ? withEviction(record.evictions, ended) : record.evictions,
    lastFailure: end.outcome === 'failed' ? ended : record.lastFailure,
    used: seconds > 0 ? reported(plus(record.used, size, seconds)) : record.used,
    byPods: outcomeByPods(record, ending),
    isByDriver: ending.part === 'driver' || record.isByDriver,
    pause: undefined,
  };
}

/**
 * A driver decides. Otherwise the last pod does, except that a failure stands until a pod made after it has ended: the
 * pods beside a failed one may succeed, or be deleted because of it.
 */
function outcomeByPods({ byPods, isByDriver, lastFailure }: AppRecord, { pod, part }: Ending): Outcome {
  if (part === 'driver') return pod.end.outcome;
  if (isByDriver) return byPods;
  const stands = byPods === 'failed' && part !== 'service' && pod.createdAt <= Date.parse(lastFailure?.at ?? '');
  return stands ? 'failed' : pod.end.outcome;
}

function withEviction(evictions: readonly EndedPods[], next: EndedPods): EndedPods[] {
  const like = evictions.find(
    ({ at, cause, preemptor }) =>
      cause === next.cause &&
      preemptor === next.preemptor &&
      Math.abs(Date.parse(next.at) - Date.parse(at)) < EVICTED_TOGETHER,
  );
  if (!like) return [...evictions, next].slice(-NAMED_EVICTIONS);
  return evictions.map((each) => (each === like ? { ...like, pods: like.pods + 1 } : each));
}

function reported(used: Resources): Resources {
  const kept = Object.entries(used).filter(([name]) => name === 'cpu' || name === 'memory' || isDevice(name));
  return Object.fromEntries(kept.slice(0, MOST_RESOURCES));
}

export function toPast(record: AppRecord): Past {
  const { namespace, name, queue, user, longestWait, pods, nodes, hasMoreNodes, evictions, lastFailure } = record;
  const text = (time: number): string => new Date(time).toISOString();
  return {
    ...{ namespace, name, job: record.scope === 'app' ? undefined : record.job?.name, queue, user },
    createdAt: text(record.createdAt),
    startedAt: record.startedAt === undefined ? undefined : text(record.startedAt),
    endedAt: text(record.endedAt),
    ...{ longestWait, pods, nodes, hasMoreNodes, evictions, lastFailure, ...hoursOf(record.used) },
  };
}

export function toRecordStatus(record: AppRecord): RecordStatus {
  return { ...toPast(record), outcome: record.outcome ?? record.byPods, cause: record.cause };
}
