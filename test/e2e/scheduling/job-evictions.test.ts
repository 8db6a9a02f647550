import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, expect, it } from 'vitest';
import { KubeCluster } from '../../../src/kube/api/kube-cluster.js';
import { loadKubeConfig } from '../../../src/kube/api/kubeconfig.js';
import { PodWrites } from '../../../src/kube/api/pod-writes.js';
import { WriteQueue } from '../../../src/kube/api/write-queue.js';
import { systemClock } from '../../../src/runtime/clock.js';
import { holdsRoom, node, pathOf, pod, until } from '../harness/index.js';
import { eventually, useStage } from './stage.js';
import { job } from './workloads.js';

// OpenShift turns this plugin on. It asks more of whoever edits an owner reference.
const apiServerArgs = ['--enable-admission-plugins=OwnerReferencesPermissionEnforcement'];
const stage = await useStage({ controllerManager: true, apiServerArgs });
const { cluster } = stage;
const { api } = cluster;

const TRACKING = 'batch.kubernetes.io/job-tracking';
/** Twice the time for which the Job controller gathers changes before it acts on them. */
const SYNC = 2000;
const ONCE = { backoffLimit: 0 };
const failOnAnyCode = { action: 'FailJob', onExitCodes: { operator: 'NotIn', values: [0] } };
const onDisruption = (action) => ({ action, onPodConditions: [{ type: 'DisruptionTarget', status: 'True' }] });

const statusOf = async (one) => (await api.get(one)).status;
const live = async (prefix) => (await cluster.pods(prefix)).filter(({ metadata }) => !metadata.deletionTimestamp);
const terminating = async (prefix) => (await cluster.pods(prefix)).filter(({ metadata }) => metadata.deletionTimestamp);

/** As a kubelet reports a container that has ended. */
function exit(one, exitCode) {
  const containerStatuses = [{ name: 'main', image: 'pause', state: { terminated: { exitCode } } }];
  return api.patch(`${pathOf(one)}/status`, {
    status: { phase: exitCode ? 'Failed' : 'Succeeded', containerStatuses },
  });
}

async function running(prefix, count) {
  const started = async () => (await live(prefix)).filter(({ status }) => status.phase === 'Running');
  await eventually(started).toHaveLength(count);
  return started();
}

async function expectUnharmed(jobs) {
  for (const each of jobs) {
    const { failed, failedIndexes, conditions = [] } = await statusOf(each);
    const harm = { failed, failedIndexes: failedIndexes || undefined, conditions };
    expect(harm, each.metadata.name).toEqual({ conditions: [] });
  }
}

const completes = (one) =>
  eventually(async () => (await statusOf(one)).conditions?.map(({ type }) => type)).toContain('Complete');

async function expectToComplete(jobs) {
  for (const each of jobs) {
    await completes(each);
    expect((await statusOf(each)).failed).toBeUndefined();
  }
}

describe('a Job whose pods Bobbin evicts', () => {
  it('counts no failure of a reclaim, whatever its limits and policies, and runs again', async () => {
    const borrower = { queue: 'borrower' };
    const indexed = { completionMode: 'Indexed', backoffLimitPerIndex: 0, maxFailedIndexes: 0 };
    const policy = (...rules) => ({ ...ONCE, podFailurePolicy: { rules } });
    const ofJobSet = job('job-of-set', 2, borrower, { ...ONCE, completionMode: 'Indexed' });
    ofJobSet.spec.template.metadata.labels['jobset.sigs.k8s.io/jobset-name'] = 'set';
    const jobs = [
      job('job-default', 8, borrower),
      job('job-once', 1, borrower, ONCE),
      job('job-restarts', 1, { ...borrower, spec: { restartPolicy: 'OnFailure' } }, ONCE),
      job('job-per-index', 2, borrower, indexed),
      job('job-waits-fail-index', 1, borrower, { ...indexed, ...policy(onDisruption('FailIndex')) }),
      job('job-exit-code', 1, borrower, policy(failOnAnyCode)),
      job('job-condition', 1, borrower, policy(onDisruption('FailJob'))),
      job('job-gang', 2, { ...borrower, gangSize: 'auto' }, ONCE),
      ofJobSet,
      job('job-waits-plain', 1, borrower, { ...ONCE, podReplacementPolicy: 'Failed' }),
      job('job-waits-ruled', 1, borrower, policy(onDisruption('Count'), failOnAnyCode)),
    ];
    const count = 21;
    const queues = [
      { name: 'borrower', capacity: '0%' },
      { name: 'owner', capacity: '100%' },
    ];
    await stage.open({
      nodes: [node('node', { cpu: count })],
      config: { reclaim: { enabled: true, grace: '500ms' }, queues },
      kubelet: { removeAfter: () => Infinity },
    });
    await cluster.create(jobs);
    await running('job', count);

    const [claimant] = await cluster.create(pod('claimant', { queue: 'owner', cpu: count }));
    await eventually(() => terminating('job')).toHaveLength(count);
    await eventually(() => live('job')).toHaveLength(count - 3);
    await sleep(SYNC);
    expect(await live('job-waits'), 'no replacement while the pod may still run').toEqual([]);
    const victims = await terminating('job');
    await Promise.all(victims.map((victim) => exit(victim, 143)));
    await eventually(() => live('job')).toHaveLength(count);
    await sleep(SYNC);
    await expectUnharmed(jobs);

    await cluster.delete(victims);
    await cluster.finish(await stage.whenBound(claimant));
    await Promise.all((await running('job', count)).map((each) => exit(each, 0)));
    await expectToComplete(jobs);
  });

  it('counts no failure of an opportunistic pod that is shed, and still counts a real one', async () => {
    const config = { metricsInterval: '250ms', opportunistic: { warmUp: '0' }, queues: [{ name: 'a' }] };
    await stage.open({ nodes: [node('node', { cpu: 10, memory: '10Gi' })], config });
    await stage.place(pod('service', { queue: 'a', cpu: 10 }));
    await cluster.usage.set('node', { cpu: 1, memory: '1Gi' });
    const [spare] = await cluster.create(job('spare', 1, { queue: 'a', class: 'opportunistic' }, ONCE));
    await running('spare', 1);

    await cluster.usage.set('node', { cpu: 9.9, memory: '1Gi' });
    await eventually(() => stage.bobbin.metric('bobbin_evictions_total', { reason: 'node-hot' })).toBe(1);
    await eventually(async () => (await live('spare')).filter((each) => !holdsRoom(each))).toHaveLength(1);
    await expectUnharmed([spare]);

    await exit((await live('spare'))[0], 1);
    await eventually(() => statusOf(spare)).toMatchObject({ failed: 1 });
  });
});

