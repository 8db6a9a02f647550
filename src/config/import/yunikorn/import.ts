import { ConfigError } from '../../problem.js';
import { carryAccess } from '../access.js';
import { observedReclaim } from '../evictions.js';
import { type Field, notesOf, type Reasons, type Source } from '../field.js';
import { fillGuarantees, fitGuarantees } from '../guarantees.js';
import { objectsOf } from '../objects.js';
import { type Imported, Remarked, writeConfig } from '../output.js';
import { EVICTIONS, NAMESPACES, OPT_OUTS } from './caveats.js';
import { findQueues } from './documents.js';
import { carryNamespaces } from './namespaces.js';
import { carryQueue, readTree, templateOf, type YuniKornOptions } from './queues.js';
import { carryRules } from './rules.js';

const REASONS: Reasons = [
  [
    /limits$/i,
    'no limit names a user or group; minUserLimitPercent and userLimitFactor limit all users of a leaf alike',
  ],
  [/childtemplate$/i, 'no placement rule makes leaves from it'],
  [/resourceweights$/i, 'nodes are compared by their fullest resource'],
  [/preemption\.delay$/, 'reclaim.grace is the one delay, for all queues'],
  [/application\.sort\.priority$/, "inside a leaf, a pod's priority always counts"],
  [
    /admissionController\.filtering\./,
    'Bobbin takes the pods that name a queue or the scheduler, and those that a placement rule matches',
  ],
  [/(: data|yunikornDefaults)\./, "a setting of YuniKorn's own"],
  [/^PriorityClass /, 'it gives pods their priority as before, but its annotation allow-preemption is not read'],
  [/properties\./, 'Bobbin has nothing like it'],
  [/^[^:.]*$/, 'not part of the queues'],
];

/** Turns YuniKorn's queues.yaml into a config. Throws a ConfigError if it is malformed. */
export function importYuniKorn(sources: readonly Source[], options: YuniKornOptions = {}): Imported {
  const files = sources.map(({ file }) => file);
  const { queues, documents } = findQueues(sources);
  if (!queues)
    throw new ConfigError(
      files.join(', '),
      "has no partitions; give YuniKorn's queues.yaml, or a ConfigMap that holds it",
    );
  queues.get('checksum').skip();
  const partition = choosePartition(queues.get('partitions'));

  const root = readTree(partition);
  const placement = carryRules(partition.get('placementrules').all(), root, options);
  if (root.children.length === 0 && !root.makesLeaves) {
    partition.note('it lists no queue below root, so one named default was made');
    root.add('default', partition.get('name'));
  }
  for (const queue of root.subtree) carryQueue(queue, options);
  carryAccess(root, {
    ...options,
    lists: ({ settings }) => [settings.get('submitacl'), settings.get('adminacl')],
    rootIsOpen: false,
  });
  const namespaces = objectsOf(documents, /^v1$/, 'Namespace');
  const maker = root.subtree.find(({ makesLeaves }) => makesLeaves);
  carryNamespaces(namespaces, maker, maker ? templateOf(maker, options) : {});
  const isGuaranteed = root.subtree.some(({ quota }) => Object.values(quota.capacity ?? {}).some(Boolean));
  fillGuarantees(root);
  fitGuarantees(root);

  const preempts = partition.get('preemption').get('enabled').flag() ?? true;
  const config = {
    adopt: { from: ['yunikorn'], schedulerNames: ['yunikorn'] },
    ...placement.written(),
    nodePolicy: readNodePolicy(partition.get('nodesortpolicy')),
    reclaim:
      preempts && isGuaranteed
        ? observedReclaim('YuniKorn')
        : { enabled: preempts && new Remarked(false, 'YuniKorn preempts only for a guarantee, and no queue has one') },
    queues: root.written(),
  };
  return writeConfig('import-yunikorn', files, config, notesOf(documents, REASONS), {
    evictions: EVICTIONS,
    unseen: namespaces.length > 0 ? [OPT_OUTS] : [NAMESPACES, OPT_OUTS],
  });
}

function choosePartition(list: Field): Field {
  const partitions = list.all();
  const chosen = partitions.find((each) => /^(default)?$/i.test(each.get('name').text() ?? '')) ?? partitions[0];
  for (const other of partitions) if (other !== chosen) other.leave('YuniKorn uses one partition on Kubernetes');
  chosen?.get('name').skip();
  return chosen ?? list.fail('there are none');
}

function readNodePolicy(policy: Field): string | undefined {
  const type = (policy.raw === undefined ? policy.get('type') : policy).oneOf('fair', 'binpacking');
  return type && (type === 'fair' ? 'least-allocated' : 'most-allocated');
}
