import { readFileSync } from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import type { Refusal } from '../../src/core/values/refusal.js';
import { amountText } from '../../src/telemetry/amount-text.js';
import { REFUSAL_KINDS } from '../../src/telemetry/refusal-kinds.js';
import { describeRefusal } from '../../src/telemetry/refusal-text.js';
import { remedyFor } from '../../src/telemetry/remedy-text.js';

const limit = { queue: 'root.eng.ml', partition: '', resource: 'cpu', asked: 1500, used: 9000, limit: 10_000 };
const survey = { nodes: 9, selector: 0, taint: 0, tooSmall: {}, full: {}, reserved: 0, busy: 0, unmeasured: 0 };
const valid = ['root.a', 'root.b'];
const until = Date.parse('2026-03-01T12:00:05.250Z');
const apart = { kind: 'anti-affinity', subject: 'job=x', topologyKey: 'kubernetes.io/hostname', nodes: 3 } as const;
const port = { kind: 'host-port', subject: '80/TCP', nodes: 1 } as const;
const zonal = (kind) => ({ kind, subject: 'job=x', topologyKey: 'zone', nodes: 2 });
const barred = (...ties): Refusal => ({ kind: 'no-room', survey: { ...survey, full: { cpu: 1 }, ties } });

// prettier-ignore
const CASES: [refusal: Refusal, message: string, remedy: string][] = [
  [{ kind: 'not-ready' }, 'not ready', '/readyz'],
  [{ kind: 'gone' }, 'deleted', 'create the pod again'],
  [{ kind: 'bad-annotation', annotation: 'bobbin.io/gang-size', value: '0', valid: '1 to 10000' }, 'bobbin.io/gang-size cannot be "0"; valid: 1 to 10000', 'correct'],
  [{ kind: 'too-large', resource: 'memory', limit: 2 ** 50 }, 'at most 1Pi', 'less memory'],
  [{ kind: 'no-queue', valid: [] }, 'no queue is open to its namespace', 'defaultQueue'],
  [{ kind: 'unknown-queue', queue: 'c', valid }, 'queue "c" does not exist; valid queues: root.a, root.b', 'bobbin.io/queue'],
  [{ kind: 'ambiguous-queue', queue: 'c', valid }, 'more than one queue is named "c"', 'full path'],
  [{ kind: 'parent-queue', queue: 'root', valid }, 'queue root is a parent', 'leaf'],
  [{ kind: 'stopped-queue', queue: 'root.c', valid }, 'root.c is stopped', 'state: running'],
  [{ kind: 'forbidden-queue', queue: 'root.c', namespace: 'web', valid }, 'namespace web may not submit to queue root.c', 'add web'],
  [{ kind: 'too-many-queues', queue: 'root.teams', limit: 50 }, 'limit of 50 queues', 'limit'],
  [{ kind: 'max-time-limit', queue: 'root.a', asked: 90_061_000, limit: 5_400_000 }, 'limit of 1d1h1m1s is over the maxTimeLimit of queue root.a, which is 1h30m', 'activeDeadlineSeconds to 5400'],
  [{ kind: 'time-limit-unwritten', limit: 60_000, ofQueue: true }, "its queue's time limit of 1m", 'activeDeadlineSeconds: 60'],
  [{ kind: 'foreign-gate' }, 'scheduling gate', 'spec.schedulingGates'],
  [{ kind: 'foreign-gate', by: { system: 'kueue', gate: 'a/b' } }, 'kueue still holds the pod', 'wait for kueue'],
  [{ kind: 'no-owner', owner: 'PodGroup a' }, 'PodGroup a, which does not exist', 'create it'],
  [{ kind: 'no-owner', owner: 'JobSet a', unreadable: 'jobsets.x' }, 'cannot read jobsets.x', 'install the CRD'],
  [{ kind: 'no-claim', name: 'gpu', isTemplate: false }, 'ResourceClaim "gpu" does not exist', 'the ResourceClaim exists'],
  [{ kind: 'no-claim', name: 'gpu', isTemplate: true }, 'from the template "gpu"', 'ResourceClaimTemplate'],
  [{ kind: 'unmanaged' }, 'matches no placement rule', 'restore the placement rule'],
  [{ kind: 'unmanaged', schedulerName: 'old' }, 'its scheduler "old" is not', 'restore schedulerName'],
  [{ kind: 'backoff', until, lapses: 2, verdict: 'no\nports' }, '2 turns, so it backs off until 2026-03-01T12:00:05Z; kube-scheduler said: "no\\nports"', 'fix'],
  [{ kind: 'start-backoff', until, failures: 2, startError: { reason: 'ErrImagePull', message: 'not\nfound' } }, 'evicted 2 times, so it backs off until 2026-03-01T12:00:05Z; the kubelet said: "ErrImagePull: not found"', 'the image'],
  [{ kind: 'queue-max', ...limit, resource: 'nvidia.com/gpu', asked: 2, used: 16, limit: 16 }, 'queue root.eng.ml is at its max: nvidia.com/gpu 16 of 16 in use, this pod asks for 2', 'nvidia.com/gpu 2 to be freed'],
  [{ kind: 'queue-max', ...limit, asked: 12_000 }, 'can never fit queue root.eng.ml: it asks for cpu 12, and the max is 10', 'ask for at most cpu 10, or raise the max of root.eng.ml to cpu 12'],
  [{ kind: 'queue-max', ...limit, starved: 'reclaim-off' }, 'but reclaim is off', 'reclaim.enabled: true'],
  [{ kind: 'opportunistic-max', ...limit, partition: 'gpu' }, '(partition gpu) is at its opportunistic max: cpu 9 of 10', 'free cpu 0.5'],
  [{ kind: 'headroom-held', ...limit, holder: 'a/big', held: 1000 }, 'holds cpu 1 under its max for a/big', 'a/big to start'],
  [{ kind: 'user-limit', ...limit, user: 'ann' }, 'user "ann" is at the user limit', 'userLimitFactor'],
  [{ kind: 'app-max', ...limit, app: 'etl' }, 'application "etl" is at the maxPerApp', 'free cpu 0.5'],
  [{ kind: 'app-max', ...limit, app: 'etl', limit: 1000 }, 'can never fit the maxPerApp', 'at most cpu 1,'],
  [{ kind: 'driver-share', ...limit }, 'cpu 9 of 10 in use, this pod asks for 1.5', 'maxDriverShare'],
  [{ kind: 'driver-share', ...limit, ofUsableNodes: true }, 'maxDriverShare of the nodes that this one may use', 'maxDriverShare'],
  [{ kind: 'app-minimum', ...limit }, 'cpu 9 of 10 in use, this application asks for 1.5', 'bobbin.io/app-minimum'],
  [{ kind: 'driver-waits', queue: 'root.a', driver: 'a/head' }, 'its driver a/head has not started', 'a/head to start'],
  [{ kind: 'deadlock', drivers: 4, reclaims: false }, '4 drivers leave too little of the nodes', 'reclaim.enabled: true'],
  [{ kind: 'gang-incomplete', size: 4, present: 1, controller: 'StatefulSet' }, 'podManagementPolicy: Parallel', '3 more pods'],
  [{ kind: 'gang-incomplete', size: 4, present: 2, controller: 'Job' }, "above the Job's parallelism", '2 more pods'],
  [{ kind: 'paused-queue', queue: 'root.a' }, 'queue root.a is paused', 'state: running on root.a'],
  [{ kind: 'budget-unknown', queue: 'root.a' }, 'until Bobbin has read its saved history', 'log'],
  [{ kind: 'budget-spent', ...limit, period: 'week', renewsAt: until, whenSpent: 'hold' }, 'cpu 10 hours a week, and starts nothing until it renews at 2026-03-01T12:00:05Z', 'raise the budget'],
  [{ kind: 'budget-short', ...limit, period: 'week', renewsAt: until }, 'needs cpu 1.5 hours, and the budget of queue root.eng.ml has 1 left', 'wait, give it a shorter'],
  [{ kind: 'budget-short', ...limit, period: 'month', renewsAt: until, asked: 11_000 }, 'can never fit the budget', 'shorter time limit'],
  [{ kind: 'max-running-apps', queue: 'root.a', running: 5, limit: 4 }, '5 of 4 running', '2 applications'],
  [{ kind: 'gang-incomplete', size: 4, present: 3 }, '3 of 4 pods present', 'create 1 more pod '],
  [{ kind: 'gang-too-large', size: 8, queue: 'root.a', shortfall: { ...limit, asked: 16_000 } }, 'gang of 8 can never fit queue root.a: it asks for cpu 16, and the limit is 10', 'root.a'],
  [{ kind: 'gang-too-large', size: 8 }, 'cannot be packed', 'add nodes'],
  [{ kind: 'gang-no-room', size: 8, seated: 5, starved: 'observe-only' }, 'room for 5 of its gang of 8', 'observeOnly: false'],
  [{ kind: 'gang-no-room', size: 8, seated: 5, reserved: { nodes: 4, first: ['a', 'b', 'c'] } }, 'of 8; it has reserved on a, b, c and 1 more', 'add nodes'],
  [{ kind: 'gang-broken', size: 8, arrived: 7 }, 'only 7 of its gang of 8', 'gangs.bindTimeout'],
  [{ kind: 'no-node', survey: { ...survey, nodes: 0 } }, 'there are no nodes', 'add a node'],
  [{ kind: 'no-node', survey: { ...survey, taint: 2, tooSmall: { memory: 7 } } }, 'of 9 nodes, 7 too small in memory, 2 tainted or cordoned', 'ask for less memory, tolerate the taints'],
  [{ kind: 'no-room', survey: { ...survey, full: { pods: 3, cpu: 5 }, reserved: 1 } }, '5 short of free cpu, 3 short of free pod slots, 1 reserved', 'add nodes'],
  [{ kind: 'no-room', survey: { ...survey, unmeasured: 9 } }, '9 without a fresh usage sample', 'metrics.k8s.io'],
  [{ kind: 'no-room', survey: { ...survey, busy: 9 } }, '9 too busy', 'admitBelow'],
  [barred(apart), '3 nodes have room; anti-affinity to `job=x` rules out all 3; of 9 nodes, 1 short of free cpu', 'loosen its anti-affinity, or add nodes'],
  [barred(port), '1 node has room; host port 80/TCP rules out that node;', 'use another host port'],
  [barred(zonal('spread'), port), '3 nodes have room; spread of `job=x` by zone rules out 2', 'loosen its spread'],
  [barred(apart, zonal('affinity'), port), '6 nodes have room; anti-affinity to `job=x` rules out 3, affinity to `job=x` by zone rules out 2 and 1 more', 'loosen'],
  [barred({ ...zonal('repelled'), subject: '' }), "another pod's anti-affinity by zone rules out all 2", 'finish, or add nodes'],
  [{ kind: 'no-node', survey: { ...survey, ties: [zonal('spread')] } }, 'spread of `job=x` by zone rules out all 2', 'label the nodes with its topologyKey'],
  [{ kind: 'reserved', node: 'n1', ties: [port] }, 'waits for room there; 1 node has room; host port 80/TCP rules out that node', 'another host port'],
  [{ kind: 'gang-no-room', size: 8, seated: 3, ties: [apart] }, 'gang of 8; 3 nodes have room; anti-affinity', 'loosen its anti-affinity'],
  [{ kind: 'gang-too-large', size: 8, ties: [apart] }, 'cannot be packed; 3 nodes have room; anti-affinity', 'loosen its anti-affinity'],
  [{ kind: 'backoff', until, lapses: 1, barred: 2, starved: 'reclaim-off' }, 'in 1 turn, so it keeps off 2 nodes until 2026-03-01T12:00:05Z', 'ResourceClaim'],
  [{ kind: 'locality', level: 'node', until }, 'until 2026-03-01T12:00:05Z for room on its preferred nodes', 'same rack'],
  [{ kind: 'window', window: 'w', start: 0, end: until, nodes: 2, others: 3 }, 'closes 2 nodes that it could use until 2026-03-01T12:00:05Z; it cannot start on the other 3', 'wait for window w to end'],
  [{ kind: 'window', window: 'w', start: 0, end: until, nodes: 1, stay: 'time-limit', isEndless: true }, 'would not end between two of its occurrences', 'lower its time limit'],
  [{ kind: 'reserved', node: 'n1', shortfall: limit, starved: 'no-victims', shields: ['budget', 'min-run-time'] }, 'reserved node n1, and waits for room there: cpu 9 of 10', 'disruption budgets, minRunTime'],
  [{ kind: 'reclaiming', node: 'n1', victims: 1, deadline: until }, '1 pod must leave, with notice until 2026-03-01T12:00:05Z', 'wait'],
  [{ kind: 'turn', queue: 'root.a' }, 'turn in queue root.a', 'priority'],
  [{ kind: 'turn', queue: 'root.a', onTrial: 'a/p' }, 'one at a time, now a/p', 'Events'],
  [{ kind: 'not-offered', offered: 100 }, 'offered 100 nodes', 'percentageOfNodesToScore'],
];

