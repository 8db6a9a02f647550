import { chmodSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Locator, type Page } from 'playwright-core';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { Daemon } from '../e2e/harness/daemon.js';
import { bobbinMain, freePort, NAMESPACE, pathOf, program, run } from '../e2e/harness/index.js';
import { useNode } from './fixture.js';
import { api, eventually, folder, kubeconfig, kubectl, shell } from './harness/access.js';
import { NODE } from './harness/guest.js';
import { leader, replicas } from './harness/release.js';
import { IDLE, inPhase, scriptPod, start } from './harness/workloads.js';

useNode({ clear: false });

const AT_MAX = 'queue root.small is at its max';
const textOf = (locator: Locator) => expect.poll(() => locator.allInnerTexts().then(String), { timeout: 180_000 });

let first, second, PATH;

const bobbinAs = (KUBECONFIG, ...args) => run('kubectl', ['bobbin', ...args], { env: { PATH, KUBECONFIG } });
const kubectlBobbin = (...args) => bobbinAs(kubeconfig, ...args);

/** Runs a program until the test ends. */
function background(name: string, ...command: string[]): Daemon {
  const daemon = new Daemon(name, folder, { command, env: { KUBECONFIG: kubeconfig } });
  daemon.start();
  onTestFinished(() => daemon.kill());
  return daemon;
}

/** The kubeconfig of a service account of that namespace, which has the given built-in role there, or none. */
async function userIn(namespace: string, name: string, role?: string): Promise<string> {
  await kubectl('create', 'serviceaccount', name, '-n', namespace);
  const binding = [`--clusterrole=${role}`, `--serviceaccount=${namespace}:${name}`];
  if (role) await kubectl('create', 'rolebinding', name, '-n', namespace, ...binding);
  const config = JSON.parse(readFileSync(kubeconfig, 'utf8'));
  config.users[0].user.token = (await kubectl('create', 'token', name, '-n', namespace, '--duration=6h')).trim();
  config.contexts[0].context.namespace = namespace;
  const file = join(folder, `${name}.kubeconfig`);
  writeFileSync(file, JSON.stringify(config));
  return file;
}

async function openDashboard(): Promise<Page> {
  const server = background('dashboard', process.execPath, bobbinMain(), 'dashboard');
  const [url] = await eventually('its address', () => /http:\S+/.exec(server.log()));
  const args = ['--disable-gpu', '--disable-quic'];
  const browser = await chromium.launch({ executablePath: program('chromium'), args });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url);
  return page;
}

beforeAll(async () => {
  // As npm installs a bin.
  const bin = mkdtempSync(join(folder, 'bin-'));
  chmodSync(bobbinMain(), 0o755);
  symlinkSync(bobbinMain(), join(bin, 'kubectl-bobbin'));
  PATH = bin + delimiter + process.env.PATH;

  const options = { queue: 'small', cpu: '300m' };
  first = await start(scriptPod('first', IDLE, options));
  second = await api.create(scriptPod('second', IDLE, options));
  await api.create(scriptPod('third', IDLE, options));
});

it('answers `kubectl bobbin` through the APIService', async () => {
  await eventually('a reason', async () => (await kubectlBobbin('explain', 'default/second')).includes(AT_MAX));
  const { items } = JSON.parse(await kubectlBobbin('queues', '-o', 'json'));
  const small = items.find(({ path }) => path === 'root.small');
  expect(small).toMatchObject({ allocated: { cpu: 0.3 }, pending: { cpu: 0.6 } });
  expect(await kubectlBobbin('nodes')).toContain(NODE);
  expect(await kubectlBobbin('apps', '-A')).toContain('root.small');
});

it('shows a tenant its own work and no name of another, and a stranger nothing', async () => {
  await kubectl('create', 'namespace', 'guest');
  const [tenant, stranger] = [await userIn('guest', 'tenant', 'view'), await userIn('guest', 'stranger')];
  const late = scriptPod('late', IDLE, { namespace: 'guest', queue: 'small', cpu: '300m' });
  // Its default service account may not be there yet.
  await eventually('the pod', () => api.create(late));
  const events = await eventually('an Event', async () => {
    const text = await kubectl('get', 'events', '-n', 'guest', '-o', 'json');
    return text.includes('Blocked by') && text;
  });
  const explained = await bobbinAs(tenant, 'explain', 'late');
  expect(explained).toMatch(/Blocked by: +1 pod of another namespace in queue root.small[^]*Pods ahead: +2 pods/);
  const answers = [events, explained];
  for (const command of ['queues', 'nodes', 'apps', 'usage'])
    answers.push(await bobbinAs(tenant, command, '-o', 'json'));
  expect(answers.join()).not.toMatch(/default\/|first"|second|third/);
  expect(await kubectlBobbin('explain', 'guest/late')).toContain('default/first');
  await expect(bobbinAs(tenant, 'apps', '-A')).rejects.toThrow('forbidden');
  await expect(bobbinAs(stranger, 'queues')).rejects.toThrow('forbidden');

  await kubectl('delete', 'namespace', 'guest', '--timeout=10m');
});

it("gives the network only probes and metrics, and the leader's answer through a port-forward to either replica", async () => {
  for (const replica of await replicas()) {
    expect(await api.get(`${pathOf(replica)}:9080/proxy/metrics`)).toContain('bobbin_ready 1');
    const fromPod = await shell(first, `busybox wget -O- http://${replica.status.podIP}:9080/api/v1/pods 2>&1; true`);
    expect(fromPod).toContain('404');

    const [port, { name }] = [await freePort(), replica.metadata];
    background(name, program('kubectl'), 'port-forward', '-n', NAMESPACE, name, `${port}:9080`);
    const read = async () => (await fetch(`http://127.0.0.1:${port}/api/v1/pods/default/second`)).json();
    expect(await eventually('the port-forward', read)).toMatchObject({ reason: { kind: 'queue-max' } });
  }
});

it('keeps an open dashboard through a failover, and shows what the new leader does', async () => {
  const page = await openDashboard();
  const errors: Error[] = [];
  page.on('pageerror', (error) => errors.push(error));
  const pods = page.getByRole('region', { name: 'pods' });
  const names = pods.locator('tbody th a');
  await textOf(names).toBe('second,third');
  await textOf(pods).toContain(AT_MAX);

  const old = await leader();
  await api.delete(old, { gracePeriodSeconds: 0 });
  await textOf(page.getByRole('alert')).toContain('What is shown is from');
  await textOf(names).toBe('second,third');

  expect((await leader()).metadata.name).not.toBe(old.metadata.name);
  await api.delete(first);
  await inPhase('Running', second);
  await textOf(names).toBe('third');
  await textOf(page.getByRole('status')).toBe('Live');
  expect(errors).toEqual([]);
});
