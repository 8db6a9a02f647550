import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../../src/config/load.js';
import { parseSnapshot } from '../../../src/simulator/input/snapshot.js';
import { claim, deviceClass, devices, GPU, slice, some, using } from '../../e2e/harness/devices.js';
import { member, object } from '../../kube/adoption/workloads.js';
import { report, usage } from '../scenarios.js';

const node = { kind: 'Node', metadata: { name: 'n' }, status: { allocatable: { cpu: '4', pods: '110' } } };
const pod = (name, cpu, spec = {}, annotations = {}, status = {}) => ({
  kind: 'Pod',
  metadata: { name, namespace: 'team', annotations, creationTimestamp: '2024-03-01T09:00:00Z' },
  spec: { containers: [{ name: 'c', resources: { requests: { cpu } } }], restartPolicy: 'Never', ...spec },
  status,
});
const parse = (items, more = {}) =>
  parseSnapshot(JSON.stringify({ items }), 'c.json', { seed: 1, usage, duration: 600_000, ...more });

describe('a snapshot', () => {
  it('keeps bound pods where they are, and starts the pending ones as batch pods end', () => {
    const workload = parse([
      node,
      pod('service', '1', { nodeName: 'n', restartPolicy: 'Always' }),
      pod('running', '3', { nodeName: 'n' }, { 'bobbin.io/queue': 'a' }),
      pod('pending', '3', {}, { 'bobbin.io/queue': 'b' }),
      pod('blocked', '4', {}, { 'bobbin.io/queue': 'b' }),
      pod('foreign', '1', { schedulerName: 'other' }),
      pod('done', '4', { nodeName: 'n' }, {}, { phase: 'Succeeded' }),
    ]);
    const left = workload.tasks[1].remaining / 1000;
    expect(left).toBeLessThan(600);
    expect(workload.assumptions).toContain('Left out: 1 pod ended or being deleted.');
    expect(report(workload).runs[0]).toMatchObject({
      seconds: expect.closeTo(left + 600),
      counts: { unmanaged: 1 },
      queues: [
        { name: 'root.a', pods: 1, finished: 1, neverStarted: 0, wait: null },
        { name: 'root.b', pods: 2, finished: 1, neverStarted: 1, wait: { max: left } },
      ],
    });
  });

  it('reads adopted keys on its pods, owners and PodGroups, and names the kinds that it lacks', () => {
    const text = 'queues: [{ name: a }, { name: b }]\nadopt: { from: [kueue, volcano], schedulerNames: [volcano] }';
    const adoption = parseConfig(`apiVersion: bobbin.io/v1\n${text}`, 'c.yaml').settings;
    const job = object('batch/v1', 'Job', 'j', { parallelism: 2 }, { labels: { 'kueue.x-k8s.io/queue-name': 'a' } });
    const group = object(
      'scheduling.volcano.sh/v1beta1',
      'PodGroup',
      'g',
      { queue: 'b', minMember: 3 },
      { namespace: 'team' },
    );
    const pods = [
      { ...pod('p', '1'), metadata: member(job, 'p') },
      pod('q', '1', { schedulerName: 'volcano' }, { 'scheduling.k8s.io/group-name': 'g' }),
    ];
    const whole = parse([node, ...pods, job, group], { adoption });
    expect(whole.tasks.map(({ pod }) => pod)).toMatchObject([
      { queue: 'a', gangSize: 2, schedulerName: 'bobbin' },
      { queue: 'b', gangSize: 3, schedulerName: 'bobbin' },
    ]);
    expect(whole.assumptions.join()).not.toContain('Left out');
    expect(parse([node, ...pods], { adoption }).assumptions).toContain(
      'Left out: what owners and PodGroups say of 2 pods; add jobs.batch,podgroups.scheduling.volcano.sh to the snapshot.',
    );
  });

  it('selects namespaces by their labels if it has them, and says so if not', () => {
    const term = { topologyKey: 'zone', labelSelector: {}, namespaceSelector: { matchLabels: { tier: 'prod' } } };
    const near = pod('p', '1', {
      affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
    });
    const namespace = (name, tier) => ({ kind: 'Namespace', metadata: { name, labels: { tier } } });
    const [{ pod: read }] = parse([node, near, namespace('shop', 'prod'), namespace('team', 'dev')]).tasks;
    expect(read.relations.affinity).toEqual([{ topologyKey: 'zone', peers: { labels: [], namespaces: ['shop'] } }]);
    const without = parse([node, near]);
    expect(without.tasks[0].pod.relations).toBeUndefined();
    expect(without.assumptions.at(-1)).toContain('affinity by namespace labels of 1 pod');
  });

  it.each([
    [undefined, 'has no list of items'],
    [[node], 'holds no pods'],
    [[node, null], 'items[1]: has no kind'],
    [[node, node], 'items[1]: the Node "n" is listed twice'],
    [[{ ...pod('p', '1'), spec: {} }], 'the Pod "team/p" has no spec.containers'],
    [[pod('p', '1', { priority: '5' })], 'spec.priority that is not a whole number'],
    [[pod('p', '1', { schedulingGates: 3 })], 'is not as the API server writes one'],
  ])('refuses %j', (items, message) => {
    expect(() => parse(items)).toThrow(message);
  });
});

it('refuses a list of too many items before it builds them', () => {
  expect(() => parse(Array(1_000_001).fill({}))).toThrow('c.json: items has more than 1,000,000 entries');
});

describe("a snapshot's devices", () => {
  const claimOf = (name, count) => ({ ...claim(name, some(count)), metadata: { name, namespace: 'team' } });
  const user = (name) => pod(name, '1', using(name).spec, { 'bobbin.io/queue': 'a' });
  const plain = [node, user('p'), user('q')];
  const whole = [claimOf('p', 2), ...plain, claimOf('q', 'All'), slice('n', 3), deviceClass()];
  const read = (items, mappings = []) =>
    parseSnapshot(JSON.stringify({ items }), 'c.json', {
      seed: 1,
      usage,
      duration: 600_000,
      devices: { mappings, limited: [] },
    });

  it('make pods take turns, with no config', () => {
    const workload = read(whole);
    expect([workload.nodes[0].allocatable[GPU], ...workload.tasks.map(({ pod }) => pod.size[GPU])]).toEqual([3, 2, 3]);
    expect(report(workload).runs[0].seconds).toBeCloseTo(1200);
  });

  it.each([
    ['the snapshot lacks claims or slices', plain, devices],
    ['the snapshot lacks claims or slices', [...plain, slice('n', 3)], devices],
  ])('are left out if %s', (cause, items, mappings) => {
    const workload = read(items, mappings);
    expect(workload.assumptions.at(-1)).toContain(`that 2 pods would take through ResourceClaims, as ${cause}`);
    expect(report(workload).runs[0].seconds).toBeCloseTo(600);
  });

  it.each([
    [claimOf('c', '2'), 'a count is not a whole number'],
    [{ ...claimOf('c', 1), apiVersion: 'resource.k8s.io/v1beta1' }, 'its apiVersion is not resource.k8s.io/v1'],
    [{ ...slice('m', 1), spec: {} }, 'is not as the API server writes one'],
    [claimOf('p', 1), 'the ResourceClaim "team/p" is listed twice'],
  ])('must be well formed: %#', (item, message) => {
    expect(() => read([...whole, item])).toThrow(message);
  });
});
