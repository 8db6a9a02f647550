import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { REFUSAL_KINDS } from './refusal-kinds.js';

const FAST = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30];
const SLOW = [0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 1800, 3600, 14_400, 86_400];
const EVICTION_REASONS = [
  'guarantee',
  'priority',
  'node-hot',
  'in-the-way',
  'broken-gang',
  'start-failed',
  'booked',
  'deadlock',
  'defragment',
];

/** What the service counts and times as it happens. The gauges that are read off the core are in state-gauges.ts. */
export class Metrics {
  readonly registry = new Registry();

  /** The registry's histogram of waits is empty. Each queue has its own, so that a scrape can take them one by one. */
  readonly #waits = new Map<string, Histogram>();
  readonly cycle = this.#histogram('cycle_seconds', 'One slice of the scheduling cycle.', FAST);
  readonly verb = this.#histogram('verb_seconds', 'An extender call, from its headers to its reply.', FAST, 'verb');
  readonly preemptionToStart = this.#histogram(
    'claim_to_start_seconds',
    "From a pod's claim on victims' room to its binding.",
    SLOW,
  );

  readonly refusals = this.#counter('refusals', 'Pods refused at /filter or /bind.', { reason: REFUSAL_KINDS });
  readonly binds = this.#counter('binds', 'Bindings, by how they ended.', {
    result: ['done', 'gone', 'refused', 'abandoned'],
  });
  readonly admissions = this.#counter('admissions', 'Webhook calls, by their answer.', { result: [] });
  readonly lapses = this.#counter('grants_lapsed', 'Grants that kube-scheduler did not use in time.');
  readonly reservations = this.#counter('reservations', 'Changes to reservations.', {
    change: ['made', 'fulfilled', 'traded', 'moved', 'yielded', 'dropped'],
  });
  readonly promotions = this.#counter('promotions', 'Promotions of opportunistic pods in place.', {
    result: ['done', 'gone', 'refused', 'unsupported'],
  });
  readonly warnings = this.#counter('eviction_warnings', 'Victims warned of their eviction.');
  readonly evictions = this.#counter('evictions', 'Pods evicted.', { reason: EVICTION_REASONS });
  readonly observed = this.#counter('evictions_observed', 'Evictions that observe-only mode left undone.', {
    reason: EVICTION_REASONS,
  });
  readonly shortGangs = this.#counter('gangs_below_minimum', 'Gangs that ran below their minimum for gangs.timeout.');
  readonly waivedLimits = this.#counter(
    'time_limits_waived',
    "Pods of services that started without their own or their queue's time limit.",
  );
  readonly promises = this.#counter('promised_starts', 'Pods bound after they were promised a start.', {
    result: ['kept', 'late'],
  });
  readonly rejections = this.#counter('kubelet_refusals', 'Pods that a kubelet did not admit.');
  readonly outstayed = this.#counter('ends_outstayed', 'Pods that were still there past their end.');
  readonly spared = this.#counter('victims_spared', 'Warnings taken back.');
  readonly passedOver = this.#counter('victims_passed_over', 'Victims that could not be removed.', {
    cause: ['blocked', 'stuck'],
  });
  readonly breaches = this.#counter('invariant_breaches', 'Invariants found broken. Each is a bug.');
  readonly reloads = this.#counter('config_reloads', 'Reloads of the config file.', { result: ['success', 'failure'] });
  readonly historyReads = this.#counter('history_reads', 'Attempts to read the saved history.', {
    result: ['restored', 'missing', 'damaged', 'failure'],
  });
  readonly historySaves = this.#counter('history_saves', 'Attempts to save the history.', {
    result: ['success', 'failure'],
  });
  readonly recordReads = this.#counter('record_reads', 'Attempts to read the saved records.', {
    result: ['restored', 'missing', 'damaged', 'failure'],
  });
  readonly recordSaves = this.#counter('record_saves', 'Attempts to save the records.', {
    result: ['success', 'failure'],
  });
  readonly writes = this.#counter('api_writes', 'Attempts to write to the API server.', { kind: [], outcome: [] });
  readonly watchRestarts = this.#counter('watch_restarts', 'Lists and watches that failed and were tried again.', {
    resource: [
      'pods',
      'nodes',
      'namespaces',
      'limitranges',
      'resourcequotas',
      'persistentvolumeclaims',
      'persistentvolumes',
      'storageclasses',
      'poddisruptionbudgets',
      'resourceclaims',
      'resourceslices',
      'deviceclasses',
      'leases',
    ],
  });

  readonly reloadOk = this.#gauge('config_last_reload_successful', '0 while the config file is bad.', 1);
  readonly drift = this.#gauge('audit_drift', 'Breaches found by the last audit.', 0);
  readonly versionSkew = this.#gauge(
    'kube_scheduler_version_skew',
    'Minor versions by which kube-scheduler is behind the API server. Supported: 0 and 1.',
    0,
  );

  constructor() {
    this.registry.registerMetric(waitHistogram());
  }

  observeWait(queue: string, seconds: number): void {
    const histogram = this.#waits.get(queue) ?? waitHistogram();
    this.#waits.set(queue, histogram);
    histogram.observe({ queue }, seconds);
  }

  get waits(): Histogram[] {
    return [...this.#waits.values()];
  }

  /** Drops the series of every other queue. */
  keepQueues(queues: ReadonlySet<string>): void {
    for (const queue of this.#waits.keys()) if (!queues.has(queue)) this.#waits.delete(queue);
  }

  /** Each label value given starts at 0, so that `increase()` sees its first step. */
  #counter<L extends string = never>(name: string, help: string, labels?: Record<L, readonly string[]>): Counter<L> {
    const labelNames = Object.keys(labels ?? {}) as L[];
    const counter = new Counter({ name: `bobbin_${name}_total`, help, labelNames, registers: [this.registry] });
    for (const label of labelNames) for (const value of labels?.[label] ?? []) counter.labels(value).inc(0);
    return counter;
  }

  #histogram<L extends string = never>(name: string, help: string, buckets: number[], label?: L): Histogram<L> {
    const labelNames = label ? [label] : [];
    return new Histogram({ name: `bobbin_${name}`, help, buckets, labelNames, registers: [this.registry] });
  }

  #gauge(name: string, help: string, first: number): Gauge {
    const gauge = new Gauge({ name: `bobbin_${name}`, help, registers: [this.registry] });
    gauge.set(first);
    return gauge;
  }
}

function waitHistogram(): Histogram {
  const help = "From a pod's creation to its binding.";
  return new Histogram({ name: 'bobbin_wait_seconds', help, buckets: SLOW, labelNames: ['queue'], registers: [] });
}
