import type { V1PersistentVolume, V1PersistentVolumeClaim, V1Pod, V1StorageClass } from '@kubernetes/client-node';
import type { Selector } from '../../core/values/constraints.js';
import type { Claim, Volume } from './storage.js';
import { claimKey, shareSelector, suits, toClaim, toStorageClass, toVolume } from './storage.js';
import { VolumeSupply } from './volume-supply.js';

export interface Mount {
  /** As `namespace/name`. */
  readonly claim: string;
  /** A generic ephemeral volume, whose zone labels kube-scheduler does not heed. */
  readonly ephemeral?: boolean;
}

export function mountsOf(pod: V1Pod): Mount[] {
  const { namespace = '', name = '' } = pod.metadata ?? {};
  const mounts: Mount[] = [];
  for (const volume of pod.spec?.volumes ?? []) {
    if (volume.persistentVolumeClaim) mounts.push({ claim: `${namespace}/${volume.persistentVolumeClaim.claimName}` });
    else if (volume.ephemeral) mounts.push({ claim: `${namespace}/${name}-${volume.name}`, ephemeral: true });
  }
  return mounts;
}

/**
 * Which nodes each claim allows, as kube-scheduler's VolumeBinding and VolumeZone judge it alone. Claims, volumes and
 * classes may come in any order. Each change returns the claims that it may have moved: their pods need converting again.
 */
export class VolumeIndex {
  readonly #claims = new Map<string, Claim>();
  readonly #volumes = new Map<string, Volume>();
  /** By volume, the claims that name it; and by claim, the volumes that name it. */
  readonly #claimsOn = new Map<string, readonly string[]>();
  readonly #promisedTo = new Map<string, readonly Volume[]>();
  readonly #supply = new VolumeSupply();

  setClaim(claim: V1PersistentVolumeClaim): string[] {
    return this.#putClaim(claimKey(claim.metadata), toClaim(claim));
  }

  removeClaim(claim: V1PersistentVolumeClaim): string[] {
    return this.#putClaim(claimKey(claim.metadata), undefined);
  }

  /** After a full list: forgets the claims that are not in it. */
  keepClaims(keys: ReadonlySet<string>): string[] {
    return [...this.#claims.keys()].flatMap((key) => (keys.has(key) ? [] : this.#putClaim(key, undefined)));
  }

  setVolume(volume: V1PersistentVolume): string[] {
    return this.#putVolume(volume.metadata?.name ?? '', toVolume(volume));
  }

  removeVolume(volume: V1PersistentVolume): string[] {
    return this.#putVolume(volume.metadata?.name ?? '', undefined);
  }

  keepVolumes(names: ReadonlySet<string>): string[] {
    return [...this.#volumes.keys()].flatMap((name) => (names.has(name) ? [] : this.#putVolume(name, undefined)));
  }

  setClass(storageClass: V1StorageClass): string[] {
    return this.#supply.setClass(storageClass.metadata?.name ?? '', toStorageClass(storageClass));
  }

  removeClass(storageClass: V1StorageClass): string[] {
    return this.#supply.setClass(storageClass.metadata?.name ?? '', undefined);
  }

  keepClasses(names: ReadonlySet<string>): string[] {
    return this.#supply.classNames.flatMap((name) => (names.has(name) ? [] : this.#supply.setClass(name, undefined)));
  }

  /** What a node must meet. A claim, volume or class that is missing asks nothing: kube-scheduler judges it. */
  selectorsFor(mounts: readonly Mount[]): Selector[] {
    return [...new Set(mounts.flatMap((mount) => this.#selectorsFor(mount)))].filter((each) => each !== undefined);
  }

  #selectorsFor({ claim: key, ephemeral }: Mount): (Selector | undefined)[] {
    const { volume: name, need, selectedNode, uid } = this.#claims.get(key) ?? {};
    if (!need) {
      const volume = name === undefined ? undefined : this.#volumes.get(name);
      return volume ? [volume.affinity, ...(ephemeral ? [] : volume.zones)] : [];
    }
    if (selectedNode !== undefined) {
      const named = shareSelector([[{ key: '', field: true, operator: 'In', values: [selectedNode] }]]);
      return [named, this.#supply.provisionsOf(need)];
    }
    const promised = this.#promisedTo.get(key)?.find((each) => (each.claimUid ?? uid) === uid && suits(each, need));
    return [this.#supply.nodesFor(need, promised)];
  }

  #putClaim(key: string, claim: Claim | undefined): string[] {
    const old = this.#claims.get(key);
    if (JSON.stringify(old) === JSON.stringify(claim)) return [];
    if (old?.need) this.#supply.removeClaim(key, old.need);
    if (claim?.need) this.#supply.addClaim(key, claim.need);
    unlist(this.#claimsOn, old?.volume, key);
    enlist(this.#claimsOn, claim?.volume, key);
    if (claim) this.#claims.set(key, claim);
    else this.#claims.delete(key);
    return [key];
  }

  #putVolume(name: string, volume: Volume | undefined): string[] {
    const old = this.#volumes.get(name);
    if (JSON.stringify(old) === JSON.stringify(volume)) return [];
    if (old) unlist(this.#promisedTo, old.claim, old);
    if (volume) enlist(this.#promisedTo, volume.claim, volume);
    if (volume) this.#volumes.set(name, volume);
    else this.#volumes.delete(name);
    const named = [...(this.#claimsOn.get(name) ?? []), old?.claim, volume?.claim].filter((key) => key !== undefined);
    return [...named, ...this.#supply.replaceVolume(old, volume)];
  }
}

function enlist<T>(lists: Map<string, readonly T[]>, key: string | undefined, item: T): void {
  if (key !== undefined) lists.set(key, [...(lists.get(key) ?? []), item]);
}

function unlist<T>(lists: Map<string, readonly T[]>, key: string | undefined, item: T): void {
  if (key === undefined) return;
  const others = (lists.get(key) ?? []).filter((other) => other !== item);
  if (others.length > 0) lists.set(key, others);
  else lists.delete(key);
}
