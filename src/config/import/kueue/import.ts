import { LABEL_KEY } from '../../../kube/name-forms.js';
import { LIMITS } from '../../limits.js';
import { ConfigError } from '../../problem.js';
import { readDocuments } from '../documents.js';
import { observedReclaim } from '../evictions.js';
import { type Field, notesOf, type Reasons, type Source } from '../field.js';
import { nameObjects, objectsOf } from '../objects.js';
import { type Imported, writeConfig } from '../output.js';
import { EVICTIONS, unseenIn } from './caveats.js';
import { carryDevices, CONFIGURATION_REASONS, embeddedConfigurations } from './configuration.js';
import { carryLocalQueues } from './local-queues.js';
import { carryPolicies } from './policies.js';
import { carryQuotas } from './quotas.js';
import { KUEUE, readTree } from './tree.js';

const REASONS: Reasons = [
  ...CONFIGURATION_REASONS,
  [
    /admissionChecks|^(AdmissionCheck|ProvisioningRequestConfig) /,
    "there are no admission checks; an autoscaler sees the pods that lack only node room, and autoscaler.provisioningClass asks for a gang's nodes at once",
  ],
  [/^DeviceClass /, 'no deviceClassMappings in the input name it'],
  [/^MultiKueue/, 'Bobbin schedules one cluster'],
  [/^WorkloadPriorityClass /, "priority comes from a pod's PriorityClass"],
  [/^ResourceFlavor .*nodeTaints/, 'only the taints on the nodes themselves keep pods off them'],
  [
    /^ResourceFlavor .*tolerations/,
    'they are added only for a flavor that is a partition; put them in the pod templates',
  ],
  [/^ResourceFlavor .*nodeLabels/, 'Bobbin adds no nodeSelector to pods; put it in the pod templates'],
  [/^ResourceFlavor .*topologyName/, 'one topology holds for every node'],
  [/concurrentAdmissionPolicy/, 'a running pod is never moved to a better flavor'],
  [/^LocalQueue .*fairSharing/, 'a LocalQueue is only a name for a queue, and has no share of its own'],
  [/^[^:]*$/, 'not an object that this importer reads'],
];

/** Turns Kueue's objects into a config. Throws a ConfigError if they are malformed. */
export function importKueue(sources: readonly Source[]): Imported {
  const files = sources.map(({ file }) => file);
  const documents = sources.flatMap(readDocuments);
  nameObjects(documents);
  documents.push(...embeddedConfigurations(documents, sources));
  const clusterQueues = objectsOf(documents, KUEUE, 'ClusterQueue');
  if (clusterQueues.length === 0)
    throw new ConfigError(
      files.join(', '),
      'has no ClusterQueue; give what `kubectl get clusterqueues -o yaml` prints',
    );

  const tree = readTree(clusterQueues, objectsOf(documents, KUEUE, 'Cohort'));
  const partitioning = carryQuotas(tree, objectsOf(documents, KUEUE, 'ResourceFlavor'));
  const reclaim = carryPolicies(tree);
  const localQueues = carryLocalQueues(tree, documents);
  const config = {
    adopt: { from: ['kueue'], localQueues: localQueues.size > 0 ? localQueues : undefined },
    ...partitioning,
    devices: carryDevices(documents),
    topology: readTopology(documents),
    reclaim: reclaim ? observedReclaim('Kueue') : undefined,
    queues: tree.root.written(),
  };
  return writeConfig('import-kueue', files, config, notesOf(documents, REASONS), {
    evictions: EVICTIONS,
    unseen: unseenIn(documents, tree),
  });
}

function readTopology(documents: readonly Field[]): object | undefined {
  const [first, ...others] = objectsOf(documents, KUEUE, 'Topology');
  if (!first) return undefined;
  for (const { field } of others) field.leave(`there is one list of levels, which came from ${first.name}`);
  const levels = first.spec
    .get('levels')
    .all()
    .flatMap((level, index) => {
      if (index >= LIMITS.topologyLevels)
        return level.leave(`a topology has at most ${LIMITS.topologyLevels} levels`) ?? [];
      const label = level.get('nodeLabel');
      const key = label.required('the label');
      return LABEL_KEY.test(key) ? key : label.refuse('a label key');
    });
  return { levels };
}
