import type { V1Lease } from '@kubernetes/client-node';
import { WRITE_DEADLINE } from '../kube/api/cluster.js';
import type { Store } from '../kube/api/mirror.js';
import type { Cancel, Clock } from './clock.js';

/** A Lease does not record the renew deadline. This is kube-scheduler's default ratio: 10 s of 15 s. */
const RENEW_DEADLINE = 2 / 3;
const DEFAULT_RIGHT = 10_000;

export interface LeaseListener {
  /**
   * This host's kube-scheduler holds the Lease. `held` is to be asked before each write; once false, it stays so.
   * An earlier leader's writes may land for `unsettledFor` milliseconds more.
   */
  won(held: () => boolean, unsettledFor: number): void;
  lost(why: string): void;
}

interface Tenure {
  /** The holder and the count of transitions. When either changes, somebody else may have led in between. */
  readonly id: string;
  until: number;
}

/** Follows kube-scheduler's Lease, and tells when this host's right to write begins and ends. It never writes. */
export class LeaseFollower implements Store<V1Lease> {
  readonly #host: string;
  readonly #clock: Clock;
  readonly #listener: LeaseListener;
  #holder?: string;
  #renewedAt?: number;
  /** How long a renewal lets its host write. Unset until a Lease has been seen. */
  #right?: number;
  /** By then, on this host's clock, every earlier leader has stopped writing. This host's last process is one. */
  #quietFrom: number;
  #tenure?: Tenure;
  #cancelExpiry?: Cancel;

  constructor(host: string, clock: Clock, listener: LeaseListener) {
    this.#host = host;
    this.#clock = clock;
    this.#listener = listener;
    this.#quietFrom = clock.monotonic();
  }

  /** The host whose kube-scheduler holds the Lease. */
  get holder(): string | undefined {
    return this.#holder;
  }

  set({ spec = {} }: V1Lease, listed: boolean): string {
    const { holderIdentity = '', leaseTransitions = 0, leaseDurationSeconds = 0 } = spec;
    const id = `${holderIdentity} ${leaseTransitions}`;
    const renewedAt = new Date(spec.renewTime ?? NaN).getTime();
    const renewed = renewedAt !== this.#renewedAt;
    this.#renewedAt = renewedAt;
    this.#holder = holderIdentity.replace(/_[^_]*$/, '') || undefined;
    const isFirstEver = this.#right === undefined && leaseTransitions === 0;
    // A Lease that is given up has its duration cut to a second, which does not shorten the right that it gave.
    const right = this.#holder ? leaseDurationSeconds * 1000 * RENEW_DEADLINE : (this.#right ?? DEFAULT_RIGHT);
    this.#right = right;

    // Another host's Bobbin may miss that the Lease has passed, and write until its last renewal runs out.
    // A list may have skipped such renewals, but none is later than this host's acquisition.
    if (this.#holder !== this.#host) {
      if (renewed && (listed || this.#holder)) this.#expectWritesFor(right);
    } else if (listed && !isFirstEver) this.#expectWritesFor(right - this.#ageOf(spec.acquireTime));

    // A process that was stopped finds events waiting before its timers run.
    this.#expireIfDue();
    if (this.#tenure && this.#tenure.id !== id) this.#end(`the Lease passed to ${holderIdentity || 'nobody'}`);
    // The holder shares this host's clock, so a renewal that was slow to arrive counts from when it was made.
    if (this.#holder === this.#host && renewed && spec.renewTime) this.#extend(id, right - this.#ageOf(spec.renewTime));
    return 'lease';
  }

  remove(): void {
    this.#holder = undefined;
    this.#expectWritesFor(this.#right ?? 0);
    this.#end('the Lease was deleted');
  }

  keep(keys: ReadonlySet<string>): void {
    if (keys.size === 0) this.remove();
  }

  #ageOf(time: Date | undefined): number {
    return time ? Math.max(0, this.#clock.now() - new Date(time).getTime()) : 0;
  }

  #expectWritesFor(duration: number): void {
    this.#quietFrom = Math.max(this.#quietFrom, this.#clock.monotonic() + duration);
  }

  #extend(id: string, left: number): void {
    if (!(left > 0)) return;
    const fresh = !this.#tenure;
    const tenure = (this.#tenure ??= { id, until: 0 });
    tenure.until = Math.max(tenure.until, this.#clock.monotonic() + left);
    this.#watchExpiry(tenure);
    if (!fresh) return;
    const held = (): boolean => this.#tenure === tenure && this.#clock.monotonic() < tenure.until;
    this.#listener.won(held, Math.max(0, Math.ceil(this.#quietFrom + WRITE_DEADLINE - this.#clock.monotonic())));
  }

  #watchExpiry(tenure: Tenure): void {
    this.#cancelExpiry?.();
    this.#cancelExpiry = this.#clock.after(Math.ceil(tenure.until - this.#clock.monotonic()), () => {
      this.#expireIfDue();
      if (this.#tenure === tenure) this.#watchExpiry(tenure);
    });
  }

  #expireIfDue(): void {
    if (this.#tenure && this.#clock.monotonic() >= this.#tenure.until) {
      this.#end('no renewal of the Lease was seen within the renew deadline');
    }
  }

  #end(why: string): void {
    if (!this.#tenure) return;
    this.#tenure = undefined;
    this.#expectWritesFor(0);
    this.#cancelExpiry?.();
    this.#listener.lost(why);
  }
}
