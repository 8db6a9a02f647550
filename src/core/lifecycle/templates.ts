import { amend } from '../ledger/backlog.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { Template, type TemplateSpec } from '../model/template.js';
import { isLive } from '../rules/overrides.js';
import { appIdOf, pathOf } from '../rules/placement.js';
import { isSameDemand } from '../values/demand.js';
import type { PodSpec } from '../values/pod-spec.js';
import { handOverOnceMade } from './grants.js';
import { respecify, split, standFor } from './placeholders.js';
import { changePod, isGone, removePod, setPod, type Source } from './pods.js';
import { awaitPods, resume } from './resumption.js';

/** Takes in a pod or a Job's template. A Job's new pod fills one of its placeholders, and has all that it had. */
export function setPodOrTemplate(state: State, spec: PodSpec, source: Source): Pod | undefined {
  if (spec.expected) return void setTemplate(state, spec as TemplateSpec);
  const template = state.templates.byUid.get(spec.controllerUid ?? '');
  const isNew = template && !state.pods.has(spec.uid) && (source === 'list' || !isGone(state, spec));
  return isNew && template.spec.namespace === spec.namespace
    ? takeIn(state, template, spec, source)
    : setPod(state, spec, source);
}

export function removePodOrTemplate(state: State, uid: string): void {
  const template = state.templates.byUid.get(uid);
  if (template) removeTemplate(state, template);
  else removePod(state, uid);
}

export function removeTemplate(state: State, template: Template): void {
  const { byUid, due, unlisted } = state.templates;
  standFor(state, template, 0);
  byUid.delete(template.spec.uid);
  due.delete(template);
  for (const [path, templates] of unlisted)
    if (templates.delete(template) && templates.size === 0) unlisted.delete(path);
}

/** Takes back a decision to resume that was never carried out. */
export function holdAgain(state: State, template: Template): void {
  template.isResuming = false;
  state.templates.due.delete(template);
  template.expiresAt = Infinity;
  setTemplate(state, template.spec);
}

function setTemplate(state: State, spec: TemplateSpec): void {
  const template = state.templates.byUid.get(spec.uid);
  if (!template) return addTemplate(state, spec);
  const { version, override, overrideRequests } = spec;
  // The Job controller counts from a cache, and so may report fewer pods than it has just made.
  const { active } = spec.expected;
  const expected = {
    ...spec.expected,
    active: active === undefined ? active : Math.max(active, template.spec.expected.active ?? 0),
  };
  template.spec = { ...(template.seen > 0 ? template.spec : spec), version, expected, override, overrideRequests };
  if (template.isComplete) return removeTemplate(state, template);
  if (!expected.isHeld && template.expiresAt === Infinity) awaitPods(state, template);
  // With no pods to make, the Job would never get a turn.
  if (template.missing === 0) resume(state, template);
  respecify(state, template);
  if (template.placeholders.size > 0 || template.isHeld) standFor(state, template, template.missing);
  state.changed();
}

/**
 * A Job that is not held needs placeholders only in a leaf with held Jobs. Those have their places at once, and would
 * otherwise pass an older Job whose pods are still being made.
 */
function addTemplate(state: State, spec: TemplateSpec): void {
  const { byUid, unlisted } = state.templates;
  const template = new Template(spec, state.nextSeq());
  const path = pathOf(state, spec) ?? '';
  const leaf = state.tree.get(path);
  const known = spec.expected.isHeld ? undefined : leaf?.apps.get(appIdOf(spec.namespace, spec.app))?.pods;
  for (const pod of known ?? []) template.seen += Number(pod.spec.controllerUid === spec.uid);
  if (template.missing === 0 && !spec.expected.isHeld) return;
  byUid.set(spec.uid, template);
  if (!spec.expected.isHeld) awaitPods(state, template);
  else if (template.missing === 0) resume(state, template);
  const listed = (unlisted.get(path) ?? new Set<Template>()).add(template);
  if (!spec.expected.isHeld && !leaf?.placeholders) return void unlisted.set(path, listed);
  unlisted.delete(path);
  for (const each of listed) standFor(state, each, each.missing);
}

function takeIn(state: State, template: Template, spec: PodSpec, source: Source): Pod | undefined {
  const isWaiting = isLive(spec) && spec.nodeName === undefined;
  if (isWaiting && template.made > 0 && template.placeholders.size === 0) standFor(state, template, 1);
  const placeholder = isWaiting ? placeholderFor(template, spec) : undefined;
  template.seen += 1;
  if (!template.isHeld) awaitPods(state, template);
  const pod = placeholder ? fill(state, template, placeholder, spec, source) : setPod(state, spec, source);
  if (template.isComplete) removeTemplate(state, template);
  else if (!placeholder && template.placeholders.size > 0) standFor(state, template, template.missing);
  return pod;
}

/** The one of the pod's rank, whose node is beside its neighbours'; otherwise the oldest, which was given room first. */
function placeholderFor({ placeholders }: Template, { rank }: PodSpec): Pod | undefined {
  for (const pod of placeholders) if (pod.spec.rank === rank) return pod;
  return placeholders.values().next().value;
}

function fill(state: State, template: Template, pod: Pod, spec: PodSpec, source: Source): Pod {
  split(state, pod);
  const { uid, name, version, createdAt, expected, overrideRequests } = template.spec;
  template.placeholders.delete(pod);
  state.pods.delete(pod.spec.uid);
  state.pods.set(spec.uid, pod);
  amend(pod, () => {
    pod.template = undefined;
    pod.spec = { ...pod.spec, rank: spec.rank };
  });
  pod.queuedAt = createdAt;
  pod.isUnwatched = source === 'verb';
  pod.needsWake = source === 'list';
  state.changed();
  const assumed = pod.spec;
  changePod(state, pod, spec);
  if (isSameDemand(assumed, pod.spec)) handOverOnceMade(state, pod);
  else {
    // Admission has made another pod of the template than was worked out, so the Job's other pods will be like this one.
    const unsent = { gated: true, verdict: undefined, cause: undefined, nominated: undefined, stub: undefined };
    template.spec = { ...spec, ...unsent, uid, name, version, createdAt, expected, overrideRequests };
    respecify(state, template);
  }
  return pod;
}