describe('a refusal as text', () => {
  it.each(CASES)('gives the numbers and the remedy of $kind (%#)', (refusal, message, remedy) => {
    expect(describeRefusal(refusal)).toContain(message);
    expect(remedyFor(refusal)).toContain(remedy);
  });

  it('says no more than the rule, where that excludes every node', () => {
    const refusal: Refusal = { kind: 'no-room', survey: { ...survey, nodes: 3, ties: [apart] } };
    expect(describeRefusal(refusal)).toBe('3 nodes have room; anti-affinity to `job=x` rules out all 3');
  });

  it('has a case for every kind', () => {
    expect(new Set(CASES.map(([{ kind }]) => kind))).toEqual(new Set(REFUSAL_KINDS));
  });

  it('reads the same at any time', () => {
    onTestFinished(() => void vi.useRealTimers());
    const at = (time: number) => {
      vi.setSystemTime(time);
      return CASES.map(([refusal]) => describeRefusal(refusal) + remedyFor(refusal));
    };
    expect(at(until - 4000)).toEqual(at(until + 1e9));
  });

  it('cuts a long list of queues, and says by how much', () => {
    const many = Array.from({ length: 1000 }, (_, index) => `root.q${index}`);
    expect(describeRefusal({ kind: 'no-queue', valid: many })).toMatch(/root\.q7 and 992 more$/);
  });

  it('stays short and on one line whatever a user wrote', () => {
    const long = 'a\n'.repeat(100_000);
    const refusals: Refusal[] = [
      { kind: 'unknown-queue', queue: long, valid: Array(50).fill('q'.repeat(200)) },
      { kind: 'bad-annotation', annotation: 'bobbin.io/class', value: long, valid: 'guaranteed' },
      { kind: 'backoff', until, lapses: 1, verdict: long },
      { kind: 'user-limit', ...limit, user: long },
      barred(...Array(50).fill({ ...apart, subject: 'a'.repeat(9000), topologyKey: 'b'.repeat(300) })),
    ];
    for (const refusal of refusals) expect(describeRefusal(refusal)).toMatch(/^.{50,800}$/);
  });

  it('is explained in the manual, kind by kind', () => {
    const manual = readFileSync(new URL('../../docs/troubleshooting.md', import.meta.url), 'utf8');
    const reasons = manual.split(/^## /m).find((section) => section.startsWith('Reasons'));
    const listed = [...reasons!.matchAll(/^\| `([a-z-]+)` +\|/gm)].map((match) => match[1]);
    expect(listed.sort()).toEqual(REFUSAL_KINDS.toSorted());
  });
});

it.each([
  ['cpu', 0.1 + 0.2, '0.3'],
  ['cpu', 0.001, '0.001'],
  ['memory', 0, '0'],
  ['memory', 1.5 * 2 ** 30, '1.5Gi'],
  ['hugepages-2Mi', 2 ** 29, '512Mi'],
  ['nvidia.com/gpu', 2048, '2048'],
])('writes %s %d as %s', (resource, amount, text) => {
  expect(amountText(resource, amount)).toBe(text);
});
