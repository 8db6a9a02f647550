import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { startService } from '../../src/cli/service.js';
import { systemClock } from '../../src/runtime/clock.js';
import { createLog } from '../../src/telemetry/log.js';
import { listening } from '../http/listening.js';
import { configOf, node, pod, settingsOf, valueIn } from '../runtime/replica.js';
import { ScriptedCluster } from '../runtime/scripted-cluster.js';

const folder = mkdtempSync(join(tmpdir(), 'bobbin-serve-'));
afterAll(() => rmSync(folder, { recursive: true }));
const write = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name));
const eventually = (check) => vi.waitFor(check, { timeout: 50_000, interval: 20 });
const anyPort = { host: '127.0.0.1', port: 0 };
const common = { extender: anyPort, status: anyPort, log: createLog('silent') };

describe('the service', () => {
  async function start(cluster, more: object = { settings: settingsOf() }) {
    const { ports, stop } = await startService({ ...common, cluster, ...more });
    onTestFinished(stop);
    const get = (path) => fetch(`http://127.0.0.1:${ports.status}${path}`);
    const metric = async (name, labels?) => valueIn(await (await get('/metrics')).text(), name, labels);
    const post = (verb, body) =>
      fetch(`http://127.0.0.1:${ports.extender}/${verb}`, { method: 'POST', body: JSON.stringify(body) });
    return { get, metric, post };
  }

  it('is alive before it is ready, then binds a pod through its verbs', async () => {
    const cluster = new ScriptedCluster(systemClock);
    cluster.holdLists = true;
    cluster.put('nodes', node('n1'));
    cluster.put('pods', pod('p'));
    const { get, metric, post } = await start(cluster);
    const statuses = () =>
      Promise.all(['/healthz', '/readyz', '/api/v1/queues'].map(async (path) => (await get(path)).status));
    expect(await statuses()).toEqual([200, 503, 503]);
    cluster.releaseLists();
    await eventually(() => expect(cluster.writes).not.toEqual([]));
    expect(await statuses()).toEqual([200, 200, 200]);

    const Pod = cluster.get('pods', 'p');
    const unreadable = await post('filter', { Pod: { ...Pod, spec: { schedulingGates: 7 } }, NodeNames: ['n1'] });
    expect([unreadable.status, (await unreadable.json()).error]).toEqual([
      400,
      expect.stringMatching(/^Pod.spec.schedulingGates: /),
    ]);
    expect((await (await post('filter', { Pod, NodeNames: ['n1'] })).json()).NodeNames).toEqual(['n1']);
    const bound = await post('bind', { PodName: 'p', PodNamespace: 'ns', PodUID: 'uid-p', Node: 'n1' });
    expect(await bound.json()).toEqual({ Error: '' });
    expect(await metric('bobbin_queue_allocated', { queue: 'root.a', resource: 'cpu' })).toBe(1);
    expect(await metric('bobbin_verb_seconds_count', { verb: 'bind' })).toBe(1);
  });

  it('reloads its config, and keeps the last good one', async () => {
    const configFile = write('reloaded.yaml', configOf());
    const { metric } = await start(new ScriptedCluster(systemClock), { configFile });
    const state = async () => [
      await metric('bobbin_queue_max', { queue: 'root.a', resource: 'cpu' }),
      await metric('bobbin_config_last_reload_successful'),
    ];
    write('reloaded.yaml', 'queues: [');
    await eventually(async () => expect(await state()).toEqual([4, 0]));
    write('reloaded.yaml', configOf('{ name: a, max: { cpu: 9 } }'));
    await eventually(async () => expect(await state()).toEqual([9, 1]));
  });

  it('does not offer the extender beyond loopback', async () => {
    const starting = startService({ ...common, settings: settingsOf(), extender: { host: '0.0.0.0', port: 0 } });
    await expect(starting).rejects.toThrow('the extender must listen on loopback');
  });
});

describe('the command line', () => {
  function bobbin(...args) {
    const child = spawn(process.execPath, [new URL('../../dist/cli/main.js', import.meta.url).pathname, ...args]);
    onTestFinished(() => void child.kill('SIGKILL'));
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (output[name] += chunk));
    return { child, output, ended: once(child, 'close').then(([code]) => ({ code, ...output })) };
  }

  const config = write('config.yaml', configOf());
  const kubeconfigFor = (server) =>
    write(
      'kubeconfig',
      `{ clusters: [{ name: c, cluster: { server: "${server}" } }], current-context: c,
         contexts: [{ name: c, context: { cluster: c, user: u } }], users: [{ name: u, user: {} }] }`,
    );
  const serve = (server, status = 0) => {
    const flags = ['--extender-listen', '127.0.0.1:0', '--status-listen', `127.0.0.1:${status}`];
    return bobbin('serve', '--config', config, '--kubeconfig', kubeconfigFor(server), ...flags);
  };

  it('prints its version', async () => {
    const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
    expect(await bobbin('--version').ended).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
  });

  it.each([
    ['an unknown command', ['srve'], 2, /Did you mean serve/],
    ['a missing flag', ['serve'], 2, /--config/],
    ['an extender beyond loopback', ['serve', '--config', config, '--extender-listen', ':8888'], 2, /loopback/],
    ['a webhook without TLS', ['serve', '--config', config, '--webhook-listen', '127.0.0.1:0'], 2, /go together/],
    [
      'a bad config',
      ['serve', '--config', write('bad.yaml', configOf('{ name: a, mx: 1 }'))],
      1,
      /bad.yaml:2:\d+: unknown key/,
    ],
    [
      'no kubeconfig',
      ['serve', '--config', config, '--kubeconfig', join(folder, 'none')],
      1,
      /cannot read the kubeconfig/,
    ],
  ])('names %s, with no stack trace', async (_, args, code, cause) => {
    const ended = await bobbin(...args).ended;
    expect(ended).toEqual({ code, stdout: '', stderr: expect.stringMatching(cause) });
    expect(ended.stderr).not.toMatch(/^\s+at /m);
  });

  it('names a port that is in use', async () => {
    const { url, port } = await listening(() => {});
    const stderr = `error: cannot listen on 127.0.0.1:${port} for status: the port is in use\n`;
    expect(await serve(url, port).ended).toEqual({ code: 1, stdout: '', stderr });
  });

  it('ends cleanly on SIGTERM, with its watches open', async () => {
    const { url } = await listening(({ url }, response) => {
      if (url.includes('watch=true')) response.flushHeaders();
      else response.end('{ "metadata": { "resourceVersion": "1" }, "items": [] }');
    });
    const { child, output, ended } = serve(url);
    await eventually(() => expect(output.stdout).toContain('"leading"'));
    child.kill('SIGTERM');
    const { code, stdout, stderr } = await ended;
    const messages = stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line).msg);
    expect([code, stderr, messages]).toEqual([0, '', ['listening', 'ready', 'leading', 'stopping']]);
  });
});
