import { applyPatch } from 'rfc6902';
import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../../src/config/load.js';
import { Scheduler } from '../../../src/core/scheduler.js';
import { decideCreation } from '../../../src/http/webhook/creation.js';
import { toPodSpec } from '../../../src/kube/objects/pod.js';
import { describeRefusal } from '../../../src/telemetry/refusal-text.js';
import { rawPod, stamps } from '../../kube/objects/builders.js';

const HOUR = 3600;
const { settings } = parseConfig(
  `
apiVersion: bobbin.io/v1
placement: [{ namespace: own, queue: teams, perNamespace: { template: { defaultTimeLimit: 1h } } }]
queues:
  - { name: free }
  - { name: capped, maxTimeLimit: 2h }
  - { name: teams, maxTimeLimit: 3h }
  - name: batch
    defaultTimeLimit: 4h
    maxTimeLimit: 1d
    queues: [{ name: a }, { name: quick, maxTimeLimit: 1h }]
`,
  'f.yaml',
);

function admit(given, { others = [] as any[], ready = true } = {}) {
  const scheduler = new Scheduler(settings, () => 0);
  for (const other of others) scheduler.setPod(toPodSpec(other));
  const decision: any = decideCreation(given, false, { scheduler, ready: () => ready, limitRanges: () => [] });
  const pod = structuredClone(given);
  expect(applyPatch(pod, decision.patch ?? []).filter(Boolean)).toEqual([]);
  const refusal = decision.refusal && describeRefusal(decision.refusal);
  return { pod, seconds: pod.spec.activeDeadlineSeconds, refusal, warnings: decision.warnings };
}

const queued = (queue, limit?, rest = {}) =>
  rawPod({ notes: { queue, 'time-limit': limit }, restartPolicy: 'Never', ...rest });
const grace = (terminationGracePeriodSeconds) => ({ terminationGracePeriodSeconds });
const ownedBy = (kind, uid = 'o') => ({ ownerReferences: [{ kind, name: 'o', uid, controller: true }] });
const replica = { metadata: ownedBy('ReplicaSet'), restartPolicy: 'Always' };

describe("a pod's time limit", () => {
  it.each([
    ['its annotation', queued('free', ' 1h 30m\n'), 1.5 * HOUR],
    ['rounded up to a second', queued('free', '1200ms'), 2],
    ['none where nobody gives one', queued('free'), undefined],
    ['the default of an ancestor', queued('a'), 4 * HOUR],
    ['the default, for a blank annotation', queued('a', ' '), 4 * HOUR],
    ['its own rather than the default', queued('a', '1d'), 24 * HOUR],
    ['its field rather than the default', queued('a', undefined, { activeDeadlineSeconds: 5 * HOUR }), 5 * HOUR],
    ['its field where that is shorter', queued('a', '2d', { activeDeadlineSeconds: 60 }), 60],
    ['its annotation where that is shorter', queued('a', '1m', { activeDeadlineSeconds: 2 ** 31 - 1 }), 60],
    ['the max where there is no default', queued('capped'), 2 * HOUR],
    ['the max where the default is longer', queued('quick'), HOUR],
    ["its template's, in a leaf that is yet to be made", rawPod({ metadata: { namespace: 'own' } }), HOUR],
    ['the max, with five minutes of grace', queued('capped', '2h', grace(300)), 2 * HOUR],
    ['what a longer grace leaves of the max', queued('capped', undefined, grace(900)), 2 * HOUR - 600],
    ['the default, where that and a long grace are within the max', queued('a', undefined, grace(HOUR)), 4 * HOUR],
    ['its own with any grace, where there is no max', queued('free', '1s', grace(9e12)), 1],
    ['none for a service, whatever its grace', queued('capped', undefined, { ...replica, ...grace(9e12) }), undefined],
    ['not written on an unmanaged pod', queued(undefined, '1h'), undefined],
  ])('is %s', (_, pod, seconds) => {
    expect(admit(pod)).toMatchObject({ seconds, refusal: undefined });
  });

  it.each([
    [queued('a', '25h'), 'limit of 1d1h is over the maxTimeLimit of queue root.batch.a, which is 1d'],
    [queued('capped', undefined, { activeDeadlineSeconds: 7201 }), 'limit of 2h1s is over'],
    [queued(undefined, '4h', { metadata: { namespace: 'own' } }), 'queue root.teams.own, which is 3h'],
    [
      queued('quick', '1s', grace(365 * 24 * HOUR)),
      'limit of 1s, with what its termination grace of 365d has beyond 5m, is over',
    ],
    [queued('quick', '1h', grace(301)), 'grace of 5m1s'],
    [queued('quick', undefined, grace(HOUR + 300)), 'grace of 1h5m, which counts beyond 5m, leaves it no time under'],
    [queued('free', '90'), 'cannot be "90"; valid: a number with its unit: 90s, 90m or 90h'],
    [queued('free', '0s'), 'above zero'],
    [queued('free', '99999d'), 'at most 24855d'],
    ...['-1h', '01:30:00', 'soon', '1'.repeat(100_000)].map((text) => [queued('free', text), 'such as 90s, 45m']),
  ])('is refused with its cause (%#)', (pod, cause) => {
    expect(admit(pod).refusal).toContain(cause);
  });

  it('draws a warning where the annotation has no effect', () => {
    expect(admit(queued('a', '1h', replica)).warnings).toEqual([expect.stringContaining('is ignored')]);
    const both = queued('a', '1h', { activeDeadlineSeconds: 60 });
    expect(admit(both).warnings).toEqual([expect.stringContaining('is shorter')]);
  });

  it("is left to the leader while Bobbin starts, if it is the queue's", () => {
    const limits = [queued('a'), queued('a', '1h')].map((pod) => admit(pod, { ready: false }).seconds);
    expect(limits).toEqual([undefined, HOUR]);
  });
});

