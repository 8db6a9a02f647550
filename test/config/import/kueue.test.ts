import { describe, expect, it } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { importKueue } from '../../../src/config/import/kueue/import.js';
import { file, fixture, opened } from './imported.js';

const text = fixture('kueue.yaml');
const objects = parseAllDocuments(text).map((document) => document.toJS());
const whole = opened(importKueue([{ file: 'k.yaml', text }]));
const run = (...documents) => opened(importKueue(file(...documents)));

const object = (kind, name, spec, namespace?) => ({
  apiVersion: 'kueue.x-k8s.io/v1beta2',
  kind,
  metadata: { name, namespace },
  spec,
});
const group = (flavors) => ({
  flavors: Object.entries<object>(flavors).map(([name, quotas]) => ({
    name,
    resources: Object.entries(quotas).map(([name, nominalQuota]) => ({ name, nominalQuota })),
  })),
});
const clusterQueue = (name, spec = {}, flavors: object = { f: { cpu: 1 } }) =>
  object('ClusterQueue', name, { namespaceSelector: {}, resourceGroups: [group(flavors)], ...spec });
const localQueue = (namespace, clusterQueue) => object('LocalQueue', 'main', { clusterQueue }, namespace);
const flavor = (name, nodeLabels) => object('ResourceFlavor', name, { nodeLabels });

describe('quotas', () => {
  it('hold a tree of cohorts to the sum of its quotas, and each member to its borrowing limit', () => {
    const total = { cpu: '70500m', memory: '256Gi', 'nvidia.com/gpu': 12 };
    expect(whole.queues).toEqual({
      company: { capacity: total, max: total },
      'company.research': { capacity: total, max: { cpu: '75500m' }, policy: 'fair' },
      'company.research.vision': {
        capacity: { cpu: 40, memory: '160Gi', 'nvidia.com/gpu': 12 },
        max: { cpu: 48, 'nvidia.com/gpu': 14 },
        lendingLimit: { memory: '32Gi' },
        weight: 0.5,
        namespaces: ['vision'],
      },
      'company.research.speech_v2': {
        capacity: { cpu: '20500m', memory: '96Gi' },
        max: { 'nvidia.com/gpu': 0 },
        namespaces: ['speech'],
      },
      nightly: {
        capacity: { cpu: 1000, memory: '500G' },
        max: { cpu: 1000, memory: '500G', 'nvidia.com/gpu': 0 },
        namespaces: [],
      },
    });
    expect(whole.warnings).toEqual([]);
  });

  it('make a partition of each flavor, where one label tells them apart', () => {
    const { config, queues, notes } = run(
      flavor('spot', { arch: 'arm', tier: 'spot' }),
      flavor('reserved', { arch: 'arm', tier: 'reserved' }),
      clusterQueue('a', { cohortName: 'all' }, { reserved: { cpu: 4 }, spot: { cpu: 10 } }),
      clusterQueue('b', { cohortName: 'all' }, { spot: { cpu: 6 } }),
    );
    expect(config.partitionLabel).toBe('tier');
    expect(queues['all.a'].partitions.reserved).toEqual({ capacity: { cpu: 4 }, max: { cpu: 4 } });
    expect(queues['all.b']).toEqual({
      capacity: '0%',
      max: '0%',
      partitionOrder: ['spot'],
      partitions: { spot: { capacity: { cpu: 6 }, max: { cpu: 16 } } },
    });
    expect(notes).toEqual(Array(2).fill(expect.stringMatching(/nodeLabels.arch: Bobbin adds no nodeSelector/)));
  });

  it("carry the flavors' order, tolerations and lending limits", () => {
    const tolerations = [
      { key: 'spot', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 5 },
      { value: 'x' },
    ];
    const limited = group({ reserved: { cpu: 4 }, spot: { cpu: 10 } });
    Object.assign(limited.flavors[0]!.resources[0]!, { lendingLimit: 1 });
    const { config, queues, notes, warnings } = run(
      object('ResourceFlavor', 'spot', { nodeLabels: { tier: 'cheap' }, tolerations }),
      flavor('reserved', { tier: 'fixed' }),
      clusterQueue('a', { cohortName: 'all', resourceGroups: [limited] }),
      clusterQueue('b', { cohortName: 'all' }, { spot: { cpu: 6 }, reserved: { cpu: 0 } }),
    );
    expect([queues['all.a'].partitionOrder, queues['all.b'].partitionOrder]).toEqual([
      ['fixed', 'cheap'],
      ['cheap', 'fixed'],
    ]);
    const { fixed, cheap } = queues['all.a'].partitions;
    expect([fixed.lendingLimit, cheap.lendingLimit]).toEqual([{ cpu: 1 }, undefined]);
    expect(config.partitionTolerations).toEqual({ cheap: [tolerations[0]] });
    expect([notes, warnings]).toEqual([[expect.stringMatching(/tolerations.1.*needs a key/)], []]);
  });

  it('say that a flavor no longer confines a queue, where none does', () => {
    const { config, notes } = run(clusterQueue('a', {}, { x: { cpu: 1 } }), clusterQueue('b', {}, { y: { cpu: 1 } }));
    expect(config.partitionLabel).toBeUndefined();
    expect(notes).toEqual(Array(2).fill(expect.stringContaining('its quota holds on any node')));
  });

  it('are kept by a queue that holds its work, which is paused', () => {
    const { config, notes } = run(clusterQueue('a', { stopPolicy: 'Hold' }));
    expect([config.queues[0].state, notes]).toEqual(['paused', []]);
  });

  it('close a queue that has none', () => {
    expect(run(clusterQueue('a', { resourceGroups: [] })).queues.a).toEqual({ capacity: '0%', max: '0%' });
  });
});

