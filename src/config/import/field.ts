import { ConfigError, shown } from '../problem.js';
import type { Note } from './output.js';

/** A file to import. */
export interface Source {
  readonly file: string;
  readonly text: string;
}

export interface Place {
  readonly file: string;
  readonly line: number;
  readonly col: number;
}

/** Reasons for keys that nothing read, by a pattern of the key's path. The first match holds. */
export type Reasons = readonly (readonly [RegExp, string])[];

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?[fd]?$/i;

/**
 * A key of a YAML or XML file, and its fate. Whatever is neither read, skipped nor left with a reason ends up among
 * the notes, so an importer cannot drop a key by forgetting it. A key that the file lacks is a field with no value.
 */
export class Field {
  readonly #children: Field[] = [];
  readonly #whys = new Set<string>();
  #fate: 'unread' | 'read' | 'settled' = 'unread';
  #title?: string;

  constructor(
    readonly key: string,
    readonly place: Place,
    /** As written, if it is text. */
    readonly raw?: string,
    readonly parent?: Field,
  ) {}

  add(key: string, place: Place, raw?: string): Field {
    const child = new Field(key, place, raw, this);
    this.#children.push(child);
    return child;
  }

  /** Whether there is any text in it, at any depth. */
  get isSet(): boolean {
    return Boolean(this.raw) || this.#children.some((child) => child.isSet);
  }

  get keys(): string[] {
    return this.#children.map(({ key }) => key);
  }

  /** The keys that lead to it, from the nearest field that has a title. */
  get path(): string {
    if (this.#title !== undefined || !this.parent) return this.#title ?? '';
    const above = this.parent.path;
    if (/^\d+$/.test(this.key)) return `${above}[${this.peek('name')?.raw ?? this.key}]`;
    return `${above}${this.parent.#title === undefined ? above && '.' : ': '}${this.key}`;
  }

  titled(title: string): this {
    this.#title = title;
    return this;
  }

  /** The last child of that name, in any case. Nothing counts as read. */
  peek(key: string): Field | undefined {
    return this.#named([key]).at(-1);
  }

  /** The last child that has one of the names, in any case. */
  get(...keys: [string, ...string[]]): Field {
    const found = this.all(...keys);
    const last = found.pop() ?? new Field(keys[0], this.place, undefined, this);
    for (const earlier of found) earlier.leave(`line ${last.place.line} sets it again, and the last one holds`);
    return last;
  }

  /** The children that have one of the names, or else every entry of a map or list. */
  all(...keys: string[]): Field[] {
    if (this.#children.length === 0 && this.raw?.trim()) this.refuse('keys or a list');
    this.#read();
    return keys.length > 0 ? this.#named(keys) : [...this.#children];
  }

  /** The trimmed value. The caller carries it over, or says why not. */
  text(): string | undefined {
    if (this.raw === undefined && this.#children.length > 0) this.refuse('one value');
    this.#read();
    return this.raw?.trim() || undefined;
  }

  required(what: string): string {
    return this.text() ?? this.fail(`${what} is missing`);
  }

  number(least: number, most = Number.MAX_SAFE_INTEGER): number | undefined {
    const text = this.text();
    if (text === undefined) return undefined;
    const value = NUMBER.test(text) ? parseFloat(text) : NaN;
    return value >= least && value <= most ? value : this.refuse(`a number of at least ${least}`);
  }

  integer(least = -(2 ** 31), most = 2 ** 31 - 1): number | undefined {
    const text = this.text();
    if (text === undefined) return undefined;
    const value = NUMBER.test(text) ? parseFloat(text) : NaN;
    const fits = Number.isInteger(value) && value >= least && value <= most;
    return fits ? value : this.refuse(`a whole number from ${least} to ${most}`);
  }

  /** Takes YAML 1.1's words too, as kubectl does. */
  flag(): boolean | undefined {
    const text = this.text();
    if (text === undefined) return undefined;
    return /^(true|yes|on)$/i.test(text) || (/^(false|no|off)$/i.test(text) ? false : this.refuse('true or false'));
  }

  oneOf<Choice extends string>(...choices: Choice[]): Choice | undefined {
    const text = this.text()?.toLowerCase();
    if (text === undefined) return undefined;
    return choices.find((choice) => choice.toLowerCase() === text) ?? this.refuse(`one of ${choices.join(', ')}`);
  }

  /** Notes how the import changed this key's value. */
  note(why: string): void {
    this.#read();
    this.#whys.add(why);
  }

  /** Notes why this key and all below it are left out. A key that is not set gets no note. */
  leave(why: string): undefined {
    if (this.isSet) this.#whys.add(why);
    this.skip();
  }

  /** For what has no bearing on scheduling, such as a status. */
  skip(): void {
    this.#read();
    this.#fate = 'settled';
  }

  refuse(expected: string): never {
    const found = this.raw === undefined ? 'keys or a list' : shown(this.raw.trim());
    const hint = /\$\{|\$[A-Z]|\{\{/.test(this.raw ?? '') ? '; variables are not substituted' : '';
    return this.fail(`expected ${expected}, found ${found}${hint}`);
  }

  fail(cause: string): never {
    const { file, line, col } = this.place;
    throw new ConfigError(file, [{ line, col, cause: this.path ? `${this.path}: ${cause}` : cause }]);
  }

  /** What was said of it and of all that it holds, and what was never read. */
  *notes(reasons: Reasons, isSettled = false): Generator<Note & Place> {
    const isUnread = !isSettled && this.#fate === 'unread' && this.isSet;
    const unread = isUnread ? [reasons.find(([key]) => key.test(this.path))?.[1] ?? 'Bobbin has nothing like it'] : [];
    for (const why of [...this.#whys, ...unread])
      yield { ...this.place, name: this.path || 'the document', value: this.raw, why };
    if (this.#fate === 'unread') return;
    for (const child of this.#children) yield* child.notes(reasons, isSettled || this.#fate === 'settled');
  }

  #read(): void {
    if (this.#fate === 'unread') this.#fate = 'read';
    if (this.parent) this.parent.#read();
  }

  #named(keys: readonly string[]): Field[] {
    const names = keys.map((key) => key.toLowerCase());
    return this.#children.filter(({ key }) => names.includes(key.toLowerCase()));
  }
}

/** The notes of whole documents, in the order of their files. */
export function notesOf(documents: readonly Field[], reasons: Reasons): Note[] {
  const files = [...new Set(documents.map(({ place }) => place.file))];
  return documents
    .flatMap((document) => [...document.notes(reasons)])
    .sort((a, b) => files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line)
    .map(({ file, line, name, value, why }) => ({ file: files.length > 1 ? file : undefined, line, name, value, why }));
}
