import { isDeepStrictEqual } from 'node:util';
import type { V1ObjectMeta, V1Pod } from '@kubernetes/client-node';
import { DEFAULT_SCHEDULER, type PodSpec, SOURCED_FIELDS, type Sources } from '../../core/values/pod-spec.js';
import type { Refusal } from '../../core/values/refusal.js';
import type { Settings } from '../../core/values/settings.js';
import { Memo } from '../memo.js';
import { ADOPTED, AUTO, CLASS, GANG_SIZE, QUEUE } from '../names.js';
import { badAnnotation, MAX_NAME_LENGTH } from '../objects/annotations.js';
import { membershipOf } from '../objects/application.js';
import { isDaemon } from '../objects/pod-owner.js';
import { declaredSize, type Lacking, type Scope } from './declared-size.js';
import { DIALECTS } from './dialects.js';
import { type Finding, type Findings, sourceText } from './findings.js';
import { type Kind, ownerRefOf, POD, type Ref } from './kinds.js';
import type { Lookup } from './owner.js';
import { ANNOTATIONS, Search } from './search.js';

export type AdoptSettings = Pick<Settings, 'adopt' | 'gangs' | 'schedulerName'>;

/** A pod's wishes in Bobbin's own terms. */
export interface Translation {
  readonly found: Findings;
  /** Bobbin's, if the pod names one that Bobbin answers to. */
  readonly schedulerName: string;
  /** Another system's keys put it in a queue or a group, so it is Bobbin's even if it names no scheduler. */
  readonly isTaken: boolean;
  /** What the webhook writes on it, so that no later edit of an owner or a PodGroup moves it. */
  readonly pinned: Readonly<Record<string, string>>;
  /** What it waits for before it can be asked for. */
  readonly hold?: Refusal;
  readonly done?: number;
}

const GANG_FIELDS = ['gang', 'gangSize', 'topologyRequired', 'topologyPreferred'] as const;
const sharedSources = new Memo<Sources>(1024);

/** Whether every pod has the same translation under both. */
export function readsAlike(a: AdoptSettings, b: AdoptSettings): boolean {
  const basisOf = ({ adopt, gangs, schedulerName }: AdoptSettings): unknown => [
    adopt,
    gangs.autoSize,
    adopt.schedulerNames.length > 0 && schedulerName,
  ];
  return isDeepStrictEqual(basisOf(a), basisOf(b));
}

/** Undefined if the pod is to be read as it is written. */
export function translate(pod: V1Pod, settings: AdoptSettings, lookup: Lookup): Translation | undefined {
  const { metadata = {}, spec } = pod;
  const { adopt, schedulerName: ours } = settings;
  const named = spec?.schedulerName || DEFAULT_SCHEDULER;
  const isRenamed = adopt.schedulerNames.includes(named);
  const { [GANG_SIZE]: size, [ADOPTED]: record, [CLASS]: podClass } = metadata.annotations ?? {};
  const readsOwner = size !== undefined && (size.trim() === AUTO || rolledBy(metadata, settings) !== undefined);
  if (adopt.from.length === 0 && !isRenamed && record === undefined && !readsOwner) return undefined;
  if (!isRenamed && named !== ours && named !== DEFAULT_SCHEDULER) return undefined;
  if (isDaemon(metadata)) return undefined;

  const { role } = membershipOf(metadata);
  const mayGang = role !== 'driver' && podClass?.trim() !== 'opportunistic';
  const search = new Search(metadata, named, adopt);
  const { found, group } = search;
  search.readPodGroup(lookup, mayGang);
  const hasReadOwners = !search.readRecord() && search.readOwners(lookup);
  search.readApplication(lookup);
  const { lackingGroup, lackingOwner } = search;
  const isOwnerDue = lackingOwner?.lack === 'unseen' && lackingOwner.ref.kind !== POD;
  const pinned = isOwnerDue ? {} : pinsOf(found, hasReadOwners);

  // Pods of one group may have different owners, or none. A driver's workers already share its application.
  if (group && !group.dialect.hasApps && !role) found.app ??= { value: fit(`group/${group.name}`), key: group.key };
  if (!mayGang) for (const field of GANG_FIELDS) if (isAdopted(found[field])) delete found[field];
  if (group && !group.dialect.hasApps && role === 'worker') leaveOutDriver(found);
  if (isAdopted(found.gangSize) && found.gangSize.value === '0') found.gangSize = { ...found.gangSize, value: '1' };
  const sized = mayGang && !lackingGroup ? sizeByOwner(found, metadata, settings, lookup) : undefined;
  const capped = group?.dialect.hasPlaceholders && settings.gangs.autoSize ? capByOwner(found, metadata, lookup) : {};
  if (!found.gangSize) for (const field of GANG_FIELDS) if (isAdopted(found[field])) delete found[field];

  const lacking =
    lackingGroup ?? sized?.lacking ?? (isOwnerDue && named !== DEFAULT_SCHEDULER ? lackingOwner : undefined);
  const schedulerName = isRenamed ? ours : named;
  const isTaken = group !== undefined || isAdopted(found.queue);
  const hold = gateHold(pod, adopt) ?? (lacking && ownerHold(lacking));
  const done = sized?.done ?? capped.done ?? (found.gangSize && oldPodsOf(metadata, settings, lookup));
  return { found, schedulerName, isTaken, pinned, hold, done };
}

