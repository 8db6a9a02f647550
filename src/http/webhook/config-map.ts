import { parseConfig } from '../../config/load.js';
import { ConfigError } from '../../config/problem.js';
import { fieldsOf } from './typos.js';

/** The ConfigMap's key that the chart mounts and names in `--config`. */
const FILE = 'config.yaml';

/** What `bobbin validate` says of the file in Bobbin's own ConfigMap. With `fault`, a replica could not start on it. */
export function checkConfigMap(
  configMap: unknown,
  hasHistory: boolean,
): { fault?: string; warnings?: readonly string[] } {
  const text = fieldsOf(fieldsOf(configMap).data)[FILE];
  if (typeof text !== 'string') return { fault: `the ConfigMap has no key ${FILE} in its data` };
  try {
    const { warnings, needsHistory } = parseConfig(text, FILE);
    return needsHistory && !hasHistory ? { fault: needsHistory } : { warnings };
  } catch (error) {
    if (error instanceof ConfigError) return { fault: error.message };
    throw error;
  }
}
