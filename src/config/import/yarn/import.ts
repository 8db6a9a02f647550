import { ConfigError } from '../../problem.js';
import { importFair } from '../fair/import.js';
import { type Imported, Remarked, writeConfig } from '../output.js';
import { carryAccess } from './access.js';
import { CAPACITY_CAVEATS, RECLAIM } from './caveats.js';
import { readHierarchy } from './hierarchy.js';
import { PREFIX, YarnKeys } from './keys.js';
import { carryLabels } from './labels.js';
import { carryMappings } from './mappings.js';
import { carryLeafLimits, carryQueues } from './queues.js';
import { reasonsFor } from './reasons.js';
import { readProperties, readXml } from './xml.js';

export const DEFAULT_PARTITION_LABEL = 'bobbin.io/partition';

export interface ImportOptions {
  /** The Kubernetes node label whose values are YARN's node labels. */
  readonly partitionLabel?: string;
  /** Reads each user or group of a mapping or ACL as the namespace of that name. */
  readonly usersAsNamespaces?: boolean;
}

/**
 * Turns a capacity-scheduler.xml or fair-scheduler.xml into a config. Throws a ConfigError if it is malformed or
 * contradicts itself.
 */
export function importYarn(text: string, file: string, options: ImportOptions = {}): Imported {
  const { partitionLabel = DEFAULT_PARTITION_LABEL, usersAsNamespaces = false } = options;
  const xml = readXml(text, file);
  if (xml.root.name === 'allocations') return importFair(xml, usersAsNamespaces);
  const keys = new YarnKeys(readProperties(xml));
  if (!keys.peek('root.queues'))
    throw new ConfigError(file, `has no ${PREFIX}root.queues; is it a capacity-scheduler.xml?`);

  const queues = readHierarchy(keys);
  carryQueues(keys, queues);
  carryLeafLimits(keys, queues);
  carryAccess(keys, queues, usersAsNamespaces);
  const labels = carryLabels(keys, queues);
  const { defaultQueue, rules } = carryMappings(keys, queues, usersAsNamespaces);
  for (const { out, children } of queues) if (children.length > 0) out.queues = children.map((child) => child.out);
  const localityOff = Number(keys.peek('node-locality-delay')) === -1 && keys.take('node-locality-delay');
  const config = {
    defaultQueue,
    placement: rules.length > 0 ? rules : undefined,
    partitionLabel:
      labels.length > 0 ? new Remarked(partitionLabel, `label your nodes with it: ${labels.join(', ')}`) : undefined,
    locality: localityOff ? { nodeDelay: '0s', rackDelay: '0s' } : undefined,
    reclaim: RECLAIM,
    queues: queues[0].out.queues,
  };

  return writeConfig('import-yarn', [file], config, keys.settle(file, reasonsFor(queues)), CAPACITY_CAVEATS);
}
