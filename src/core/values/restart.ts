import type { PodSpec } from './pod-spec.js';

/** What an owner says that will make its pods again if they are all lost. */
export interface Restart {
  /** Its creation. An older pod with its label belongs to an earlier owner of that name. */
  readonly since: number;
  /** How many pods it runs at once, if all count. Otherwise only the minimum of a gang does. */
  readonly pods?: number;
}

/** The key of an owner whose pods have that label. One that controls its pods itself has its UID for a key. */
export function labelKeyOf(namespace: string, label: string, value: string): string {
  return `${namespace} ${label}=${value}`;
}

/** The keys that the pod's owners may have, its controller's last. */
export function ownerKeysOf({ namespace, labels = {}, controllerUid }: PodSpec): string[] {
  if (controllerUid === undefined) return [];
  return [...Object.entries(labels).map(([label, value]) => labelKeyOf(namespace, label, value)), controllerUid];
}