/** The pod as its author would have written it for Bobbin. */
export function translatedPod(pod: V1Pod, { found, schedulerName }: Translation): V1Pod {
  const annotations = { ...pod.metadata?.annotations };
  for (const field of SOURCED_FIELDS) {
    const finding = found[field];
    if (finding && !finding.valid) annotations[ANNOTATIONS[field]] = finding.value;
  }
  return { ...pod, metadata: { ...pod.metadata, annotations }, spec: pod.spec && { ...pod.spec, schedulerName } };
}

/** What `toSpec` makes of the pod as translated. That must be a new object, since it is completed in place. */
export function translatedSpec(pod: V1Pod, translation: Translation, toSpec: (pod: V1Pod) => PodSpec): PodSpec {
  const { found, hold, done } = translation;
  const sources: Sources = {};
  let flaw: Refusal | undefined;
  for (const field of SOURCED_FIELDS) {
    const finding = found[field];
    if (!finding) continue;
    sources[field] = sourceText(finding);
    if (finding.valid) flaw ??= badAnnotation(finding.key, finding.value, finding.valid);
  }
  const spec = toSpec(translatedPod(pod, translation));
  const isSettled = spec.stamp !== undefined || spec.flaw?.kind === 'too-large';
  const isWorthSaying = SOURCED_FIELDS.some((field) => isAdopted(found[field]));
  return Object.assign(spec, {
    gangDone: spec.gangSize === undefined ? undefined : done,
    flaw: isSettled
      ? spec.flaw
      : hold?.kind === 'foreign-gate'
        ? hold
        : (flaw ?? blamed(spec.flaw, found, hold) ?? hold),
    sources: isWorthSaying ? sharedSources.get(JSON.stringify(sources), () => sources) : undefined,
  });
}

/** A bad value is the fault of the key that gave it. A size that is yet to come is nobody's. */
function blamed(flaw: Refusal | undefined, found: Findings, hold: Refusal | undefined): Refusal | undefined {
  if (flaw?.kind !== 'bad-annotation') return flaw;
  const field = SOURCED_FIELDS.find((each) => ANNOTATIONS[each] === flaw.annotation);
  if (hold && !found.gangSize && GANG_FIELDS.some((each) => each === field)) return undefined;
  const finding = field && found[field];
  return isAdopted(finding) ? { ...flaw, annotation: finding.on ? sourceText(finding) : finding.key } : flaw;
}

export function isAdopted(finding: Finding | undefined): finding is Finding {
  return finding !== undefined && !finding.key.startsWith('bobbin.io/');
}

/** The queue, and what the owners gave. A record with nothing in it says that they gave nothing. */
function pinsOf(found: Findings, hasReadOwners: boolean): Record<string, string> {
  const kept = Object.entries(found).filter(
    ([field, finding]) => isAdopted(finding) && (field === 'queue' || (finding.on && finding.on !== 'PodGroup')),
  );
  if (kept.length === 0 && !hasReadOwners) return {};
  return {
    ...(isAdopted(found.queue) && { [QUEUE]: found.queue.value }),
    [ADOPTED]: JSON.stringify(Object.fromEntries(kept)),
  };
}