describe('namespaces', () => {
  const team = { namespaceSelector: { matchExpressions: [{ key: 'team', operator: 'In', values: ['ml'] }] } };
  const namespace = (name, team) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { team } } });
  const both = [localQueue('x', 'a'), localQueue('y', 'a')];

  it.each([
    ['all, with no LocalQueue given', {}, [], undefined, undefined],
    ['nobody, with no selector', { namespaceSelector: null }, both, [], /admits nobody/],
    ['those with a LocalQueue, for labels that are unknown', team, both, ['x', 'y'], /taken to match/],
    [
      'those that match, for labels that are known',
      team,
      [...both, namespace('x', 'ml'), namespace('y', 'web')],
      ['x'],
      /match now/,
    ],
    ['nobody, where nothing tells who matches', team, [], [], /set namespaces/],
  ])('are %s', (_, spec, others, expected, note) => {
    const { queues, notes } = run(clusterQueue('a', spec), ...others);
    expect(queues.a.namespaces).toEqual(expected);
    expect(notes).toEqual(note ? [expect.stringMatching(note)] : []);
  });
});

it('adopts the pods of each LocalQueue, and keeps the topology and reclaim', () => {
  expect(whole.config).toMatchObject({
    topology: { levels: ['example.com/block', 'example.com/rack'] },
    reclaim: { enabled: true, observeOnly: true },
  });
  expect(whole.config.adopt).toEqual({
    from: ['kueue'],
    localQueues: { 'vision/main': 'root.company.research.vision', 'speech/main': 'root.company.research.speech_v2' },
  });
});

