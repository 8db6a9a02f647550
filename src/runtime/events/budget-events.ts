import type { SchedulerViews } from '../../core/scheduler-views.js';
import type { BudgetView } from '../../core/views/view.js';
import { sleep } from '../../kube/api/clock.js';
import type { ObjectName } from '../../kube/api/cluster.js';
import { LOW_BUDGET, resourceHours } from '../../telemetry/budget-text.js';
import { quantity, timeText } from '../../telemetry/refusal-phrases.js';
import type { Surroundings } from '../surroundings.js';
import type { Recorder } from './recorder.js';

const LOOK_EVERY = 5000;
/** The hours of a spent budget may be rounded to just under the whole. */
const ALL = 1 - 1e-9;

interface Warning {
  readonly reason: 'BudgetLow' | 'BudgetSpent';
  readonly note: string;
}

/**
 * Logs each budget that becomes low or spent, and records an Event. A queue is no object, so the Event is on the
 * ConfigMap that keeps its use. Each leader tells once, so a failover repeats an Event and never loses one.
 */
export async function reportBudgets(
  core: Pick<SchedulerViews, 'budgets'>,
  recorder: Pick<Recorder, 'record'>,
  history: ObjectName | undefined,
  { clock, log }: Pick<Surroundings, 'clock' | 'log'>,
): Promise<never> {
  const owner = history && { apiVersion: 'v1', kind: 'ConfigMap', uid: '', ...history };
  for (let told = new Set<string>(); ; await sleep(clock, LOOK_EVERY)) {
    const before = told;
    told = new Set();
    for (const [queue, budget] of core.budgets()) {
      const warning = warningOf(queue, budget);
      const key = `${queue} ${budget.since} ${warning?.reason}`;
      told.add(key);
      if (!warning || before.has(key)) continue;
      log.warn({ queue }, warning.note);
      if (owner) recorder.record({ owner, type: 'Warning', action: 'Scheduling', ...warning });
    }
  }
}

function warningOf(queue: string, budget: BudgetView): Warning | undefined {
  const { hours, used, state, period, whenSpent, renewsAt } = budget;
  const part = state === 'spent' ? ALL : LOW_BUDGET;
  const [name, limit = 0] = Object.entries(hours).find(([each, most]) => (used[each] ?? 0) >= most * part) ?? [];
  if (name === undefined || state === 'unknown') return undefined;
  const use = `Queue ${queue} has used ${quantity(name, used[name] ?? 0)} of its budget of ${resourceHours(name, limit)} a ${period}`;
  const renewal = `it renews at ${timeText(renewsAt)}`;
  if (state === 'open') return { reason: 'BudgetLow', note: `${use}; ${renewal}` };
  const outcome = whenSpent === 'hold' ? 'starts nothing' : 'goes after all other queues';
  return { reason: 'BudgetSpent', note: `${use}, and ${outcome} until ${renewal}` };
}
