import type { Application, Queue, State } from '../model/read-only.js';
import { matchesGlob } from '../values/glob.js';
import { DEFAULT_SCHEDULER, type PodSpec } from '../values/pod-spec.js';
import type { Refusal } from '../values/refusal.js';
import type { PlacementRule } from '../values/settings.js';

/** How many valid queues a refusal lists. */
const MAX_LISTED = 50;

export type Destination =
  | { readonly kind: 'unmanaged' }
  | { readonly kind: 'leaf'; readonly queue: Queue; readonly inherited?: boolean }
  /** The namespace's own leaf under `parent`, which does not exist yet. */
  | { readonly kind: 'on-demand'; readonly parent: Queue; readonly rule: PlacementRule }
  | { readonly kind: 'refused'; readonly refusal: Refusal };

type Named = Exclude<Destination, { kind: 'unmanaged' }>;
export type Home = Exclude<Named, { kind: 'refused' }>;

export function appIdOf(namespace: string, app: string): string {
  return `${namespace}/${app}`;
}

/** Whether the pod would come to Bobbin's kube-scheduler. Others are charged once bound, but are never asks. */
export function isOursToPlace({ settings }: State, spec: PodSpec): boolean {
  return !spec.daemon && (spec.schedulerName === settings.schedulerName || spec.schedulerName === DEFAULT_SCHEDULER);
}

/** The application that an unbound pod joins: its owner's, if that is a managed pod and it names none itself. */
export function appNameOf(state: State, spec: PodSpec): string {
  return (spec.namesApp ? undefined : ownerAppOf(state, spec)?.name) ?? spec.app;
}

function ownerAppOf({ pods }: State, { ownerUid, namespace }: PodSpec): Application | undefined {
  const owner = ownerUid === undefined ? undefined : pods.get(ownerUid);
  return owner?.spec.namespace === namespace ? owner.app : undefined;
}

/**
 * Where a pod belongs: the queue that its application was moved to, else the one it names, else its owner's or its
 * driver's, else by placement rule, else the default.
 */
export function destinationOf(state: State, spec: PodSpec): Destination {
  const moved = overriddenDestinationOf(state, spec);
  if (moved) return moved;
  if (spec.queue !== undefined) return named(state, spec, spec.queue);
  const driver = spec.role === 'worker' ? state.drivers.get(appIdOf(spec.namespace, spec.app)) : undefined;
  const driven = (ownerAppOf(state, spec) ?? driver?.app)?.queue;
  if (driven?.isLeaf && !driven.isDraining) {
    const destination = checked(state, spec, driven);
    return destination.kind === 'leaf' ? { ...destination, inherited: true } : destination;
  }
  return unnamed(state, spec);
}

/** The path of the leaf that would take the pod, which may be yet to be made. */
export function pathOf(state: State, spec: PodSpec): string | undefined {
  const destination = isOursToPlace(state, spec) ? destinationOf(state, spec) : undefined;
  if (destination?.kind === 'leaf') return destination.queue.path;
  return destination?.kind === 'on-demand' ? `${destination.parent.path}.${spec.namespace}` : undefined;
}

/** The queue that the pod's application was moved to, as long as that queue would still accept the pod. */
export function overriddenDestinationOf(state: State, spec: PodSpec): Home | undefined {
  const destination = spec.override?.queue === undefined ? undefined : named(state, spec, spec.override.queue);
  return destination?.kind === 'refused' ? undefined : destination;
}

/** The named queue as the target of a move. A stopped queue refuses every move, even of an application it once had. */
export function targetOf(state: State, spec: PodSpec, name: string): Named {
  const target = named(state, { ...spec, createdAt: Infinity }, name);
  if (target.kind !== 'leaf' || !target.queue.isStopped) return target;
  return refused({ kind: 'stopped-queue', queue: target.queue.path, valid: openTo(state, spec.namespace) });
}

/** Where a bound pod with no stamp is charged. It cannot be refused, so a queue that it may not use is ignored. */
export function destinationOfBound(state: State, spec: PodSpec): Destination {
  for (const find of [destinationOf, unnamed]) {
    const destination = find(state, spec);
    if (destination.kind !== 'refused') return destination;
    const stopped = destination.refusal.kind === 'stopped-queue' && state.tree.get(destination.refusal.queue);
    if (stopped) return { kind: 'leaf', queue: stopped };
  }
  return { kind: 'unmanaged' };
}

