import { chmodSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { statusRouter } from '../../src/http/status/router.js';
import { mockApiServer } from '../cli/status/api-server.js';
import { busyScheduler } from '../http/status/fixture.js';
import { ControlPlane } from './harness/control-plane.js';
import { until } from './harness/polling.js';
import { REPO, run } from './harness/programs.js';

// The plugin against an install with no APIService and an open status port; tenants/views.test.ts has the usual one.
// The API server allows no Endpoints on loopback. So finding the Service and being allowed to proxy to it are tested on
// the real one, whose answer is then that the Service has no endpoints, and the last hop is tested on a mock.
const REACHED = 'no endpoints available for service';
const NAMESPACE = 'bobbin-system';

let plane: ControlPlane;
let PATH: string;

function kubectlBobbin(kubeconfig: string, ...args: string[]) {
  return run('kubectl', ['bobbin', ...args], { env: { PATH, KUBECONFIG: kubeconfig } }).then(
    (stdout) => ({ code: 0, stdout, stderr: '' }),
    ({ code, stdout, stderr }) => ({ code, stdout, stderr }),
  );
}

async function userWith(name: string, role?: string): Promise<string> {
  const metadata = { name, namespace: NAMESPACE };
  await plane.api.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata });
  const client = await plane.clientFor(NAMESPACE, name);
  onTestFinished(() => client.close());
  if (role) {
    await plane.api.create({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      metadata,
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: role },
      subjects: [{ kind: 'ServiceAccount', ...metadata }],
    });
    const proxy = `/api/v1/namespaces/${NAMESPACE}/services/bobbin:status/proxy/`;
    await until('the binding to count', () => client.get(proxy).catch((error) => error.status !== 403));
  }
  return plane.kubeconfigFor(client);
}

beforeAll(async () => {
  plane = await ControlPlane.start();
  // As npm installs a bin.
  const bin = join(plane.folder, 'bin');
  const main = join(REPO, JSON.parse(readFileSync(join(REPO, 'package.json'), 'utf8')).bin['kubectl-bobbin']);
  mkdirSync(bin);
  chmodSync(main, 0o755);
  symlinkSync(main, join(bin, 'kubectl-bobbin'));
  PATH = bin + delimiter + process.env.PATH;

  await plane.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } });
  const chart = await run('helm', [
    'template',
    'bobbin',
    'helm',
    '-n',
    NAMESPACE,
    '--kube-version',
    plane.version,
    '--set=status.apiService=false,status.open=true',
    '-s',
    'templates/status.yaml',
  ]);
  await run('kubectl', [
    '--kubeconfig',
    plane.kubeconfig,
    'apply',
    '-n',
    NAMESPACE,
    '-f',
    plane.write('status.yaml', chart),
  ]);
  // What the endpoints controller writes while no pod is ready.
  const metadata = { name: 'bobbin', namespace: NAMESPACE };
  await plane.api.request('POST', `/api/v1/namespaces/${NAMESPACE}/endpoints`, { metadata });
});

afterAll(() => plane?.stop());

it("finds the chart's Service for an administrator", async () => {
  expect(await kubectlBobbin(plane.kubeconfig, 'queues')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(REACHED),
  });
});

it("gets through with the chart's viewer role", async () => {
  expect((await kubectlBobbin(await userWith('viewer', 'bobbin-viewer'), 'nodes')).stderr).toContain(REACHED);
});

it('gets through for a user who may only proxy', async () => {
  await plane.api.create({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'Role',
    metadata: { name: 'proxy-only', namespace: NAMESPACE },
    rules: [{ apiGroups: [''], resources: ['services/proxy'], resourceNames: ['bobbin:status'], verbs: ['get'] }],
  });
  expect((await kubectlBobbin(await userWith('proxier', 'proxy-only'), 'explain', 'a/b')).stderr).toContain(REACHED);
});

it('names the right that a user lacks', async () => {
  const { stderr } = await kubectlBobbin(await userWith('nobody'), 'queues');
  expect(stderr).toContain('cannot get resource "services/proxy"');
});

it('exits with 2 on a usage error', async () => {
  expect(await kubectlBobbin(plane.kubeconfig, 'explain', 'a/b/c/d')).toMatchObject({ code: 2, stdout: '' });
});

it('prints what Bobbin answers through a mock of the proxy', async () => {
  const { kubeconfig, close } = await mockApiServer(statusRouter(busyScheduler()));
  onTestFinished(close);
  const { code, stdout } = await kubectlBobbin(kubeconfig, 'explain', 'team/train-1', '-o', 'json');
  expect([code, JSON.parse(stdout).reason.kind]).toEqual([0, 'queue-max']);
});