/** A group counts its driver, such as Ray's head, and a driver is in no gang here. */
function leaveOutDriver(found: Findings): void {
  const { gangSize } = found;
  if (!isAdopted(gangSize) || !/^\d+$/.test(gangSize.value) || +gangSize.value < 2) return;
  found.gangSize = { ...gangSize, value: String(+gangSize.value - 1), key: `${gangSize.key}, less the driver,` };
}

/**
 * Gives `auto` its number. An adopted topology with no size asks for the same: of the pod's own template if that has
 * the key, and of the whole workload if an owner has.
 */
function sizeByOwner(
  found: Findings,
  metadata: V1ObjectMeta,
  { gangs }: AdoptSettings,
  lookup: Lookup,
): { lacking?: Lacking; done?: number } | undefined {
  const asked = found.gangSize;
  const topology = [found.topologyRequired, found.topologyPreferred].find(isAdopted);
  const cause = asked ?? topology;
  if (!cause || (asked && asked.value !== AUTO)) return undefined;
  const ref = ownerRefOf(metadata);
  const [isOff, isUnknown] = [!gangs.autoSize, !ref?.kind.roster];
  if (!ref || isOff || isUnknown || (!asked && ref.kind.isLoose)) {
    const valid = `a number, since ${isOff ? 'gangs.autoSize is off' : 'the pod has no owner whose size Bobbin can read'}`;
    found.gangSize = { ...cause, ...(cause.key === GANG_SIZE ? { valid } : { value: '1' }) };
    return undefined;
  }
  const scope: Scope = asked ? 'asking' : cause.on ? 'all' : 'own';
  const declared = declaredSize(ref, metadata, scope, lookup);
  if ('lack' in declared) return { lacking: declared };
  const { size, suffix, basis, done } = declared;
  const on = declared.ref.kind.name;
  found.gangSize = { value: String(size), key: basis, on };
  const named = found.gang ?? { value: declared.ref.name, key: 'name', on };
  found.gang = suffix ? { ...named, value: fit(`${named.value}/${suffix}`) } : named;
  return { done };
}

/** A Job or a StatefulSet may never have as many pods at once as there would have been placeholders. */
function capByOwner(found: Findings, metadata: V1ObjectMeta, lookup: Lookup): { done?: number } {
  const ref = ownerRefOf(metadata);
  const isWhole = ({ roster, isLoose, partOf }: Kind): boolean => roster !== undefined && !isLoose && !partOf;
  if (!isAdopted(found.gangSize) || !ref || !isWhole(ref.kind)) return {};
  const declared = declaredSize(ref, metadata, 'all', lookup);
  if ('lack' in declared || !isWhole(declared.ref.kind) || !(declared.size < +found.gangSize.value)) return {};
  found.gangSize = { value: String(declared.size), key: declared.basis, on: declared.ref.kind.name };
  return { done: declared.done };
}

/** The pod's Deployment or StatefulSet, if owners may be read. */
function rolledBy(metadata: V1ObjectMeta, { gangs }: AdoptSettings): Ref | undefined {
  const ref = gangs.autoSize ? ownerRefOf(metadata) : undefined;
  return ref?.kind.hasRollouts && ref;
}

/** How many ready pods a rollout has yet to replace. A gang with a written size never waits for its owner to be read. */
function oldPodsOf(metadata: V1ObjectMeta, settings: AdoptSettings, lookup: Lookup): number | undefined {
  const ref = rolledBy(metadata, settings);
  if (!ref) return undefined;
  const owner = lookup(ref);
  return typeof owner === 'object' ? owner.roster?.done : 0;
}

function fit(name: string): string {
  return name.slice(-MAX_NAME_LENGTH);
}

function gateHold({ spec }: V1Pod, { from }: Settings['adopt']): Refusal | undefined {
  for (const { name: gate } of spec?.schedulingGates ?? []) {
    const system = from.find((name) => DIALECTS[name].gates?.includes(gate));
    if (system) return { kind: 'foreign-gate', by: { system, gate } };
  }
  return undefined;
}

function ownerHold({ ref: { kind, name }, lack }: Lacking): Refusal {
  const unreadable = lack === 'denied' && { unreadable: `${kind.plural}.${kind.group}` };
  return { kind: 'no-owner', owner: `${kind.name} ${fit(name)}`, ...unreadable };
}
