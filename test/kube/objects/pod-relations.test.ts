import { expect, it } from 'vitest';
import { NOBODY } from '../../../src/core/values/relations.js';
import { withoutNamespaceLabels } from '../../../src/kube/objects/pod-relations.js';
import { toPodSpec } from '../../../src/kube/objects/pod.js';
import { container, rawPod } from './builders.js';

const relations = (parts) => toPodSpec(rawPod(parts)).relations!;
const required = (...terms) => ({
  requiredDuringSchedulingIgnoredDuringExecution: terms.map((term) => ({ topologyKey: 'zone', ...term })),
});
const peers = (term, metadata?) =>
  relations({ metadata, affinity: { podAntiAffinity: required(term) } }).antiAffinity[0].peers;
const spread = (constraint, metadata?) =>
  relations({
    metadata,
    topologySpreadConstraints: [{ topologyKey: 'zone', maxSkew: 2, whenUnsatisfiable: 'DoNotSchedule', ...constraint }],
  })?.spread[0];
const is = (key, value, operator = 'In') => ({ key, operator, values: [value] });
const withPorts = (name, ports, more?) => container(name, {}, {}, { ports, ...more });

it('gives a plain pod no relations and no labels', () => {
  const pod = rawPod({ metadata: { labels: {} }, affinity: {}, containers: [withPorts('a', [{ containerPort: 80 }])] });
  expect(toPodSpec(pod)).toMatchObject({ relations: undefined, labels: undefined });
});

it('shares labels and relations between like pods, bound daemons too', () => {
  const parts = { metadata: { labels: { job: 'x' } }, affinity: { podAffinity: required({ labelSelector: {} }) } };
  const ownerReferences = [{ kind: 'DaemonSet', name: 'd', uid: 'u', controller: true }];
  const raw = rawPod({ ...parts, nodeName: 'n', metadata: { ...parts.metadata, ownerReferences } });
  const [daemon, plain] = [toPodSpec(raw), toPodSpec(rawPod(parts))];
  expect(daemon).toMatchObject({ labels: { job: 'x' }, relations: { affinity: [{ topologyKey: 'zone' }] } });
  expect(daemon.labels).not.toBe(raw.metadata.labels);
  expect(daemon.labels).toBe(plain.labels);
  expect(daemon.relations).toBe(plain.relations);
});

it('counts the host ports of containers and sidecars', () => {
  const containers = [
    withPorts('a', [
      { hostPort: 1, hostIP: '0.0.0.0' },
      { hostPort: 2, hostIP: '10.0.0.1', protocol: 'UDP' },
    ]),
  ];
  const initContainers = [
    withPorts('b', [{ hostPort: 3 }]),
    withPorts('c', [{ hostPort: 4 }], { restartPolicy: 'Always' }),
  ];
  expect(relations({ containers, initContainers }).ports).toEqual([
    { protocol: 'TCP', ip: '', port: 4 },
    { protocol: 'TCP', ip: '', port: 1 },
    { protocol: 'UDP', ip: '10.0.0.1', port: 2 },
  ]);
  const onHost = relations({ hostNetwork: true, containers: [withPorts('a', [{ containerPort: 80 }])] });
  expect(onHost.ports).toEqual([{ protocol: 'TCP', ip: '', port: 80 }]);
});

it.each([
  [{}, NOBODY],
  [{ labelSelector: null, namespaceSelector: {} }, NOBODY],
  [{ labelSelector: { matchExpressions: [{ key: 'a', operator: 'Near' }] } }, NOBODY],
  [{ labelSelector: {} }, { labels: [], namespaces: ['team'] }],
  [
    { labelSelector: {}, namespaces: ['b', 'a'] },
    { labels: [], namespaces: ['a', 'b'] },
  ],
  [
    { labelSelector: { matchLabels: { job: 'x' } }, namespaceSelector: {} },
    { labels: [is('job', 'x')], namespaces: [], namespaceSelector: [] },
  ],
])('reads the peers of %j', (term, expected) => expect(peers(term)).toEqual(expected));

it("merges a term's label keys only until the API server has, so that the webhook sees what will be stored", () => {
  const keys = { matchLabelKeys: ['job', 'absent', 'constructor'], mismatchLabelKeys: ['rank'] };
  const merged = [is('job', 'x'), is('rank', '0', 'NotIn')];
  const submitted = peers({ labelSelector: {}, ...keys }, { uid: undefined, labels: { job: 'x', rank: '0' } });
  expect(submitted.labels).toEqual(merged);
  const relabelled = { labels: { job: 'y', absent: 'no' } };
  expect(peers({ labelSelector: { matchExpressions: merged }, ...keys }, relabelled)).toEqual(submitted);
});

it('reads a spread with its defaults', () => {
  expect(spread({ labelSelector: { matchLabels: { job: 'x' } } })).toEqual({
    peers: { labels: [is('job', 'x')], namespaces: ['team'] },
    topologyKey: 'zone',
    maxSkew: 2,
    minDomains: 1,
    honorsSelectors: true,
    honorsTaints: false,
  });
  expect(spread({ labelSelector: {}, minDomains: 3, nodeAffinityPolicy: 'Ignore', nodeTaintsPolicy: 'Honor' })).toEqual(
    expect.objectContaining({ peers: NOBODY, minDomains: 3, honorsSelectors: false, honorsTaints: true }),
  );
  expect(spread({ whenUnsatisfiable: 'ScheduleAnyway' })).toBeUndefined();
});

it.each([
  [{}, [is('job', 'x')]],
  [{ matchExpressions: [is('job', 'x')] }, [is('job', 'x')]],
  [undefined, []],
])("merges a spread's label keys into %j, whether or not the API server has", (labelSelector, labels) => {
  expect(spread({ labelSelector, matchLabelKeys: ['job'] }, { labels: { job: 'x' } }).peers.labels).toEqual(labels);
});

it('leaves out what needs the labels of namespaces', () => {
  const everywhere = { labelSelector: {}, namespaceSelector: {} };
  const selected = { labelSelector: {}, namespaces: ['a'], namespaceSelector: { matchLabels: { tier: 'x' } } };
  const whole = relations({ affinity: { podAffinity: required(everywhere) } });
  expect(withoutNamespaceLabels(whole)).toBe(whole);
  const affinity = { podAffinity: required(everywhere, selected), podAntiAffinity: required(selected) };
  const part = withoutNamespaceLabels(relations({ affinity }))!;
  expect(part.affinity).toEqual([]);
  expect(part.antiAffinity).toEqual([{ peers: { labels: [], namespaces: ['a'] }, topologyKey: 'zone' }]);
});
