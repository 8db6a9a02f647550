import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { type Cluster, find, type Installation, pathOf } from '../../e2e/harness/index.js';
import { Metrics } from '../../e2e/harness/metrics.js';
import type { PodOptions } from '../../e2e/harness/objects.js';
import { type Figure, shown } from '../figures.js';
import { cpuTime } from '../process-use.js';
import type { Run } from '../run.js';
import { burst, type Cost, emptyCluster, installForBursts, podOf, processesOf, sweep } from './burst.js';
import { checkBooks } from './soundness.js';

/** The API server reads its policies again every second. */
const TAKES_EFFECT = 1200;
const NAMED: PodOptions = { spec: { schedulerName: 'bobbin' } };
const MAIN_ENTRY = 'pods.bobbin.io';

/** The installation with one piece left out. */
interface Variant {
  readonly name: string;
  readonly webhooks?: any[];
  readonly withoutPolicy?: any;
  readonly pods?: PodOptions;
}

/** The CPU that a pod takes with every piece of the chart, and without each in turn. */
export async function pieces(run: Run): Promise<Figure[]> {
  // One collection in the API server costs as much as a burst. So it gets none during one, and what it allocates is counted.
  process.env.GOGC = '1000';
  const cluster = await emptyCluster(run).finally(() => delete process.env.GOGC);
  const { bobbin, bindings } = await installForBursts(cluster, run);
  const size = Math.ceil(run.options.pods / 4);
  let made = 0;
  const next = (count: number, more?: PodOptions) =>
    burst(
      cluster,
      bindings,
      Array.from({ length: count }, () => podOf(made++, more)),
      processesOf(bobbin),
    );

  await next(run.options.pods);
  const variants = variantsOf(bobbin);
  const costs = variants.map((): (Cost & { kilobytes: number })[] => []);
  for (let round = 0; round < run.options.rounds; round++) {
    // A burst costs more the more pods there are, so every other round runs backwards.
    for (const index of round % 2 ? [...variants.keys()].reverse() : variants.keys()) {
      await leaveOut(cluster, bobbin, variants[index]);
      const before = await allocatedSoFar(cluster);
      const cost = await next(size, variants[index].pods);
      const kilobytes = ((await allocatedSoFar(cluster)) - before) / size;
      run.note(`${variants[index].name}: ${shown(total(cost))} ms a pod`);
      costs[index].push({ ...cost, kilobytes });
    }
    await sweep(cluster);
    await checkBooks(bobbin, 0);
  }
  await bobbin.replica.stop();
  await bobbin.remove();

  return [
    ...variants.flatMap(({ name }, index) => [
      { measure: `CPU ms a pod, ${name}`, values: costs[index].map(total) },
      { measure: '  in kube-apiserver', values: costs[index].map(({ cpu }) => cpu['kube-apiserver']) },
      { measure: '  kB that it allocates', values: costs[index].map(({ kilobytes }) => kilobytes) },
    ]),
    ...(await stampsAndWatch(cluster, run)),
  ];
}

function total({ cpu }: Cost): number {
  return Object.values(cpu).reduce((sum, each) => sum + each);
}

/** The kB that the API server has ever allocated. It also collects its garbage. */
async function allocatedSoFar({ api }: Cluster): Promise<number> {
  await api.get('/debug/pprof/heap?gc=1');
  return new Metrics(await api.get('/metrics')).sum('go_memstats_alloc_bytes_total') / 1000;
}

function variantsOf({ objects }: Installation): Variant[] {
  const { webhooks } = find(objects, 'MutatingWebhookConfiguration');
  const main = webhooks.find(({ name }: any) => name === MAIN_ENTRY);
  const withMain = (more: object) => webhooks.map((entry: any) => (entry === main ? { ...main, ...more } : entry));
  const seesNewPods = ({ rules, objectSelector }: any) =>
    !objectSelector && rules.some(({ resources }: any) => resources.includes('pods'));
  return [
    { name: 'with every piece' },
    { name: 'with no patch, and so no reinvocation', pods: NAMED },
    { name: 'with no webhook', webhooks: [], pods: NAMED },
    ...webhooks
      .filter((entry: any) => entry !== main && seesNewPods(entry))
      .map((entry: any) => ({
        name: `without ${entry.name}`,
        webhooks: webhooks.filter((each: any) => each !== entry),
      })),
    { name: `without the conditions of ${MAIN_ENTRY}`, webhooks: withMain({ matchConditions: [] }) },
    ...main.matchConditions.map((condition: any) => ({
      name: `without its condition ${condition.name}`,
      webhooks: withMain({ matchConditions: main.matchConditions.filter((each: any) => each !== condition) }),
    })),
    ...objects
      .filter(({ kind }) => kind === 'ValidatingAdmissionPolicyBinding')
      .map((binding) => ({ name: `without the policy ${binding.metadata.name}`, withoutPolicy: binding })),
  ];
}

async function leaveOut({ api }: Cluster, { objects }: Installation, variant: Variant): Promise<void> {
  const configuration = find(objects, 'MutatingWebhookConfiguration');
  await api.patch(configuration, { webhooks: variant.webhooks ?? configuration.webhooks });
  for (const binding of objects.filter(({ kind }) => kind === 'ValidatingAdmissionPolicyBinding')) {
    await (binding === variant.withoutPolicy ? api.delete(binding) : api.apply(binding));
  }
  await sleep(TAKES_EFFECT);
}

/** Bobbin cannot run without these two. So this process creates and binds the pods, and adds each in turn. */
async function stampsAndWatch(cluster: Cluster, run: Run): Promise<Figure[]> {
  const { api, plane } = cluster;
  const stamps = { queue: 'root.team-0.q0', class: 'guaranteed', user: 'default', app: 'default/app-0' };
  const annotations = Object.fromEntries(
    Object.entries(stamps).map(([key, text]) => [`bobbin.io/charged-${key}`, text]),
  );
  const [count, limit] = [Math.ceil(run.options.pods / 4), pLimit(16)];
  const place = async (index: number, metadata: object) => {
    const made = await api.create(podOf(index));
    const target = { kind: 'Node', name: `node-${index % 100}` };
    await api.request('POST', `${pathOf(made)}/binding`, {
      metadata: { name: made.metadata.name, ...metadata },
      target,
    });
  };
  const cost = async (extra: string) => {
    const stop = extra === 'a watch' ? await api.watch('/api/v1/pods', () => undefined) : undefined;
    const allocated = await allocatedSoFar(cluster);
    const before = cpuTime(plane.apiServer.pid);
    const metadata = extra === 'stamps' ? { annotations } : {};
    await Promise.all(Array.from({ length: count }, (_, index) => limit(place, index, metadata)));
    const each = (cpuTime(plane.apiServer.pid) - before) / count;
    const kilobytes = ((await allocatedSoFar(cluster)) - allocated) / count;
    stop?.();
    await sweep(cluster);
    return { each, kilobytes };
  };
  const figures = ['nothing else', 'stamps', 'a watch'].map((extra) => ({
    extra,
    values: [] as { each: number; kilobytes: number }[],
  }));
  for (let round = 0; round < run.options.rounds; round++) {
    for (const { extra, values } of figures) values.push(await cost(extra));
  }
  return figures.flatMap(({ extra, values }) => [
    {
      measure: `CPU ms in kube-apiserver to create and bind a pod, with ${extra}`,
      values: values.map(({ each }) => each),
    },
    { measure: '  kB that it allocates', values: values.map(({ kilobytes }) => kilobytes) },
  ]);
}
