import { Cluster, holdsRoom, type Installation, isBound, nodes, until } from '../../e2e/harness/index.js';
import type { Figure } from '../figures.js';
import { residentMemory } from '../process-use.js';
import type { Run } from '../run.js';
import { coresOf } from './burst.js';
import { MAX, queueOf, QUEUES, Tenants } from './tenants.js';
import { NODE_CPU, Use } from './use.js';

const NODES = 20;
const CONFIG = {
  reclaim: { enabled: true, grace: '3s' },
  queues: [
    { name: 'etl', capacity: '30%', max: { cpu: MAX.etl } },
    { name: 'ml', capacity: '50%', max: { cpu: MAX.ml } },
    { name: 'adhoc', capacity: '20%', max: { cpu: MAX.adhoc } },
  ],
};

/** Jobs and gangs that keep a cluster full, with reclaim, and a leader that is killed halfway. It ends in a recount. */
export async function mixed(run: Run): Promise<Figure[]> {
  const cluster = run.own(await Cluster.start({ controllerManager: true }));
  await cluster.createAtOnce(nodes('node', NODES, { cpu: NODE_CPU }));
  await cluster.runKubelet();
  const bobbin = await cluster.install({ replicas: 2, config: CONFIG, nodeArgs: run.nodeArgs });
  const use = run.own(await Use.watch(cluster));
  const tenants = new Tenants(cluster);
  const [first, second] = bobbin.replicas;
  const half = run.options.loadMinutes * 30_000;

  await tenants.submitFor(half);
  const scrapes = [await first.metrics()];
  const peak = residentMemory(first.bobbin.pid).peak;
  await first.kill();
  await Promise.all([tenants.submitFor(half), bobbin.leader().then(() => first.start())]);
  await until('every Job to complete', async () => (await tenants.tidy()).length === 0, {
    timeout: 600_000,
    interval: 1000,
  });
  await tenants.fillForEver();
  await recount(cluster, bobbin);
  scrapes.push(await second.metrics());

  if (use.breach) throw new Error(use.breach);
  const sum = (name: string) => scrapes.reduce((all, each) => all + each.sum(name), 0);
  for (const name of ['bobbin_invariant_breaches_total', 'bobbin_audit_drift']) {
    if (sum(name) > 0) throw new Error(`${name} is ${sum(name)}\n${cluster.logs()}`);
  }
  return [
    { measure: 'Jobs completed', values: [tenants.completed.length] },
    { measure: '  of which gangs', values: [tenants.completed.filter((queue) => queue === 'ml').length] },
    { measure: 'pods bound', values: [use.bound] },
    { measure: 'evictions', values: [sum('bobbin_evictions_total')], target: { atLeast: 1 } },
    { measure: 'grants that lapsed', values: [sum('bobbin_grants_lapsed_total')] },
    { measure: 'gangs that ran below their minimum', values: [sum('bobbin_gangs_below_minimum_total')] },
    { measure: 'peak MB of a leader', values: [Math.max(peak, residentMemory(second.bobbin.pid).peak)] },
  ];
}

/** Throws unless each queue's totals come to equal the sums over the pods that the API server has. */
async function recount(cluster: Cluster, bobbin: Installation): Promise<void> {
  let differences: string[] = [];
  const agrees = async () => {
    const [pods, metrics] = [await cluster.pods(), await bobbin.metrics()];
    differences = QUEUES.flatMap((queue) => {
      const own = pods.filter((pod) => queueOf(pod) === queue);
      const sums = { allocated: coresOf(own.filter(holdsRoom)), pending: coresOf(own.filter((pod) => !isBound(pod))) };
      return Object.entries(sums).flatMap(([gauge, counted]) => {
        const told = metrics.sum(`bobbin_queue_${gauge}`, { queue: `root.${queue}`, resource: 'cpu' });
        return told === counted && counted > 0 ? [] : `${queue} has ${counted} cores ${gauge}, and Bobbin says ${told}`;
      });
    });
    return differences.length === 0 && coresOf(pods.filter(holdsRoom)) === NODES * NODE_CPU;
  };
  await until('a full cluster', agrees, { timeout: 60_000, interval: 1000 }).catch((error) => {
    throw new Error([error.message, ...differences].join('\n'));
  });
}
