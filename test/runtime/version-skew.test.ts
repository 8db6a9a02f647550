import { expect, it } from 'vitest';
import { ApiError } from '../../src/kube/api/api-error.js';
import { SKEW_INTERVAL, watchVersionSkew } from '../../src/runtime/version-skew.js';
import { Metrics } from '../../src/telemetry/metrics.js';
import { ProcessClock, VirtualClock } from '../faults/virtual-clock.js';

async function watching(image, version) {
  const [time, metrics, warnings, server] = [new VirtualClock(), new Metrics(), [], { version }];
  const containers = [
    { name: 'bobbin', image: 'bobbin:1.0.0' },
    { name: 'kube-scheduler', image },
  ];
  const cluster = {
    getPod: async () => ({ spec: { containers } }),
    serverVersion: async () => server.version ?? Promise.reject(new ApiError(503, 'unavailable')),
  };
  const log = { debug() {}, warn: (_, message) => warnings.push(message) };
  void watchVersionSkew({ namespace: 'ns', name: 'own' }, { cluster, clock: new ProcessClock(time), log, metrics });
  await time.advance(1);
  const skew = async () => (await metrics.versionSkew.get()).values[0].value;
  return { time, warnings, server, skew };
}

it.each([
  ['kube-scheduler:v1.35.2', 'v1.35.0', 0, 0],
  ['kube-scheduler:v1.34.3', 'v1.35.1-eks-113cf36', 1, 0],
  ['mirror.example:5000/kube-scheduler:v1.34.3@sha256:0a1b', 'v1.36.0+k3s1', 2, 1],
  ['kube-scheduler:1.34.3-debian', 'v1.33.4', -1, 1],
  ['mirror.example:5000/kube-scheduler@sha256:0a1b', 'v1.38.0', 0, 0],
  ['kube-scheduler:latest', 'v1.38.0', 0, 0],
])('%s beside %s is %i behind', async (image, version, behind, warned) => {
  const { skew, warnings } = await watching(image, version);
  expect([await skew(), warnings.length]).toEqual([behind, warned]);
});

it('notices an upgrade of the cluster, warns once, and keeps its verdict while the API server is away', async () => {
  const { time, server, skew, warnings } = await watching('kube-scheduler:v1.34.3', 'v1.35.0');
  server.version = 'v1.36.1';
  await time.advance(3 * SKEW_INTERVAL);
  server.version = undefined;
  await time.advance(SKEW_INTERVAL);
  expect([await skew(), warnings]).toEqual([2, [expect.stringMatching(/v1\.34\.3.*v1\.36\.1.*helm upgrade/)]]);
});
