/** In order of precedence. */
const WRITE_PRIORITIES = ['bind', 'pod', 'event'] as const;
export type WritePriority = (typeof WRITE_PRIORITIES)[number];

/** A lane starts a write only while fewer than this many are in flight in all, so slots stay free for those above. */
const SLOTS: Readonly<Record<WritePriority, number>> = { bind: 48, pod: 32, event: 4 };

/** Bounds the writes in flight. Binds go first, since their pods are furthest along, and Events last. */
export class WriteQueue {
  readonly #waiting: Record<WritePriority, Set<() => void>> = { bind: new Set(), pod: new Set(), event: new Set() };
  readonly #flying: Record<WritePriority, number> = { bind: 0, pod: 0, event: 0 };

  async run<T>(lane: WritePriority, write: () => Promise<T>): Promise<T> {
    if (this.#hasSlot(lane)) this.#flying[lane]++;
    else await new Promise<void>((resolve) => this.#waiting[lane].add(resolve));
    try {
      return await write();
    } finally {
      this.#flying[lane]--;
      this.#advance();
    }
  }

  /** One write of each lane may always fly, so that a busy lane starves none below it. */
  #hasSlot(lane: WritePriority): boolean {
    const flying = this.#flying;
    return flying[lane] === 0 || flying.bind + flying.pod + flying.event < SLOTS[lane];
  }

  #advance(): void {
    for (const lane of WRITE_PRIORITIES) {
      for (const start of this.#waiting[lane]) {
        if (!this.#hasSlot(lane)) break;
        this.#waiting[lane].delete(start);
        this.#flying[lane]++;
        start();
      }
    }
  }
}
