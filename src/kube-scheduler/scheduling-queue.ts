import TinyQueue from 'tinyqueue';

export interface Entry<Pod> {
  pod: Pod;
  readonly priority: number;
  state: 'active' | 'in-flight' | 'backoff' | 'unschedulable' | 'removed';
  /** When it last became active, as a count. */
  turn: number;
  errors: number;
  /** Something that may help it happened while it was in flight. */
  stirred: boolean;
}

const FIRST_BACKOFF = 1000;
const MAX_BACKOFF = 10_000;

/**
 * kube-scheduler's queue of unbound pods, by UID. A refused pod is tried again only when it is woken. The real queue
 * also retries it after five minutes; this one does not, so that a lost wake-up shows.
 */
export class SchedulingQueue<Pod> {
  readonly #entries = new Map<string, Entry<Pod>>();
  readonly #active = new TinyQueue<Entry<Pod>>([], (a, b) => b.priority - a.priority || a.turn - b.turn);
  readonly #onActive: () => void;
  #turns = 0;

  constructor(onActive: () => void = () => {}) {
    this.#onActive = onActive;
  }

  get(uid: string): Entry<Pod> | undefined {
    return this.#entries.get(uid);
  }

  add(uid: string, pod: Pod, priority: number): void {
    const entry: Entry<Pod> = { pod, priority, state: 'active', turn: 0, errors: 0, stirred: false };
    this.#entries.set(uid, entry);
    this.#activate(entry);
  }

  remove(uid: string): void {
    const entry = this.#entries.get(uid);
    if (entry) entry.state = 'removed';
    this.#entries.delete(uid);
  }

  stir(entry: Entry<Pod>): void {
    if (entry.state === 'unschedulable') this.#activate(entry);
    else entry.stirred = true;
  }

  stirAll(): void {
    for (const entry of this.#entries.values()) this.stir(entry);
  }

  /** The active pod of highest priority, and of those the one that has been active longest. */
  pop(): Entry<Pod> | undefined {
    let entry = this.#active.pop();
    while (entry?.state === 'removed') entry = this.#active.pop();
    if (entry) Object.assign(entry, { state: 'in-flight', stirred: false });
    return entry;
  }

  refused(entry: Entry<Pod>): void {
    if (entry.state !== 'in-flight') return;
    if (entry.stirred) this.#activate(entry);
    else entry.state = 'unschedulable';
  }

  /** After an error the pod backs off, for a time that `after` measures, and is then tried again. */
  failed(entry: Entry<Pod>, after: (delay: number, action: () => void) => void): void {
    if (entry.state !== 'in-flight') return;
    entry.state = 'backoff';
    after(Math.min(FIRST_BACKOFF * 2 ** entry.errors++, MAX_BACKOFF), () => {
      if (entry.state === 'backoff') this.#activate(entry);
    });
  }

  #activate(entry: Entry<Pod>): void {
    Object.assign(entry, { state: 'active', turn: this.#turns++ });
    this.#active.push(entry);
    this.#onActive();
  }
}
