import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CHART, NAMESPACE, pathOf, pod, refusedFor, RELEASE, run } from '../../e2e/harness/index.js';
import { Metrics } from '../../e2e/harness/metrics.js';
import { api, eventually, folder, kubeconfig } from './access.js';

const PODS = `/api/v1/namespaces/${NAMESPACE}/pods`;
export const WAIT = ['--wait', '--timeout=15m'];

/** Under emulation Bobbin takes minutes to start, and may be slow to answer while another replica starts. */
const PROBES = {
  startup: { periodSeconds: 5, timeoutSeconds: 10, failureThreshold: 120 },
  liveness: { periodSeconds: 10, timeoutSeconds: 20, failureThreshold: 3 },
  readiness: { periodSeconds: 5, timeoutSeconds: 20, failureThreshold: 3 },
};

/** The least that the chart needs here. */
export const VALUES = {
  image: { repository: 'localhost/bobbin', tag: 'live' },
  probes: PROBES,
  scheduler: { probes: { startup: PROBES.startup, liveness: PROBES.liveness } },
};

export function helm(...args: string[]): Promise<string> {
  return run('helm', [...args, '-n', NAMESPACE], { env: { KUBECONFIG: kubeconfig } });
}

/** Runs `helm install` or `helm upgrade`, and waits until the replicas have settled. */
export async function deploy(verb: 'install' | 'upgrade', values: object, chart = CHART, ...flags: string[]) {
  const file = join(folder, 'values.json');
  writeFileSync(file, JSON.stringify(values));
  await helm(verb, RELEASE, chart, '--create-namespace', '-f', file, ...WAIT, ...flags);
  await settled();
}

/** The values that the release was given, or nothing if there is no release. */
export async function installedValues(): Promise<object | undefined> {
  if ((await helm('list', '--short')) === '') return undefined;
  return JSON.parse(await helm('get', 'values', RELEASE, '-o', 'json'));
}

/** Uninstalls the release, if there is one, and waits until its pods are gone. */
export async function uninstall(): Promise<void> {
  await helm('uninstall', RELEASE, '--ignore-not-found', ...WAIT);
  await eventually("Bobbin's pods to be gone", async () => (await replicas()).length === 0);
}

export function replicas(): Promise<any[]> {
  return api.list(`${PODS}?labelSelector=app.kubernetes.io/name=bobbin`);
}

export function isReady(replica: any): boolean {
  return replica.status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
}

export async function metricsOf(replica: any): Promise<Metrics> {
  return new Metrics(await api.get(`${pathOf(replica)}:9080/proxy/metrics`));
}

/** Waits until the Lease's holder leads, and gives its pod and its metrics. A scrape is slow, so it is repeated seldom. */
function scrapeLeader(): Promise<{ replica: any; metrics: Metrics }> {
  return eventually('a leader', async () => {
    await sleep(3000);
    const { spec } = await api.get(`/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases/${RELEASE}`);
    const replica = (await replicas()).find(({ metadata }) => spec.holderIdentity.startsWith(`${metadata.name}_`));
    if (!replica || replica.metadata.deletionTimestamp) return undefined;
    const metrics = await metricsOf(replica);
    return metrics.sum('bobbin_leader') === 1 ? { replica, metrics } : undefined;
  });
}

export const leader = async () => (await scrapeLeader()).replica;

/** The leader's figure. */
export async function metric(name: string, labels?: Record<string, string>): Promise<number> {
  return (await scrapeLeader()).metrics.sum(name, labels);
}

/** Waits until there are just two replicas, both are ready, one leads, and the APIService and the webhook answer. */
export async function settled(): Promise<void> {
  await eventually('two ready replicas', async () => {
    const all = await replicas();
    return all.length === 2 && all.every((replica) => isReady(replica) && !replica.metadata.deletionTimestamp);
  });
  await leader();
  await eventually('the APIService, if the chart has one', async () => {
    const services = await api.list('/apis/apiregistration.k8s.io/v1/apiservices');
    return services.every(({ status }) => status.conditions?.[0].status === 'True');
  });
  await eventually('the webhook', () => refusedFor(api, pod('probe', { queue: 'typo' }), 'denied the request'));
}
