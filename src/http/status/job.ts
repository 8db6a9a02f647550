import type { JobStatus } from '../../telemetry/status-documents.js';
import { namedNodes, toExplanationStatus } from './documents.js';
import type { StatusSource } from './readings.js';
import { visitInSlices } from '../../telemetry/slices.js';
import { Workload } from './totals.js';

/** Sums up the managed pods that a Job controls, as they are now. Undefined if none waits or runs. */
export async function jobStatus(source: StatusSource, namespace: string, name: string): Promise<JobStatus | undefined> {
  let job: Workload | undefined;
  const [queues, nodes] = [new Set<string>(), new Set<string>()];
  await visitInSlices(await source.uids(), (uid) => {
    const spec = source.podSpec(uid);
    const isOwn = spec?.namespace === namespace && spec.owner?.kind === 'Job' && spec.owner.name === name;
    const pod = isOwn && source.brief(uid);
    if (!pod) return;
    (job ??= new Workload(pod)).addPod(pod);
    if (pod.queue !== undefined) queues.add(pod.queue);
    if (pod.node !== undefined && !pod.refusal) nodes.add(pod.node);
  });
  if (!job) return undefined;
  const waiting: JobStatus['waiting'][number][] = [];
  await visitInSlices(job.waiters, ({ pods, oldest }) => {
    // It may have started or gone between two slices.
    const explanation = source.explain(namespace, oldest.name);
    if (explanation?.refusal) waiting.push({ pods, oldest: toExplanationStatus(explanation) });
  });
  return {
    namespace,
    name,
    queues: [...queues].sort(),
    ...job.holding,
    gang: job.gang,
    waiting,
    ...namedNodes(nodes),
  };
}
