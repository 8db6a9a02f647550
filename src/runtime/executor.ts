import type { Command, Outcome, Victim } from '../core/values/effect.js';
import type { PodRef, Stamp } from '../core/values/pod-spec.js';
import type { Scheduler } from '../core/scheduler.js';
import { sleep } from '../kube/api/clock.js';
import type { PodWrites } from '../kube/api/pod-writes.js';
import type { Settled } from '../kube/api/writer.js';
import { BINDING_REFUSED } from '../kube/objects/pod-status.js';
import { describeRefusal } from '../telemetry/refusal-text.js';
import type { BindCalls } from './bind-calls.js';
import { EvictionEvents } from './events/eviction-events.js';
import { nameOf, promoted, spared, warned } from './events/notices.js';
import type { Recorder } from './events/recorder.js';
import type { PodStore } from './pod-store.js';
import type { Records } from './records/records.js';
import type { Surroundings } from './surroundings.js';

export interface ExecutorParts extends Surroundings {
  readonly core: Scheduler;
  readonly pods: PodStore;
  readonly writes: PodWrites;
  readonly recorder: Recorder;
  readonly records: Pick<Records, 'evicting' | 'notEvicted'>;
  readonly bindCalls: BindCalls;
  /** Whether the term that issued the commands still runs. */
  readonly held: () => boolean;
  readonly changed: () => void;
  readonly beforeUngating?: (pod: PodRef) => Promise<void> | undefined;
}

/** How long a release waits for nominations to be cleared. Until then kube-scheduler keeps their room from its pod. */
const CLEARING_PATIENCE = 1000;

/** Carries out the core's commands, and tells it how each ended. */
export class Executor {
  readonly #parts: ExecutorParts;
  readonly #evictions: EvictionEvents;
  readonly #clearings = new Set<Promise<unknown>>();
  #lacksResize = false;

  constructor(parts: ExecutorParts) {
    this.#parts = parts;
    this.#evictions = new EvictionEvents(parts.recorder, parts.clock);
  }

  async run(command: Command): Promise<void> {
    const { core, writes, recorder, bindCalls, metrics, log } = this.#parts;
    const { pod } = command;
    switch (command.kind) {
      case 'release': {
        if (command.hint) this.#answer('name a node for', pod, await writes.nominate(pod, command.hint));
        if (this.#clearings.size > 0) await Promise.all(this.#clearings);
        const preparing = command.gated ? this.#parts.beforeUngating?.(pod) : undefined;
        if (preparing) await preparing;
        const write = command.gated ? writes.ungate(pod) : writes.wake(pod);
        return this.#answer('release', pod, await write, (outcome) => core.released(pod.uid, outcome));
      }
      case 'clear-nomination':
        return this.#clearNomination(pod, command.node);
      case 'bind':
        return this.#bind(pod, command.node, command.stamp);
      case 'abort-bind':
        metrics.refusals.inc({ reason: command.refusal.kind });
        return bindCalls.fail(pod.uid, describeRefusal(command.refusal));
      case 'check-eviction': {
        const settled = await writes.checkEviction(pod);
        return this.#answer('evict', pod, settled, (outcome) => core.evictionChecked(pod.uid, outcome));
      }
      case 'warn':
        metrics.warnings.inc();
        recorder.record(warned(command, command.deadline));
        log.info(fieldsOf(command), 'warned of eviction');
        return this.#answer('warn', pod, await writes.warn(pod, command.deadline));
      case 'spare':
        metrics.spared.inc();
        recorder.record(spared(pod));
        log.info({ pod: nameOf(pod), queue: command.queue }, 'spared');
        return this.#answer('spare', pod, await writes.spare(pod));
      case 'evict':
        return this.#evict(command);
      case 'promote':
        return this.#promote(pod, command.queue);
    }
  }

  async #clearNomination(pod: PodRef, node: string): Promise<void> {
    const { writes, clock } = this.#parts;
    const write = writes.clearNomination(pod, node);
    const clearing = Promise.race([write, sleep(clock, CLEARING_PATIENCE)]);
    this.#clearings.add(clearing);
    await clearing.finally(() => this.#clearings.delete(clearing));
    this.#answer('clear the nominated node of', pod, await write);
  }

  async #bind(pod: PodRef, node: string, stamp: Stamp): Promise<void> {
    const { core, pods, writes, bindCalls, metrics } = this.#parts;
    const settled = await writes.bind(pod, node, stamp);
    metrics.binds.inc({ result: settled.outcome });
    this.#answer('bind', pod, settled, (outcome) => {
      if (outcome === 'refused' && settled.current?.spec?.nodeName) pods.set(settled.current, false);
      if (outcome === 'done') bindCalls.bound(pod.uid, node);
      else bindCalls.fail(pod.uid, bindFailure(settled));
      core.bindSettled(pod.uid, outcome);
    });
  }

  async #evict(victim: Extract<Command, { kind: 'evict' }>): Promise<void> {
    const { core, writes, records, metrics, log } = this.#parts;
    records.evicting(victim);
    const settled = await writes.evict(victim.pod, victim.grace);
    if (settled.outcome === 'done') {
      metrics.evictions.inc({ reason: victim.reason });
      this.#evictions.add(victim);
      log.info(fieldsOf(victim), 'evicted');
    } else records.notEvicted(victim.pod.uid);
    this.#answer('evict', victim.pod, settled, (outcome) => core.evictionSettled(victim.pod.uid, outcome));
  }

  async #promote(pod: PodRef, queue: string): Promise<void> {
    const { core, writes, recorder, metrics, log } = this.#parts;
    const settled = await writes.promote(pod);
    this.#answer('promote', pod, settled, (outcome) => {
      const result = outcome === 'refused' && settled.error?.status === 404 ? 'unsupported' : outcome;
      metrics.promotions.inc({ result });
      if (result === 'done') {
        recorder.record(promoted(pod, queue));
        log.info({ pod: nameOf(pod), queue }, 'promoted');
      }
      if (result === 'unsupported' && !this.#lacksResize) {
        this.#lacksResize = true;
        log.warn({ pod: nameOf(pod) }, 'opportunistic pods are not promoted: that needs Kubernetes 1.33');
      }
      core.promotionSettled(pod.uid, result);
    });
  }

  /** An outcome from a term that has ended is not told: the core has forgotten the command, and the next term relists. */
  #answer(verb: string, pod: PodRef, { outcome, error }: Settled, tell?: (outcome: Outcome) => void): void {
    const { held, changed, log } = this.#parts;
    if (outcome === 'abandoned' || !held()) return;
    if (outcome === 'refused') log.warn({ pod: nameOf(pod), cause: error?.message }, `could not ${verb} the pod`);
    tell?.(outcome);
    changed();
  }
}

export function bindFailure({ outcome, error }: Settled): string {
  if (outcome === 'gone') return describeRefusal({ kind: 'gone' });
  return error ? BINDING_REFUSED + error.message : 'the binding was not written: Bobbin is stopping';
}

function fieldsOf({ pod, queue, reason, preemptor }: Victim): object {
  return { pod: nameOf(pod), queue, reason, claimant: preemptor && nameOf(preemptor) };
}
