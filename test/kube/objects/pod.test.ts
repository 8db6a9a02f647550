import { describe, expect, it } from 'vitest';
import { toPodSpec } from '../../../src/kube/objects/pod.js';
import { container, rawPod, stamps } from './builders.js';

const NOON = '2030-01-01T12:00:00Z';
const noon = Date.parse(NOON);
const objectsIn = (value): object[] =>
  typeof value === 'object' && value ? [value, ...Object.values(value).flatMap(objectsIn)] : [];
const required = (...nodeSelectorTerms) => ({
  nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
});

describe('toPodSpec', () => {
  it.each([NOON, new Date(NOON)])('reads identity and state, with times as text or Dates (%#)', (time) => {
    const pod = rawPod({
      notes: { 'evict-at': NOON },
      priority: 7,
      preemptionPolicy: 'Never',
      serviceAccountName: 'etl',
      schedulingGates: [{ name: 'bobbin.io/turn' }, { name: 'other' }],
      status: { phase: 'Failed' },
    });
    Object.assign(pod.metadata, { resourceVersion: '42', creationTimestamp: time, deletionTimestamp: time });
    expect(toPodSpec(pod)).toMatchObject({
      ...{ uid: 'u1', version: 42, createdAt: noon, terminatesAt: noon, priority: 7, user: 'team/etl' },
      ...{ neverPreempts: true, gated: true, foreignGate: true, warned: true, finished: 'failed' },
    });
  });

  it.each([
    [
      { activeDeadlineSeconds: 60, terminationGracePeriodSeconds: 5, status: { startTime: NOON } },
      [60_000, 5000, noon],
    ],
    [{ activeDeadlineSeconds: 60, terminationGracePeriodSeconds: 0 }, [60_000, 0, undefined]],
    [{ activeDeadlineSeconds: 60, schedulerName: 'other', nodeName: 'a' }, [60_000, 30_000, undefined]],
    [{ terminationGracePeriodSeconds: 5, status: { startTime: NOON } }, [undefined, 5000, undefined]],
    [
      { activeDeadlineSeconds: 9e12, terminationGracePeriodSeconds: 9e12 },
      [2_147_483_647_000, 2_147_483_647_000, undefined],
    ],
    [{ notes: { 'time-limit': '1h' } }, [undefined, 30_000, undefined]],
  ])('takes a time limit only from the field that the kubelet enforces: %j', (parts, expected) => {
    const { timeLimit, grace, acceptedAt } = toPodSpec(rawPod(parts));
    expect([timeLimit, grace, acceptedAt]).toEqual(expected);
  });

  it('shares what like pods have in common, and keeps no part of either', () => {
    const parts = {
      notes: { ...stamps(), 'prefer-nodes': 'a,b' },
      nodeName: 'a',
      nodeSelector: { pool: 'gpu' },
      affinity: required({ matchExpressions: [{ key: 'zone', operator: 'In', values: ['x'] }] }),
      tolerations: [{ key: 'gpu', operator: 'Exists' }],
    };
    const raw = rawPod(parts);
    const [first, second] = [toPodSpec(raw), toPodSpec(rawPod(parts))];
    for (const field of ['size', 'constraints', 'stamp', 'preferNodes']) {
      expect(first[field]).toBeDefined();
      expect(second[field]).toBe(first[field]);
    }
    expect(objectsIn(first).filter((part) => objectsIn(raw).includes(part))).toEqual([]);
  });

  it('turns selectors and tolerations into constraints, without the terms that can meet no node', () => {
    const pod = rawPod({
      nodeSelector: { pool: 'gpu' },
      affinity: required(
        {},
        { matchExpressions: [{ key: 'size', operator: 'Gt', values: ['-1'] }] },
        { matchFields: [{ key: 'metadata.name', operator: 'NotIn', values: ['a'] }] },
      ),
      tolerations: [{ operator: 'Exists' }, { key: 'k', effect: 'NoExecute' }, { effect: 'PreferNoSchedule' }],
    });
    const { selectors, tolerations } = toPodSpec(pod).constraints;
    expect(selectors).toEqual([
      [[{ key: 'pool', operator: 'In', values: ['gpu'] }]],
      [[{ key: '', field: true, operator: 'NotIn', values: ['a'] }]],
    ]);
    expect(tolerations).toEqual([
      { key: '', effect: '' },
      { key: 'k', effect: 'NoExecute', value: '' },
      { key: '', effect: 'PreferNoSchedule', value: '' },
    ]);
  });

  it.each([
    ...['nodeAffinity', 'podAffinity', 'podAntiAffinity'].map((kind) => [
      { affinity: { [kind]: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1 }] } } },
      true,
    ]),
    [{ topologySpreadConstraints: [{ whenUnsatisfiable: 'ScheduleAnyway' }] }, true],
    [{ topologySpreadConstraints: [{ whenUnsatisfiable: 'DoNotSchedule' }], affinity: required() }, undefined],
  ])('sees soft preferences in %j: %s', (parts, soft) => {
    expect(toPodSpec(rawPod(parts)).softPreferences).toBe(soft);
  });

  it.each([
    ['False', 'Unschedulable', 'why'],
    ['False', 'SchedulerError', 'why'],
    ['False', 'SchedulingGated', undefined],
    ['True', undefined, undefined],
  ])('takes a verdict from PodScheduled=%s, %s: %s', (status, reason, verdict) => {
    const conditions = [{ type: 'PodScheduled', status, reason, message: 'why' }];
    expect(toPodSpec(rawPod({ status: { conditions } })).verdict).toBe(verdict);
  });

  it('has started once its last container has', () => {
    const containers = [container('a'), container('b')];
    const startedWith = (...states) =>
      toPodSpec(rawPod({ containers, status: { containerStatuses: states.map((state) => ({ state })) } })).startedAt;
    const early = { terminated: { startedAt: '2030-01-01T11:00:00Z' } };
    expect(startedWith({ running: { startedAt: NOON } }, early)).toBe(noon);
    expect(startedWith(early, { waiting: {} })).toBeUndefined();
    expect(startedWith(early)).toBeUndefined();
  });
});

