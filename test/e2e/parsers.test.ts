import fc from 'fast-check';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { barrier } from '../../src/core/values/constraints.js';
import { toNodeSpec } from '../../src/kube/objects/node.js';
import { toPodSpec } from '../../src/kube/objects/pod.js';
import { toSelector } from '../../src/kube/objects/selector.js';
import { stampAnnotations } from '../../src/kube/objects/stamp.js';
import { VolumeIndex } from '../../src/kube/objects/volumes.js';
import { parseQuantity } from '../../src/kube/quantity.js';
import { ApiError, pathOf } from './harness/api-client.js';
import { ControlPlane } from './harness/control-plane.js';
import type { Daemon } from './harness/daemon.js';
import { HAS } from './harness/features.js';
import { isBound, node, pod } from './harness/objects.js';
import { until } from './harness/polling.js';

const seed = Number(process.env.SEED ?? 1);
const sample = <T>(arbitrary: fc.Arbitrary<T>, numRuns: number) => fc.sample(arbitrary, { seed, numRuns });
const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const textOf = (letters: string, maxLength: number) => fc.string({ unit: fc.constantFrom(...letters), maxLength });
const each = <T, R>(items: T[], act: (item: T, index: number) => Promise<R>) => Promise.all(items.map(act));

let plane: ControlPlane;
let scheduler: Daemon | undefined;
beforeAll(async () => {
  plane = await ControlPlane.start();
});
afterAll(() => plane?.stop());
afterEach(() => scheduler?.kill());

/** What the API server makes of an object, or undefined if it finds it malformed or invalid. */
async function accepted(object, dryRun = true) {
  try {
    return await plane.api.create(object, { dryRun });
  } catch (error) {
    if (error instanceof ApiError && [400, 422].includes(error.status)) return undefined;
    throw error;
  }
}

/** Started once a test's nodes exist, so that no verdict comes from a cache that is behind. */
function startScheduler() {
  const flags = ['--leader-elect=false', '--secure-port=0', '--kube-api-qps=1000', '--kube-api-burst=1000'];
  scheduler = plane.launch('kube-scheduler', [`--kubeconfig=${plane.kubeconfig}`, ...flags]);
}

/** Whether kube-scheduler binds each pod or gives up on it. */
function binds(pods: any[]): Promise<boolean[]> {
  return until(
    'a verdict on every pod',
    async () => {
      const listed = await plane.api.list('/api/v1/namespaces/default/pods');
      const now = pods.map(({ metadata }) => listed.find((other) => other.metadata.name === metadata.name));
      return now.every((one) => isBound(one) || toPodSpec(one).verdict) ? now.map(isBound) : undefined;
    },
    { interval: 500, timeout: 150_000 },
  );
}

/** Fails a sample that has too few of either verdict to show anything. */
function expectBothVerdicts(verdicts: unknown[], least = 10) {
  expect(verdicts.filter(Boolean).length).toBeGreaterThanOrEqual(least);
  expect(verdicts.filter((verdict) => !verdict).length).toBeGreaterThanOrEqual(least);
}

