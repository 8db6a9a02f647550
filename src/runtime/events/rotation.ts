/**
 * Lanes that take turns. Every other turn goes to the newest lane that has had none yet, so that a newcomer does not
 * wait for a whole round of ten thousand others, and newcomers cannot starve the rest.
 */
export class Rotation<WritePriority> {
  readonly #lanes = new Map<string, WritePriority>();
  readonly #round = new Set<string>();
  readonly #newcomers: string[] = [];
  readonly #create: () => WritePriority;
  #newcomersTurn = false;

  constructor(create: () => WritePriority) {
    this.#create = create;
  }

  get empty(): boolean {
    return this.#lanes.size === 0;
  }

  lane(key: string): WritePriority {
    let lane = this.#lanes.get(key);
    if (lane === undefined) {
      this.#lanes.set(key, (lane = this.#create()));
      this.#round.add(key);
      this.#newcomers.push(key);
    }
    return lane;
  }

  /** Gives the next lane its turn. A lane that is `spent` afterwards is dropped. */
  turn<T>(take: (lane: WritePriority) => T, spent: (lane: WritePriority) => boolean): T | undefined {
    this.#newcomersTurn = !this.#newcomersTurn;
    const key = (this.#newcomersTurn ? this.#newest() : undefined) ?? first(this.#round);
    const lane = key === undefined ? undefined : this.#lanes.get(key);
    if (key === undefined || lane === undefined) return undefined;
    const taken = take(lane);
    this.#round.delete(key);
    if (spent(lane)) this.#lanes.delete(key);
    else this.#round.add(key);
    if (this.#newcomers.length > 2 * this.#lanes.size) this.#dropSpentNewcomers();
    return taken;
  }

  #newest(): string | undefined {
    let key = this.#newcomers.pop();
    while (key !== undefined && !this.#lanes.has(key)) key = this.#newcomers.pop();
    return key;
  }

  #dropSpentNewcomers(): void {
    for (const key of new Set(this.#newcomers.splice(0))) if (this.#lanes.has(key)) this.#newcomers.push(key);
  }
}

export function first<T>(items: Set<T>): T | undefined {
  for (const item of items) return item;
  return undefined;
}
