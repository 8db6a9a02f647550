import fc from 'fast-check';
import { expect, it } from 'vitest';
import { statusRouter } from '../../src/http/status/router.js';
import { ApiError } from '../../src/kube/api/api-error.js';
import { listen } from '../http/status/fixture.js';
import { node, pod, started } from './replica.js';

const INT32 = 2 ** 31 - 1;
const sometimes = <T>(...values: T[]) => fc.option(fc.constantFrom(...values), { nil: undefined, freq: 2 });
const int32 = sometimes(-INT32 - 1, -1, 0, 1, INT32);
const int64 = sometimes(-(2 ** 63), -1, 0, 1, INT32, 9e12, 2 ** 53, 2 ** 63);
const quantity = sometimes('0', '1n', '1', '1Pi', '8Ei', '9e999');
const date = sometimes(
  '0001-01-01T00:00:00Z',
  '1735-01-01T00:00:00Z',
  '9999-12-31T23:59:59Z',
  '+275760-09-13T00:00:00Z',
);
const numberText = sometimes('0', '2', '-1', '10000', '999999999', '9'.repeat(40), '1e308', 'Infinity', 'NaN');

/** A bad annotation parks a pod, which would hide its other values, so each pod gets few of them. */
const notes = fc.dictionary(
  fc.constantFrom(
    'bobbin.io/gang-size',
    'batch.kubernetes.io/job-completion-index',
    'leaderworkerset.sigs.k8s.io/group-index',
    'leaderworkerset.sigs.k8s.io/size',
    'training.kubeflow.org/replica-index',
    'kueue.x-k8s.io/pod-group-total-count',
    'bobbin.io/evict-at',
  ),
  numberText.filter(Boolean),
  { maxKeys: 2 },
);

const values = fc.record({
  isBound: fc.boolean(),
  limit: int64,
  grace: int64,
  askedLimit: sometimes('1ms', '24855d', `${'9'.repeat(30)}d`),
  priority: int32,
  memory: quantity,
  original: quantity,
  skew: int32,
  createdAt: date,
  startedAt: date,
  deletedAt: date,
  owner: fc.option(fc.record({ parallelism: int64, completions: int64, succeeded: int64 }), { nil: undefined }),
  notes,
});

function extremePod(name: string, given) {
  const { isBound, startedAt, owner } = given;
  const stamps = { queue: 'root.b', class: given.original ? 'opportunistic' : 'guaranteed', user: 'u', app: name };
  const annotations = {
    'bobbin.io/queue': 'b',
    'bobbin.io/time-limit': given.askedLimit,
    'bobbin.io/gang-size': owner && 'auto',
    'bobbin.io/class': given.original && 'opportunistic',
    'bobbin.io/requests': given.original && JSON.stringify({ main: { cpu: given.original, memory: given.original } }),
    ...given.notes,
    ...(isBound && Object.fromEntries(Object.entries(stamps).map(([key, text]) => [`bobbin.io/charged-${key}`, text]))),
  };
  const spread = {
    maxSkew: given.skew,
    minDomains: given.skew,
    topologyKey: 'rack',
    whenUnsatisfiable: 'DoNotSchedule',
  };
  const { metadata, spec } = pod(name, {
    requests: { cpu: '8', memory: given.memory },
    activeDeadlineSeconds: given.limit,
    terminationGracePeriodSeconds: given.grace,
    priority: given.priority,
    topologySpreadConstraints: given.skew
      ? [{ ...spread, labelSelector: { matchLabels: { set: 'extreme' } } }]
      : undefined,
    ...(isBound && { nodeName: 'n1', schedulingGates: undefined }),
  });
  return JSON.parse(
    JSON.stringify({
      metadata: {
        ...metadata,
        annotations,
        labels: { set: 'extreme' },
        creationTimestamp: given.createdAt ?? metadata.creationTimestamp,
        deletionTimestamp: given.deletedAt,
        ownerReferences: owner && [{ apiVersion: 'batch/v1', kind: 'Job', name, uid: name, controller: true }],
      },
      spec,
      status: isBound && { startTime: startedAt, containerStatuses: [{ state: { running: { startedAt } } }] },
    }),
  );
}

const PATHS = [
  'summary',
  'queues',
  'nodes',
  'pods',
  'pods?state=running',
  'apps',
  'reservations',
  'usage',
  'pods/ns/plain',
];

it("keeps the status API, the metrics and others' Events whole, whatever numbers and dates a pod has", async () => {
  const check = async (pods) => {
    const { time, clock, cluster, runtime, logs, scrape } = await started({ queues: '{ name: a }, { name: b }' });
    // The pods stay, as under a disruption budget, so that their values are still there to be read.
    Object.assign(cluster, { evict: () => Promise.reject(new ApiError(429, '429 the budget allows no eviction')) });
    cluster.put('nodes', node('n1', {}, { rack: 'r1' }));
    for (const [index, given] of pods.entries()) {
      const [name, { succeeded, ...spec } = {} as any] = [`extreme-${index}`, given.owner];
      cluster.put('jobs', {
        metadata: { namespace: 'ns', name, uid: name },
        spec: { ...spec, template: { spec: { containers: [] } } },
        status: { succeeded },
      });
      cluster.put('pods', extremePod(name, given));
    }
    cluster.put('pods', pod('plain', { requests: { cpu: '8' } }));
    cluster.put('pods', pod('second', { requests: { cpu: '8' } }));
    await time.advance(30_000);

    const server = await listen(statusRouter(runtime.core, { now: () => clock.now() }));
    try {
      const explained = pods.map((_, index) => `pods/ns/extreme-${index}`);
      for (const path of [...PATHS, ...explained]) {
        const response = await fetch(`${server.url}/api/v1/${path}`);
        const text = await response.text();
        expect([path, response.status]).toEqual([
          path,
          response.status === 404 && explained.includes(path) ? 404 : 200,
        ]);
        // JSON writes NaN and Infinity as null, and RFC 3339 has no year of six digits.
        expect(text).not.toMatch(/":null|"[+-]\d{6}-/);
      }
    } finally {
      server.close();
    }
    expect(await scrape()).not.toMatch(/^bobbin_.* (nan|[+-]inf)$/im);
    expect(cluster.events.filter((event) => event.pod?.name === 'second')).not.toEqual([]);
    expect(logs.filter(({ level }) => level === 'error')).toEqual([]);
    expect(runtime.core.audit()).toEqual([]);
    runtime.stop();
  };
  const endless = { isBound: true, limit: 1, grace: 9e12, notes: {} } as any;
  await fc.assert(fc.asyncProperty(fc.array(values, { minLength: 1, maxLength: 4 }), check), {
    seed: 1,
    numRuns: 30,
    examples: [[[endless]]],
    endOnFailure: true,
  });
});
