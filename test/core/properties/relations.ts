// Few labels, namespaces and domains, so that pods drawn apart still meet.
import fc from 'fast-check';
import type { Requirement } from '../../../src/core/values/constraints.js';
import { NOBODY, relationsOf } from '../../../src/core/values/relations.js';
import { HOST, ZONE } from '../builders.js';

const upTo = <T>(maxLength: number, item: fc.Arbitrary<T>) => fc.array(item, { minLength: 1, maxLength });
const job = fc.constantFrom('x', 'x', 'y', 'z');

export const namespace = fc.constantFrom('ns', 'ns', 'ns', 'other');
export const labels = fc.record({ job, tier: fc.constant('web') }, { requiredKeys: [] });
export const namespaceLabels = fc.record({ team: fc.constantFrom('red', 'blue') }, { requiredKeys: [] });
export const zoneLabel = fc.constantFrom({ [ZONE]: 'a' }, { [ZONE]: 'a' }, { [ZONE]: 'b' }, { [ZONE]: 'c' }, {});

const requirement: fc.Arbitrary<Requirement> = fc.oneof(
  { weight: 6, arbitrary: job.map((value) => ({ key: 'job', operator: 'In' as const, values: [value] })) },
  fc.constantFrom<Requirement[]>(
    { key: 'job', operator: 'In', values: ['x', 'y'] },
    { key: 'job', operator: 'NotIn', values: ['x'] },
    { key: 'job', operator: 'NotIn', values: ['y'] },
    { key: 'tier', operator: 'Exists', values: [] },
    { key: 'tier', operator: 'DoesNotExist', values: [] },
  ),
);
const selector = fc.oneof({ weight: 6, arbitrary: fc.tuple(requirement) }, fc.array(requirement, { maxLength: 2 }));
const topologyKey = fc.constantFrom(HOST, ZONE);

const scope = fc.oneof(
  { weight: 2, arbitrary: fc.constant({ namespaces: ['ns'] }) },
  fc.constantFrom(
    { namespaces: ['other'] },
    { namespaces: [], namespaceSelector: [] },
    { namespaces: [], namespaceSelector: [{ key: 'team', operator: 'In' as const, values: ['red'] }] },
    { namespaces: ['ns'], namespaceSelector: [{ key: 'team', operator: 'DoesNotExist' as const, values: [] }] },
  ),
);
const term = fc.record({
  peers: fc.tuple(selector, scope).map(([labels, within]) => ({ labels, ...within })),
  topologyKey,
});

const spread = fc.record({
  // An empty selector reaches the core as nobody.
  peers: selector.map((labels) => (labels.length > 0 ? { labels, namespaces: ['ns'] } : NOBODY)),
  topologyKey,
  maxSkew: fc.constantFrom(1, 1, 2),
  minDomains: fc.constantFrom(1, 1, 3),
  honorsSelectors: fc.boolean(),
  honorsTaints: fc.boolean(),
});

const port = fc.record({
  protocol: fc.constantFrom('TCP', 'TCP', 'UDP'),
  ip: fc.constantFrom('', '', '10.0.0.1', '10.0.0.2'),
  port: fc.constant(80),
});

const parts = {
  ports: upTo(2, port),
  affinity: upTo(2, term),
  antiAffinity: upTo(2, term),
  spread: fc.uniqueArray(spread, { minLength: 1, maxLength: 2, selector: (each) => each.topologyKey }),
};

/** Mostly of one kind: several together seldom leave a node. */
export const relations = fc
  .oneof(
    ...Object.entries(parts).map(([kind, part]) => fc.record({ [kind]: part })),
    fc.record(parts, { requiredKeys: [] }),
  )
  .map(relationsOf);
