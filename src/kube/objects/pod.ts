import type { V1Pod } from '@kubernetes/client-node';
import { ANY_NODE } from '../../core/values/constraints.js';
import { DEFAULT_SCHEDULER, type PodClass, type PodSpec, type Stamp } from '../../core/values/pod-spec.js';
import { MAX_AMOUNT } from '../../core/values/resources.js';
import { intern } from '../memo.js';
import { EVICT_AT, GATE } from '../names.js';
import { readWishes } from './annotations.js';
import { membershipOf, ownershipOf } from './application.js';
import { groupOf, rankOf } from './gang-labels.js';
import { toLabels } from './labels.js';
import { isPromoted, originalRequests } from './original-requests.js';
import { hasSoftPreferences, toConstraints, toPreferences } from './pod-constraints.js';
import { isDaemon, sharedOwnerOf } from './pod-owner.js';
import { toRelations } from './pod-relations.js';
import { podSize } from './pod-size.js';
import { rejectionOf, startErrorOf } from './pod-start.js';
import { causeOf, expectedNodeOf, finishOf, nominationOf, startedAt, verdictOf } from './pod-status.js';
import { hasQueueLimit, serviceOf, timingOf } from './pod-time.js';
import { readOverrideRequests, readOverride } from './override.js';
import { readStamp } from './stamp.js';
import { timeOf } from './time.js';
import { mountsOf, type VolumeIndex } from './volumes.js';

/**
 * Takes raw JSON or the client's listed object, and keeps no part of it. What pods have in common (sizes, constraints,
 * names) is shared between their specs, and every spec has the same fields, so that code which reads them stays fast.
 */
export function toPodSpec(pod: V1Pod, volumes?: VolumeIndex): PodSpec {
  const { metadata = {}, spec } = pod;
  const annotations = metadata.annotations ?? {};
  const namespace = intern(metadata.namespace ?? '');
  const nodeName = spec?.nodeName ? intern(spec.nodeName) : undefined;
  const stamp = nodeName ? readStamp(metadata) : undefined;
  const { app, role } = membershipOf(metadata);
  const wishes = readWishes(metadata, role);
  const { gangSize } = wishes;
  const { controller, controllerUid, ownerUid } = ownershipOf(metadata);
  const podClass = classOf(pod, stamp, wishes.class);
  const request = podSize(pod);
  const size = podClass === 'opportunistic' ? podSize(pod, originalRequests(pod)) : request;
  // Once a pod is stamped, no edit of its annotations may disturb its charge.
  const badAnnotation = stamp ? undefined : wishes.flaw;
  const daemon = isDaemon(metadata);
  const gates = spec?.schedulingGates;
  const { timeLimit, grace, acceptedAt } = timingOf(pod);
  return {
    uid: metadata.uid ?? '',
    namespace,
    name: metadata.name ?? '',
    version: Number(metadata.resourceVersion) || 0,
    createdAt: timeOf(metadata.creationTimestamp) ?? 0,
    size: size.resources,
    request: request.resources,
    class: podClass,
    priority: spec?.priority ?? 0,
    // A daemon is never placed by Bobbin, and each has an affinity of its own that could not be shared.
    constraints: daemon ? ANY_NODE : toConstraints(spec, volumes?.selectorsFor(mountsOf(pod)) ?? []),
    relations: toRelations(pod),
    labels: toLabels(metadata.labels),
    softPreferences: hasSoftPreferences(spec) || undefined,
    preferences: toPreferences(spec),
    neverPreempts: spec?.preemptionPolicy === 'Never' || undefined,
    schedulerName: intern(spec?.schedulerName || DEFAULT_SCHEDULER),
    daemon: daemon || undefined,
    queue: wishes.queue,
    app: stamp?.app ?? wishes.app ?? app,
    role,
    user: intern(`${namespace}/${spec?.serviceAccountName || 'default'}`),
    statedUser: wishes.statedUser,
    nodePolicy: wishes.nodePolicy,
    gangSize,
    gang: gangSize === undefined ? undefined : (wishes.gang ?? groupOf(metadata, gangSize)),
    gangDone: undefined,
    rank: gangSize === undefined ? undefined : rankOf(metadata),
    topologyRequired: wishes.topologyRequired,
    topologyPreferred: wishes.topologyPreferred,
    appMinimum: wishes.appMinimum,
    timeLimit,
    grace,
    acceptedAt,
    hasQueueLimit: hasQueueLimit(pod) || undefined,
    askedTimeLimit: wishes.askedTimeLimit,
    service: serviceOf(pod),
    untimedQuota: undefined,
    controller,
    owner: sharedOwnerOf(metadata),
    controllerUid,
    ownerUid,
    namesApp: wishes.app !== undefined || undefined,
    preferNodes: wishes.preferNodes,
    sources: undefined,
    stub: undefined,
    flaw: size.tooLarge ? { kind: 'too-large', resource: size.tooLarge, limit: MAX_AMOUNT } : badAnnotation,
    gated: gates?.some(({ name }) => name === GATE) || undefined,
    foreignGate: gates?.some(({ name }) => name !== GATE) || undefined,
    verdict: verdictOf(pod),
    cause: causeOf(pod),
    nominated: nominationOf(pod),
    expectedOn: expectedNodeOf(pod),
    nodeName,
    stamp,
    overrideRequests: readOverrideRequests(annotations),
    override: readOverride(annotations),
    isUnrecorded: undefined,
    startedAt: startedAt(pod),
    startError: startErrorOf(pod),
    terminatesAt: timeOf(metadata.deletionTimestamp),
    finished: finishOf(pod),
    rejection: rejectionOf(pod),
    warned: EVICT_AT in annotations || undefined,
  };
}

function classOf(pod: V1Pod, stamp: Stamp | undefined, asked: PodClass): PodClass {
  if ((stamp?.class ?? asked) === 'guaranteed') return 'guaranteed';
  // A pod that Bobbin neither shaped nor bound holds real room and is never evicted, whatever its annotation says.
  if (pod.spec?.nodeName && !stamp && originalRequests(pod).size === 0) return 'guaranteed';
  // This holds before binding too, or a forged record could start a pod as one class and charge it as the other.
  return isPromoted(pod) ? 'guaranteed' : 'opportunistic';
}
