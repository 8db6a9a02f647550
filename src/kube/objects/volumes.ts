import type { V1PersistentVolume, V1PersistentVolumeClaim, V1Pod } from '@kubernetes/client-node';
import type { Selector } from '../../core/values/constraints.js';
import { Memo } from '../memo.js';
import { toSelector } from './selector.js';

/** The claims that the pod mounts, generic ephemeral volumes included, each as `namespace/name`. */
export function claimsOf(pod: V1Pod): string[] {
  const { namespace = '', name = '' } = pod.metadata ?? {};
  const claims: string[] = [];
  for (const volume of pod.spec?.volumes ?? []) {
    if (volume.persistentVolumeClaim) claims.push(`${namespace}/${volume.persistentVolumeClaim.claimName}`);
    else if (volume.ephemeral) claims.push(`${namespace}/${name}-${volume.name}`);
  }
  return claims;
}

/**
 * The node affinity of the volume that each claim is bound to. Claims and volumes may come in any order. Each change
 * returns the claims whose affinity it changed, named as by `claimsOf`: their pods need converting again.
 */
export class VolumeIndex {
  readonly #volumeOf = new Map<string, string>();
  readonly #claimsOn = new Map<string, readonly string[]>();
  readonly #affinityOf = new Map<string, Selector>();
  readonly #shared = new Memo<Selector>(1024);

  setClaim(claim: V1PersistentVolumeClaim): string[] {
    return this.#bind(claimKey(claim), claim.spec?.volumeName || undefined);
  }

  removeClaim(claim: V1PersistentVolumeClaim): string[] {
    return this.#bind(claimKey(claim), undefined);
  }

  /** After a full list: forgets the claims that are not in it. */
  keepClaims(claims: ReadonlySet<string>): string[] {
    return [...this.#volumeOf.keys()].flatMap((claim) => (claims.has(claim) ? [] : this.#bind(claim, undefined)));
  }

  setVolume(volume: V1PersistentVolume): string[] {
    const selector = volumeSelector(volume);
    const affinity = selector && this.#shared.get(JSON.stringify(selector), () => selector);
    return this.#constrain(volume.metadata?.name ?? '', affinity);
  }

  removeVolume(volume: V1PersistentVolume): string[] {
    return this.#constrain(volume.metadata?.name ?? '', undefined);
  }

  /** After a full list: forgets the volumes that are not in it. */
  keepVolumes(names: ReadonlySet<string>): string[] {
    return [...this.#affinityOf.keys()].flatMap((name) => (names.has(name) ? [] : this.#constrain(name, undefined)));
  }

  /** What a node must meet for these claims. One that is missing or unbound asks nothing: kube-scheduler judges it. */
  selectorsFor(claims: readonly string[]): Selector[] {
    return [...new Set(claims.map((claim) => this.#affinityFor(claim)))].filter((each) => each !== undefined);
  }

  #affinityFor(claim: string): Selector | undefined {
    const volume = this.#volumeOf.get(claim);
    return volume === undefined ? undefined : this.#affinityOf.get(volume);
  }

  #bind(claim: string, volume: string | undefined): string[] {
    const [previous, before] = [this.#volumeOf.get(claim), this.#affinityFor(claim)];
    if (previous === volume) return [];
    if (previous !== undefined) {
      const others = (this.#claimsOn.get(previous) ?? []).filter((other) => other !== claim);
      if (others.length > 0) this.#claimsOn.set(previous, others);
      else this.#claimsOn.delete(previous);
      this.#volumeOf.delete(claim);
    }
    if (volume !== undefined) {
      this.#volumeOf.set(claim, volume);
      this.#claimsOn.set(volume, [...(this.#claimsOn.get(volume) ?? []), claim]);
    }
    return same(before, this.#affinityFor(claim)) ? [] : [claim];
  }

  #constrain(volume: string, affinity: Selector | undefined): string[] {
    if (same(this.#affinityOf.get(volume), affinity)) return [];
    if (affinity) this.#affinityOf.set(volume, affinity);
    else this.#affinityOf.delete(volume);
    return [...(this.#claimsOn.get(volume) ?? [])];
  }
}

function claimKey({ metadata }: V1PersistentVolumeClaim): string {
  return `${metadata?.namespace ?? ''}/${metadata?.name ?? ''}`;
}

/** kube-scheduler tests a volume against a node's labels alone, so any node meets a requirement on its name. */
function volumeSelector(volume: V1PersistentVolume): Selector | undefined {
  const required = volume.spec?.nodeAffinity?.required;
  const terms = required && toSelector(required).map((term) => term.filter(({ field }) => !field));
  return terms?.some((term) => term.length === 0) ? undefined : terms;
}

function same(a: Selector | undefined, b: Selector | undefined): boolean {
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}
