import { isCommon, NOTHING, plus, type Resources } from './resources.js';

/**
 * A running sum of resources. It never drifts: a sum past 2^53 (the disks of a large cluster, in bytes) is carried as
 * a bigint and only read rounded, so taking everything out again leaves exactly zero.
 */
export class Tally {
  readonly #amounts: Record<string, number> & Record<'cpu' | 'memory' | 'pods', number> = {
    cpu: 0,
    memory: 0,
    pods: 0,
  };
  #huge: Map<string, bigint> | undefined;
  /** A sum with a fraction is kept in two parts, since a large amount that came and went would round the fraction off. */
  #fractional: Map<string, { whole: number; fraction: number }> | undefined;

  /** A live view, which changes with the tally. Take a `copy` to keep it. */
  get amounts(): Resources {
    return this.#amounts;
  }

  copy(): Resources {
    return plus(this.#amounts, NOTHING);
  }

  get pods(): number {
    return this.#amounts.pods;
  }

  of(name: string): number {
    const amounts = this.#amounts;
    return name === 'cpu' ? amounts.cpu : name === 'memory' ? amounts.memory : (amounts[name] ?? 0);
  }

  add(resources: Resources, sign: 1 | -1): void {
    const amounts = this.#amounts;
    amounts.cpu = this.#sum('cpu', amounts.cpu, (resources.cpu ?? 0) * sign);
    amounts.memory = this.#sum('memory', amounts.memory, (resources.memory ?? 0) * sign);
    amounts.pods += (resources.pods ?? 0) * sign;
    for (const name in resources) if (!isCommon(name)) this.#addOther(name, (resources[name] ?? 0) * sign);
  }

  #addOther(name: string, change: number): void {
    const amounts = this.#amounts;
    const before = amounts[name] ?? 0;
    const isWhole = Number.isInteger(change) && !this.#fractional?.has(name);
    const after = isWhole ? this.#sum(name, before, change) : this.#addFractional(name, before, change);
    // Tenants can name any resource, so one that is no longer used must not linger.
    if (after === 0) delete amounts[name];
    else amounts[name] = after;
  }

  #sum(name: string, before: number, change: number): number {
    const isHuge = before > Number.MAX_SAFE_INTEGER || before + change > Number.MAX_SAFE_INTEGER;
    return isHuge ? this.#addHuge(name, before, change) : before + change;
  }

  #addFractional(name: string, before: number, change: number): number {
    const parts = (this.#fractional ??= new Map<string, { whole: number; fraction: number }>()).get(name);
    const fractions = (parts?.fraction ?? 0) + (change % 1);
    const whole = this.#sum(name, parts?.whole ?? before, Math.trunc(change) + Math.floor(fractions));
    const fraction = fractions - Math.floor(fractions);
    if (fraction === 0) this.#fractional.delete(name);
    else this.#fractional.set(name, { whole, fraction });
    return whole + fraction;
  }

  #addHuge(name: string, before: number, change: number): number {
    this.#huge ??= new Map();
    const exact = (this.#huge.get(name) ?? BigInt(before)) + BigInt(change);
    if (exact > Number.MAX_SAFE_INTEGER) this.#huge.set(name, exact);
    else this.#huge.delete(name);
    return Number(exact);
  }
}
