import { Gauge, type Metric } from 'prom-client';
import type { PodClass } from '../core/values/pod-spec.js';
import { inBaseUnits, type Resources } from '../core/values/resources.js';
import type { SchedulerViews } from '../core/scheduler-views.js';
import type { BudgetView, IdleRoom, QueueView, WaitCount } from '../core/views/view.js';
import { Exposition } from './exposition.js';
import type { Metrics } from './metrics.js';
import { ALWAYS, labelledResources } from './resource-labels.js';
import { visitInSlices } from './slices.js';
import { UsedSecondsCounter } from './used-seconds.js';
import { waitCountsOf } from './wait-counts.js';

export interface GaugeSource {
  readonly core: Pick<
    SchedulerViews,
    'queues' | 'waitGroups' | 'summary' | 'idleRoom' | 'heldJobs' | 'windows' | 'usedSeconds'
  >;
  readonly ready: boolean;
  readonly leading: boolean;
}

const BY_RESOURCE = ['queue', 'resource', 'partition'];
const BY_BUDGET = ['queue', 'resource'];

/** How many queues are written at a time. */
const BATCH = 20;

/** The gauges that are read off the core at each scrape, in slices. */
export class StateGauges {
  readonly #metrics: Metrics;
  readonly #source: GaugeSource;
  readonly #gauges;
  readonly #used: UsedSecondsCounter;
  #scraping: Promise<Buffer[]> | undefined;

