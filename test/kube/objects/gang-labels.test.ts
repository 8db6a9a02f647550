import { expect, it } from 'vitest';
import { toPodSpec } from '../../../src/kube/objects/pod.js';
import { rawPod } from './builders.js';

function member(labels, notes = {}, annotations = {}) {
  const pod = rawPod({ notes: { 'gang-size': '2', ...notes }, metadata: { labels } });
  Object.assign(pod.metadata.annotations, annotations);
  return toPodSpec(pod);
}

const completion = (index) => ({ 'batch.kubernetes.io/job-completion-index': `${index}` });
const ordinal = (index) => ({ 'apps.kubernetes.io/pod-index': `${index}` });
const jobSet = (job, index) => ({ 'jobset.sigs.k8s.io/job-global-index': `${job}`, ...completion(index) });
const kubeflow = (type, index) => ({
  'training.kubeflow.org/replica-type': type,
  'training.kubeflow.org/replica-index': `${index}`,
});
/** A leader's ordinal is its group's. */
const lws = (group, index) => ({
  'leaderworkerset.sigs.k8s.io/group-index': `${group}`,
  'leaderworkerset.sigs.k8s.io/worker-index': `${index}`,
  ...ordinal(index || group),
});

it.each([
  ['an indexed Job', [0, 2, 10].map(completion)],
  ['a StatefulSet', [0, 2, 10].map(ordinal)],
  ['a JobSet', [jobSet(0, 0), jobSet(0, 500), jobSet(1, 0), jobSet(1, 1)]],
  ['a PyTorchJob', [kubeflow('master', 0), kubeflow('worker', 1), kubeflow('worker', 2)]],
  ['a LeaderWorkerSet', [lws(0, 0), lws(0, 1), lws(3, 0), lws(3, 1)]],
])('ranks the pods of %s in order', (_, pods) => {
  const ranks = pods.map((labels) => member(labels).rank);
  ranks.slice(1).forEach((rank, before) => expect(rank).toBeGreaterThan(ranks[before]));
});

it("gives rank 0 to a PyTorchJob's first worker, as there may be no master", () => {
  expect(member(kubeflow('worker', 0)).rank).toBe(0);
});

it('reads an index from an annotation too, and passes over one that is no number', () => {
  expect(member({}, {}, completion(7)).rank).toBe(7);
  expect(['', 'x', '-1', '1e3'].map((index) => member(completion(index)).rank)).toEqual(Array(4).fill(undefined));
});

it('makes a gang of each group of a LeaderWorkerSet, unless it is named or its minimum spans groups', () => {
  const size = { 'leaderworkerset.sigs.k8s.io/size': '2' };
  const gangs = [lws(0, 0), lws(0, 1), lws(1, 1)].map((labels) => member(labels, {}, size).gang);
  expect(gangs).toEqual(['group-0', 'group-0', 'group-1']);
  expect(member(lws(1, 1), { gang: 'all' }, size).gang).toBe('all');
  expect(member(lws(1, 1), { 'gang-size': '4' }, size).gang).toBeUndefined();
});