describe('quantities', () => {
  const suffix = fc.constantFrom(...' n u m k M G T P E Ki Mi Gi Ti Pi Ei K ki e3 E-2 e+11 e-12 e i mi B'.split(' '));
  const digits = textOf('0123456789', 7);
  const quantity = fc.oneof(
    fc
      .tuple(fc.constantFrom('', '', '', '+', '-', ' '), digits, fc.constantFrom('', '.'), digits, suffix)
      .map((parts) => parts.join('')),
    // Short, because the API server works out a long exponent in full.
    textOf('0129.+-eEimkKMP x', 4),
  );

  /** The API server answers with a whole number and a suffix, or else with the text as it was sent. */
  function canonicalAmount(resource: string, text: string): number {
    const [, whole, fraction = '', unit] = /^\+?(\d*)(?:\.(\d*))?(.*)$/.exec(text)!;
    const binary = unit.endsWith('i');
    const power = /^[eE]./.test(unit) ? +unit.slice(1) : 3 * ('num kMGTPE'.indexOf(unit || ' ') - 3);
    const shift = (binary ? 0 : power) - fraction.length + (resource === 'cpu' ? 3 : 0);
    const count = BigInt(whole + fraction) * (binary ? 1024n ** BigInt(' KMGTPE'.indexOf(unit[0])) : 1n);
    const scale = 10n ** BigInt(Math.abs(shift));
    return Number(shift < 0 ? (count + scale - 1n) / scale : count * scale);
  }

  it('are accepted, refused and rounded as the API server does', async () => {
    const texts = [...new Set([...sample(quantity, 700), '.', '+', 'Ki', 'Pi', '.Ei', 'e-9', 'e-10', '1.G', '-0'])];
    const answers = await each(texts, (text) => accepted(pod('q', { cpu: text, memory: text })));
    const differences = texts.flatMap((text, index) =>
      ['cpu', 'memory'].flatMap((resource) => {
        const ours = parseQuantity(resource, text) ?? -1;
        const theirs = answers[index]?.spec.containers[0].resources.requests[resource];
        // Bobbin refuses a suffix or a sign with no number, where the API server may read zero.
        if (ours < 0 && theirs === '0' && !/^\s*[+-]?\.?\d/.test(text)) return [];
        if (theirs === undefined || ours < 0)
          return (theirs === undefined) === ours < 0 ? [] : [{ text, ours, theirs }];
        // Past its largest suffix the API server writes a quantity wrongly, so only the verdict is compared there.
        const alike = ours >= 2 ** 63 || ours === canonicalAmount(resource, theirs);
        return alike ? [] : [{ text, ours, theirs }];
      }),
    );
    expect(differences).toEqual([]);
    expectBothVerdicts(answers, 100);
  });
});

describe('selectors', () => {
  const key = fc.constantFrom('a', 'example.com/b', 'constructor');
  const value = fc.constantFrom('', 'x', '1', '07', '10', '9223372036854775808');
  const requirement = fc.oneof(
    fc.record({
      key,
      operator: fc.constantFrom('In', 'NotIn'),
      values: fc.array(value, { minLength: 1, maxLength: 3 }),
    }),
    fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
    fc.record({ key, operator: fc.constantFrom('Gt', 'Lt'), values: fc.tuple(value) }),
  );
  const byName = fc.record({ operator: fc.constantFrom('In', 'NotIn'), own: fc.boolean() });
  const terms = fc.array(
    fc.record({ matchExpressions: fc.array(requirement, { maxLength: 2 }), byName: maybe(byName) }),
    { minLength: 1, maxLength: 3 },
  );
  const labels = fc.dictionary(key, value, { noNullPrototype: true });
  const effect = fc.constantFrom('NoSchedule', 'NoExecute', 'PreferNoSchedule');
  const taintKey = fc.constantFrom('t', 'node.kubernetes.io/unschedulable');
  const taintValue = fc.constantFrom('', 'x');
  const toleration = fc.oneof(
    fc.record({ key: maybe(taintKey), operator: fc.constant('Exists'), effect: maybe(effect) }),
    fc.record({ key: taintKey, operator: maybe(fc.constant('Equal')), value: taintValue, effect: maybe(effect) }),
  );
  const affinity = (selector) => ({ nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: selector } });
  const selectorFor = (name: string, generated) => ({
    nodeSelectorTerms: generated.map(({ matchExpressions, byName }) => ({
      matchExpressions,
      matchFields: byName && [{ key: 'metadata.name', operator: byName.operator, values: [byName.own ? name : 'z'] }],
    })),
  });

  // An older API server lets bad values in, and its kube-scheduler then matches the term with no node.
  it.runIf(HAS.affinityValueChecks)('keep a term exactly when the API server finds it valid', async () => {
    const wild = fc.record({
      key,
      operator: fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt', 'in', ''),
      values: fc.array(fc.oneof(textOf('aZ1-_. +', 3), fc.constantFrom('a'.repeat(63), 'a'.repeat(64))), {
        maxLength: 2,
      }),
    });
    const selectors = sample(wild, 300).map((one) => ({ nodeSelectorTerms: [{ matchExpressions: [one] }] }));
    const valid = await each(selectors, (one) => accepted(pod('s', { spec: { affinity: affinity(one) } })));
    expect(selectors.filter((one) => toSelector(one).length > 0)).toEqual(selectors.filter((_, at) => valid[at]));
    expectBothVerdicts(valid);
  });

  it('admit a pod to a node exactly when kube-scheduler does', async () => {
    const scene = fc.record({
      labels,
      taints: fc.array(fc.record({ key: taintKey, value: taintValue, effect }), { maxLength: 1 }),
      unschedulable: fc.constantFrom(false, false, false, true),
      nodeSelector: fc.oneof(fc.constant({}), fc.constant({}), fc.dictionary(key, value, { maxKeys: 1 })),
      required: maybe(terms),
      ofVolume: fc.oneof(fc.constant(undefined), maybe(terms)),
      tolerations: fc.array(toleration, { maxLength: 3 }),
    });
    const volumes = new VolumeIndex();
    const cases = await each(sample(scene, 200), async (one, index) => {
      const name = `match-${index}`;
      const { taints, unschedulable, tolerations } = one;
      const host = await plane.api.create(node(name, { labels: one.labels, spec: { taints, unschedulable } }));
      if (one.ofVolume) await createBoundVolume(name, selectorFor(name, one.ofVolume), volumes);
      const spec = {
        nodeSelector: { ...one.nodeSelector, 'kubernetes.io/hostname': name },
        affinity: one.required && affinity(selectorFor(name, one.required)),
        volumes: one.ofVolume && [{ name: 'data', persistentVolumeClaim: { claimName: name } }],
        tolerations,
      };
      const created = await plane.api.create(pod(name, { spec }));
      return { one, created, ours: !barrier(toPodSpec(created, volumes).constraints, toNodeSpec(host)) };
    });
    startScheduler();
    const theirs = await binds(cases.map(({ created }) => created));
    expect(cases.filter(({ ours }, at) => ours !== theirs[at]).map(({ one, ours }) => ({ ours, ...one }))).toEqual([]);
    expectBothVerdicts(theirs, 25);
    await plane.api.delete('/api/v1/namespaces/default/pods', { gracePeriodSeconds: 0 });
  });

  async function createBoundVolume(name: string, required, volumes: VolumeIndex) {
    const common = { accessModes: ['ReadWriteOnce'] };
    const volume = await plane.api.create({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name },
      spec: { ...common, capacity: { storage: '1Gi' }, local: { path: '/data' }, nodeAffinity: { required } },
    });
    const claim = await plane.api.create({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
      spec: { ...common, resources: { requests: { storage: '1Gi' } }, volumeName: name },
    });
    volumes.setVolume(volume);
    volumes.setClaim(claim);
  }
});

