import type { Effect, Report } from '../core/values/effect.js';
import {
  gangShort,
  limitWaived,
  nameOf,
  outstaysWindow,
  overdue,
  passedOver,
  startFailed,
  wouldEvict,
} from './events/notices.js';
import type { Recorder } from './events/recorder.js';
import type { Surroundings } from './surroundings.js';

const REPORTS: Record<Report['kind'], true> = {
  started: true,
  lapsed: true,
  reservation: true,
  'would-evict': true,
  'passed-over': true,
  'gang-short': true,
  rejected: true,
  'start-failed': true,
  'limit-waived': true,
  promised: true,
  overdue: true,
  'outstays-window': true,
};

export function isReport(effect: Effect): effect is Report {
  return effect.kind in REPORTS;
}

/** Turns what the core reports into metrics, logs and, on the leader, Events. */
export function publish(report: Report, { log, metrics }: Surroundings, recorder?: Recorder): void {
  const pod = nameOf(report.pod);
  switch (report.kind) {
    case 'started':
      metrics.observeWait(report.stamp.queue, Math.max(0, report.waited) / 1000);
      if (report.sincePreemption !== undefined) metrics.preemptionToStart.observe(report.sincePreemption / 1000);
      if (report.lateBy !== undefined) metrics.promises.inc({ result: report.lateBy > 0 ? 'late' : 'kept' });
      if (report.lateBy)
        log.info({ pod, queue: report.stamp.queue, seconds: report.lateBy / 1000 }, 'started later than promised');
      return log.debug({ pod, node: report.node, ...report.stamp }, 'bound');
    case 'lapsed':
      metrics.lapses.inc();
      return log.info({ pod, queue: report.queue }, 'the grant lapsed: kube-scheduler did not place the pod');
    case 'reservation':
      metrics.reservations.inc({ change: report.change });
      return log.debug({ pod, queue: report.queue, node: report.node }, `reservation ${report.change}`);
    case 'would-evict':
      metrics.observed.inc({ reason: report.reason });
      recorder?.record(wouldEvict(report));
      return log.info({ pod, queue: report.queue, reason: report.reason }, 'would evict');
    case 'gang-short':
      metrics.shortGangs.inc();
      recorder?.record(gangShort(report.pod, report.members, report.size));
      return log.warn(
        { pod, queue: report.queue, members: report.members, size: report.size },
        'a gang runs below its minimum',
      );
    case 'start-failed':
      recorder?.record(startFailed(report));
      return log.warn({ pod, queue: report.queue, pods: report.pods, ...report.startError }, 'pods cannot start');
    case 'rejected':
      // A standby follows the same pods, and would count each again.
      if (recorder) metrics.rejections.inc();
      return log.warn(
        { pod, queue: report.queue, node: report.node, reason: report.reason },
        'a kubelet refused a pod',
      );
    case 'limit-waived':
      metrics.waivedLimits.inc();
      recorder?.record(limitWaived(report.pod, report.queue, report));
      return log.info({ pod, queue: report.queue, seconds: report.limit / 1000 }, 'a pod runs without a time limit');
    case 'promised':
      return log.debug({ pod, queue: report.queue, startsBy: new Date(report.startsBy) }, 'promised a start');
    case 'overdue':
      // A standby follows the same pods, and would count each again.
      if (recorder) metrics.outstayed.inc();
      if (report.queue !== '') recorder?.record(overdue(report.pod, report.endedBy));
      return log.warn({ pod, queue: report.queue, endedBy: new Date(report.endedBy) }, 'a pod outstays its time limit');
    case 'outstays-window':
      recorder?.record(outstaysWindow(report));
      return log.warn(
        { pod, queue: report.queue, node: report.node, window: report.window },
        'a pod outstays a window',
      );
    case 'passed-over':
      metrics.passedOver.inc({ cause: report.cause });
      recorder?.record(passedOver(report.pod, report.cause));
      return log.warn({ pod, queue: report.queue, cause: report.cause }, 'passed over a victim');
  }
}
