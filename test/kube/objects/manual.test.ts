import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { warningsFor } from '../../../src/http/webhook/warnings.js';
import { toPodSpec } from '../../../src/kube/objects/pod.js';

const page = readFileSync('docs/gangs.md', 'utf8');

function templatesIn(value): any[] {
  if (typeof value !== 'object' || value === null) return [];
  return value.template ? [value.template] : Object.values(value).flatMap(templatesIn);
}

it("reads the pod templates of the manual's gangs as the page says", () => {
  const documents = [...page.matchAll(/^```yaml\n([^]*?)^```/gm)].flatMap(([, text]) => parseAllDocuments(text));
  expect(documents.flatMap(({ errors }) => errors)).toEqual([]);
  const [job, elastic, head, worker] = documents.flatMap((each) => templatesIn(each.toJS()));
  head.metadata.labels = { 'ray.io/cluster': 'tune', 'ray.io/node-type': 'head' };
  for (const pod of [job, elastic, head, worker]) {
    expect([toPodSpec(pod).flaw, ...warningsFor(pod, toPodSpec(pod))]).toEqual([undefined]);
  }
  expect([job, elastic, worker].map((pod) => toPodSpec(pod).gangSize)).toEqual([4, 2, 4]);
  expect(toPodSpec(head).appMinimum).toEqual({ cpu: 32_000, memory: 256 * 2 ** 30, 'nvidia.com/gpu': 4 });
});
