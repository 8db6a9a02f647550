import { expect, it } from 'vitest';
import { membershipOf } from '../../../src/kube/objects/application.js';
import { toPodSpec } from '../../../src/kube/objects/pod.js';
import { rawPod, stamps } from './builders.js';

const flink = (type, component) => ({ type: `flink-${type}-kubernetes`, app: 'f', component });
const airflow = { dag_id: 'd', run_id: 'r', kubernetes_pod_operator: 'True' };
const job = { apiVersion: 'batch/v1', kind: 'Job', name: 'train', uid: '0123456789', controller: true };

it.each([
  [{ 'spark-app-selector': 's', 'spark-role': 'driver', 'sparkoperator.k8s.io/app-name': 'pi' }, 'spark/s', 'driver'],
  [{ 'spark-app-selector': 's', 'spark-role': 'executor', ...airflow }, 'spark/s', 'worker'],
  [{ 'sparkoperator.k8s.io/app-name': 'pi', 'spark-role': 'driver' }, 'spark/pi', 'driver'],
  [{ 'ray.io/cluster': 'r', 'ray.io/node-type': 'head' }, 'ray/r', 'driver'],
  [{ 'ray.io/cluster': 'r', 'ray.io/node-type': 'worker' }, 'ray/r', 'worker'],
  [flink('native', 'jobmanager'), 'flink/f', 'driver'],
  [flink('standalone', 'taskmanager'), 'flink/f', 'worker'],
  [{ 'training.kubeflow.org/job-name': 'k', 'training.kubeflow.org/job-role': 'master' }, 'kubeflow/k', undefined],
  [{ 'training.kubeflow.org/job-name': 'k', 'training.kubeflow.org/job-role': 'launcher' }, 'kubeflow/k', undefined],
  [{ 'jobset.sigs.k8s.io/jobset-name': 'j' }, 'jobset/j', undefined],
  [{ 'workflows.argoproj.io/workflow': 'w' }, 'argo/w', undefined],
  [airflow, 'airflow/d/r', undefined],
  [{ dag_id: 'd', kubernetes_executor: 'True' }, 'airflow/d', undefined],
  [{ app: 'web', component: 'jobmanager', dag_id: 'd' }, 'job/train/01234567', undefined],
])('%j belongs to %s as %s', (labels, app, role) => {
  expect(membershipOf({ labels, ownerReferences: [job] })).toEqual({ app, role });
});

it('prefers the controlling owner, and falls back on the pod', () => {
  const other = { ...job, name: 'other', controller: false };
  expect(membershipOf({ ownerReferences: [other, job] }).app).toBe('job/train/01234567');
  expect(membershipOf({ name: 'p' }).app).toBe('pod/p');
});

const owner = (kind, name, controller = true) => ({ kind, name, uid: `${kind}-uid-1234`.toLowerCase(), controller });
const owned = (owners, labels?, more?) => toPodSpec(rawPod({ metadata: { labels, ownerReferences: owners }, ...more }));
const hash = { 'pod-template-hash': '5d4f8' };
const lws = { 'leaderworkerset.sigs.k8s.io/name': 'llm' };

it.each([
  ['ReplicaSet', 'my-web-5d4f8', hash, 'deployment/my-web', 'ReplicaSet'],
  ['ReplicaSet', 'my-web', hash, 'replicaset/my-web/replicas', 'ReplicaSet'],
  ['ReplicaSet', 'my-web-5d4f8', {}, 'replicaset/my-web-5d4f8/replicas', 'ReplicaSet'],
  ['StatefulSet', 'llm', lws, 'lws/llm', 'LeaderWorkerSet'],
  ['StatefulSet', 'llm-0', lws, 'lws/llm', 'LeaderWorkerSet'],
  ['StatefulSet', 'db', {}, 'statefulset/db/stateful', 'StatefulSet'],
])('a pod of the %s %s with %j belongs to %s', (kind, name, labels, app, controller) => {
  expect(owned([owner(kind, name)], labels)).toMatchObject({ app, controller, namesApp: undefined });
});

it.each([
  ['ReplicaSet', 'web-5d4f8', hash, 'replicaset/web-5d4f8/replicas', 'deployment/web'],
  ['StatefulSet', 'llm-0', lws, 'statefulset/llm-0/stateful', 'lws/llm'],
  ['ReplicaSet', 'web-5d4f8', hash, 'chosen', 'chosen'],
  ['ReplicaSet', 'web-5d4f8', hash, 'replicaset/other-5d4f8/replicas', 'replicaset/other-5d4f8/replicas'],
])('on a pod of the %s %s with %j, the stamp %s is read as %s', (kind, name, labels, stamped, app) => {
  const bound = { nodeName: 'n', notes: { ...stamps(), 'charged-app': stamped } };
  expect(owned([owner(kind, name)], labels, bound)).toMatchObject({ app, stamp: { app } });
});

it('knows the pod that owns a pod, unless something else controls it', () => {
  const [pod, loose] = [owner('Pod', 'notebook'), owner('Pod', 'notebook', false)];
  const owners = [[pod], [owner('Secret', 's', false), loose], [loose, job], []];
  expect(owners.map((each) => owned(each).ownerUid)).toEqual([pod.uid, pod.uid, undefined, undefined]);
  expect(owned([pod], {}, { notes: { app: 'own' } })).toMatchObject({ app: 'own', namesApp: true });
});