describe("an eviction of a Job's pod that is cut short", () => {
  const real = new KubeCluster(() => loadKubeConfig(cluster.plane.kubeconfig));
  afterAll(() => real.close());

  /** Evicts the pod with Bobbin's own writes. `meanwhile` runs once, just before the named call, and may end the term. */
  function evict({ metadata }, call, meanwhile) {
    let [leads, isDue] = [true, true];
    const interposed = new Proxy(real, {
      get:
        (_, name) =>
        async (...args) => {
          if (name === call && isDue) {
            isDue = false;
            await meanwhile(() => (leads = false));
          }
          return real[name](...args);
        },
    });
    const context = { cluster: interposed, clock: systemClock, random: Math.random, queue: new WriteQueue() };
    return new PodWrites({ ...context, mayWrite: () => leads, onAttempt() {} }).evict(metadata);
  }

  async function start(name, more = {}) {
    const [created] = await cluster.create(job(name, 1, { spec: { nodeName: 'node' } }, { ...ONCE, ...more }));
    return [created, ...(await running(name, 1))];
  }

  const isTracked = async (one) => (await api.get(one)).metadata.finalizers?.includes(TRACKING);

  const CASES = {
    async 'the Job adopts the pod between the writes'() {
      const [slow, victim] = await start('slow');
      const adopted = () => until('the Job to adopt the pod', () => isTracked(victim));
      expect((await evict(victim, 'evict', adopted)).outcome).toBe('done');
      await eventually(async () => (await running('slow', 1))[0].metadata.uid).not.toBe(victim.metadata.uid);
      await expectUnharmed([slow]);
    },

    async 'the pod exits with 0 once it is told to stop'() {
      const [stopped, victim] = await start('stopped');
      expect((await evict(victim, '', undefined)).outcome).toBe('done');
      await exit(victim, 0);
      const [replacement] = await running('stopped', 1);
      await expectUnharmed([stopped]);
      await exit(replacement, 0);
      await cluster.delete(victim);
      await expectToComplete([stopped]);
    },
  };

  async function isRefused(kind, more) {
    const workload = `shielded-${kind}`;
    const [shielded, victim] = await start(workload, more);
    const spec = { minAvailable: 1, selector: { matchLabels: { workload } } };
    await cluster.create({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name: workload }, spec });
    expect((await evict(victim, '', undefined)).outcome).toBe('refused');
    expect(await isTracked(victim)).toBe(true);
    await exit(victim, 0);
    await expectToComplete([shielded]);
    expect(await cluster.pods(workload)).toHaveLength(1);
  }

  /** The stage's own Bobbin is the next leader. */
  async function succeedsAfterACrash(kind, more) {
    const [left, victim] = await start(`left-${kind}`, more);
    expect((await evict(victim, 'untrack', (stop) => stop())).outcome).toBe('abandoned');
    await exit(victim, 0);
    // The Job may have begun a replacement. Kubernetes 1.30 counts that as failed when it completes the Job.
    await completes(left);
    expect((await statusOf(left)).succeeded).toBe(1);
  }

  async function endsBefore(call, exitCode, kind, more) {
    const [ended, victim] = await start(`ends-${kind}-${exitCode}-${call.toLowerCase()}`, more);
    expect((await evict(victim, call, () => exit(victim, exitCode))).outcome).toBe('gone');
    await eventually(async () => (await statusOf(ended))[exitCode ? 'failed' : 'succeeded']).toBeDefined();
    expect((await api.get(victim)).metadata.deletionTimestamp, 'its logs are kept').toBeUndefined();
  }

  // The cases share one stage, since each spends its time waiting for the Job controller.
  it('loses no result, hides no failure and hangs no Job', async () => {
    const removeAfter = ({ metadata }) => (metadata.name.startsWith('stopped') ? Infinity : 0);
    await stage.open({ nodes: [node('node')], kubelet: { removeAfter } });
    await Promise.all([
      ...Object.entries(CASES).map(([name, run]) => run().catch((cause) => Promise.reject(new Error(name, { cause })))),
      ...Object.entries({ plain: {}, waiting: { podReplacementPolicy: 'Failed' } }).flatMap(([kind, more]) => [
        isRefused(kind, more),
        succeedsAfterACrash(kind, more),
        ...['getPod', 'untrack', 'evict'].flatMap((call) => [0, 1].map((code) => endsBefore(call, code, kind, more))),
      ]),
    ]);
  });
});
