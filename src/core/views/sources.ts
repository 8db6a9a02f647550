import { type PodSpec, SOURCED_FIELDS } from '../values/pod-spec.js';
import type { Explanation } from './view.js';

export function sourcesOf(spec: PodSpec): Pick<Explanation, 'sources'> {
  if (!spec.sources) return {};
  const { gangSize, flaw, askedTimeLimit } = spec;
  // A gang of one is treated as no gang, but where that size came from is still reported.
  const values = {
    ...spec,
    gangSize: flaw ? undefined : (gangSize ?? 1),
    timeLimit: askedTimeLimit && askedTimeLimit / 1000,
  };
  const sources: Explanation['sources'] = {};
  for (const field of SOURCED_FIELDS) {
    const [value, from] = [values[field], spec.sources[field]];
    if (value !== undefined && from !== undefined) sources[field] = { value, from };
  }
  if (spec.override?.queue !== undefined) delete sources.queue;
  return { sources };
}
