import { DEFAULT_SCHEDULER } from '../../core/values/pod-spec.js';
import { formatDuration as time } from '../../core/values/duration.js';
import type { Settings } from '../../core/values/settings.js';
import type { Problem } from '../problem.js';

/** The extender's `httpTimeout` in the chart and the manifests. */
const HTTP_TIMEOUT = 30_000;

/** Thresholds and times that contradict each other. */
export function* checkTuning(settings: Settings): Generator<Problem> {
  const { opportunistic, grants, gangs, metricsInterval, metricsStaleAfter, schedulerName } = settings;
  const { admitBelow, evictAbove } = opportunistic;
  if (admitBelow > evictAbove) {
    const cause = `opportunistic.admitBelow (${admitBelow}%) is over evictAbove (${evictAbove}%), so pods would be admitted only to be evicted`;
    yield { path: ['opportunistic', 'admitBelow'], cause };
  }
  if (grants.backoff > grants.maxBackoff) {
    yield {
      path: ['grants', 'backoff'],
      cause: `grants.backoff (${time(grants.backoff)}) is over maxBackoff (${time(grants.maxBackoff)})`,
    };
  }
  if (gangs.bindTimeout >= HTTP_TIMEOUT) {
    const cause = `gangs.bindTimeout (${time(gangs.bindTimeout)}) is not under the chart's extender httpTimeout (${time(HTTP_TIMEOUT)}), so kube-scheduler gives up on a member first`;
    yield { path: ['gangs', 'bindTimeout'], cause, warning: true };
  }
  if (metricsStaleAfter <= metricsInterval) {
    const cause = `metricsStaleAfter (${time(metricsStaleAfter)}) is not over metricsInterval (${time(metricsInterval)}), so usage goes stale between reads`;
    yield { path: ['metricsInterval'], cause, warning: true };
  }
  if (schedulerName === DEFAULT_SCHEDULER) {
    yield {
      path: ['schedulerName'],
      cause:
        'schedulerName "default-scheduler" works only with the extender in the cluster\'s own kube-scheduler; the chart refuses it, and defaultQueue does not apply',
      warning: true,
    };
  }
}
