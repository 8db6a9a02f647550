import type { V1PersistentVolume, V1PersistentVolumeClaim, V1StorageClass } from '@kubernetes/client-node';
import type { Requirement, Selector } from '../../core/values/constraints.js';
import { type Labels, meetsAll } from '../../core/values/relations.js';
import { intern, Memo } from '../memo.js';
import { parseQuantity } from '../quantity.js';
import { sortedSet, toLabels, toRequirements } from './labels.js';
import { toSelector } from './selector.js';

/** What a claim needs of a volume, and what a volume gives. */
interface Traits {
  readonly className: string;
  readonly bytes: number;
  readonly accessModes: readonly string[];
  readonly mode: string;
  readonly attributesClass: string;
}

export interface Need extends Traits {
  /** On the volume's labels. */
  readonly selector: readonly Requirement[];
}

export interface Claim {
  readonly uid?: string;
  readonly volume?: string;
  /** While it has no volume. */
  readonly need?: Need;
  /** The node that its volume is being made for. */
  readonly selectedNode?: string;
}

export interface Volume extends Traits {
  /** Undefined for any node. */
  readonly affinity?: Selector;
  /** What its zone and region labels ask of a node. */
  readonly zones: readonly Selector[];
  readonly labels?: Labels;
  /** The claim that it is bound or promised to, as `namespace/name`, and that claim's UID if it is stated. */
  readonly claim?: string;
  readonly claimUid?: string;
  readonly isAvailable: boolean;
  readonly isLeaving: boolean;
}

export interface StorageClass {
  /** `WaitForFirstConsumer`. */
  readonly waits: boolean;
  /** Where it can make a volume. Undefined for any node. */
  readonly provisions?: Selector;
}

const CLASS = 'volume.beta.kubernetes.io/storage-class';
const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const NO_PROVISIONER = 'kubernetes.io/no-provisioner';
/** Each label of a volume that names its zones, with the labels of a node that answer it, in order. */
const ZONE_LABELS = new Map<string, readonly string[]>(
  ['zone', 'region'].flatMap((level) => {
    const [current, beta] = [`topology.kubernetes.io/${level}`, `failure-domain.beta.kubernetes.io/${level}`];
    return [
      [current, [current]],
      [beta, [beta, current]],
    ];
  }),
);

const selectors = new Memo<Selector>(1024);

export function shareSelector(selector: Selector): Selector {
  return selectors.get(JSON.stringify(selector), () => selector);
}

export function claimKey({ namespace = '', name = '' }: { namespace?: string; name?: string } = {}): string {
  return `${namespace}/${name}`;
}

export function toClaim(claim: V1PersistentVolumeClaim): Claim {
  const { metadata, spec } = claim;
  if (spec?.volumeName) return { volume: spec.volumeName };
  return {
    uid: metadata?.uid,
    need: { ...traitsOf(claim, spec?.resources?.requests?.storage), selector: toRequirements(spec?.selector) ?? [] },
    selectedNode: metadata?.annotations?.[SELECTED_NODE],
  };
}

export function toVolume(volume: V1PersistentVolume): Volume {
  const { metadata, spec, status } = volume;
  const isAvailable = status?.phase === 'Available' && !spec?.claimRef;
  return {
    ...traitsOf(volume, spec?.capacity?.storage),
    affinity: affinityOf(volume),
    zones: zonesOf(metadata?.labels ?? {}),
    labels: isAvailable ? toLabels(metadata?.labels) : undefined,
    claim: spec?.claimRef && claimKey(spec.claimRef),
    claimUid: spec?.claimRef?.uid || undefined,
    isAvailable,
    isLeaving: Boolean(metadata?.deletionTimestamp),
  };
}

export function toStorageClass({ provisioner, volumeBindingMode, allowedTopologies }: V1StorageClass): StorageClass {
  const waits = volumeBindingMode === 'WaitForFirstConsumer';
  if (!provisioner || provisioner === NO_PROVISIONER) return { waits, provisions: [] };
  if (!allowedTopologies?.length) return { waits };
  const nodeSelectorTerms = allowedTopologies.map(({ matchLabelExpressions }) => ({
    matchExpressions: matchLabelExpressions?.map(({ key, values }) => ({ key, operator: 'In', values })),
  }));
  return { waits, provisions: toSelector({ nodeSelectorTerms }) };
}

/** What holds even for a volume that is promised to the claim (FindMatchingVolume, in k8s.io/component-helpers). */
export function suits(volume: Volume, need: Need): boolean {
  return (
    !volume.isLeaving &&
    volume.className === need.className &&
    volume.bytes >= need.bytes &&
    volume.mode === need.mode &&
    volume.attributesClass === need.attributesClass
  );
}

/** Whether a claim with this need could take the volume, which is promised to nobody. */
export function couldBind(volume: Volume, need: Need): boolean {
  return (
    volume.isAvailable &&
    suits(volume, need) &&
    need.accessModes.every((mode) => volume.accessModes.includes(mode)) &&
    meetsAll(need.selector, volume.labels)
  );
}

function traitsOf({ metadata, spec }: V1PersistentVolume | V1PersistentVolumeClaim, size: string | undefined): Traits {
  return {
    className: intern(metadata?.annotations?.[CLASS] ?? spec?.storageClassName ?? ''),
    bytes: parseQuantity('storage', size ?? 0) ?? 0,
    accessModes: sortedSet(spec?.accessModes ?? []).map(intern),
    mode: intern(spec?.volumeMode ?? 'Filesystem'),
    attributesClass: intern(spec?.volumeAttributesClassName ?? ''),
  };
}

/** kube-scheduler tests a volume against a node's labels alone, so any node meets a requirement on its name. */
function affinityOf(volume: V1PersistentVolume): Selector | undefined {
  const required = volume.spec?.nodeAffinity?.required;
  const terms = required && toSelector(required).map((term) => term.filter(({ field }) => !field));
  return !terms || terms.some((term) => term.length === 0) ? undefined : shareSelector(terms);
}

/** As kube-scheduler's VolumeZone: a node with none of these labels passes, and a faulty list of zones asks nothing. */
function zonesOf(labels: Labels): Selector[] {
  const lacks = (key: string): Requirement => ({ key, operator: 'DoesNotExist', values: [] });
  return [...ZONE_LABELS].flatMap(([label, keys]) => {
    const values = labels[label]?.split('__');
    if (!values || values.includes('')) return [];
    const terms = keys.map((key, at): Requirement[] => [
      ...keys.slice(0, at).map(lacks),
      { key, operator: 'In', values },
    ]);
    return [shareSelector([...terms, [...ZONE_LABELS.keys()].map(lacks)])];
  });
}
