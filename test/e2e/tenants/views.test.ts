import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { chromium } from 'playwright-core';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { useCluster } from '../cluster-fixture.js';
import { Daemon } from '../harness/daemon.js';
import { bobbinMain, CHART, find, type Installation, nodes, pod, program, run, until } from '../harness/index.js';
import { STATUS_API, type User, user } from '../harness/users.js';

// Every name of one tenant has "alpha" in it, and every name of the other "bravo". Their queues are team-a and team-b.
const [ALPHA, BRAVO] = ['team-a-alpha', 'team-b-bravo'];
const LISTS = ['summary', 'queues', 'nodes', 'apps', 'users', 'usage?by=namespace,user', 'reservations', 'records'];
const { config, ...values } = parse(readFileSync(join(CHART, 'values-shared-cluster.yaml'), 'utf8'));

const controllers = ['clusterrole-aggregation', 'namespace'];
const cluster = await useCluster({ controllerManager: true, controllers, reset: false });
const { api, plane } = cluster;
let bobbin: Installation;
let [alpha, bravo, operator, stranger]: User[] = [];

const eventually = (read) => expect.poll(read, { timeout: 90_000, interval: 250 });
const eventsOf = async (namespace) =>
  (await api.list(`/api/v1/namespaces/${namespace}/events`)).map(({ message }) => message).join('\n');

function command({ kubeconfig }: User, line: string) {
  return run(process.execPath, [bobbinMain(), ...line.split(' ')], { env: { KUBECONFIG: kubeconfig } }).catch(
    ({ code, stderr }) => `exit ${code}: ${stderr}`,
  );
}

/** All that the tenant can read of its namespace: each document of its view, its pods, and its Events. */
async function allSeenBy(tenant: User, namespace: string): Promise<string> {
  const view = `${STATUS_API}/namespaces/${namespace}`;
  const pods = await tenant.api.get(`${view}/pods?state=all&ahead=true`);
  const paths = [
    ...LISTS.map((list) => `${view}/${list}`),
    ...pods.items.map(({ name }) => `${view}/pods/${name}`),
    `/api/v1/namespaces/${namespace}/pods`,
    `/api/v1/namespaces/${namespace}/events`,
  ];
  const gone = (error) => (error.status === 404 ? error.message : Promise.reject(error));
  return JSON.stringify([pods, await Promise.all(paths.map((path) => tenant.api.get(path).catch(gone)))]);
}

async function expectNoLeak() {
  const seen = await Promise.all([allSeenBy(alpha, ALPHA), allSeenBy(bravo, BRAVO)]);
  const found = seen.map((answers) => [/alpha/, /bravo/].map((name) => name.test(answers)));
  expect(found, seen.join('\n')).toEqual([
    [true, false],
    [false, true],
  ]);
}

beforeAll(async () => {
  await cluster.create(nodes('node', 2, { cpu: 5 }));
  await cluster.runKubelet();
  bobbin = await cluster.applyChart({
    config: { ...config, reclaim: { ...config.reclaim, grace: '1s' } },
    values,
    replicas: 2,
  });
});

it('holds up the deletion of namespaces while no replica is ready, until one is or the APIService is deleted', async () => {
  async function deleted(name) {
    const path = `/api/v1/namespaces/${name}`;
    await api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    await api.delete(path);
    return () =>
      api.get(path).then(
        ({ status }) => JSON.stringify(status),
        ({ status }) => status,
      );
  }
  const apiService = find(bobbin.objects, 'APIService');
  const stuck = /DiscoveryFailed.*status\.bobbin\.io/;
  const first = await deleted('first');
  await eventually(first).toMatch(stuck);
  expect(await command({ api, kubeconfig: plane.kubeconfig }, 'queues')).toContain('reaches no ready replica');
  await api.delete(apiService);
  await eventually(first).toBe(404);

  await api.apply(apiService);
  await until('discovery to fail', () => api.get(STATUS_API).catch(({ status }) => status === 503));
  const second = await deleted('second');
  await eventually(second).toMatch(stuck);
  await bobbin.start();
  await eventually(second).toBe(404);
});

