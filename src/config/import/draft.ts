import { mapAmounts, type Resources } from '../../core/values/resources.js';
import { exceeds, LIMITS } from '../limits.js';
import { shown } from '../problem.js';
import { amountsText } from './amounts.js';
import { Field } from './field.js';
import { Remarked } from './output.js';
import { isValidName, substituteName } from './queue-name.js';

export interface Quota {
  capacity?: Resources;
  max?: Resources;
  /** The part of the capacity that is never lent. */
  unlent?: Resources;
  /** Where the file gives the capacity. */
  from?: Field;
}

export const STILL_BORROWS = new Remarked('100%', 'without a max, a queue that is not preemptible does not borrow');

/** A template's `max` and `preemptible`. */
export function sparedIf(isSpared: boolean, max: unknown): object {
  return isSpared ? { max: max ?? STILL_BORROWS, preemptible: false } : { max };
}

/** A queue of the config being written. */
export class Draft {
  readonly children: Draft[] = [];
  quota: Quota = {};
  readonly partitions = new Map<string, Quota>();
  /** Its other keys, as the config writes them. They win over the quota's. */
  readonly keys: Record<string, unknown> = {};
  /** A placement rule makes leaves below it. */
  makesLeaves = false;
  readonly #byName = new Map<string, Draft>();
  readonly #byTyped = new Map<string, Draft>();

  /** With no name, it is root. */
  constructor(
    /** What notes on the queue as a whole are about. */
    readonly field: Field,
    /** Its keys in the file. A queue that the file only implies has none. */
    readonly settings = new Field('', field.place),
    readonly name = 'root',
    readonly parent?: Draft,
  ) {}

  get fullName(): string {
    return this.parent ? `${this.parent.fullName}.${this.name}` : this.name;
  }

  get isLeaf(): boolean {
    return this.parent !== undefined && this.children.length === 0 && !this.makesLeaves;
  }

  /** Itself, then its ancestors. */
  get lineage(): Draft[] {
    return [this, ...(this.parent?.lineage ?? [])];
  }

  /** Itself and all below it, parents before children. */
  get subtree(): Draft[] {
    return [this, ...this.children.flatMap((child) => child.subtree)];
  }

  /** Adds a child, under another name if this one is not valid or is taken. */
  add(typed: string, field: Field, settings?: Field): Draft {
    if (this.lineage.length > LIMITS.depth) field.fail(exceeds('levels of queues', LIMITS.depth));
    if (this.children.length >= LIMITS.queues) field.fail(exceeds('queues', LIMITS.queues));
    const isFree = (name: string): boolean => isValidName(name, !this.parent) && !this.#byName.has(name);
    const name = isFree(typed) ? typed : substituteName(typed, (each) => !isFree(each));
    if (name !== typed)
      field.note(
        `no queue can be named ${shown(typed)} here, so it became ${name}; a pod that names it must use that name`,
      );
    const child = new Draft(field, settings, name, this);
    this.children.push(child);
    this.#byName.set(name, child);
    this.#byTyped.set(typed.toLowerCase(), child);
    return child;
  }

  /** By the name that the file gives it, in any case. */
  child(typed: string): Draft | undefined {
    return this.#byTyped.get(typed.toLowerCase());
  }

  weigh(field: Field, weight = 1): void {
    const taken = Math.min(Math.max(weight, 0.001), 1e6);
    if (taken !== weight) field.note(`became ${taken}: a weight is above 0, and at most a million`);
    if (taken !== 1) this.keys.weight = taken;
  }

  /** Only leaves have such a limit, so a parent's goes to each. */
  limitApps(field: Field, limit: number): void {
    if (limit > 1e9) return;
    if (!this.isLeaf)
      field.note('only leaves have maxRunningApps, so each leaf below got it, and they do not share it');
    for (const { keys } of this.subtree.filter(({ isLeaf }) => isLeaf))
      keys.maxRunningApps = Math.min(limit, (keys.maxRunningApps as number | undefined) ?? limit);
  }

  /** Its children, as the config writes them. An only child's weight means nothing, and is left out. */
  written(): object[] {
    return this.children.map((child) => ({
      name: child.name,
      ...quotaText(child.quota),
      ...(child.lineage.some(({ keys }) => keys.preemptible === false) &&
        !amountsText(child.quota.max) && { max: STILL_BORROWS }),
      ...child.keys,
      ...(this.children.length === 1 && !this.makesLeaves && { weight: undefined }),
      ...(child.partitions.size > 0 && {
        partitions: new Map([...child.partitions].map(([name, quota]) => [name, quotaText(quota)])),
      }),
      ...(child.children.length > 0 && { queues: child.written() }),
    }));
  }
}

function quotaText({ capacity, max, unlent = {} }: Quota): object {
  const lendingLimit = mapAmounts(unlent, (amount, name) => Math.max(0, (capacity?.[name] ?? 0) - amount));
  return { capacity: amountsText(capacity), max: amountsText(max), lendingLimit: amountsText(lendingLimit) };
}
