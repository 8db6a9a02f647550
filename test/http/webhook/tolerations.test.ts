import { applyPatch } from 'rfc6902';
import { expect, it } from 'vitest';
import { parseConfig } from '../../../src/config/load.js';
import { Scheduler } from '../../../src/core/scheduler.js';
import { decideCreation } from '../../../src/http/webhook/creation.js';
import { rawPod } from '../../kube/objects/builders.js';

const { settings } = parseConfig(
  `
apiVersion: bobbin.io/v1
partitionLabel: pool
partitionTolerations: { spot: [{ key: spot, operator: Exists }] }
placement: [{ namespace: own, queue: team, perNamespace: true }]
queues:
  - { name: plain }
  - { name: team, partitionOrder: [fixed, spot], queues: [{ name: heir }, { name: safe, partitionOrder: [fixed] }] }
`,
  'f.yaml',
);
const SPOT = { key: 'spot', operator: 'Exists' };
const OWN = { key: 'own', value: 'x' };

function admitted(given) {
  const admitter = { scheduler: new Scheduler(settings, () => 0), ready: () => true, limitRanges: () => [] };
  const pod = structuredClone(given);
  expect(applyPatch(pod, (decideCreation(given, false, admitter) as any).patch).filter(Boolean)).toEqual([]);
  return pod;
}

it.each([
  ['heir', undefined, [SPOT]],
  ['heir', [OWN], [OWN, SPOT]],
  ['heir', [SPOT], [SPOT]],
  ['safe', [OWN], [OWN]],
  ['plain', undefined, undefined],
])('a pod of %s with the tolerations %j ends with %j, however often it is admitted', (queue, tolerations, expected) => {
  expect(admitted(admitted(rawPod({ notes: { queue }, tolerations }))).spec.tolerations).toEqual(expected);
});

it('the first pod of a leaf that is made on demand gets them too', () => {
  const pod = rawPod();
  pod.metadata.namespace = 'own';
  expect(admitted(pod).spec.tolerations).toEqual([SPOT]);
});
