import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { importYuniKorn } from '../../../src/config/import/yunikorn/import.js';
import { file, fixture, opened } from './imported.js';

const text = fixture('yunikorn.yaml');
const plain = [{ file: 'queues.yaml', text }];
const whole = opened(importYuniKorn(plain));
const run = (partition, options?) =>
  opened(importYuniKorn(file({ partitions: [{ name: 'default', ...partition }] }), options));
const configMap = (name, keys) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, ...keys });

it('carries the tree, its limits and its rules', () => {
  expect(whole.config).toMatchObject({
    adopt: { from: ['yunikorn'], schedulerNames: ['yunikorn'] },
    placement: [
      { namespace: '*', queue: 'root.tenants', perNamespace: { template: { max: { cpu: 8 }, maxRunningApps: 3 } } },
    ],
    nodePolicy: 'most-allocated',
    reclaim: { enabled: true, observeOnly: true },
  });
  expect(whole.queues).toEqual({
    batch: { capacity: { cpu: '30500m', memory: '64G', 'nvidia.com/gpu': 4 }, max: { cpu: 100, memory: '400Gi' } },
    'batch.etl': { capacity: { cpu: '20500m', memory: '64G' }, maxRunningApps: 5, policy: 'fair' },
    'batch.team_ml': {
      capacity: { cpu: 10, 'nvidia.com/gpu': 4 },
      max: '100%',
      maxRunningApps: 20,
      priority: 100,
      preemptible: false,
    },
    tenants: {},
  });
});

it('says that an ACL is lost, or reads it as namespaces', () => {
  expect(whole.notes).toContainEqual(expect.stringMatching(/^root.batch: submitacl: .* OPEN/));
  const { queues } = opened(importYuniKorn(plain, { usersAsNamespaces: true }));
  expect([queues['batch.etl'].namespaces, queues['batch.team_ml'].namespaces]).toEqual([
    ['analysts', 'airflow'],
    ['analysts'],
  ]);
});

it.each([
  ['a ConfigMap', file(configMap('yunikorn-configs', { data: { 'queues.yaml': text } }))],
  ['a ConfigMap in JSON', [{ file: 'c', text: JSON.stringify(configMap('c', { data: { 'queues.yaml': text } })) }]],
  ['a zipped entry', file(configMap('c', { binaryData: { 'queues.yaml.gz': gzipSync(text).toString('base64') } }))],
  ['another policy group', file(configMap('c', { data: { 'service.policyGroup': 'q', 'q.yaml': text } }))],
  ["the chart's values", file({ yunikornDefaults: { 'queues.yaml': text } })],
  ["a parent chart's values", file({ yunikorn: { yunikornDefaults: { 'queues.yaml': text } } })],
  [
    'the ConfigMap that overrides the defaults',
    file(
      configMap('yunikorn-configs', { data: { 'queues.yaml': text } }),
      configMap('yunikorn-defaults', { data: { 'queues.yaml': 'partitions: [{ name: default }]' } }),
    ),
  ],
])('finds the queues in %s', (_, sources) => {
  expect(opened(importYuniKorn(sources)).config).toEqual(whole.config);
});

it("gives a note the ConfigMap's own line", () => {
  const sources = file(configMap('c', { data: { 'queues.yaml': text } }));
  const { line } = importYuniKorn(sources).notes.find(({ name }) => name.endsWith('limits'))!;
  expect(sources[0].text.split('\n')[line - 1].trim()).toBe('limits:');
});

it('makes a leaf for each namespace below root, as YuniKorn does out of the box', () => {
  const { config } = run({
    placementrules: [{ name: 'tag', value: 'namespace', create: true }],
    queues: [{ name: 'root', submitacl: '*' }],
  });
  expect(config).toMatchObject({
    placement: [{ namespace: '*', queue: 'root' }],
    queues: [],
    reclaim: { enabled: false },
  });
});

