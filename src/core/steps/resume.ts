import { respecify, resumeAndForget } from '../lifecycle/placeholders.js';
import { resume } from '../lifecycle/resumption.js';
import { removeTemplate } from '../lifecycle/templates.js';
import type { Branch } from '../model/lane.js';
import type { State } from '../model/state.js';
import { POD_CLASSES } from '../values/pod-spec.js';

/** Resumes the held Jobs that are near the front of their leaves, and those that could otherwise stay held for good. */
export function resumeJobs(state: State): void {
  const { byUid, due } = state.templates;
  if (byUid.size === 0) return;
  if (!state.settings.jobs.hold) for (const template of byUid.values()) resume(state, template);
  for (const { template, refusal } of [...state.parked]) {
    if (!template || refusal?.kind === 'backoff') continue;
    if (refusal?.kind === 'time-limit-unwritten') respecify(state, template);
    // `no-owner` passes by itself, once the watch of owners has seen the Job.
    else if (refusal?.kind !== 'no-owner' || refusal.unreadable) resumeAndForget(state, template);
  }
  for (const template of [...due]) {
    if (state.now < template.expiresAt) state.reviewBy(template.expiresAt);
    else if (template.spec.expected.isHeld) resumeAndForget(state, template);
    else removeTemplate(state, template);
  }
  for (const { turns } of state.partitions.values())
    for (const podClass of POD_CLASSES)
      for (const leaf of turns[podClass].leaves())
        if (leaf.account.queue.placeholders > 0 && !leaf.account.queue.isHeld) resumeFront(state, leaf);
}

/** The first `podsAhead` pods of a leaf exist, so that room which frees never waits for the Job controller. */
function resumeFront(state: State, leaf: Branch): void {
  const front = [];
  let ahead = 0;
  walk: for (const { ask } of leaf.inTurn()) {
    for (const { template, copies } of ask.inOrder()) {
      if (ahead >= state.settings.jobs.podsAhead) break walk;
      ahead += 1 + copies;
      // A Job's deadline runs from its resumption, so it would be spent in the queue.
      if (template?.isHeld && !template.spec.expected.hasDeadline) front.push(template);
    }
  }
  for (const template of front) resume(state, template);
}
