import type { Dice } from '../../faults/dice.js';
import { claim, storageClass, volume } from '../harness/storage.js';
import { HOST, maybe, someOf, ZONE, ZONES } from './random-cluster.js';

const provisioner = 'disks.example.com';
const CLASSES = ['local', 'local', 'zonal', 'anywhere'];

export function randomClasses(dice: Dice): any[] {
  const allowedTopologies = dice.times(1, 2, () => ({
    matchLabelExpressions: [
      { key: ZONE, values: someOf(dice, ZONES) },
      ...dice.times(0, 1, () => ({ key: 'disk', values: ['ssd'] })),
    ],
  }));
  // The API server refuses a term that is there twice.
  allowedTopologies[1]?.matchLabelExpressions.push({ key: 'rack', values: ['r1', 'r2'] });
  return [
    storageClass('local'),
    storageClass('zonal', { provisioner, allowedTopologies }),
    storageClass('anywhere', { provisioner }),
  ];
}

/** `names` are the nodes'. */
export function randomVolume(dice: Dice, name: string, names: string[], spec: object = {}): any {
  const reach = dice.chance(0.75)
    ? { key: HOST, values: [dice.pick(names)] }
    : { key: ZONE, values: someOf(dice, ZONES) };
  const made = volume(name, reach, {
    storageClassName: dice.pick(CLASSES),
    capacity: { storage: dice.pick(['1Gi', '2Gi', '2Gi']) },
    accessModes: dice.pick([['ReadWriteOnce'], ['ReadWriteOnce', 'ReadWriteMany']]),
    volumeMode: maybe(dice, 0.1, () => 'Block'),
    ...spec,
  });
  made.metadata.labels = { speed: dice.pick(['fast', 'slow']) };
  return made;
}

function bound(dice: Dice, name: string, namespace: string, names: string[]): any[] {
  const own = randomVolume(dice, name, names, { claimRef: { namespace, name } });
  if (dice.chance(0.5)) {
    own.spec.nodeAffinity = undefined;
    own.metadata.labels = {
      [dice.pick([ZONE, 'failure-domain.beta.kubernetes.io/zone'])]: someOf(dice, ZONES).join('__'),
    };
  }
  const made = claim(name, namespace, { volumeName: name });
  made.metadata.annotations = { 'pv.kubernetes.io/bind-completed': 'yes' };
  return [made, own];
}

function unbound(dice: Dice, name: string, namespace: string, names: string[]): any[] {
  const storageClassName = dice.pick(CLASSES);
  const made = claim(name, namespace, {
    storageClassName,
    resources: { requests: { storage: dice.pick(['1Gi', '1500Mi']) } },
    accessModes: [dice.pick(['ReadWriteOnce', 'ReadWriteOnce', 'ReadWriteMany'])],
    selector: maybe(dice, 0.2, () => ({ matchLabels: { speed: 'fast' } })),
  });
  made.metadata.annotations = maybe(dice, 0.2, () => ({ 'volume.kubernetes.io/selected-node': dice.pick(names) }));
  const promised =
    dice.chance(0.2) && randomVolume(dice, name, names, { storageClassName, claimRef: { namespace, name } });
  return promised ? [made, promised] : [made];
}

/**
 * Mounts volumes in the pod, and gives their claims and volumes. At most one claim is unbound: Bobbin judges each
 * alone, and leaves it to kube-scheduler to find that two of them want the same volume.
 */
export function mountVolumes(dice: Dice, pod: any, names: string[]): any[] {
  const { name: owner, namespace } = pod.metadata;
  const kinds = Object.entries({ bound, unbound }).filter(() => dice.chance(0.18));
  pod.spec.volumes = [];
  return kinds.flatMap(([name, make]) => {
    const objects = make(dice, `${owner}-${name}`, namespace, names);
    const [{ metadata, spec }] = objects;
    const ephemeral = { volumeClaimTemplate: { spec: { ...spec, volumeName: undefined } } };
    pod.spec.volumes.push({
      name,
      ...(dice.chance(0.3) ? { ephemeral } : { persistentVolumeClaim: { claimName: metadata.name } }),
    });
    return objects;
  });
}
