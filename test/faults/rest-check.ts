import { equal, keyOf, NOTHING, sum, type Resources } from '../../src/core/values/resources.js';
import { holdsRoom, type Pod } from '../../src/demo/cluster/objects.js';
import { EVICT_AT } from '../../src/kube/names.js';
import { isUnder, lineOf, unlentCpuOf } from '../oracle/queues.js';
import { GPU, LEAVES, UNITS, UNITS_A_GPU } from './plan.js';
import { CHARGED, isAbandoned, Recount, type JobOf } from './recount.js';
import type { Replica } from './replica.js';
import type { World } from './world.js';

const QUEUES = [...new Set(LEAVES.flatMap(lineOf))];

/** What is not yet as it must be once faults have stopped and the cluster is at rest. */
export function wrongAtRest(world: World, replicas: readonly Replica[], jobOf: JobOf): string[] {
  const leaders = replicas.filter(({ bobbin }) => bobbin.responsive && bobbin.runtime.leading);
  if (leaders.length !== 1) return [`${leaders.length} replicas lead`];
  const pods = world.store.pods.all();
  const warned = pods
    .filter((pod) => holdsRoom(pod) && !pod.metadata.deletionTimestamp && pod.metadata.annotations?.[EVICT_AT])
    .map(({ metadata }) => `${metadata.name} was warned, and neither evicted nor spared`);
  return [...replicas.flatMap((replica) => miscounts(world, replica, jobOf)), ...warned];
}

/** A standby's totals must be right too. */
function miscounts({ store }: World, { host, bobbin }: Replica, jobOf: JobOf): string[] {
  if (!bobbin.responsive || !bobbin.runtime.ready) return [`${host} is not ready`];
  const { core } = bobbin.runtime;
  // Refused pods are tried for as long as they exist, so with several there is no moment without a grant.
  const unbound = store.pods.all().filter((pod) => jobOf(pod)?.refusedOn && !pod.spec.nodeName);
  const grants = new Map(
    unbound.flatMap((pod) => {
      const { state = '', node = '' } = core.pod(pod.metadata.uid ?? '') ?? {};
      return CHARGED.includes(state) ? [[pod, node]] : [];
    }),
  );
  const refused = [...grants].filter(([pod, node]) => jobOf(pod)?.refusedOn?.includes(node)).map(([pod]) => pod);
  // The rest of a gang waits for its refused member.
  const isBeingTried = (pod: Pod) =>
    refused.some((each) => each === pod || (jobOf(each) === jobOf(pod) && jobOf(pod)?.gangSize));
  const chargedTo: JobOf = (pod) => (isAbandoned(store, pod) ? undefined : jobOf(pod));
  const recount = new Recount(store.pods.all(), chargedTo, (pod) => (isBeingTried(pod) ? grants.get(pod) : undefined));
  const found: string[] = [];
  const compare = (what: string, counted: Resources | undefined, recounted: Resources) => {
    if (counted && equal(counted, recounted)) return;
    found.push(`${host} counts ${what} as {${counted && keyOf(counted)}}; a recount gives {${keyOf(recounted)}}`);
  };

  const charged = (...args: Parameters<Recount['of']>): Resources => {
    const amounts = recount.of(...args);
    return core.settings.countsAs ? { ...amounts, [UNITS]: (amounts[GPU] ?? 0) * UNITS_A_GPU } : amounts;
  };

  const queues = core.queues();
  for (const path of QUEUES) {
    const views = queues.filter((each) => each.path === path);
    const inAllPartitions = (key: 'allocated' | 'opportunistic' | 'pending' | 'reserved') =>
      sum(views.map((view) => view[key]));
    compare(`${path} allocated`, inAllPartitions('allocated'), charged('guaranteed', path));
    compare(`${path} opportunistic`, inAllPartitions('opportunistic'), charged('opportunistic', path));
    compare(`${path} pending`, inAllPartitions('pending'), charged('pending', path));
    const { cpu = 0, ...reserved } = inAllPartitions('reserved');
    const unlent = isUnder(path, 'root.c') ? unlentCpuOf(core.settings, 'root.c') : 0;
    if (!recount.of('pending', path).pods)
      compare(`${path} reserved`, { ...reserved, cpu: Math.max(0, cpu - unlent) }, NOTHING);
  }
  const nodes = core.nodes();
  if (nodes.length !== store.nodes.size) found.push(`${host} knows ${nodes.length} nodes of ${store.nodes.size}`);
  for (const { metadata } of store.nodes.all()) {
    const node = nodes.find(({ name }) => name === metadata.name);
    compare(`${metadata.name} requested`, node?.requested, recount.of('requested', metadata.name));
    compare(`${metadata.name} opportunistic`, node?.opportunistic, charged('opportunistic', metadata.name));
  }
  const { pods } = core.summary();
  if (pods > store.pods.size) found.push(`${host} remembers ${pods} pods of ${store.pods.size}`);
  return found;
}