export function ruleFor({ settings, exemptNamespaces }: State, namespace: string): PlacementRule | undefined {
  if (exemptNamespaces.includes(namespace)) return undefined;
  return settings.placement.find((rule) => matchesGlob(rule.namespace, namespace));
}

function unnamed(state: State, spec: PodSpec): Destination {
  if (spec.daemon) return { kind: 'unmanaged' };
  const rule = ruleFor(state, spec.namespace);
  if (rule) return named(state, spec, rule.perNamespace ? `${rule.queue}.${spec.namespace}` : rule.queue);
  const { schedulerName, defaultQueue } = state.settings;
  if (spec.schedulerName !== schedulerName || schedulerName === DEFAULT_SCHEDULER) return { kind: 'unmanaged' };
  if (defaultQueue !== undefined) return named(state, spec, defaultQueue);
  return refused({ kind: 'no-queue', valid: openTo(state, spec.namespace) });
}

function named(state: State, spec: PodSpec, name: string): Named {
  const { tree } = state;
  const path = name === 'root' || name.startsWith('root.') ? name : `root.${name}`;
  const atPath = tree.get(path);
  const exact = atPath?.isDraining ? undefined : atPath;
  if (exact?.isLeaf) return checked(state, spec, exact);

  const rule = ruleFor(state, spec.namespace);
  const parent = rule?.perNamespace && tree.get(rule.queue);
  const isOwnLeaf = parent && (path === `${parent.path}.${spec.namespace}` || (name === spec.namespace && !exact));
  const [leaf, ...others] = tree.leavesNamed(name);
  if (leaf && others.length === 0) return checked(state, spec, leaf);
  if (leaf) return refused({ kind: 'ambiguous-queue', queue: name, valid: [leaf, ...others].map((each) => each.path) });
  if (isOwnLeaf) return onDemand(state, spec, parent, rule);
  if (exact) return refused({ kind: 'parent-queue', queue: path, valid: openTo(state, spec.namespace, exact) });
  const respelt = tree.respelt(name);
  if (respelt !== name && respelt !== path) return named(state, spec, respelt);
  return refused({ kind: 'unknown-queue', queue: name, valid: openTo(state, spec.namespace) });
}

function onDemand(state: State, spec: PodSpec, parent: Queue, rule: PlacementRule): Named {
  const destination = checked(state, spec, parent);
  if (destination.kind === 'refused') return destination;
  const limit = rule.perNamespace?.limit ?? 0;
  const made = parent.children.filter((child) => child.madeBy === rule).length;
  return made < limit
    ? { kind: 'on-demand', parent, rule }
    : refused({ kind: 'too-many-queues', queue: parent.path, limit });
}

export function departureKeyOf(queue: string, appId: string): string {
  return `${queue} ${appId}`;
}

/**
 * A stopped queue lets what it has accepted finish: pods from before the stop, and the later pods of their
 * applications.
 */
function isAccepted(state: State, spec: PodSpec, queue: Queue): boolean {
  const id = appIdOf(spec.namespace, appNameOf(state, spec));
  if (queue.apps.has(id) || (state.departed.get(departureKeyOf(queue.path, id)) ?? 0) > state.now) return true;
  return queue.lineage.every(({ stoppedAt }) => stoppedAt === undefined || spec.createdAt < stoppedAt);
}

function checked(state: State, spec: PodSpec, queue: Queue): Named {
  const { namespace } = spec;
  if (!admits(queue, namespace)) {
    return refused({ kind: 'forbidden-queue', queue: queue.path, namespace, valid: openTo(state, namespace) });
  }
  if (queue.isStopped && !isAccepted(state, spec, queue)) {
    return refused({ kind: 'stopped-queue', queue: queue.path, valid: openTo(state, namespace) });
  }
  return { kind: 'leaf', queue };
}

export function admits(queue: Queue, namespace: string): boolean {
  return queue.lineage.every(
    ({ settings }) => settings.namespaces?.some((glob) => matchesGlob(glob, namespace)) ?? true,
  );
}

function openTo({ tree }: State, namespace: string, under = tree.root): string[] {
  const paths: string[] = [];
  const visit = (queue: Queue): void => {
    if (paths.length >= MAX_LISTED || queue.isDraining || queue.isStopped || !admits(queue, namespace)) return;
    if (queue.isLeaf) paths.push(queue.path);
    queue.children.forEach(visit);
  };
  visit(under);
  return paths;
}

function refused(refusal: Refusal): Named {
  return { kind: 'refused', refusal };
}
