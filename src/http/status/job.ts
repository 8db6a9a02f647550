import { type AppRecord, toPast } from '../../runtime/records/record.js';
import type { JobStatus } from '../../telemetry/status-documents.js';
import { namedNodes, toExplanationStatus } from './documents.js';
import { visitInSlices } from '../../telemetry/slices.js';
import { Workload } from './totals.js';
import type { View } from './views.js';

/** Sums up the managed pods that a Job controls, as they are now, and those that have ended. Undefined if it has had none. */
export async function jobStatus(
  { source, records }: View,
  namespace: string,
  name: string,
): Promise<JobStatus | undefined> {
  let job: Workload | undefined;
  let stopping: JobStatus['stopping'];
  const [queues, nodes] = [new Set<string>(), new Set<string>()];
  await visitInSlices(await source.uids(), (uid) => {
    const spec = source.podSpec(uid);
    const isOwn = spec?.namespace === namespace && spec.owner?.kind === 'Job' && spec.owner.name === name;
    const pod = isOwn && source.brief(uid);
    if (!pod) return;
    (job ??= new Workload(pod)).addPod(pod);
    const end = spec.terminatesAt === undefined ? undefined : records.eviction(pod);
    if (end) stopping = { ...(stopping ?? { ...end, pod: pod.name, node: pod.node }), pods: (stopping?.pods ?? 0) + 1 };
    if (pod.queue !== undefined) queues.add(pod.queue);
    if (pod.node !== undefined && !pod.refusal) nodes.add(pod.node);
  });
  const record = records.job(namespace, name, job?.oldest.owner?.uid);
  if (!job) return record && withoutPods(record, name);
  const waiting: JobStatus['waiting'][number][] = [];
  await visitInSlices(job.waiters, ({ pods, oldest }) => {
    // It may have started or gone between two slices.
    const explanation = source.explain(namespace, oldest.name);
    if (explanation?.refusal) waiting.push({ pods, oldest: toExplanationStatus(explanation) });
  });
  return {
    namespace,
    name,
    state: job.runningPods > 0 ? 'running' : job.oldest.unmade?.isHeld ? 'held' : 'waiting',
    stopping,
    past: record && toPast(record),
    queues: [...queues].sort(),
    ...job.holding,
    failing: job.failing,
    gang: job.gang,
    waiting,
    ...namedNodes(nodes),
  };
}

function withoutPods(record: AppRecord, name: string): JobStatus {
  const past = toPast(record);
  const { namespace, queue, createdAt } = past;
  return {
    ...{ namespace, name, state: record.outcome ?? record.pause ?? 'between-pods', cause: record.cause, past },
    queues: queue === undefined ? [] : [queue],
    ...{ runningPods: 0, waitingPods: 0, allocated: {}, opportunistic: {}, pending: {}, createdAt },
    ...{ waiting: [], nodes: [], nodeCount: 0 },
  };
}
