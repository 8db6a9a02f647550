import { ConfigError } from '../../problem.js';
import { readAmounts } from '../amounts.js';
import { readDocuments } from '../documents.js';
import type { Draft } from '../draft.js';
import { observedReclaim } from '../evictions.js';
import { notesOf, type Reasons, type Source } from '../field.js';
import { fillGuarantees, fitGuarantees } from '../guarantees.js';
import { type KubeObject, nameObjects, objectsOf } from '../objects.js';
import { type Imported, Remarked, writeConfig } from '../output.js';
import { DEFAULT_QUEUE, EVICTIONS, ON_WORKLOADS, SCHEDULER_CONF } from './caveats.js';
import { readSchedulerConf } from './scheduler-conf.js';
import { readTree } from './tree.js';

const REASONS: Reasons = [
  [/spec\.affinity/, 'give the node groups a partitionLabel, and the queue a partitionOrder'],
  [/spec\.extendClusters/, 'Bobbin schedules one cluster'],
  [/^[^:]*$/, 'not an object that this importer reads'],
];

/** Turns Volcano's Queues, and its scheduler's ConfigMap if given, into a config. Throws a ConfigError if malformed. */
export function importVolcano(sources: readonly Source[]): Imported {
  const files = sources.map(({ file }) => file);
  const documents = sources.flatMap(readDocuments);
  nameObjects(documents);
  const objects = objectsOf(documents, /^scheduling\.(volcano\.sh|sigs\.dev|incubator\.k8s\.io)\//, 'Queue');
  if (objects.length === 0)
    throw new ConfigError(
      files.join(', '),
      'has no Queue; give what `kubectl get queues.scheduling.volcano.sh -o yaml` prints',
    );
  const conf = readSchedulerConf(documents, sources);
  const byAmounts =
    conf?.plugins.has('capacity') ?? objects.some(({ name, spec }) => name !== 'root' && spec.peek('deserved')?.isSet);

  const { root, queues } = readTree(objects, byAmounts);
  for (const [queue, object] of queues) {
    carryQuota(queue, object, byAmounts);
    carryPolicies(queue, object);
  }
  const given = [...queues].find(([, { name }]) => name === 'default')?.[0];
  const fallback = given ?? root.add('default', root.field);
  const ordersByShare = conf?.plugins.has('drf') ?? true;
  for (const { isLeaf, keys } of root.subtree) if (isLeaf ? ordersByShare : !byAmounts) keys.policy = 'fair';
  if (byAmounts) fillGuarantees(root);
  fitGuarantees(root);

  const config = {
    adopt: { from: ['volcano'], schedulerNames: ['volcano'] },
    defaultQueue: fallback.isLeaf ? fallback.fullName : undefined,
    policy: root.keys.policy,
    reclaim: conf?.reclaims
      ? observedReclaim('Volcano')
      : { enabled: !conf && new Remarked(false, "Volcano's actions are not in the input") },
    queues: root.written(),
  };
  const notes = notesOf([...documents, ...(conf?.documents ?? [])], REASONS);
  const unseen = [...(conf ? [] : [SCHEDULER_CONF]), ...(given ? [] : [DEFAULT_QUEUE]), ...ON_WORKLOADS];
  return writeConfig('import-volcano', files, config, notes, { evictions: EVICTIONS, unseen });
}

/** Volcano divides the cluster by weights or by deserved amounts, as its scheduler's plugins say. */
function carryQuota(queue: Draft, { spec }: KubeObject, byAmounts: boolean): void {
  const [deserved, guarantee, weight] = [spec.get('deserved'), spec.get('guarantee'), spec.get('weight')];
  const capacity = byAmounts ? readAmounts(deserved) : (deserved.leave('only the capacity plugin reads it') ?? {});
  const floor = Object.entries(readAmounts(guarantee.get('resource'))).filter(([, amount]) => amount > 0);
  for (const [name, amount] of floor) capacity[name] = Math.max(capacity[name] ?? 0, amount);

  const capability = spec.get('capability');
  const max = readAmounts(capability);
  for (const name of ['cpu', 'memory'].filter((name) => max[name] === 0)) {
    capability.get(name).note('Volcano reads 0 as no limit, so it was left out');
    delete max[name];
  }
  queue.quota = {
    capacity,
    max,
    unlent: Object.fromEntries(floor),
    from: deserved.isSet ? deserved : floor.length > 0 ? guarantee : undefined,
  };

  const value = weight.integer(0) || 1;
  if (!byAmounts && queue.keys.weight === undefined) queue.weigh(weight, value);
  else if (value !== 1)
    weight.note(byAmounts ? 'deserved amounts divide the cluster, not weights' : 'the hierarchy weight was taken');
}

function carryPolicies(queue: Draft, { field, spec }: KubeObject): void {
  const priority = spec.get('priority');
  queue.keys.priority = priority.integer() || undefined;
  if (queue.keys.priority) priority.note('priority only breaks ties; policy: fifo on the parent makes it strict');

  const strategy = spec.get('dequeueStrategy');
  if (strategy.oneOf('traverse', 'fifo') === 'fifo')
    strategy.note('a job that cannot start is passed over; a reservation keeps it from starving');

  const reclaimable = spec.get('reclaimable');
  if (reclaimable.flag() === false) {
    if (queue.isLeaf) queue.keys.preemptible = false;
    else reclaimable.note('set it on the leaves, which hold the pods');
  }
  const states = [spec.get('state'), field.get('status').get('state')];
  if (states.filter((state) => /^clos/i.test(state.text() ?? '')).length > 0) queue.keys.state = 'stopped';
  if (spec.get('type').text() === 'kube') spec.get('type').skip();
  else spec.get('type').leave('Bobbin schedules Kubernetes alone');
}
