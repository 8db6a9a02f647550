import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { constraintsOf } from '../../src/core/values/constraints.js';
import { NOBODY, relationsOf } from '../../src/core/values/relations.js';
import { Cache } from '../../src/kube-scheduler/cache.js';
import { feasibleNodes, verdictOf } from '../../src/kube-scheduler/filters.js';
import { nodeOf, podOf } from '../core/builders.js';
import { nodesFor, verdictFor } from '../oracle/plugins.js';

const some = <T>(item: fc.Arbitrary<T>, maxLength = 2) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant<T[]>([]) }, fc.array(item, { minLength: 1, maxLength }));
const maybe = <T>(item: fc.Arbitrary<T>) => fc.oneof(fc.constant(undefined), item);
const whole = (min: number, max: number) => fc.integer({ min, max });

const key = fc.constantFrom('a', 'b', 'constructor');
const value = fc.constantFrom('', '1', '2');
const labels = fc.record({ a: value, b: value }, { requiredKeys: [] });
const requirement = (...operators) =>
  fc.record({ key, operator: fc.constantFrom(...operators), values: fc.tuple(value) });
const ofLabels = fc.array(requirement('In', 'NotIn', 'Exists', 'DoesNotExist'), { maxLength: 1 });
const selector = fc.array(fc.array(requirement('In', 'NotIn', 'Exists', 'Gt', 'Lt'), { maxLength: 2 }), {
  maxLength: 3,
});
const namespace = fc.constantFrom('x', 'y');
const taint = fc.record({
  key: fc.constantFrom('t', 'node.kubernetes.io/unschedulable'),
  value: fc.constant(''),
  effect: fc.constant('NoSchedule'),
});
const peers = fc.oneof(
  {
    weight: 9,
    arbitrary: fc.record({ labels: ofLabels, namespaces: fc.subarray(['x', 'y']), namespaceSelector: maybe(ofLabels) }),
  },
  fc.constant(NOBODY),
);
const term = { peers, topologyKey: key };
const policies = { honorsSelectors: fc.boolean(), honorsTaints: fc.boolean() };
const pod = fc.record({
  namespace,
  labels,
  constraints: fc.tuple(some(selector, 1), some(taint), some(selector, 1)).map((parts) => constraintsOf(...parts)),
  relations: fc
    .record({
      ports: some(fc.record({ protocol: fc.constantFrom('TCP', 'UDP'), ip: value, port: whole(1, 2) })),
      affinity: some(fc.record(term)),
      antiAffinity: some(fc.record(term), 1),
      spread: fc.array(fc.record({ ...term, ...policies, maxSkew: whole(1, 2), minDomains: whole(1, 3) }), {
        maxLength: 2,
      }),
    })
    .map(relationsOf),
  terminatesAt: fc.constantFrom(undefined, undefined, 1),
});

const cluster = fc.record({
  nodes: fc.array(fc.record({ labels, taints: some(taint, 1) }), { minLength: 3, maxLength: 5 }),
  placed: fc.array(fc.tuple(pod, whole(0, 4), fc.constantFrom('stays', 'stays', 'stays', 'leaves')), { maxLength: 12 }),
  namespaces: fc.tuple(labels, labels),
  newcomers: fc.array(pod, { minLength: 8, maxLength: 8 }),
});

describe('the model kube-scheduler', () => {
  it('finds the nodes and gives the verdict that the oracle does', { timeout: 120_000 }, () => {
    const verdicts: string[] = [];
    const agrees = fc.property(cluster, (drawn) => {
      const nodes = drawn.nodes.map((rest, index) => nodeOf(`n${index}`, 4, rest));
      const pods = drawn.placed.map(([rest, at], index) => podOf(`p${index}`, 1, { ...rest, nodeName: `n${at}` }));
      const namespaces = new Map(drawn.namespaces.map((each, index) => ['xy'[index], each]));
      const cache = new Cache();
      for (const [name, each] of namespaces) cache.namespaces.set(name, each);
      // Some nodes come before their pods, and some after.
      for (const node of nodes.slice(0, 2)) cache.setNode(node);
      for (const each of pods) cache.place(each, each.nodeName!);
      for (const node of nodes) cache.setNode(node);
      const staying = pods.filter(({ uid }, index) => drawn.placed[index][2] === 'stays' || !cache.forget(uid));

      const snapshot = { nodes, pods: staying, namespaces };
      for (const newcomer of drawn.newcomers.map((rest) => podOf('new', 1, rest))) {
        expect(feasibleNodes(cache, newcomer)).toEqual(nodesFor(newcomer, snapshot));
        verdicts.push(verdictOf(cache, newcomer, () => 'pass'));
        expect(verdicts.at(-1)).toBe(verdictFor(newcomer, snapshot, 'pass'));
      }
    });
    fc.assert(agrees, { seed: 1, numRuns: 1000 });
    const reasons = verdicts.flatMap((verdict) =>
      verdict
        .slice(0, -1)
        .split(/[:,] \d+ /)
        .slice(1),
    );
    expect(new Set(reasons).size, 'every filter has refused a node, and some node has passed').toBe(12);
  });
});
