import { describe, expect, it } from 'vitest';
import { barrier } from '../../../src/core/values/constraints.js';
import { toPodSpec } from '../../../src/kube/objects/pod.js';
import { mountsOf, VolumeIndex } from '../../../src/kube/objects/volumes.js';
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
  expect(mountsOf(pod)).toEqual([{ claim: 'team/data' }, { claim: 'team/p-tmp', ephemeral: true }]);
});

it('reports a claim when it or its volume changes, and only then', () => {
  const index = new VolumeIndex();
  expect(index.setClaim(claim)).toEqual(['team/data']);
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

describe('an unbound claim', () => {
  const waiting = (spec = {}, annotations = {}) => ({
    metadata: { namespace: 'team', name: 'data', annotations },
    spec: { storageClassName: 'disk', resources: { requests: { storage: '2Gi' } }, ...spec },
  });
  const free = (zone, spec = {}) => ({
    metadata: { name: `pv-${zone}` },
    spec: { ...volume(zone).spec, storageClassName: 'disk', capacity: { storage: '2Gi' }, ...spec },
    status: { phase: 'Available' },
  });
  const local = {
    metadata: { name: 'disk' },
    provisioner: 'kubernetes.io/no-provisioner',
    volumeBindingMode: 'WaitForFirstConsumer',
  };
  const zonal = {
    ...local,
    provisioner: 'csi',
    allowedTopologies: [{ matchLabelExpressions: [{ key: 'zone', values: ['b', 'c'] }] }],
  };
  const zonesFor = (index) => {
    const { constraints } = toPodSpec(pod, index);
    return [...'abc'].filter((zone) => !barrier(constraints, { name: zone, labels: { zone }, taints: [] })).join('');
  };
  const promised = { claimRef: { namespace: 'team', name: 'data' } };

  it.each([
    ['beside a free volume', local, waiting(), [free('a'), free('c')], 'ac'],
    ['nowhere without one', local, waiting(), [], ''],
    [
      'not beside one that is too small',
      local,
      waiting(),
      [free('a', { capacity: { storage: '1Gi' } }), free('b')],
      'b',
    ],
    ['only beside one that is promised to it', local, waiting(), [free('a'), free('b', promised)], 'b'],
    ['where its class makes volumes', zonal, waiting(), [], 'bc'],
    ['there or beside a free volume', zonal, waiting(), [free('a')], 'abc'],
    [
      'on the node that was selected for it',
      zonal,
      waiting({}, { 'volume.kubernetes.io/selected-node': 'c' }),
      [],
      'c',
    ],
    ['anywhere if its class is unknown', { ...local, metadata: { name: 'other' } }, waiting(), [free('a')], 'abc'],
  ])('puts its pod %s, in whatever order they are seen', (_, storageClass, unbound, volumes, zones) => {
    const steps = [
      (index) => index.setClass(storageClass),
      (index) => index.setClaim(unbound),
      ...volumes.map((each) => (index) => index.setVolume(each)),
    ];
    for (const order of [steps, steps.toReversed()]) {
      const index = new VolumeIndex();
      for (const step of order) {
        const before = zonesFor(index);
        const reported = step(index);
        if (zonesFor(index) !== before) expect(reported).toContain('team/data');
      }
      expect(zonesFor(index)).toBe(zones);
    }
  });

  it('loses a node when the last free volume there is taken, and is free of a class that goes', () => {
    const index = new VolumeIndex();
    const second = { ...free('a'), metadata: { name: 'second' } };
    index.setClass(local);
    index.setClaim(waiting());
    for (const each of [free('a'), second, free('b')]) index.setVolume(each);
    expect([index.removeVolume(second), zonesFor(index)]).toEqual([[], 'ab']);
    expect(index.setVolume(free('a', { claimRef: { namespace: 'team', name: 'other' } }))).toContain('team/data');
    expect(zonesFor(index)).toBe('b');
    expect([index.keepClasses(new Set()), zonesFor(index)]).toEqual([['team/data'], 'abc']);
  });
});
