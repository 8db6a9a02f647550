import { nearest } from '../../nearest.js';
import { isLeaf, type YarnQueue } from './hierarchy.js';

const LEAF_KEYS = ['user-limit-factor', 'minimum-user-limit-percent', 'maximum-am-resource-percent'];
const QUEUE_KEYS = [
  ...LEAF_KEYS,
  'queues',
  'capacity',
  'maximum-capacity',
  'state',
  'priority',
  'ordering-policy',
  'max-parallel-apps',
  'disable_preemption',
  'acl_submit_applications',
  'acl_administer_queue',
  'accessible-node-labels',
];

/** By the key that is left once the queue's path is gone. The first match holds. */
const REASONS: readonly (readonly [RegExp, string])[] = [
  [
    /^(auto-create-child-queue|auto-queue-creation-v2|leaf-queue-template)\./,
    'queues are made on demand by a placement rule with perNamespace, and its template takes limits only; with --users-as-namespaces, a mapping to PARENT.%user becomes one',
  ],
  [
    /^(maximum-applications|global-queue-max-application)$/,
    'waiting applications are not limited; a ResourceQuota limits pods by namespace',
  ],
  [/^resource-calculator$/, 'every resource counts, and shares are compared by the dominant one'],
  [
    /^(node-locality-delay|rack-locality-)/,
    'locality delay is timed, not counted in offers; see locality.nodeDelay and rackDelay',
  ],
  [/^acl_administer_/, 'Kubernetes RBAC decides who may delete pods or edit the config'],
  [
    /^(acl_application_max_priority|default-application-priority|workflow-priority-mappings)/,
    "priority comes from a pod's PriorityClass",
  ],
  [/application-lifetime$/, 'set activeDeadlineSeconds on the Job or pod'],
  [/^maximum-allocation/, 'a LimitRange caps the size of one pod'],
  [/^queue-mappings-override/, 'a queue that a pod names always wins; namespaces restricts who may name it'],
  [/^mapping-rule/, 'JSON mapping rules match users and groups; write placement rules by namespace'],
  [/^(per-node-heartbeat|schedule-asynchronously)\./, 'scheduling follows events, not node heartbeats'],
  [/^default-node-label-expression$/, 'a pod chooses a partition with its own nodeSelector'],
  [/^(user-settings|user)\./, 'all users of a queue have the same weight and limits'],
  [/^ordering-policy\./, 'policies take no options; fair compares dominant shares'],
  [/^reservations-continue-look-all-nodes$/, 'an application with a reservation always keeps looking'],
  [/^(reservable|reservation-)/, 'there is no booking of capacity ahead of time'],
  [/^multi-node-/, 'every node is always considered; nodePolicy gives the order and sortInterval its refresh'],
  [/preemption/, 'see the reclaim section'],
  [/^legacy-queue-mode/, 'siblings may always mix amounts, percentages and weights'],
  [/^application\.fail-fast$/, 'the pods of a removed queue stay charged while it drains'],
  [/^accessible-node-labels\..*\.maximum-am-resource-percent$/, 'maxDriverShare is the same in every partition'],
];

/** Explains the keys that the importer did not read. */
export function reasonsFor(queues: readonly YarnQueue[]): (key: string) => string {
  const byPath = new Map(queues.map((queue) => [queue.path, queue]));
  return (key) => {
    const parts = key.split('.', 64);
    let depth = 0;
    while (depth < parts.length - 1 && byPath.has(parts.slice(0, depth + 1).join('.'))) depth++;
    const queue = byPath.get(parts.slice(0, depth).join('.'));
    const rest = parts.slice(depth).join('.');
    if (!queue && byPath.has(`root.${parts[0]}`) && parts.length > 1)
      return 'YARN ignores it too: the path of a queue starts with root';
    const known = REASONS.find(([pattern]) => pattern.test(rest));
    if (known) return known[1];
    if (queue && !queue.parent && /^(accessible-node-labels\.[^.]+\.)?(maximum-)?capacity$/.test(rest))
      return 'root is always the whole cluster';
    if (queue && !isLeaf(queue) && LEAF_KEYS.includes(rest))
      return 'it is a key for leaves, and YARN does not pass it down from a parent';
    if (queue && rest.includes('.') && !rest.startsWith('accessible-'))
      return `${queue.path}.queues does not list ${parts[depth]}`;
    if (!queue && [...LEAF_KEYS, 'max-parallel-apps'].includes(rest)) return 'no leaf falls back on it';
    const meant = nearest(rest, QUEUE_KEYS);
    return meant && meant !== rest ? `not a key that YARN reads; did you mean ${meant}?` : 'Bobbin has nothing like it';
  };
}
