import type { V1Pod } from '@kubernetes/client-node';
import type { DueLimit, PodRef, Stamp } from '../../core/values/pod-spec.js';
import { EVICT_AT, WOKEN } from '../names.js';
import { limitFields } from '../objects/pod-time.js';
import { toPodSpec } from '../objects/pod.js';
import { stampAnnotations } from '../objects/stamp.js';
import { promotionPatch } from '../shaping/promotion.js';
import type { Clock } from './clock.js';
import { type Cluster, type PodEvent, refOf } from './cluster.js';
import { Eviction } from './eviction.js';
import { type Settled, type Write, Writer, type WriterContext } from './writer.js';

/**
 * All but a bind give up after this many attempts, so that a pod whose writes always fail (another webhook may be down
 * for its namespace) does not keep a grant, or the room reserved by a preemption, for ever.
 */
const ATTEMPTS = 5;
/** Nothing waits on a warning being taken back, and a stale one misleads: it is tried for some minutes. */
const SPARE_ATTEMPTS = 60;

/** Bobbin's writes, each carried through to a known outcome. No method rejects. */
export class PodWrites {
  readonly #cluster: Cluster;
  readonly #clock: Clock;
  readonly #writer: Writer;
  readonly #mayWrite: () => boolean;
  /** By UID: the last of the writes that must keep their order. */
  readonly #chains = new Map<string, Promise<Settled>>();
  #wakes = 0;

  constructor(context: WriterContext) {
    this.#cluster = context.cluster;
    this.#clock = context.clock;
    this.#writer = new Writer(context);
    this.#mayWrite = () => context.mayWrite();
  }

  /** Only a hint, and a release waits for it, so it is tried twice at most. */
  nominate(pod: PodRef, node: string): Promise<Settled> {
    return this.#inOrder({ kind: 'nominate', pod, attempts: 2, send: () => this.#cluster.nominate(pod, node) });
  }