  constructor(metrics: Metrics, source: GaugeSource) {
    this.#metrics = metrics;
    this.#source = source;
    this.#used = new UsedSecondsCounter(metrics.registry);
    const gauge = (name: string, help: string, labelNames: string[] = []): Gauge =>
      new Gauge({ name: `bobbin_${name}`, help, labelNames, registers: [metrics.registry] });
    this.#gauges = {
      allocated: gauge('queue_allocated', 'Granted to or held by the pods of a queue.', [...BY_RESOURCE, 'class']),
      reserved: gauge('queue_reserved', 'Reserved on nodes for the waiting pods of a queue.', BY_RESOURCE),
      guaranteed: gauge('queue_guaranteed', "A queue's guarantee.", BY_RESOURCE),
      max: gauge('queue_max', "A queue's ceiling, for the resources that have one.", BY_RESOURCE),
      pending: gauge('queue_pending', 'Asked for by the waiting pods of a queue.', BY_RESOURCE),
      headroom: gauge('queue_headroom', 'What a queue could still be given.', BY_RESOURCE),
      budget: gauge('queue_budget_hours', "A queue's budget for each period, in resource-hours.", BY_BUDGET),
      spent: gauge('queue_budget_used_hours', 'What it has used of that in this period.', BY_BUDGET),
      waiting: gauge('waiting_pods', 'Waiting pods, by why they wait.', ['queue', 'reason']),
      starved: gauge('queue_starved_pods', 'Pods that wait under their guarantee while others borrow.', ['queue']),
      held: gauge('held_jobs', 'Jobs that are kept suspended until their turn is near.', ['queue']),
      idle: gauge('reserved_idle', 'Room that is reserved and free.', ['resource', 'partition', 'start']),
      overdue: gauge('overdue_pods', 'Pods that are still there past their end.'),
      window: gauge('window_active', '1 while a window closes or books its nodes.', ['window']),
      windowNodes: gauge('window_nodes', 'The nodes that a window selects.', ['window']),
      outstaying: gauge('window_outstaying_pods', 'Pods that are still on the nodes of an active window.', ['window']),
      failing: gauge('pods_failing_to_start', 'Pods that hold room, and that their kubelets cannot start.'),
      nodes: gauge('nodes', 'Nodes known.'),
      unmeasured: gauge('nodes_unmeasured', 'Nodes with no fresh usage sample.'),
      grants: gauge('grants_outstanding', 'Pods released and not yet seen at /filter.'),
      ready: gauge('ready', '1 once the first full lists are in.'),
      leader: gauge('leader', '1 while this replica schedules.'),
    };
  }

  /** Every metric, in parts of Prometheus's text format. Scrapes that overlap share one reading. */
  scrape(): Promise<Buffer[]> {
    return (this.#scraping ??= this.#read().finally(() => (this.#scraping = undefined)));
  }

  async #read(): Promise<Buffer[]> {
    const { core, ready, leading } = this.#source;
    const [gauges, metrics, text] = [this.#gauges, this.#metrics, new Exposition()];
    for (const gauge of Object.values(gauges)) gauge.reset();
    this.#used.set([]);
    const summary = core.summary();
    gauges.nodes.set(summary.nodes);
    gauges.unmeasured.set(summary.unmeasuredNodes);
    gauges.grants.set(summary.outstandingGrants);
    gauges.ready.set(Number(ready));
    gauges.leader.set(Number(leading));
    // A standby's figures would be added to the leader's by every sum().
    if (leading) {
      for (const room of core.idleRoom()) this.#setIdle(room);
      for (const [queue, jobs] of core.heldJobs()) gauges.held.set({ queue }, jobs);
      for (const { name: window, state, nodeCount, outstaying } of core.windows()) {
        gauges.window.set({ window }, Number(state === 'active'));
        gauges.windowNodes.set({ window }, nodeCount);
        gauges.outstaying.set({ window }, outstaying);
      }
      gauges.overdue.set(summary.overduePods);
      gauges.failing.set(summary.podsFailingToStart);
    }
    await text.add(metrics.registry.getMetricsAsArray() as unknown as Metric[]);
    if (leading) await this.#addQueues(text);
    await visitInSlices(metrics.waits, (histogram) => text.add([histogram]));
    return text.parts;
  }

  /** The totals of all queues are of one instant. The gauges hold only a few queues' series at a time. */
  async #addQueues(text: Exposition): Promise<void> {
    const { core } = this.#source;
    const { allocated, reserved, guaranteed, max, pending, headroom, waiting, starved } = this.#gauges;
    const write = <Item>(items: readonly Item[], into: Gauge[], set: (item: Item) => void): Promise<void> =>
      visitInSlices(batchesOf(items), (batch) => {
        for (const gauge of into) gauge.reset();
        batch.forEach(set);
        return text.add(into);
      });

    const queues = core.queues();
    const resources = labelledResources(queues);
    this.#metrics.keepQueues(new Set(queues.map(({ path }) => path)));
    await write(queues, [allocated, reserved, guaranteed, max, pending, headroom], (queue) =>
      this.#setQueue(queue, resources),
    );
    const budgets = new Map(queues.flatMap(({ path, budget }) => (budget ? [[path, budget]] : [])));
    await write([...budgets], [this.#gauges.budget, this.#gauges.spent], (entry) => this.#setBudget(...entry));
    await visitInSlices(batchesOf(core.usedSeconds()), (batch) => text.add([this.#used.set(batch)]));

    const counts = new Map(queues.filter(({ leaf }) => leaf).map(({ path }): [string, WaitCount[]] => [path, []]));
    const leaves = new Set(counts.keys());
    for (const count of await waitCountsOf(core.waitGroups()))
      counts.set(count.queue, [...(counts.get(count.queue) ?? []), count]);
    await write([...counts], [waiting, starved], ([queue, own]) => {
      if (leaves.has(queue)) starved.set({ queue }, 0);
      for (const count of own) this.#addWaiting(count);
    });
  }

  #setQueue(view: QueueView, resources: ReadonlySet<string>): void {
    const gauges = this.#gauges;
    const named = Object.keys({ ...view.guaranteed, ...view.max, ...view.headroom, ...view.allocated });
    const zeros = { ...ALWAYS, ...Object.fromEntries(named.map((name) => [name, 0])) };
    const set = (gauge: Gauge, amounts: Resources, podClass?: PodClass): void => {
      for (const [resource, amount] of Object.entries(inBaseUnits(amounts))) {
        if (!resources.has(resource)) continue;
        // Built key by key: V8 gives each object made by a spread a hidden class of its own, and these are many.
        const labels: Record<string, string> = { queue: view.path };
        if (view.partition !== '') labels.partition = view.partition;
        labels.resource = resource;
        if (podClass) labels.class = podClass;
        gauge.set(labels, amount);
      }
    };
    set(gauges.allocated, { ...zeros, ...view.allocated }, 'guaranteed');
    set(gauges.allocated, { ...zeros, ...view.opportunistic }, 'opportunistic');
    set(gauges.reserved, { ...zeros, ...view.reserved });
    set(gauges.pending, { ...zeros, ...view.pending });
    set(gauges.guaranteed, { cpu: 0, memory: 0, ...view.guaranteed });
    set(gauges.max, view.max);
    set(gauges.headroom, { cpu: 0, memory: 0, ...view.headroom });
  }

  #setBudget(queue: string, { hours, used, state }: BudgetView): void {
    for (const [resource, amount] of Object.entries(inBaseUnits(hours)))
      this.#gauges.budget.set({ queue, resource }, amount);
    for (const [resource, amount] of Object.entries(state === 'unknown' ? {} : inBaseUnits(used)))
      this.#gauges.spent.set({ queue, resource }, amount);
  }

  #setIdle({ partition, promised, open }: IdleRoom): void {
    const where = partition === '' ? {} : { partition };
    for (const [start, room] of Object.entries({ promised, open })) {
      for (const [resource, amount] of Object.entries(inBaseUnits({ ...ALWAYS, ...room })))
        this.#gauges.idle.set({ ...where, resource, start }, amount);
    }
  }

  #addWaiting({ queue, reason, starved, pods }: WaitCount): void {
    this.#gauges.waiting.inc({ queue, reason }, pods);
    if (starved) this.#gauges.starved.inc({ queue }, pods);
  }
}

function* batchesOf<Item>(items: readonly Item[]): Generator<Item[]> {
  for (let from = 0; from < items.length; from += BATCH) yield items.slice(from, from + BATCH);
}