describe("Kueue's Configuration", () => {
  const configuration = (keys) => ({ apiVersion: 'config.kueue.x-k8s.io/v1beta2', kind: 'Configuration', ...keys });
  const mapping = (name, ...deviceClassNames) => ({ name, deviceClassNames });
  const deviceClass = (name, driver) => ({
    apiVersion: 'resource.k8s.io/v1',
    kind: 'DeviceClass',
    metadata: { name },
    spec: { selectors: [{ cel: { expression: `device.driver == '${driver}'` } }] },
  });
  const mapped = configuration({
    health: { healthProbeBindAddress: ':8081' },
    manageJobsWithoutQueueName: false,
    resources: { deviceClassMappings: [mapping('example.com/gpu', 'big')] },
  });
  const inConfigMap = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'kueue-manager-config' },
    data: { 'controller_manager_config.yaml': stringify(mapped) },
  };

  it.each([
    ['by itself', mapped],
    ['in its ConfigMap', inConfigMap],
  ])('gives the devices, %s', (_, given) => {
    const { config, notes, unseen } = run(clusterQueue('a'), given, deviceClass('big', 'gpu.example.com'));
    expect(config.devices).toEqual([{ deviceClass: 'big', driver: 'gpu.example.com', resource: 'example.com/gpu' }]);
    expect(notes).toEqual([]);
    expect(unseen).not.toContain('deviceClassMappings');
  });

  it('has its other keys listed, with their effects', () => {
    const resources = { deviceClassMappings: [mapping('whole-gpus', 'big')], transformations: [{ input: 'a/b' }] };
    const { notes } = run(clusterQueue('a'), configuration({ waitForPodsReady: { timeout: '5m' }, resources }));
    expect(notes).toEqual(
      [/waitForPodsReady: .* not queued again/, /whole-gpus.*NO LIMIT/, /transformations: .* limits nothing/].map(
        (note) => expect.stringMatching(note),
      ),
    );
  });

  it('is listed when it is not given, as are the other kinds', () => {
    const { unseen } = run(clusterQueue('a', { cohortName: 'all' }));
    expect(unseen).toMatch(/deviceClassMappings.*LocalQueues.*ResourceFlavors.*Cohorts/s);
    expect(whole.unseen).not.toMatch(/LocalQueues|Cohorts/);
  });
});

it('says that eviction by priority needs reclaim, and does not turn that on', () => {
  const { config, notes } = run(clusterQueue('a', { preemption: { withinClusterQueue: 'LowerPriority' } }));
  expect([config.reclaim, notes]).toEqual([undefined, [expect.stringContaining('set reclaim.enabled')]]);
});

it("lists what is lost, and none of the API server's defaults", () => {
  const lost = [
    /were added up/,
    /became speech_v2/,
    /reclaims too/,
    /admissionChecks/,
    /nightly.*withinClusterQueue: reclaim is on/,
    /gone, is not in/,
  ];
  expect(whole.notes).toEqual(lost.map((note) => expect.stringMatching(note)));
});

it.each([
  ['a List', file({ apiVersion: 'v1', kind: 'List', items: objects })],
  ['a List in JSON', [{ file: 'k.json', text: JSON.stringify({ kind: 'List', items: objects }, null, '\t') }]],
  ['a file each', objects.map((each, index) => ({ file: `${index}.json`, text: JSON.stringify(each) }))],
  ['the same file twice', [0, 1].map((index) => ({ file: `${index}.yaml`, text }))],
  [
    'CRLF, a BOM and empty documents',
    [{ file: 'k.yaml', text: `\uFEFF---\n---\n${text}---\n`.replaceAll('\n', '\r\n') }],
  ],
])('reads %s', (_, sources) => {
  expect(opened(importKueue(sources)).config).toEqual(whole.config);
});

it('names the file of a note when there are several', () => {
  const { yaml } = importKueue([...file(clusterQueue('a')), { file: 'dir/k.yaml', text }]);
  expect(yaml).toContain('# k.yaml, line 51: ClusterQueue speech.v2: spec.admissionChecks\n');
});

it.each([
  [file(localQueue('x', 'a')), /has no ClusterQueue/],
  [
    file(clusterQueue('a', {}, { f: { memory: '10GB' } })),
    /^in.yaml:\d+:\d+: ClusterQueue a: .*\[memory\].nominalQuota: expected a quantity/,
  ],
  [file(clusterQueue('a', {}, { f: { cpu: '${CPUS}' } })), /variables are not substituted/],
  [file(clusterQueue('a', { cohortName: 'c' }), object('Cohort', 'c', { parentName: 'c' })), /form a cycle/],
  [file({ ...clusterQueue('a'), apiVersion: 'kueue.x-k8s.io/v1alpha2' }), /v1beta1 or later/],
  [[{ file: 'k', text: 'metadata:\n  name: {{ .Values.name }}\n' }], /template that was not rendered/],
  [[{ file: 'k', text: 'NAME   COHORT\nteam   all\n' }], /kubectl get -o yaml/],
  [[{ file: 'k', text: '['.repeat(100_000) }], /levels of nesting/],
])('refuses bad input %#', (sources, cause) => {
  expect(() => importKueue(sources)).toThrow(cause);
});
