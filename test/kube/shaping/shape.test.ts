import fc from 'fast-check';
import { expect, it } from 'vitest';
import { fits } from '../../../src/core/values/resources.js';
import { toPodSpec } from '../../../src/kube/objects/pod.js';
import { promotionPatch } from '../../../src/kube/shaping/promotion.js';
import { shape } from '../../../src/kube/shaping/shape.js';
import { container, rawPod, sidecar } from '../objects/builders.js';

const opportunistic = (spec) => rawPod({ notes: { class: 'opportunistic' }, ...spec });
const ranges = (...limits) => [{ spec: { limits } }];
const full = { cpu: '2', memory: '1Gi' };

it('writes explicit zeros, records the originals, limits memory and leaves devices', () => {
  const gpu = { 'nvidia.com/gpu': '1' };
  const { pod, warnings } = shape(opportunistic({ containers: [container('main', { ...full, ...gpu }, gpu)] }), []);
  expect(pod.spec!.containers[0].resources).toEqual({
    requests: { cpu: '0', memory: '0', ...gpu },
    limits: { memory: '1Gi', ...gpu },
  });
  expect(pod.metadata!.annotations!['bobbin.io/requests']).toBe('{"main":{"cpu":"2","memory":"1Gi"}}');
  expect(warnings).toEqual([expect.stringMatching(/container main .* 1Gi/)]);
});

it.each([
  ["the pod's request", [container('bare'), container('main', { memory: '3Gi' })], [], '3Gi'],
  ['a default', [container('bare')], [], '1Gi'],
  [
    "what the pod's maximum leaves",
    [container('bare'), container('main', full)],
    ranges({ type: 'Pod', max: { memory: '1.5Gi' } }),
    '512Mi',
  ],
])('limits a container that says nothing of memory to %s', (_, containers, limits, memory) => {
  expect(shape(opportunistic({ containers }), limits).pod.spec!.containers[0].resources!.limits).toEqual({ memory });
});

it.each([
  [
    [
      { type: 'Container', min: { cpu: '100m' } },
      { type: 'Container', min: { cpu: '300m' } },
    ],
    300,
  ],
  [[{ type: 'Container', maxLimitRequestRatio: { cpu: '3' } }], 667],
  [[{ type: 'Pod', min: { cpu: '700m' } }], 700],
  [[{ type: 'Container', min: { cpu: '5' } }], 2000],
])('goes down to the floor of %j, and never up', (limits, cpu) => {
  const { pod } = shape(opportunistic({ containers: [container('main', full, full)] }), ranges(...limits));
  expect(toPodSpec(pod)).toMatchObject({ request: { cpu }, size: { cpu: 2000 } });
});

it.each([container('main', full, { cpu: '1' }), container('main', { cpu: '-1' })])(
  'leaves an invalid pod for the API server to refuse (%#)',
  (main) => {
    const given = opportunistic({ containers: [main] });
    expect(shape(given, []).pod).toEqual(given);
  },
);

it("gives containers their requests back, in order, up to the pod's floor", () => {
  const containers = [...'abcde'].map((name) => container(name, { cpu: '1' }));
  const { pod } = shape(opportunistic({ containers }), ranges({ type: 'Pod', min: { cpu: '2500m' } }));
  expect(pod.spec!.containers.map(({ resources }) => resources!.requests!.cpu)).toEqual(['1', '1', '500m', '0', '0']);
});

it('records no more than the limit, when a copy has a lower one', () => {
  const { pod } = shape(opportunistic({ containers: [container('main', full, full)] }), []);
  pod.spec!.containers[0].resources!.limits!.cpu = '1';
  expect(toPodSpec(shape(pod, []).pod).size.cpu).toBe(1000);
});

it('keeps the size, changes nothing the second time, and is undone by promotion', () => {
  const maybe = <T>(...values: T[]) => fc.constantFrom(undefined, ...values);
  const requests = fc.record({ cpu: maybe('0', '250m', '2'), memory: maybe('0', '100M', '1Gi') });
  const list = (prefix, make) =>
    fc
      .array(fc.tuple(requests, fc.boolean(), fc.constantFrom(...make)), {
        minLength: prefix === 'c' ? 1 : 0,
        maxLength: 3,
      })
      .map((all) => all.map(([asked, limited, build]: any, at) => build(prefix + at, asked, limited ? asked : {})));
  const specs = fc.record({
    containers: list('c', [container]),
    initContainers: list('i', [container, sidecar]),
    resources: maybe(undefined, undefined, { requests: { cpu: '20' } }, { requests: { memory: '20Gi' } }),
  });
  const item = fc.record({
    type: fc.constantFrom('Container', 'Pod'),
    min: maybe<object>({ cpu: '100m' }, { memory: '64Mi' }),
    maxLimitRequestRatio: maybe<object>({ cpu: '3' }, { memory: '1.5' }),
  });
  let promotions = 0;
  const property = fc.property(specs, fc.array(item, { maxLength: 2 }), (spec, items) => {
    const given = opportunistic(spec);
    const { pod } = shape(given, ranges(...items));
    expect(given).toEqual(opportunistic(spec));
    const { size, request, class: podClass } = toPodSpec(pod);
    expect([size, podClass]).toEqual([toPodSpec(given).size, 'opportunistic']);
    expect(fits(request, size)).toBe(true);
    expect(shape(pod, ranges(...items))).toEqual({ pod, warnings: [] });

    const patch = promotionPatch(pod);
    if (!patch) return;
    promotions++;
    const promoted = structuredClone(pod);
    for (const [key, changes] of Object.entries(patch.spec)) {
      for (const { name, resources } of changes) {
        Object.assign(promoted.spec![key].find((each) => each.name === name).resources.requests, resources.requests);
      }
    }
    expect(toPodSpec(promoted).class).toBe('guaranteed');
    expect(fits(toPodSpec(promoted).size, size)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
  expect(promotions).toBeGreaterThan(100);
});