it.each([
  ['ReplicaSet', 'Always', undefined, undefined],
  ['StatefulSet', 'Always', undefined, undefined],
  ['ReplicationController', 'Always', undefined, undefined],
  ['CloneSet', 'Always', undefined, HOUR],
  ['RayCluster', 'Never', undefined, HOUR],
  ['Deployment', 'Never', undefined, HOUR],
  [undefined, 'Always', 24 * HOUR, HOUR],
  ['Job', 'OnFailure', 4 * HOUR, HOUR],
])("a %s's pod that restarts %s gets %s s from its queue, and %s s by asking", (kind, restartPolicy, ...expected) => {
  const rest = { metadata: kind && ownedBy(kind), restartPolicy };
  expect([queued('a', undefined, rest), queued('a', '1h', rest)].map((pod) => admit(pod).seconds)).toEqual(expected);
});

describe('a worker that names no queue', () => {
  const spark = (role) => ({ 'spark-app-selector': 's', 'spark-role': role });
  const driver = (metadata, rest) =>
    rawPod({
      notes: { ...stamps(), 'charged-queue': 'root.batch.a', 'charged-app': 'spark/s' },
      metadata: { uid: 'd', labels: spark('driver'), ...metadata },
      nodeName: 'n',
      ...rest,
    });
  const workers = [{ labels: spark('executor') }, ownedBy('Pod', 'd')].map((metadata) => rawPod({ metadata }));

  it.each([
    ["the default of its driver's queue", driver({}, { activeDeadlineSeconds: HOUR }), 4 * HOUR],
    ["its driver's limit where that is longer", driver({}, { activeDeadlineSeconds: 9 * HOUR }), 9 * HOUR],
    ['no more than the max', driver({}, { activeDeadlineSeconds: 99 * HOUR }), 24 * HOUR],
    ['none if its driver is a service', driver(ownedBy('ReplicaSet'), { restartPolicy: 'Always' }), undefined],
  ])('takes %s', (_, leader, seconds) => {
    for (const worker of workers) {
      const { pod } = admit(worker, { others: [leader] });
      expect([toPodSpec(pod).queue, pod.spec.activeDeadlineSeconds]).toEqual(['root.batch.a', seconds]);
    }
  });
});

describe('called again', () => {
  const edited = (annotations, spec = {}) => {
    const { pod } = admit(queued('a'));
    Object.assign(pod.metadata.annotations, annotations);
    Object.assign(pod.spec, spec);
    const { seconds, pod: again, warnings } = admit(pod);
    expect(warnings).toEqual([]);
    return [seconds, again.metadata.annotations['bobbin.io/queue-time-limit']];
  };

  it("works out afresh a limit that was the queue's", () => {
    expect(edited({})).toEqual([4 * HOUR, '4h']);
    expect(edited({ 'bobbin.io/time-limit': '8h' })).toEqual([8 * HOUR, undefined]);
    expect(edited({ 'bobbin.io/queue': 'capped' })).toEqual([2 * HOUR, '2h']);
    expect(edited({ 'bobbin.io/queue': 'free' })).toEqual([undefined, undefined]);
  });

  it('keeps a limit that a later webhook has set', () => {
    expect(edited({}, { activeDeadlineSeconds: 60 })).toEqual([60, undefined]);
  });
});