describe('quotas on Namespaces', () => {
  const namespace = (name, keys) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: {
      name,
      annotations: Object.fromEntries(
        Object.entries(keys).map(([key, text]) => [`yunikorn.apache.org/namespace.${key}`, text]),
      ),
    },
    spec: { finalizers: ['kubernetes'] },
  });
  const beside = (...documents) => opened(importYuniKorn([...plain, { ...file(...documents)[0], file: 'ns.yaml' }]));
  const notesOn = ({ notes }) => notes.filter((note) => note.startsWith('Namespace'));

  it('become leaves, with what the template gives where they are silent', () => {
    const imported = beside(
      namespace('ml', { quota: '{"cpu": "64", "nvidia.com/gpu": "2"}', guaranteed: '{"cpu": "4"}', maxApps: '7' }),
      namespace('old', { 'max.cpu': '500m', 'max.memory': '1Gi' }),
      namespace('floor', { guaranteed: '{"cpu": "1"}' }),
      namespace('plain', {}),
    );
    expect(Object.entries(imported.queues).filter(([path]) => path.startsWith('tenants'))).toEqual([
      ['tenants', { capacity: { cpu: 5 } }],
      [
        'tenants.ml',
        { capacity: { cpu: 4 }, max: { cpu: 64, 'nvidia.com/gpu': 2 }, maxRunningApps: 7, namespaces: ['ml'] },
      ],
      ['tenants.old', { max: { cpu: '500m', memory: '1Gi' }, maxRunningApps: 3, namespaces: ['old'] }],
      ['tenants.floor', { capacity: { cpu: 1 }, max: { cpu: 8 }, maxRunningApps: 3, namespaces: ['floor'] }],
    ]);
    expect(notesOn(imported)).toEqual([]);
    expect(imported.unseen).not.toContain('namespace.quota');
  });

  it('are listed where they have no effect', () => {
    expect(notesOn(beside(namespace('a', { quota: '{"cpu": 4}', parentqueue: 'root.batch' })))).toEqual([
      expect.stringMatching(/namespace.quota: not a JSON map/),
      expect.stringMatching(/namespace.parentqueue: .* placement rule/),
    ]);
    const noRule = file({ partitions: [{ queues: [{ name: 'a' }] }] }, namespace('a', { maxApps: '1' }));
    expect(notesOn(opened(importYuniKorn(noRule)))).toEqual([expect.stringContaining('it limits nothing')]);
  });

  it('are listed when no Namespace is given', () => {
    expect(whole.unseen).toMatch(/namespace.quota.*\n#\s+no namespace has a quota/);
  });
});

it.each([
  ['root', { properties: { 'preemption.policy': 'disabled' } }],
  ['the child template', { childtemplate: { properties: { 'preemption.policy': 'Disabled' } } }],
])('spares the leaves that a rule makes, where %s disables preemption', (_, keys) => {
  const { config, notes } = run({
    placementrules: [{ name: 'provided' }, { name: 'tag', value: 'namespace', create: true }],
    queues: [{ name: 'root', ...keys }],
  });
  expect([config.placement[0].perNamespace.template, notes]).toEqual([{ preemptible: false, max: '100%' }, []]);
});

it('sends namespaces to the leaves of their names, and the rest to a fixed queue', () => {
  const placementrules = [
    { name: 'Provided' },
    { name: 'tag', value: 'namespace' },
    { name: 'fixed', value: 'rest', create: true },
  ];
  const { config, notes } = run({ placementrules, queues: [{ name: 'Web' }] });
  expect(config).toMatchObject({ placement: [{ namespace: 'web', queue: 'root.Web' }], defaultQueue: 'root.rest' });
  expect(notes).toEqual([]);
});

it('does not widen a rule by dropping its filter', () => {
  const { config, notes } = run({
    placementrules: [{ name: 'fixed', value: 'a', filter: { users: ['sue'] } }],
    queues: [{ name: 'a' }],
  });
  expect(config.defaultQueue).toBeUndefined();
  expect(notes).toEqual([expect.stringContaining('limited to some users')]);
});

it('passes over a property whose value YuniKorn does not know either', () => {
  const { notes } = run({ queues: [{ name: 'a', properties: { 'priority.policy': 'fifo' } }] });
  expect(notes).toEqual([expect.stringContaining('not one of default, fence')]);
});

it('reads bare numbers in the units of today, and points out the old ones', () => {
  const queues = [{ name: 'a', resources: { max: { memory: 5000, vcore: 2000 } } }];
  expect(run({ queues }).queues.a.max).toEqual({ memory: 5000, cpu: 2000 });
  expect(run({ queues }).notes).toContainEqual(expect.stringContaining('--old-units'));
  expect(run({ queues }, { oldUnits: true }).queues.a.max).toEqual({ memory: '5G', cpu: 2 });
});

it.each([
  [file(configMap('c', { data: { 'log.level': 'INFO' } })), /has no partitions/],
  [file({ partitions: [{ queues: [{ name: 'a' }, { name: 'A' }] }] }), /two queues named "A"/],
  [file(configMap('c', { binaryData: { 'queues.yaml.gz': 'AAAA' } })), /cannot be unzipped/],
  [file(configMap('c', { data: { 'queues.yaml': 'partitions:\n  - a: [\n' } })), /^in.yaml:\d+:\d+: invalid YAML/],
])('refuses bad input %#', (sources, cause) => {
  expect(() => importYuniKorn(sources)).toThrow(cause);
});
