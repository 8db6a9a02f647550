import { amend } from '../ledger/backlog.js';
import type { PendingAsk } from '../model/ask.js';
import { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import type { Template } from '../model/template.js';
import { tolerationsOf } from '../rules/partition-choice.js';
import { destinationOf } from '../rules/placement.js';
import { dueLimitOf } from '../rules/time-limits.js';
import { withTolerations } from '../values/constraints.js';
import { MAX_GANG_SIZE, type PodSpec } from '../values/pod-spec.js';
import { addPod, changePod, forget } from './pods.js';
import { resume } from './resumption.js';

/** How many placeholders the gangs of one leaf may have. A Job costs its owner one object, however large its gang. */
const MOST_IN_GANGS = 2 * MAX_GANG_SIZE;

/**
 * Makes the template's placeholders stand for that many pods. One placeholder stands for any number, as its `copies`,
 * so a Job costs the same whatever its size. They are split off one by one, as each is given room.
 */
export function standFor(state: State, template: Template, count: number): void {
  const placeholders = [...template.placeholders].reverse();
  let surplus = placeholders.reduce((total, { copies }) => total + 1 + copies, -count);
  if (surplus < 0) addPlaceholder(state, template, -surplus - 1);
  for (const pod of placeholders) {
    if (surplus <= 0) return;
    if (surplus <= pod.copies) return amend(pod, () => (pod.copies -= surplus));
    surplus -= 1 + pod.copies;
    template.placeholders.delete(pod);
    forget(state, pod);
  }
}

/** Leaves the placeholder standing for one pod. Returns the new one that stands for its copies, if it had any. */
export function split(state: State, pod: Pod): Pod | undefined {
  const { template, copies } = pod;
  if (!template || copies === 0) return undefined;
  amend(pod, () => (pod.copies = 0));
  return addPlaceholder(state, template, copies - 1);
}

/** Gives a gang a placeholder for each member of its minimum, which a search needs. Returns whether the ask changed. */
export function splitGang(state: State, ask: PendingAsk): boolean {
  if (ask.copies === 0 || ask.count >= ask.quorum) return false;
  const isTooMany = ask.app.queue.gangPlaceholders + ask.quorum > MOST_IN_GANGS;
  for (const first of ask.pods.items.filter(({ copies }) => copies > 0)) {
    if (isTooMany) resumeAndForget(state, first.template as Template);
    else for (let pod: Pod | undefined = first; pod && ask.count < ask.quorum;) pod = split(state, pod);
  }
  return true;
}

/** Lets the Job make its pods, and keeps nothing for them. They are judged when they come. */
export function resumeAndForget(state: State, template: Template): void {
  resume(state, template);
  standFor(state, template, 0);
}

/** Follows a change of the template's spec, or of its queue's time limits. */
export function respecify(state: State, template: Template): void {
  for (const pod of [...template.placeholders]) changePod(state, pod, specOf(state, template, pod.spec));
}

function addPlaceholder(state: State, template: Template, copies: number): Pod {
  const { spec, seq } = template;
  const index = template.made++;
  // The first has the Job's own UID, so that the Job can be looked up as a pod is.
  const own = {
    uid: index === 0 ? spec.uid : `${spec.uid}/${index}`,
    rank: spec.rank === undefined ? undefined : index,
  };
  const pod = new Pod(specOf(state, template, own), seq, Math.min(state.time.fromDate(spec.createdAt), state.now));
  pod.template = template;
  pod.copies = copies;
  template.placeholders.add(pod);
  addPod(state, pod);
  return pod;
}

/** The pod that the webhook would make of the template. An operator's request is answered on the first alone. */
function specOf(state: State, { spec }: Template, { uid, rank }: Pick<PodSpec, 'uid' | 'rank'>): PodSpec {
  const home = destinationOf(state, spec);
  const isQueued = home.kind === 'leaf' || home.kind === 'on-demand';
  const due = isQueued ? dueLimitOf(state, spec, home) : undefined;
  const constraints = isQueued ? withTolerations(spec.constraints, tolerationsOf(state, home)) : spec.constraints;
  const made = constraints === spec.constraints ? spec : { ...spec, constraints };
  const own = uid === spec.uid && rank === spec.rank ? made : { ...made, uid, rank, overrideRequests: undefined };
  return due ? { ...own, timeLimit: due.limit, hasQueueLimit: due.ofQueue || undefined } : own;
}
