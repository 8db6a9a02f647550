import { expect, it } from 'vitest';
import { toPodSpec } from '../../../src/kube/objects/pod.js';
import { claimsOf, VolumeIndex } from '../../../src/kube/objects/volumes.js';
import { rawPod } from './builders.js';

const inZone = (zone) => [{ key: 'zone', operator: 'In', values: [zone] }];
const volume = (zone) => ({
  metadata: { name: 'pv' },
  spec: { nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: inZone(zone) }] } } },
});
const claim = { metadata: { namespace: 'team', name: 'data' }, spec: { volumeName: 'pv' } };
const pod = rawPod({
  volumes: [{ name: 'a', persistentVolumeClaim: { claimName: 'data' } }, { name: 'tmp', ephemeral: {} }, { name: 'c' }],
});

it("names a pod's claims, ephemeral ones too", () => {
  expect(claimsOf(pod)).toEqual(['team/data', 'team/p-tmp']);
});

it('reports a claim when its affinity changes, and only then', () => {
  const index = new VolumeIndex();
  expect(index.setClaim(claim)).toEqual([]);
  expect(index.setVolume(volume('a'))).toEqual(['team/data']);
  expect([...index.setVolume(volume('a')), ...index.setClaim(claim)]).toEqual([]);
  expect(index.setVolume(volume('b'))).toEqual(['team/data']);
  expect(toPodSpec(pod, index).constraints.volumes).toEqual([[inZone('b')]]);
});

it.each([
  (index) => index.removeClaim(claim),
  (index) => index.removeVolume(volume('a')),
  (index) => index.keepClaims(new Set()),
  (index) => index.keepVolumes(new Set()),
])('forgets the affinity with the claim or the volume (%#)', (forget) => {
  const index = new VolumeIndex();
  index.setVolume(volume('a'));
  expect(index.setClaim(claim)).toEqual(['team/data']);
  expect(forget(index)).toEqual(['team/data']);
  expect(toPodSpec(pod, index).constraints.volumes).toEqual([]);
});