describe('class and size', () => {
  const two = '{"main":{"cpu":"2"}}';
  const bound = (podClass, notes, cpu = '0', status?) =>
    rawPod({
      nodeName: 'n',
      notes: { ...stamps(podClass), ...notes },
      containers: [container('main', { cpu })],
      status,
    });
  const infeasible = {
    conditions: [{ type: 'PodResizePending', reason: 'Infeasible' }],
    containerStatuses: [{ name: 'main', resources: { requests: { cpu: '0' } } }],
  };

  it.each([
    ['a shaped pod has its original size', bound('opportunistic', { requests: two }), 'opportunistic', 2000],
    ['a stamp outranks the annotation', bound('guaranteed', { class: 'opportunistic' }, '1'), 'guaranteed', 1000],
    ['a guaranteed pod has no originals', bound('guaranteed', { requests: two }, '1'), 'guaranteed', 1000],
    ['restored requests promote', bound('opportunistic', { requests: two }, '2'), 'guaranteed', 2000],
    [
      'an infeasible promotion is none',
      bound('opportunistic', { requests: two }, '2', infeasible),
      'opportunistic',
      2000,
    ],
    ['an unshaped pod is not promoted by default', bound('opportunistic', {}, '1'), 'opportunistic', 1000],
    [
      'a forged record shrinks nothing',
      rawPod({ notes: { class: 'opportunistic', requests: '{"main":{"cpu":"1m"}}' } }),
      'guaranteed',
      1000,
    ],
    [
      'a pod that placed itself is guaranteed',
      rawPod({ nodeName: 'n', notes: { class: 'opportunistic' } }),
      'guaranteed',
      1000,
    ],
    ['an unbound pod has no stamp', rawPod({ notes: stamps('opportunistic') }), 'guaranteed', 1000],
  ])('%s', (_, pod, podClass, cpu) => {
    expect(toPodSpec(pod)).toMatchObject({ class: podClass, size: { cpu } });
  });

  it.each([
    '{',
    'null',
    '7',
    '"x"',
    '[null]',
    '{"main":null}',
    '{"main":{"cpu":"-5"}}',
    '{"main":{"cpu":{}}}',
    '{"main":{"nvidia.com/gpu":"1"}}',
    '{"__proto__":{"cpu":"9"}}',
  ])('ignores the record %s', (requests) => {
    const spec = toPodSpec(bound('opportunistic', { requests }, '1'));
    expect([spec.class, spec.size]).toEqual(['opportunistic', { cpu: 1000, pods: 1 }]);
  });

  it('lets no edit of a stamped pod flaw it or move it to another application', () => {
    const spec = toPodSpec(bound('guaranteed', { 'gang-size': '0', app: 'other' }));
    expect(spec).toMatchObject({ flaw: undefined, app: 'job', stamp: { queue: 'root.a', app: 'job' } });
  });
});
