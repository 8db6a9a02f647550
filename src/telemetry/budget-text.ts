import type { HoldRefusal } from '../core/rules/spending.js';
import { quantity, timeText } from './refusal-phrases.js';

/** The part of a budget from which it is low. The chart's alert has the same. */
export const LOW_BUDGET = 0.8;

/** From the core's units, as in `nvidia.com/gpu 12.5 hours`. */
export function resourceHours(resource: string, hours: number): string {
  return `${resource} ${quantity(resource, hours)} hours`;
}

export function holdText(r: HoldRefusal): string {
  if (r.kind === 'paused-queue') return `queue ${r.queue} is paused`;
  if (r.kind === 'budget-unknown')
    return `what queue ${r.queue} has left of its budget is not known until Bobbin has read its saved history`;
  const budget = `${resourceHours(r.resource, r.limit)} a ${r.period}`;
  if (r.kind === 'budget-spent') {
    const outcome = r.whenSpent === 'hold' ? 'starts nothing' : 'gets only room that no other queue wants';
    return `queue ${r.queue} has spent its budget of ${budget}, and ${outcome} until it renews at ${timeText(r.renewsAt)}`;
  }
  const needs = `its time limit needs ${resourceHours(r.resource, r.asked)}`;
  if (r.asked > r.limit)
    return `it can never fit the budget of queue ${r.queue}: ${needs}, and the budget is ${budget}`;
  const left = quantity(r.resource, Math.max(0, r.limit - r.used));
  return `${needs}, and the budget of queue ${r.queue} has ${left} left, after the time limits of its other pods, until it renews at ${timeText(r.renewsAt)}`;
}

export function holdRemedy(r: HoldRefusal): string {
  switch (r.kind) {
    case 'paused-queue':
      return `wait, or set state: running on ${r.queue}`;
    case 'budget-unknown':
      return "wait; if it lasts, Bobbin's log says why the history cannot be read";
    case 'budget-spent':
      return `wait, use another queue, or raise the budget of ${r.queue}`;
    case 'budget-short':
      return `${r.asked > r.limit ? '' : 'wait, '}give it a shorter time limit, or raise the budget of ${r.queue}`;
  }
}