describe('with the values for a shared cluster', () => {
  beforeAll(async () => {
    if (bobbin.replicas.length === 0) await bobbin.start();
    await Promise.all([ALPHA, BRAVO, 'team-c', 'platform'].map((name) => cluster.namespace(name)));
    [alpha, bravo, operator, stranger] = await Promise.all([
      user(plane, { namespace: ALPHA, name: 'alpha-user' }, { role: 'edit' }),
      user(plane, { namespace: BRAVO, name: 'bravo-user' }, { role: 'admin' }),
      user(plane, { namespace: 'platform', name: 'operator' }, { role: 'bobbin-viewer', everywhere: true }),
      user(plane, { namespace: 'team-c', name: 'stranger' }),
    ]);
  });

  it("refuses another team's queue, and a pod that would get round the queues", async () => {
    const refusal = (options, client = alpha.api) => client.create(pod('p', options)).catch(({ message }) => message);
    const closed = await refusal({ namespace: ALPHA, queue: 'team-b' });
    expect(closed).toContain('may not submit to queue root.team-b; valid queues: root.team-a');
    expect(await refusal({ namespace: ALPHA, spec: { nodeName: 'node-0' } })).toContain(
      'must go through a Bobbin queue',
    );
  });

  it('takes borrowed room back, and tells neither tenant a name of the other', async () => {
    for (const index of [0, 1, 2, 3]) await bravo.api.create(pod(`bravo-${index}`, { namespace: BRAVO, cpu: 2 }));
    await cluster.bound('bravo');
    await alpha.api.create(pod('alpha-owed', { namespace: ALPHA, cpu: 3 }));
    await cluster.bound('alpha-owed');
    await eventually(() => eventsOf(BRAVO)).toMatch(/^Evicted: .* another namespace's pod of queue root.team-a needs/m);

    await alpha.api.create(pod('alpha-large', { namespace: ALPHA, cpu: 5 }));
    await eventually(() => eventsOf(ALPHA)).toMatch(
      /Blocked by .*of (another namespace|other namespaces) in queue root.team-b/,
    );
    await expectNoLeak();
  });

  it('runs every status command for a tenant and for an operator, each with its own view', async () => {
    for (const [line, own, whole] of [
      ['queues', /team-a(?![^]*team-b)/, /team-a[^]*team-b/],
      ['nodes', /node-\d +open/, /node-0[^]*node-1/],
      ['apps', /alpha-large/, /No applications found in namespace platform/],
      ['apps -A', /^exit 1: .*forbidden/, /bravo/],
      [`usage -n ${ALPHA}`, /root.team-a/, /root.team-a/],
      [
        `explain -n ${ALPHA} alpha-large`,
        /Why: .*\nBlocked by: .*in queue root.team-b/,
        /Blocked by: .*team-b-bravo\/bravo-/,
      ],
    ] as const) {
      const [ofTenant, ofOperator] = await Promise.all([command(alpha, line), command(operator, line)]);
      expect(ofTenant).toMatch(own);
      expect(ofTenant).not.toContain('bravo');
      expect(ofOperator).toMatch(whole);
    }
  });

  it("gives a tenant nothing of another's view or of the whole, and a stranger nothing at all", async () => {
    const viewer = await user(plane, { namespace: ALPHA, name: 'viewer' }, { role: 'view' });
    const statuses = ({ api }: User, view) =>
      Promise.all(
        [...LISTS, 'pods', view ? 'pods/alpha-large' : `pods/${ALPHA}/alpha-large`].map((path) =>
          api.get(`${STATUS_API}${view}/${path}`).then(
            () => 200,
            ({ status }) => status,
          ),
        ),
      ).then((all) => [...new Set(all)].join());
    const views = [`/namespaces/${ALPHA}`, ''];
    const table = [viewer, bravo, stranger, operator].map((each) =>
      Promise.all(views.map((view) => statuses(each, view))),
    );
    expect(await Promise.all(table)).toEqual([
      ['200', '403'],
      ['403', '403'],
      ['403', '403'],
      ['200', '200'],
    ]);
    expect(await command(stranger, 'queues')).toMatch(/^exit 1: .*cannot list resource "queues".* "team-c"/);
  });

  it('keeps a path that starts in one namespace from leading to another view', async () => {
    const steps = [`../${BRAVO}/pods`, '../../pods', `%2e%2e/${BRAVO}/pods`, `pods/..%2F..%2F${BRAVO}%2Fpods`];
    for (const step of [...steps, `pods?namespace=${BRAVO}`]) {
      const { server, ca, token } = alpha.api.credentials;
      // Given as `path`, it is sent as it is written.
      const path = `${STATUS_API}/namespaces/${ALPHA}/${step}${step.includes('?') ? '&' : '?'}state=all`;
      const [response] = await once(
        get(server, { path, ca, headers: { authorization: `Bearer ${token}` } }),
        'response',
      );
      expect(await text(response)).not.toMatch(/bravo-\d/);
    }
  });

  it('gives the network only probes and metrics, and status on any replica to the API server and to port-forward', async () => {
    const ca = Buffer.from(find(bobbin.objects, 'Secret').data['ca.crt'], 'base64');
    const [cert, key] = ['crt', 'key'].map((end) => readFileSync(join(plane.folder, `front-proxy-client.${end}`)));
    for (const replica of bobbin.replicas) {
      const statusOf = async (path) => (await fetch(replica.metricsUrl + path)).status;
      const paths = ['/healthz', '/readyz', '/', '/api/v1/pods', `${STATUS_API}/pods`];
      expect(await Promise.all(paths.map(statusOf))).toEqual([200, 200, 404, 404, 404]);
      const metrics = await (await fetch(`${replica.metricsUrl}/metrics`)).text();
      expect(metrics).toContain('bobbin_ready 1');
      expect(metrics).not.toMatch(/alpha|bravo/);

      const overTls = async (path, client = {}) => {
        const { address: host, ports } = replica.site;
        const headers = { 'x-remote-user': 'admin', 'x-remote-group': 'system:masters' };
        const to = { host, port: ports.webhook, servername: 'bobbin-webhook.bobbin-system.svc', ca, agent: false };
        const [response] = await once(get({ ...to, ...client, headers, path: STATUS_API + path }), 'response');
        return `${response.statusCode} ${await text(response)}`;
      };
      expect(await overTls('')).toMatch(/^200 .*APIResourceList/);
      expect(await overTls('/pods')).toMatch(/^401 (?!.*alpha)/);
      // Only the leader knows of a reservation.
      expect(await overTls(`/namespaces/${ALPHA}/reservations`, { cert, key })).toMatch(
        /^200 (?!.*bravo).*alpha-large/,
      );
      expect(JSON.stringify(await replica.status('/reservations'))).toMatch(/alpha-large.*bravo-/);
    }
  });

  it("opens the dashboard with each caller's own rights, and for no other page", async () => {
    const browser = await chromium.launch({
      executablePath: program('chromium'),
      args: ['--disable-gpu', '--disable-quic'],
    });
    onTestFinished(() => browser.close());
    async function open(name, { kubeconfig }: User) {
      const args = [process.execPath, bobbinMain(), 'dashboard', `--kubeconfig=${kubeconfig}`];
      const server = new Daemon(`dashboard-${name}`, plane.folder, { command: args });
      server.start();
      onTestFinished(() => server.kill());
      const [url] = await until('its address', () => /http:\S+/.exec(server.log()));
      const page = await browser.newPage({ viewport: { width: 1440, height: 1000 } });
      await page.goto(url);
      await page.getByRole('region', { name: 'pods' }).getByRole('link', { name: 'alpha-large' }).click();
      await page.getByRole('dialog').getByText('Blocked by').waitFor();
      return { url, page, shown: await page.locator('body').innerText() };
    }
    const [tenant, whole] = await Promise.all([open('tenant', alpha), open('operator', operator)]);
    expect(tenant.shown).toMatch(/Namespace team-a-alpha[^]*in queue root.team-b/);
    expect(tenant.shown).not.toContain('bravo');
    expect(whole.shown).toContain(`${BRAVO}/bravo-`);

    // A page of another origin, even one that knows the address.
    await tenant.page.goto(`${bobbin.replica.metricsUrl}/healthz`);
    const answered = tenant.page.waitForEvent('requestfailed');
    const read = tenant.page.evaluate(
      (url) =>
        fetch(url).then(
          () => 'read',
          () => 'refused',
        ),
      `${whole.url}api/v1/pods`,
    );
    expect([await read, (await answered).url()]).toEqual(['refused', `${whole.url}api/v1/pods`]);
  });

  it("in a queue that both share, keeps the other's names out of reasons, conditions and the line", async () => {
    await cluster.delete(await cluster.pods());
    await bobbin.configure({
      placement: [{ namespace: 'team-*', queue: 'both' }],
      queues: [{ name: 'both', max: { cpu: 4 } }],
    });
    await bravo.api.create(pod('bravo-running', { namespace: BRAVO }));
    await cluster.bound('bravo-running');
    await bravo.api.create(pod('bravo-large', { namespace: BRAVO, cpu: 4 }));
    await eventually(() => eventsOf(BRAVO)).toContain(`Blocked by ${BRAVO}/bravo-running`);
    const small = await alpha.api.create(pod('alpha-small', { namespace: ALPHA }));
    // Without its gate it meets /filter, whose refusal kube-scheduler writes into its condition.
    await api.patch(small, { spec: { schedulingGates: null } });
    const held = "under its max for another namespace's pod";
    await eventually(async () => (await api.get(small)).status.conditions?.[0].message).toContain(held);
    await eventually(() => eventsOf(ALPHA)).toMatch(/another namespace's pod to start.*Blocked by/);
    const explained = await command(alpha, 'explain alpha-small');
    expect(explained).toContain(held);
    expect(explained).toMatch(/^Pods ahead: +1 pod in its queue$/m);
    expect(await command(operator, `explain ${ALPHA}/alpha-small`)).toContain(`for ${BRAVO}/bravo-large`);
    await expectNoLeak();
  });
});