describe("a pod's size", () => {
  const requests = fc.record({
    cpu: maybe(fc.constantFrom('0', '100m', '0.2505', '1', '1500u', '2e0')),
    memory: maybe(fc.constantFrom('0', '1.5Gi', '100M', '1500m', '0.3Ki', '12e6')),
  });
  // Only a kubelet that can resize reports these.
  const reported = HAS.resize ? maybe(requests) : fc.constant(undefined);
  const container = fc.record({ requests, sidecar: fc.boolean(), actual: reported, allocated: reported });
  // Until a plain init container can be resized, its status can only repeat its requests.
  const initContainer = container.map((one) =>
    one.sidecar || HAS.initContainerResize
      ? one
      : { ...one, actual: one.actual && one.requests, allocated: one.allocated && one.requests },
  );
  const shape = fc.record({
    containers: fc.array(container, { minLength: 1, maxLength: 3 }),
    initContainers: fc.array(initContainer, { maxLength: 3 }),
    podLevel: fc.oneof(fc.constant(undefined), fc.constantFrom(undefined, { cpu: '20' }, { memory: '20.5Gi' })),
    overhead: fc.boolean(),
    resize: fc.constantFrom(undefined, 'Deferred', 'Infeasible'),
  });

  it('is what kube-scheduler counts, to the millicore and the byte', async () => {
    const overhead = { podFixed: { cpu: '250m', memory: '500m' } };
    const runtime = { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', metadata: { name: 'heavy' } };
    await plane.api.create({ ...runtime, handler: 'heavy', overhead });
    const shapes = sample(shape, 60);
    // Each pod runs on a node with one millicore and one byte to spare, if Bobbin is right about its size.
    const names = await each(shapes, async (one, index) => {
      const name = `size-${index}`;
      const specs = (list: string) =>
        one[list].map(({ requests, sidecar }, at) => ({
          name: `${list[0]}${at}`,
          image: 'pause',
          resources: { requests },
          restartPolicy: list === 'initContainers' && sidecar ? 'Always' : undefined,
        }));
      const statuses = (list: string) =>
        one[list].map(({ actual, allocated }, at) => ({
          name: `${list[0]}${at}`,
          resources: actual && { requests: actual },
          allocatedResources: allocated,
        }));
      const spec = {
        nodeName: name,
        containers: specs('containers'),
        initContainers: specs('initContainers'),
        resources: one.podLevel && { requests: one.podLevel },
        runtimeClassName: one.overhead ? 'heavy' : undefined,
      };
      const status = {
        containerStatuses: statuses('containers'),
        initContainerStatuses: statuses('initContainers'),
        conditions: one.resize && [{ type: 'PodResizePending', status: 'True', reason: one.resize }],
      };
      const created = await plane.api.create(pod(name, { spec }));
      const { cpu = 0, memory = 0 } = toPodSpec(await plane.api.patch(`${pathOf(created)}/status`, { status })).size;
      await plane.api.create(node(name, { cpu: `${cpu + 1}m`, memory: `${memory + 1}` }));
      return name;
    });
    startScheduler();
    const probe = async (suffix: string, cpu: string, memory: string) => {
      const on = (name: string) => ({ cpu, memory, spec: { nodeSelector: { 'kubernetes.io/hostname': name } } });
      return binds(await each(names, (name) => plane.api.create(pod(`${name}-${suffix}`, on(name)))));
    };
    const [overCpu, overMemory] = await Promise.all([probe('cpu', '2m', '0'), probe('memory', '0', '2')]);
    const exact = await probe('exact', '1m', '1');
    expect(shapes.filter((_, at) => overCpu[at] || overMemory[at] || !exact[at])).toEqual([]);
  });
});

describe('annotations', () => {
  it('take as a preferred node exactly the names that a node can have', async () => {
    const long = ['a'.repeat(253), 'a'.repeat(254)];
    const names = [...new Set([...sample(textOf('aab1-._Zé', 5), 300), ...long])].filter(Boolean);
    const valid = await each(names, (name) => accepted({ apiVersion: 'v1', kind: 'Node', metadata: { name } }));
    const ours = names.filter((preferNodes) => !toPodSpec(pod('p', { preferNodes })).flaw);
    expect(ours).toEqual(names.filter((_, at) => valid[at]));
    expectBothVerdicts(valid);
  });

  it('read the same after the API server has stored them, and so do the stamps made from them', async () => {
    const likely = fc.constantFrom('opportunistic', ' guaranteed\n', 'none', '4', '0', '007', 'a,b', '');
    const written = maybe(fc.oneof(likely, fc.string({ unit: 'grapheme' }), fc.string({ unit: 'binary-ascii' })));
    const keys = ['queue', 'class', 'app', 'user', 'nodePolicy', 'gangSize', 'preferNodes'];
    const options = sample(fc.record(Object.fromEntries(keys.map((key) => [key, written]))), 100);
    const flaws = await each(options, async (one, index) => {
      const sent = pod(`noted-${index}`, { ...one, spec: { schedulerName: 'bobbin' } });
      const [before, after] = [toPodSpec(sent), toPodSpec(await plane.api.create(sent))];
      for (const key of ['queue', 'class', 'app', 'statedUser', 'nodePolicy', 'gangSize', 'preferNodes', 'flaw']) {
        expect(after[key]).toEqual(before[key]);
      }
      const stamp = { queue: 'root.a', class: after.class, user: after.statedUser ?? after.user, app: after.app };
      const metadata = { name: after.name, annotations: stampAnnotations(stamp) };
      await plane.api.request('POST', `${pathOf(sent)}/binding`, { metadata, target: { name: 'somewhere' } });
      expect(toPodSpec(await plane.api.get(sent))).toMatchObject({ stamp, flaw: undefined });
      return after.flaw;
    });
    expectBothVerdicts(flaws, 3);
  });
});
