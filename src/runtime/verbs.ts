import type { V1Pod } from '@kubernetes/client-node';
import type { PodRef, PodSpec } from '../core/values/pod-spec.js';
import type { Refusal } from '../core/values/refusal.js';
import type { FilterAnswer, Scheduler } from '../core/scheduler.js';
import type { PodWrites } from '../kube/api/pod-writes.js';
import type { Metrics } from '../telemetry/metrics.js';
import { describeRefusal } from '../telemetry/refusal-text.js';
import { boundElsewhere } from './bind-calls.js';
import { bindFailure } from './executor.js';
import type { PodStore } from './pod-store.js';
import type { Leadership } from './leadership.js';

/** How long `/bind` waits for the API server, beyond the time that a gang has to meet. */
const BIND_PATIENCE = 5000;
const CLAIM_TAKEN = "the pod's devices were taken back while it waited, and must be allocated again";
const NOT_READY: Refusal = { kind: 'not-ready' };

/** The pod in a request is not one that an API server would have taken. Nothing has changed. */
export class UnreadablePod extends Error {}

export interface VerbParts {
  readonly core: Scheduler;
  readonly pods: PodStore;
  /** Not bound to a term: for other people's pods, Bobbin is only kube-scheduler's hand. */
  readonly writes: PodWrites;
  readonly metrics: Metrics;
  /** The term, while this replica leads. */
  readonly term: () => Leadership | undefined;
}

/** What kube-scheduler asks of an extender. Pods that Bobbin does not manage pass, ready or not. */
export class Verbs {
  readonly #parts: VerbParts;

  constructor(parts: VerbParts) {
    this.#parts = parts;
  }

  filter(pod: V1Pod, offered: readonly string[]): FilterAnswer {
    const { core, metrics } = this.#parts;
    const [spec, term] = [this.#specOf(pod), this.#parts.term()];
    let answer: FilterAnswer;
    if (term) answer = core.filter(spec, offered);
    else answer = core.manages(spec) ? { kind: 'refused', refusal: NOT_READY } : { kind: 'unmanaged' };
    term?.changed();
    if (answer.kind === 'refused') metrics.refusals.inc({ reason: answer.refusal.kind });
    return answer;
  }

  prioritize(pod: V1Pod, offered: readonly string[]): number[] {
    const { core, term } = this.#parts;
    const spec = this.#specOf(pod);
    return term() ? core.prioritize(spec, offered) : offered.map(() => 0);
  }

  /** Tells, for the victims that stock preemption has chosen on one node, whether it may evict them. */
  preemptionBy(pod: V1Pod): (victimUids: readonly string[]) => boolean {
    const { core, term } = this.#parts;
    const spec = this.#specOf(pod);
    return (victimUids) => (term() ? core.mayPreempt(spec, victimUids) : !core.manages(spec));
  }

  /** Resolves with nothing once the pod is bound to that node, and otherwise with why it is not. */
  async bind(pod: PodRef, node: string): Promise<string | undefined> {
    const { core, pods, writes } = this.#parts;
    let spec = core.podSpec(pod.uid);
    if (!spec) {
      const read = await writes.read(pod);
      if (!read.current) return bindFailure(read);
      spec = pods.specOf(read.current);
      if (this.#parts.term() && core.manages(spec)) pods.set(read.current, false);
    }
    const claims = this.#parts.term()?.claims;
    if (claims?.doubts(pod.uid) && !(await claims.confirm(pod.uid))) return CLAIM_TAKEN;
    const term = this.#parts.term();
    if (!core.manages(spec)) return this.#bindPlainly(pod, node);
    if (!term) return this.#refuse(NOT_READY);

    const answer = core.bind(pod.uid, node);
    const patience = core.settings.gangs.bindTimeout + BIND_PATIENCE;
    const settled = answer.kind === 'accepted' ? term.bindCalls.wait(pod.uid, node, patience) : undefined;
    term.changed();
    switch (answer.kind) {
      case 'accepted':
        return settled;
      case 'unmanaged':
        return this.#bindPlainly(pod, node);
      case 'already-bound':
        return answer.node === node ? undefined : boundElsewhere(answer.node);
      case 'refused':
        return this.#refuse(answer.refusal);
    }
  }

  async #bindPlainly(pod: PodRef, node: string): Promise<string | undefined> {
    const settled = await this.#parts.writes.bind(pod, node);
    this.#parts.metrics.binds.inc({ result: settled.outcome });
    return settled.outcome === 'done' ? undefined : bindFailure(settled);
  }

  #specOf(pod: V1Pod): PodSpec {
    try {
      return this.#parts.pods.specOf(pod);
    } catch (error) {
      throw new UnreadablePod(`Pod has a field of the wrong type: ${(error as Error).message}`, { cause: error });
    }
  }

  #refuse(refusal: Refusal): string {
    this.#parts.metrics.refusals.inc({ reason: refusal.kind });
    return describeRefusal(refusal);
  }
}
