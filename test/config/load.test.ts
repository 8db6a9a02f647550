import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/config/load.js';
import { ConfigError } from '../../src/config/problem.js';
import { DEFAULT_SETTINGS } from '../../src/core/values/settings.js';

const HEAD = 'apiVersion: bobbin.io/v1\n';
const load = (body) => parseConfig(HEAD + body, 'f.yaml');
const queue = (keys) => `queues: [{ name: a, ${keys} }]`;
const top = (keys) => `${keys}\nqueues: [{ name: a }]`;
const TREE = '\nqueues: [{ name: p, queues: [{ name: x }, { name: etl }] }, { name: q, queues: [{ name: x }] }]';

function errorsOf(text) {
  try {
    parseConfig(text, 'f.yaml');
  } catch (error) {
    if (error instanceof ConfigError) return error.message.split('\n');
    throw error;
  }
  return [];
}

describe('values', () => {
  it('gives the defaults for a file of names alone', () => {
    expect(load(top('reclaim:\nplacement:'))).toMatchObject({ warnings: [] });
    expect(load(top('')).settings).toEqual({ ...DEFAULT_SETTINGS, queues: [{ name: 'a' }] });
  });

  it.each([
    ...['60', '"60"', '60%', '"60 %"', '60.0', '6e1'].map((typed) => [
      `capacity: ${typed}`,
      { capacity: { percent: 60 } },
    ]),
    ['capacity: 0.5%', { capacity: { percent: 0.5 } }],
    [
      'max: { cpu: 1.5, memory: 2Gi, nvidia.com/gpu: "4" }',
      { max: { amounts: { cpu: 1500, memory: 2 ** 31, 'nvidia.com/gpu': 4 } } },
    ],
    ['preemptible: no, reservations: "True"', { preemptible: false, reservations: true }],
    ['weight: "2.50", priority: -010', { weight: 2.5, priority: -10 }],
    ['defaultTimeLimit: 4h, maxTimeLimit: 30d', { defaultTimeLimit: 14_400_000, maxTimeLimit: 2_592_000_000 }],
    ['namespaces: [007, "*"]', { namespaces: ['007', '*'] }],
  ])('reads %s', (keys, expected) => {
    expect(load(queue(keys)).settings.queues).toEqual([{ name: 'a', ...expected }]);
  });

  it.each([
    ['500ms', 500],
    ['1h30m', 5_400_000],
    ['1.5s', 1500],
    ['2 m', 120_000],
    ['0', 0],
  ])('reads the duration %s', (typed, ms) => {
    expect(load(top(`reclaim: { grace: ${typed} }`)).settings.reclaim).toEqual({
      ...DEFAULT_SETTINGS.reclaim,
      grace: ms,
    });
  });

  it.each([
    ['nodePolicy: least-utilized', { nodePolicy: 'least-utilized', isNodePolicyWritten: true }],
    ['nodePolicy: most-allocated', { nodePolicy: 'most-allocated' }],
    ['devicePolicy: none', { devicePolicy: 'none' }],
    ['devicePolicy: pack', { devicePolicy: 'pack' }],
  ])('reads %s, for the cluster and for a queue', (keys, { isNodePolicyWritten, ...policy }: any) => {
    const queues = [{ name: 'a' }];
    expect(load(top(keys)).settings).toEqual({ ...DEFAULT_SETTINGS, ...policy, isNodePolicyWritten, queues });
    expect(load(queue(keys)).settings).toEqual({ ...DEFAULT_SETTINGS, queues: [{ name: 'a', ...policy }] });
  });

  it.each([top, queue])('names the device policies when given another (%#)', (place) => {
    expect(errorsOf(HEAD + place('devicePolicy: spread'))).toEqual([expect.stringMatching(/devicePolicy.*pack.*none/)]);
  });

  it('reads both forms of clusterSize', () => {
    expect(load(top('clusterSize: { cpu: 8 }')).settings.clusterSize).toEqual({ '': { cpu: 8000 } });
    const { settings } = load(top('partitionLabel: pool\nclusterSize: { cpu: { cpu: 8 }, 1.10: { pods: 3 } }'));
    expect(settings.clusterSize).toEqual({ cpu: { cpu: 8000 }, '1.10': { pods: 3 } });
  });

  it.each(['root.p.etl', 'p.etl', 'etl'])('gives the full path for %s', (name) => {
    const { settings } = load(`defaultQueue: ${name}\nplacement: [{ namespace: a, queue: ${name} }]${TREE}`);
    expect([settings.defaultQueue, settings.placement[0].queue]).toEqual(['root.p.etl', 'root.p.etl']);
  });

  it('expands perNamespace: true', () => {
    expect(load(top('placement: [{ namespace: "*", queue: a, perNamespace: true }]')).settings.placement).toEqual([
      { namespace: '*', queue: 'root.a', perNamespace: { limit: 100, idleAfter: 300_000, template: {} } },
    ]);
  });

  it.each([
    ['CRLF and a BOM', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['CR', (text) => text.replaceAll('\n', '\r')],
    ['document markers', (text) => `---\n${text}\n---\n`],
  ])('reads a file with %s as the clean one', (_, save) => {
    const text = `${HEAD}queues:\n  - name: a\n    capacity: 60%\n`;
    expect(parseConfig(save(text), 'f').settings).toEqual(parseConfig(text, 'f').settings);
  });
});

describe('time limits', () => {
  const template = 'placement: [{ namespace: x, queue: a, perNamespace: { template: { defaultTimeLimit: 2h } } }]\n';

  it.each([
    [queue('defaultTimeLimit: 2h, maxTimeLimit: 1h'), 'defaultTimeLimit (2h) is over maxTimeLimit (1h)'],
    [queue('maxTimeLimit: 1h, queues: [{ name: b, defaultTimeLimit: 2h }]'), 'over the maxTimeLimit of root.a (1h)'],
    [template + queue('maxTimeLimit: 1h'), 'over the maxTimeLimit of root.a (1h)'],
    [queue('maxTimeLimit: 0'), 'must be from 1s to 365d'],
    [queue('maxTimeLimit: 60'), 'ambiguous without a unit'],
    [queue('defaultTimeLimit: 1500ms'), 'whole seconds'],
  ])('refuses %s', (body, cause) => {
    expect(errorsOf(HEAD + body)).toEqual([expect.stringContaining(cause)]);
  });

  it('lets a child have a max below the default that it inherits', () => {
    expect(load(queue('defaultTimeLimit: 2h, queues: [{ name: b, maxTimeLimit: 1h }]')).warnings).toEqual([]);
  });
});

describe('errors', () => {
  it('reports faults of every kind at once, each at its place', () => {
    const lines = [
      'defaultQueue: adhok',
      'sortInterval: 5',
      'queues:',
      '  - name: adhoc',
      '    capcity: 70%',
      '  - name: b',
      '    capacity: 40',
      '    name: c',
    ];
    expect(errorsOf(HEAD + lines.join('\n'))).toEqual([
      'f.yaml:2:1: defaultQueue: unknown queue "adhok"; did you mean "adhoc"?',
      'f.yaml:3:1: sortInterval: 5 is ambiguous without a unit; write 5s, 5ms or 5m',
      'f.yaml:6:5: unknown key "capcity"; did you mean "capacity"?',
      'f.yaml:8:5: the capacities under root add up to 110%, over 100%',
      'f.yaml:9:5: key "name" is repeated; line 7 sets it too',
    ]);
  });

  it.each([
    [queue('policy: fiar'), 'did you mean "fair"?'],
    [queue('maximum-capacity: 50'), 'did you mean "max"?'],
    [queue('max: { gpu: 1 }'), 'did you mean "nvidia.com/gpu"?'],
    [queue('max: { memory: 10GB }'), 'such as 10Gi'],
    [queue('max: { cpu: -1 }'), 'negative'],
    [queue('max: { nvidia.com/gpu: 0.5 }'), 'must be whole'],
    [queue('max: {}'), 'names no resource'],
    [queue('max: '), 'has no value'],
    [queue('capacity: 0.6'), 'write 60% or 0.6%'],
    [queue('capacity: 101%'), 'from 0% to 100%'],
    [queue('capacity: 2w'), '"weight: 2"'],
    [queue('capacity: 60%, max: 50%'), '60% of the cluster against 50%'],
    [queue('capacity: { memory: 2Gi }, max: { memory: 1Gi }'), 'memory 2Gi against 1Gi'],
    [
      queue('capacity: { cpu: 1 }, queues: [{ name: b, capacity: { cpu: 2 } }]'),
      'more than its capacity: cpu 2 against 1',
    ],
    [queue('maxRunningApps: 1, queues: [{ name: b }]'), 'is for leaves'],
    [queue('partitions: { gpu: { capacity: 5% } }'), 'needs partitionLabel'],
    [queue('partitionOrder: [gpu]'), 'partitionOrder needs partitionLabel'],
    [queue('partitionOrder: []'), 'names no partition'],
    [queue('partitionOrder: [a, a]'), 'names a partition twice'],
    [top('countsAs: { cpu: { a.io/gpu: 1 } }'), 'not a device'],
    [top('countsAs: { a.io/mig: { gpu: 1 } }'), 'not a device'],
    [top('countsAs: { a.io/mig: { a.io/gpu: 0 } }'), 'above 0'],
    [top('countsAs: { a.io/gpu: { a.io/gpu: 0.5 } }'), 'itself counts as a device'],
    [queue('totalMax: {}'), 'names no resource'],
    [top('partitionTolerations: { spot: [{ value: x }] }'), 'needs a key'],
    [top('partitionTolerations: { spot: [{ key: k, operator: Exists, value: x }] }'), 'takes no value'],
    [top('partitionTolerations: { spot: [{ key: k, tolerationSeconds: 5 }] }'), 'needs the effect NoExecute'],
    [queue('"\\e[2J\\n": 1'), 'unknown key "\\u{1b}[2J\\u{a}"'],
    [queue('__proto__: { max: 1 }'), 'cannot be a key'],
    [queue('namespaces: [*-prod]'), 'put it in quotes'],
    [
      'partitionLabel: p\nqueues: [{ name: a, capacity: 60 }, { name: b, partitions: { gpu: { capacity: 50 } } }]',
      'in partition "gpu", the capacities under root add up to 110%',
    ],
    ['queues: [{ name: a }, { name: a }]', 'two queues named "a"'],
    ['queues: [{ name: a.b }]', 'nest queues'],
    ['queues: [{ name: root }]', 'root is implicit'],
    ['queues: [{ capacity: 5% }]', 'name: is required'],
    ['queues: []', 'at least one'],
    [`defaultQueue: x${TREE}`, 'may be root.p.x or root.q.x'],
    [`defaultQueue: p${TREE}`, 'root.p is a parent'],
    [top('defaultQueue: a\nplacement: [{ namespace: b, queue: a, perNamespace: true }]'), 'root.a is a parent'],
    [top('clusterSize: { gpu: { cpu: 1 } }'), 'needs partitionLabel'],
    [top('opportunistic: { admitBelow: 96% }'), 'over evictAbove (95%)'],
    [top('grants: { backoff: 3m }'), 'over maxBackoff (2m)'],
    [top('sortInterval: 30d'), 'from 10ms to 24d'],
    [top('reservations: { maxIdle: 0% }'), 'must be 1% or more'],
    [`${top('')}\n---\na: 1`, 'a second YAML document'],
    ['queues:\n\t- name: a', 'spaces, not tabs'],
    ['queues: []\n```', 'code fence'],
    ['kind: ConfigMap', 'a Kubernetes object'],
  ])('refuses %j', (body, cause) => {
    expect(errorsOf(HEAD + body)).toEqual([expect.stringContaining(cause)]);
  });

  it('survives more faults than a stack holds', () => {
    const faulty = `&q { name: b, namespaces: [${'A,'.repeat(1000)}] }`;
    expect(errorsOf(HEAD + queue(`queues: [${faulty}${', *q'.repeat(200)}]`)).join()).toMatch(
      /too many faults|a namespace/,
    );
  });

  it.each(['A', '{}'])('checks a large file of %s no further than its first fault', (junk) => {
    const namespaces = `namespaces: [${`${junk},`.repeat(15_000)}]`;
    expect(errorsOf(`${HEAD}queues: [{ name: a, ${namespaces} }, { name: b, ${namespaces} }]`)).toEqual([
      expect.stringMatching(/^f\.yaml:2:34: .*expected a namespace/),
      'f.yaml:2:34: a file this large is not checked past its first fault',
    ]);
  });

  it('throws only ConfigError, however a file is damaged', () => {
    const text = `${HEAD}placement: [{ namespace: a, queue: p, perNamespace: { template: &t { max: { cpu: 1 } } } }]\nqueues:\n- name: p\n  <<: *t\n  queues: [{ name: b }]\n`;
    const junk = fc.constantFrom(...'[]{}:,-?*&!|#"\n ', '', '~', '[]', ': ', '!!set ', '!!omap ', '!!binary ');
    const edits = fc.array(fc.tuple(fc.nat(text.length), fc.nat(6), junk), { minLength: 1, maxLength: 3 });
    const property = fc.property(edits, (list) => {
      const damaged = list.reduce((now, [at, cut, put]) => now.slice(0, at) + put + now.slice(at + cut), text);
      for (const line of errorsOf(damaged)) expect(line).toMatch(/^f\.yaml:[1-9]\d*:\d+: \S/);
    });
    fc.assert(property, { seed: 1, numRuns: 600 });
  });
});

describe('warnings', () => {
  it.each([
    [queue('max: 50%'), 'cannot scale from zero'],
    [
      `partitionLabel: p\nclusterSize: { cpu: 1 }\n${queue('partitions: { gpu: { max: 50% } }')}`,
      'clusterSize for partition "gpu"',
    ],
    [`partitionLabel: p\n${queue('max: { cpu: 8 }')}`, 'for a total, write totalMax'],
    [`partitionLabel: p\n${queue('capacity: { cpu: 8 }')}`, 'this capacity holds in each partition'],
    [
      top('partitionLabel: p\npartitionTolerations: { spot: [{ key: k }] }'),
      'no queue has "spot" in its partitionOrder',
    ],
    [queue('max: { memory: 512 }'), '512 bytes'],
    [queue('max: { memory: 512m }'), '1 byte'],
    ['queues: [{ name: a, capacity: 50%, weight: 2 }, { name: b }]', 'weight of root.a has no effect'],
    ['queues: [{ name: a, capacity: 100% }, { name: b }]', 'root.b is guaranteed nothing'],
    [queue('historyHalfLife: 30d'), 'historyHalfLife of root.a has no effect: it needs policy: fair'],
    [top('historyHalfLife: 7d'), 'historyHalfLife of root has no effect: it needs policy: fair'],
    [top('policy: fair\nhistoryHalfLife: 7d'), 'only one child'],
    [
      'policy: fair\nhistoryHalfLife: 7d\nreclaim: { enabled: true }\nqueues: [{ name: a }, { name: b }]',
      'with reclaim on, each queue under root gets its share by weight first',
    ],
    [
      'placement: [{ namespace: "*", queue: a, perNamespace: { template: { historyHalfLife: 1d } } }]\nqueues: [{ name: a }]',
      'historyHalfLife of the leaves made under root.a has no effect',
    ],
    [top('gangs: { bindTimeout: 30s }'), 'httpTimeout'],
    [top('metricsInterval: 2m'), 'goes stale'],
    [top('placement: [{ namespace: "a*", queue: a }, { namespace: "ab-*", queue: a }]'), 'never matches'],
    [`placement: [{ namespace: b, queue: a }]\n${queue('namespaces: ["b*b"]')}`, 'leave out "b"'],
  ])('warns of %j', (body, cause) => {
    expect(load(body).warnings).toEqual([expect.stringContaining(cause)]);
  });

  it.each([
    `clusterSize: { cpu: 8 }\n${queue('max: 50%')}`,
    queue('policy: fair, historyHalfLife: 30d'),
    'policy: fair\nhistoryHalfLife: 7d\nqueues: [{ name: a, historyHalfLife: 0 }, { name: b }]',
    'policy: fair\nqueues: [{ name: a, capacity: 100%, weight: 2 }, { name: b }]',
    'queues: [{ name: a, capacity: 33.33 }, { name: b, capacity: 33.33 }, { name: c, capacity: 33.34 }]',
    `clusterSize: { cpu: 8 }\n${queue('capacity: 10%, queues: [{ name: b, capacity: 60%, max: 50% }]')}`,
  ])('accepts %j in silence', (body) => {
    expect(load(body).warnings).toEqual([]);
  });
});

describe('limits', () => {
  const many = (count, keys = '') =>
    Array.from({ length: count }, (_, index) => `- { name: q${index}${keys} }\n`).join('');
  const nested = (depth) => (depth ? `queues: [{ name: a, ${nested(depth - 1)} }]` : '');
  const bomb = Array.from(
    { length: 12 },
    (_, level) => `k${level}: &a${level} [${(level ? `*a${level - 1},` : 'x,').repeat(9)}]`,
  );

  it('loads 10,000 queues that share an anchor, and 16 levels', () => {
    const { queues } = load(`queues:\n- &shared { name: a, weight: 2 }\n${many(9999, ', <<: *shared')}`).settings;
    expect([queues.length, queues[9999]]).toEqual([10_000, { name: 'q9998', weight: 2 }]);
    expect(errorsOf(HEAD + nested(16))).toEqual([]);
  });

  it.each([
    ['10,000 queues', `queues:\n${many(10_001)}`],
    ['16 levels of queues', nested(17)],
    ['64 levels of nesting', `a: ${'['.repeat(1e6)}`],
    ['aliases are expanded', bomb.join('\n')],
    ['no complete anchor', 'queues: &a [*a]'],
    ['20,000 entries', `queues: [${'a,'.repeat(20_001)}]`],
    ['2 MiB', '#'.repeat(2 ** 21)],
  ])('refuses with "%s"', (cause, body) => {
    expect(errorsOf(HEAD + body)).toEqual([expect.stringContaining(cause)]);
  });
});
