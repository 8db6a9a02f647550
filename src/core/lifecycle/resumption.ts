import { updateApp } from '../ledger/backlog.js';
import type { State } from '../model/state.js';
import type { Template } from '../model/template.js';

/** How long a Job's next pod is waited for. A busy Job controller can take a minute to get to a Job. */
const MADE_WITHIN = 120_000;

/** Decides that a held Job should have its pods now. The runtime finds it among `jobsToResume`. */
export function resume(state: State, template: Template): void {
  if (!template.isHeld) return;
  template.isResuming = true;
  awaitPods(state, template);
  const app = template.placeholders.values().next().value?.app;
  if (app) updateApp(app);
}

export function awaitPods(state: State, template: Template): void {
  template.expiresAt = state.now + MADE_WITHIN;
  state.templates.due.add(template);
  state.reviewBy(template.expiresAt);
}
