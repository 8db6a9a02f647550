import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { extenderApp } from '../../src/http/extender/app.js';
import { statusApp, statusRoutes } from '../../src/http/status-app.js';
import { usageReport } from '../../src/http/status/usage.js';
import { webhookApp } from '../../src/http/webhook-app.js';
import { decodeHistory, encodeHistory } from '../../src/runtime/history/format.js';
import { decodeRecords } from '../../src/runtime/records/format.js';
import { Metrics } from '../../src/telemetry/metrics.js';
import { listen } from '../http/status/fixture.js';
import { replica, started } from '../runtime/replica.js';
import { fileOf, publicNames, readings, RELEASES } from './surface.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const bobbin = async (...args) => (await promisify(execFile)(process.execPath, [MAIN, ...args])).stdout;
const now = await publicNames();
/** Defaults that have changed on purpose, each with its old and its new value. */
const NEW_DEFAULTS = { metricsStaleAfter: [90_000, 120_000] };

describe.each(RELEASES)('of release %s', (release) => {
  const recorded = (name) => JSON.parse(readFileSync(fileOf(release, name), 'utf8'));
  const names = recorded('names.json');

  it.each(Object.keys(names))('none of the %s is gone', (kind) => {
    expect(names[kind]).not.toEqual([]);
    expect(names[kind].filter((name) => !now[kind].includes(name))).toEqual([]);
  });

  it('the program has every command', async () => {
    const listed = (await bobbin('--help')).match(/(?<=^ {2})[a-z-]+/gm);
    expect(listed).toEqual(expect.arrayContaining(names.commands.filter((name) => !name.includes(' '))));
  });

  it('configs and pods mean what they did', () => {
    const expected = recorded('readings.json');
    for (const settings of Object.values<any>(expected.configs))
      for (const [key, [was, is]] of Object.entries(NEW_DEFAULTS)) if (settings[key] === was) settings[key] = is;
    expect(readings(release)).toMatchObject(expected);
  });

  it('running pods are charged where their stamps say', async () => {
    const { cluster, runtime, time, metric } = replica({ queues: '{ name: a }' });
    const stamped = recorded('pods.json').filter(({ spec }) => spec.nodeName);
    for (const pod of stamped) cluster.put('pods', pod);
    runtime.start();
    await time.advance(5000);
    for (const kind of ['guaranteed', 'opportunistic']) {
      const { length } = stamped.filter(({ metadata }) => metadata.annotations['bobbin.io/charged-class'] === kind);
      expect(await metric('bobbin_queue_allocated', { queue: 'root.a', resource: 'cpu', class: kind })).toBe(length);
    }
  });

  it.runIf(existsSync(fileOf(release, 'history.json')))(
    'a saved history opens whole, and is whole when saved again',
    async () => {
      const { saved: history } = (await decodeHistory(recorded('history.json'))) as any;
      const { items } = await usageReport(
        history,
        { by: 'user,partition' },
        { queuePath: () => undefined, queues: () => [] },
      );
      const isFirst = release.startsWith('0.1.');
      expect(items).toMatchObject([
        { user: 'team/ann', partition: '', cpuHours: 12, gpuHours: 12 },
        { user: 'team/bob', partition: isFirst ? '' : 'h100', cpuHours: 2, gpuHours: 2 },
      ]);
      expect(history.usages).toMatchObject([{ partition: 'h100', user: 'team/ann', average: { cpu: 1500 } }]);
      expect(history.estimates).toEqual(isFirst ? [] : [{ user: 'team/ann', jobs: 3, runTime: 600_000 }]);
      expect(await decodeHistory(await encodeHistory(history))).toEqual({ kind: 'restored', saved: history });
    },
  );

  it.runIf(existsSync(fileOf(release, 'records.json')))('saved records open whole', async () => {
    const { saved } = (await decodeRecords(recorded('records.json'))) as any;
    expect(saved.finished).toMatchObject([{ outcome: 'failed', lastFailure: { cause: 'OOMKilled' } }]);
    expect(saved.open).toContainEqual(expect.objectContaining({ job: { name: 'j', uid: 'u' } }));
    expect(saved.pods.map(({ end }) => end.outcome).sort()).toEqual(['evicted', 'failed']);
    expect(saved.evicting).toMatchObject([['stopping', { reason: 'guarantee', preemptor: 'b/c' }]]);
  });

  it('a scenario still runs', async () => {
    const path = (name) => fileURLToPath(fileOf(release, `simulator/${name}`));
    expect(await bobbin('simulate', path('scenario.yaml'), '--config', path('queues.yaml'))).toMatch(/wait/i);
  });
});

it('every route is still served', async () => {
  const { runtime } = await started();
  const log: any = { debug() {}, info() {}, warn() {}, error() {} };
  const statuses = async (app, method, paths) => {
    const { url, close } = await listen(app);
    onTestFinished(close);
    return Promise.all(paths.map(async (path) => (await fetch(url + path, { method })).status));
  };
  const status = statusApp(statusRoutes(runtime, new Metrics()), log);
  expect(await statuses(status, 'GET', ['/', '/healthz', '/readyz', '/metrics', '/api/v1/queues'])).toEqual(
    Array(5).fill(200),
  );
  // These refuse an empty body; a path that is not served gets 404.
  const extender = extenderApp(runtime.verbs, new Metrics(), log);
  expect(await statuses(extender, 'POST', ['/filter', '/prioritize', '/bind', '/preempt'])).toEqual(Array(4).fill(400));
  expect(await statuses(webhookApp(runtime, new Metrics(), log), 'POST', ['/mutate'])).toEqual([400]);
});
