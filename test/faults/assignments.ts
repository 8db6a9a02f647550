import type { PodSpec } from '../../src/core/values/pod-spec.js';
import { toNodeSpec } from '../../src/kube/objects/node.js';
import { toPodSpec } from '../../src/kube/objects/pod.js';
import { nodesFor } from '../oracle/plugins.js';
import type { Job } from './plan.js';
import type { World } from './world.js';

/** Whether kube-scheduler would take that many more of the job's pods, one after another, at full size and in their domain. */
export function canAssign({ store, plan }: World, job: Job, count: number): boolean {
  const label = job.domain?.is === 'required' ? job.domain.label : undefined;
  if (!label && !job.refusedOn && !plan.jobs.some(({ rule }) => rule)) return true;
  const all = store.pods.all();
  const nodes = store.nodes.all().map((node) => toNodeSpec(node as any));
  const placed = all.filter(({ spec }) => spec.nodeName).map((pod) => toPodSpec(pod as any));
  const waiting = all.find(({ metadata, spec }) => metadata.labels?.job === job.name && !spec.nodeName);
  const pod = { ...toPodSpec(waiting as any), request: job.size };
  const domainOf = (name?: string) => nodes.find((node) => node.name === name)?.labels[label ?? ''];
  const members = placed.filter(({ labels, finished }) => labels?.job === job.name && !finished);
  const isInDomain = (name: string, assignments: readonly string[]) =>
    !label ||
    [...members.map(({ nodeName }) => nodeName), ...assignments].every((each) => domainOf(each) === domainOf(name));
  const tried = new Set<string>();
  const extend = (assignments: readonly string[]): boolean => {
    if (assignments.length === count) return true;
    const key = assignments.toSorted().join();
    if (tried.has(key)) return false;
    tried.add(key);
    const assigned = assignments.map((nodeName, index): PodSpec => ({ ...pod, uid: `member ${index}`, nodeName }));
    return nodesFor(pod, { nodes, pods: [...placed, ...assigned] }).some(
      (name) => !job.refusedOn?.includes(name) && isInDomain(name, assignments) && extend([...assignments, name]),
    );
  };
  return extend([]);
}