  /** Stock preemption writes the same field, so it is cleared only at a version that still shows that node. */
  clearNomination(pod: PodRef, node: string): Promise<Settled> {
    return this.#chain(pod, async () => {
      let settled = await this.#writer.read(pod, 2);
      for (let attempt = 1; settled.current; attempt++) {
        const { spec, status } = settled.current;
        if (spec?.nodeName || status?.nominatedNodeName !== node) return { outcome: 'done' };
        if (attempt > ATTEMPTS) break;
        const version = settled.current.metadata?.resourceVersion ?? '';
        const send = (): Promise<void> => this.#cluster.clearNomination(pod, version);
        // After a conflict, the writer has read the pod again.
        settled = await this.#writer.settle({ kind: 'clear-nomination', pod, attempts: 2, send });
      }
      return settled;
    });
  }

  ungate(pod: PodRef): Promise<Settled> {
    return this.#writer.settle({ kind: 'ungate', pod, attempts: ATTEMPTS, send: () => this.#cluster.removeGate(pod) });
  }

  /** Only at the version that the limit was worked out for: the pod may have been given one of its own since. */
  limit(pod: PodRef, version: number, due: DueLimit): Promise<Settled> {
    const { seconds, annotations } = limitFields(due);
    const send = (): Promise<void> => this.#cluster.limit(pod, String(version), seconds, annotations);
    return this.#writer.settle({ kind: 'limit', pod, attempts: 2, send });
  }

  /** Only at the version that the patch was worked out for: the pod may have been bound, or asked for more, since. */
  restamp(pod: PodRef, version: number, annotations: Readonly<Record<string, string | null>>): Promise<Settled> {
    const send = (): Promise<void> => this.#cluster.annotate(pod, annotations, String(version));
    return this.#writer.settle({ kind: 'restamp', pod, attempts: 2, send });
  }

  /** The value is new each time, since a patch that changes nothing wakes nobody. */
  wake(pod: PodRef): Promise<Settled> {
    const woken = { [WOKEN]: `${new Date(this.#clock.now()).toISOString()} #${++this.#wakes}` };
    const send = (): Promise<void> => this.#cluster.annotate(pod, woken);
    return this.#writer.settle({ kind: 'wake', pod, attempts: ATTEMPTS, send });
  }

  /** With a stamp, the pod is charged until the outcome is known, so it is tried until then. */
  bind(pod: PodRef, node: string, stamp?: Stamp): Promise<Settled> {
    return this.#writer.settle({
      kind: 'bind',
      pod,
      attempts: stamp ? Infinity : ATTEMPTS,
      send: () => this.#cluster.bind(pod, node, stamp ? stampAnnotations(stamp) : {}),
      shows: (current) => current.spec?.nodeName === node,
    });
  }

  checkEviction(pod: PodRef): Promise<Settled> {
    const send = (): Promise<void> => this.#cluster.evict(pod, true);
    return this.#writer.settle({ kind: 'check-eviction', pod, attempts: ATTEMPTS, send });
  }

  warn(pod: PodRef, deadline: number): Promise<Settled> {
    const send = (): Promise<void> => this.#cluster.annotate(pod, { [EVICT_AT]: new Date(deadline).toISOString() });
    return this.#inOrder({ kind: 'warn', pod, attempts: ATTEMPTS, send });
  }

  spare(pod: PodRef): Promise<Settled> {
    const send = (): Promise<void> => this.#cluster.annotate(pod, { [EVICT_AT]: null });
    return this.#inOrder({ kind: 'spare', pod, attempts: SPARE_ATTEMPTS, send });
  }

  /**
   * `gone` for a pod that has finished, which is left with its result. An attempt's calls share one turn in the write
   * queue: if they waited behind other victims', the Job controller would adopt each detached pod before its eviction.
   */
  evict(pod: PodRef, grace?: number): Promise<Settled> {
    // Zero would remove the pod from the API before its kubelet has stopped it.
    const seconds = grace === undefined ? undefined : Math.max(1, Math.floor(grace / 1000));
    const eviction = new Eviction(this.#cluster, pod, this.#mayWrite, seconds);
    return this.#inOrder({
      kind: 'evict',
      pod,
      attempts: ATTEMPTS,
      send: () => eviction.send(),
      shows: (current) => eviction.isShownBy(current),
    });
  }

  /** For a pod that is being deleted. Zero would remove it from the API before its kubelet has stopped it. */
  endGrace(pod: PodRef): Promise<Settled> {
    const send = (): Promise<void> => this.#cluster.evict(pod, false, undefined, 1);
    return this.#writer.settle({ kind: 'evict', pod, attempts: SPARE_ATTEMPTS, send });
  }

  /** Has the pod's Job count it again. Waits for any eviction that is under way, and does nothing if that was made. */
  retrack(pod: PodRef): Promise<Settled> {
    const send = (): Promise<void> => new Eviction(this.#cluster, pod, this.#mayWrite).undo();
    return this.#inOrder({ kind: 'retrack', pod, attempts: SPARE_ATTEMPTS, send });
  }

  /** Refused with a 404 where the cluster has no resize subresource. */
  async promote(pod: PodRef): Promise<Settled> {
    const read = await this.#writer.read(pod, ATTEMPTS);
    if (!read.current) return read;
    const patch = promotionPatch(read.current);
    if (!patch) return { outcome: isGuaranteed(read.current) ? 'done' : 'refused' };
    return this.#writer.settle({
      kind: 'resize',
      pod,
      attempts: ATTEMPTS,
      send: () => this.#cluster.resize(pod, patch),
      shows: isGuaranteed,
    });
  }

  record(event: PodEvent): Promise<Settled> {
    const send = (): Promise<void> => this.#cluster.createEvent(event);
    return this.#writer.settle({ kind: 'event', pod: refOf(event), attempts: 3, send });
  }

  read(pod: PodRef): Promise<Settled> {
    return this.#writer.read(pod, ATTEMPTS);
  }

  #inOrder(write: Write): Promise<Settled> {
    return this.#chain(write.pod, () => this.#writer.settle(write));
  }

  async #chain({ uid }: PodRef, settle: () => Promise<Settled>): Promise<Settled> {
    const previous = this.#chains.get(uid);
    const settled = previous ? previous.then(settle) : settle();
    this.#chains.set(uid, settled);
    await settled;
    if (this.#chains.get(uid) === settled) this.#chains.delete(uid);
    return settled;
  }
}

function isGuaranteed(pod: V1Pod): boolean {
  return toPodSpec(pod).class === 'guaranteed';
}
