import type { V1ObjectMeta, V1OwnerReference } from '@kubernetes/client-node';
import type { Owner } from '../../core/values/pod-spec.js';
import { intern, Memo } from '../memo.js';
import { isDetachedJob } from './job-tracking.js';

const owners = new Memo<Owner>(16_384);

/** A Job that Bobbin has detached the pod from still counts, so that the pod stays in its gang until it is gone. */
export function controllerOf({ ownerReferences }: V1ObjectMeta): V1OwnerReference | undefined {
  return ownerReferences?.find(({ controller }) => controller) ?? ownerReferences?.find(isDetachedJob);
}

/** Its controller, or else a pod that owns it, as Spark's driver does. */
export function parentOf(metadata: V1ObjectMeta): V1OwnerReference | undefined {
  return controllerOf(metadata) ?? metadata.ownerReferences?.find(({ kind }) => kind === 'Pod');
}

export function isDaemon(metadata: V1ObjectMeta): boolean {
  return controllerOf(metadata)?.kind === 'DaemonSet';
}

/** The pod's controller, as one value that all its pods share. */
export function sharedOwnerOf(metadata: V1ObjectMeta): Owner | undefined {
  const reference = controllerOf(metadata);
  if (!reference) return undefined;
  const { apiVersion, kind, name, uid } = reference;
  return owners.get(`${uid} ${apiVersion} ${kind} ${name}`, () => ({ apiVersion, kind, name, uid: intern(uid) }));
}
