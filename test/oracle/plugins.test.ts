import { describe, expect, it } from 'vitest';
import { constraintsOf } from '../../src/core/values/constraints.js';
import { relationsOf } from '../../src/core/values/relations.js';
import { nodeOf, podOf, selecting } from '../core/builders.js';
import { nodesFor, verdictFor } from './plugins.js';

const nodes = [
  nodeOf('a1', 4, { labels: { zone: 'a' } }),
  nodeOf('a2', 4, { labels: { zone: 'a' } }),
  nodeOf('b1', 4, { labels: { zone: 'b' }, taints: [{ key: 't', value: '', effect: 'NoSchedule' }] }),
  nodeOf('bare', 4),
];
const web = [{ key: 'app', operator: 'In', values: ['web'] }] as const;
const term = (peers = {}) => ({ peers: { labels: web, namespaces: ['ns'], ...peers }, topologyKey: 'zone' });
const spread = (rest = {}) => ({
  spread: [{ ...term(), maxSkew: 1, minDomains: 1, honorsSelectors: true, honorsTaints: false, ...rest }],
});
const port = (ip, protocol = 'TCP') => ({ ports: [{ protocol, ip, port: 80 }] });
const tolerant = constraintsOf([], [{ key: '', effect: '' }]);

let made = 0;
const pod = (relations = {}, rest = {}) =>
  podOf(`p${made++}`, 1, { labels: { app: 'web' }, constraints: tolerant, relations: relationsOf(relations), ...rest });
const on = (nodeName, relations = {}, rest = {}) => pod(relations, { nodeName, ...rest });
const namespaces = new Map([['other', { app: 'web' }]]);
const inZoneA = { constraints: selecting('zone', 'a') };
const intolerant = { constraints: constraintsOf([], []) };

describe('the oracle', () => {
  // prettier-ignore
  it.each([
    ['a port in use', pod(port('')), [on('a1', port('10.0.0.1')), on('a2', port('', 'UDP'))], 'a2 b1 bare'],
    ['a port on one address', pod(port('10.0.0.1')), [on('a1', port('')), on('a2', port('10.0.0.2'))], 'a2 b1 bare'],
    ['anti-affinity', pod({ antiAffinity: [term()] }), [on('a1'), on('bare')], 'b1 bare'],
    ["another's anti-affinity", pod(), [on('a1', { antiAffinity: [term()] }, { terminatesAt: 1 })], 'b1 bare'],
    ['a peer that has finished', pod({ antiAffinity: [term()] }), [on('a1', {}, { finished: 'failed' })], 'a1 a2 b1 bare'],
    ['a peer of another namespace', pod({ antiAffinity: [term()] }), [on('a1', {}, { namespace: 'other' })], 'a1 a2 b1 bare'],
    ['a namespace selector', pod({ antiAffinity: [term({ namespaces: [], namespaceSelector: web })] }), [on('a1', {}, { namespace: 'other' }), on('b1')], 'b1 bare'],
    ['affinity', pod({ affinity: [term()] }), [on('a1')], 'a1 a2'],
    ['the first of a series', pod({ affinity: [term()] }), [on('bare')], 'a1 a2 b1'],
    ['affinity to nobody', pod({ affinity: [term()] }, { labels: {} }), [], ''],
    ['spread', pod(spread()), [on('a1')], 'b1'],
    ['spread past a terminating pod', pod(spread()), [on('a1', {}, { terminatesAt: 1 })], 'a1 a2 b1'],
    ['spread with too few domains', pod(spread({ minDomains: 3 })), [on('a1'), on('b1')], ''],
    ['spread that honors selectors', pod(spread(), inZoneA), [on('a1')], 'a1 a2'],
    ['spread that ignores them', pod(spread({ honorsSelectors: false }), inZoneA), [on('a1')], ''],
    ['spread that honors taints', pod(spread({ honorsTaints: true }), intolerant), [on('a1')], 'a1 a2'],
    ['spread that ignores taints', pod(spread(), intolerant), [on('a1')], ''],
  ])('judges %s', (_, newcomer, pods, expected) => {
    expect(nodesFor(newcomer, { nodes, pods, namespaces }).join(' ')).toBe(expected);
  });

  it("gives the first plugin's reason for each node", () => {
    const pods = [on('a1'), podOf('full', 4, { nodeName: 'bare' })];
    expect(verdictFor(pod({ antiAffinity: [term()] }, intolerant), { nodes, pods })).toBe(
      "0/4 nodes are available: 1 Insufficient cpu, 1 node(s) had untolerated taint(s), 2 node(s) didn't match pod anti-affinity rules.",
    );
  });
});
