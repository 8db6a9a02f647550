import type { Effect } from '../core/values/effect.js';
import type { PodRef } from '../core/values/pod-spec.js';
import type { Scheduler } from '../core/scheduler.js';
import type { ObjectName } from '../kube/api/cluster.js';
import type { PodWrites } from '../kube/api/pod-writes.js';
import type { WriteQueue } from '../kube/api/write-queue.js';
import type { NodeProtection } from '../kube/objects/node-protection.js';
import { describeRefusal } from '../telemetry/refusal-text.js';
import { BindCalls } from './bind-calls.js';
import { ClaimSweep } from './claim-sweep.js';
import { StoppableClock } from './clock.js';
import { CycleDriver } from './cycle-driver.js';
import { reportBudgets } from './events/budget-events.js';
import { nameOf } from './events/notices.js';
import { Recorder } from './events/recorder.js';
import { WaitEvents } from './events/wait-events.js';
import { Executor } from './executor.js';
import { jobResumer } from './job-resumer.js';
import type { JobStore } from './job-store.js';
import { limitWriter } from './limit-writer.js';
import { nodeProtector } from './node-protector.js';
import type { PodStore } from './pod-store.js';
import { Provisioner } from './provisioner.js';
import type { Records } from './records/records.js';
import { isReport, publish } from './reports.js';
import { restampers } from './restamper.js';
import { retracker } from './retracker.js';
import { supervise } from './supervision.js';
import type { Surroundings } from './surroundings.js';
import type { WorkQueue } from './work-queue.js';
import { countedWrites } from './writes.js';

export interface TermParts {
  readonly core: Scheduler;
  readonly pods: PodStore;
  readonly jobs: JobStore;
  readonly protections: ReadonlyMap<string, NodeProtection>;
  readonly records: Records;
  /** The ConfigMap that keeps the history. */
  readonly history: ObjectName | undefined;
  readonly queue: WriteQueue;
  readonly held: () => boolean;
}

/**
 * One unbroken spell as leader. It owns everything that writes: the cycle, the commands and the Events. Its timers and
 * retries end with it, so nothing from one term acts in the next.
 */
export class Leadership {
  readonly bindCalls: BindCalls;
  readonly claims: ClaimSweep;
  readonly #core: Scheduler;
  readonly #clock: StoppableClock;
  readonly #surroundings: Surroundings;
  readonly #held: () => boolean;
  readonly #writes: PodWrites;
  readonly #recorder: Recorder;
  readonly #executor: Executor;
  readonly #driver: CycleDriver;
  readonly #workQueues: readonly WorkQueue[];
  #ended = false;

  constructor({ core, pods, jobs, protections, records, history, queue, held }: TermParts, outer: Surroundings) {
    const clock = (this.#clock = new StoppableClock(outer.clock));
    const surroundings = (this.#surroundings = { ...outer, clock });
    this.#core = core;
    this.#held = () => !this.#ended && held();
    const writes = (this.#writes = countedWrites(surroundings, queue, this.#held));
    const recorder = (this.#recorder = new Recorder(writes, surroundings));
    const bindCalls = (this.bindCalls = new BindCalls(clock));
    const [stillHeld, changed] = [this.#held, (): void => this.changed()];
    const context = { ...surroundings, held: stillHeld };
    const provisioner = new Provisioner(core, recorder, context);
    this.#executor = new Executor({
      ...surroundings,
      core,
      pods,
      writes,
      recorder,
      records,
      bindCalls,
      held: stillHeld,
      changed,
      beforeUngating: (pod) => provisioner.beforeUngating(pod),
    });
    this.#driver = new CycleDriver(() => this.#slice(), surroundings);
    this.#driver.request();
    const waitEvents = new WaitEvents(core, recorder, clock);
    void supervise('telling pods why they wait', () => waitEvents.run(), surroundings);
    void supervise('reporting budgets', () => reportBudgets(core, recorder, history, surroundings), surroundings);
    void records.lead(jobs, context);
    this.claims = new ClaimSweep(core, pods.devices, context);
    this.#workQueues = [
      jobResumer(core, jobs, context),
      limitWriter(core, writes, context),
      retracker(pods.untracked, writes, context),
      ...restampers({ core, writes, recorder, changed }, context),
      this.claims.queue,
      nodeProtector(core, protections, context),
      provisioner.queue,
    ];
  }

  /** False from the moment the right to write ends, even before `end()` is called. */
  get held(): boolean {
    return this.#held();
  }

  /** To be called after anything that changes the core. */
  changed(): void {
    this.#carryOut(this.#core.takeEffects());
    this.#driver.request();
  }

  end(): void {
    this.#ended = true;
    this.#clock.stop();
    this.#core.standDown();
    this.#carryOut(this.#core.takeEffects());
    this.bindCalls.failAll(describeRefusal({ kind: 'not-ready' }));
  }

  #slice(): number {
    if (!this.held) return Infinity;
    const next = this.#core.cycle();
    this.#carryOut(this.#core.takeEffects());
    return next;
  }

  /**
   * A deletion may give a pod any grace, and the kubelet then no longer enforces its time limit. A pod that Bobbin
   * placed would run on for that long, past its queue's `maxTimeLimit` and through the starts that were promised.
   */
  #endGrace(pod: PodRef): void {
    const { stamp, terminatesAt = -Infinity } = this.#core.podSpec(pod.uid) ?? {};
    if (!stamp || terminatesAt <= this.#clock.now()) return;
    void this.#writes.endGrace(pod).then(({ outcome, error }) => {
      const fields = { pod: nameOf(pod), outcome, cause: error?.message };
      this.#surroundings.log.info(fields, "cutting short a deletion's grace that outlasts the pod's time limit");
    });
  }

  #carryOut(effects: readonly Effect[]): void {
    const { log, metrics } = this.#surroundings;
    // Every change to the core, by an event or by a cycle, is followed by this call.
    for (const queue of this.#workQueues) queue.changed();
    for (const effect of effects) {
      if (effect.kind === 'overdue') this.#endGrace(effect.pod);
      if (isReport(effect)) publish(effect, this.#surroundings, this.#recorder);
      else {
        this.#executor.run(effect).catch((err: unknown) => {
          metrics.breaches.inc();
          log.error({ err, command: effect.kind }, 'could not carry out a command');
        });
      }
    }
  }
}
