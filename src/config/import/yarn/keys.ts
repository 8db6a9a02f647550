import { ConfigError, type Located, shown } from '../../problem.js';
import type { Note } from '../output.js';
import type { Property } from './xml.js';

export const PREFIX = 'yarn.scheduler.capacity.';

/** The file's keys without their prefix, and the fate of each: one that nothing has read is reported at the end. */
export class YarnKeys {
  readonly #byKey = new Map<string, Property>();
  readonly #foreign: Property[] = [];
  readonly #read = new Set<Property>();
  readonly #notes = new Map<Property, Set<string>>();
  readonly #errors: Located[] = [];

  constructor(properties: readonly Property[]) {
    for (const property of properties) {
      if (!property.name.startsWith(PREFIX)) {
        this.#foreign.push(property);
        continue;
      }
      const key = property.name.slice(PREFIX.length);
      const earlier = this.#byKey.get(key);
      if (earlier?.final) {
        this.#note(property, `line ${earlier.line} sets it too and is final, so that one holds`);
        continue;
      }
      if (earlier && property.value === '') {
        this.#note(property, `it is empty, so line ${earlier.line} holds`);
        continue;
      }
      if (earlier) this.#note(earlier, `line ${property.line} sets it again, and the last one holds`);
      this.#byKey.set(key, property);
    }
  }

  all(): string[] {
    return [...this.#byKey.keys()];
  }

  /** The first of the keys that has a value. */
  firstSet(...keys: string[]): string | undefined {
    return keys.find((key) => this.peek(key) !== undefined);
  }

  /** The trimmed value, without carrying it over. */
  peek(key: string): string | undefined {
    return this.#byKey.get(key)?.value.trim() || undefined;
  }

  /** The value with its spaces. The caller carries it over, or says why not with `note`. */
  takeRaw(key: string): string | undefined {
    const property = this.#byKey.get(key);
    if (!property?.value) return undefined;
    this.#read.add(property);
    return property.value;
  }

  take(key: string): string | undefined {
    return this.peek(key) && this.takeRaw(key)?.trim();
  }

  /** -1, which is how YARN says "no limit", always passes. */
  number(key: string | undefined, most = Infinity): number | undefined {
    const text = key && this.take(key);
    if (!key || !text) return undefined;
    const value = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?[fd]?$/i.test(text) ? parseFloat(text) : NaN;
    if (value === -1 || (value >= 0 && value <= most)) return value;
    return this.refuse(key, most === Infinity ? 'a number' : `a number from 0 to ${most}`);
  }

  flag(key: string): boolean | undefined {
    const text = this.take(key)?.toLowerCase();
    if (text === undefined) return undefined;
    return text === 'true' || text === 'false' ? text === 'true' : this.refuse(key, 'true or false');
  }

  note(key: string, why: string): void {
    const property = this.#byKey.get(key);
    if (property) this.#note(property, why);
  }

  refuse(key: string, expected: string): undefined {
    const value = this.peek(key);
    const hint = value?.includes('${') ? '; variables are not substituted' : '';
    this.fail(key, `expected ${expected}, found ${shown(value)}${hint}`);
    return undefined;
  }

  fail(key: string, cause: string): void {
    const { line = 1, col = 1 } = this.#byKey.get(key) ?? {};
    this.#errors.push({ line, col, cause: `${key}: ${cause}` });
  }

  /** Throws if a value was refused. `reasonFor` explains the keys that nothing read. */
  settle(file: string, reasonFor: (key: string) => string): Note[] {
    if (this.#errors.length > 0) throw new ConfigError(file, this.#errors);
    for (const property of this.#foreign)
      this.#note(property, `not a key of the Capacity Scheduler, which start with ${PREFIX}`);
    for (const [key, property] of this.#byKey) {
      if (!this.#read.has(property) && !this.#notes.has(property))
        this.#note(property, property.value ? reasonFor(key) : 'it is empty');
    }
    return [...this.#notes]
      .sort(([a], [b]) => a.line - b.line || a.col - b.col)
      .flatMap(([{ line, name, value }, whys]) =>
        [...whys].map((why) => ({ line, name: name.replace(PREFIX, ''), value, why })),
      );
  }

  #note(property: Property, why: string): void {
    this.#notes.set(property, (this.#notes.get(property) ?? new Set<string>()).add(why));
  }
}

export function splitList(text = ''): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}
