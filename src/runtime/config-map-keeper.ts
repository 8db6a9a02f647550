import type { Counter } from 'prom-client';
import { ApiError } from '../kube/api/api-error.js';
import { backoff } from '../kube/api/backoff.js';
import { sleep } from '../kube/api/clock.js';
import type { BinaryData, ObjectName } from '../kube/api/cluster.js';
import type { HistoryStorage } from '../telemetry/usage-documents.js';
import type { Decoded } from './saved-files.js';
import type { Surroundings } from './surroundings.js';

const INTERVAL = 15_000;
/** A large ConfigMap is saved less often, since etcd keeps every revision for a while. */
const BYTES_A_SECOND = 4096;

/** What one ConfigMap holds. `at` is the date of a save. */
export interface Contents<Saved extends { readonly at: number }> {
  /** For the log: a noun in the singular. */
  readonly subject: string;
  readonly reads: Counter<'result'>;
  readonly saves: Counter<'result'>;
  encode(saved: Saved): Promise<BinaryData>;
  decode(data: BinaryData): Promise<Decoded<Saved>>;
  current(): Saved;
  restore(saved: Saved): void;
  /** Told when a new leader begins to read, and when it has read whatever there is. */
  setUnread?(isUnread: boolean): void;
  /** If given, nothing is saved while this number stays the same. */
  changes?(): number;
}

/** One spell as leader, from the keeper's side. */
interface Spell {
  readonly held: () => boolean;
  isRead: boolean;
  /** The last save. They go one at a time, so that the later one lands last. */
  saving: Promise<number>;
  savedChanges?: number;
}

/**
 * Reads a ConfigMap when this replica comes to lead, and then saves it again and again. It never
 * writes over what it has not read, and no failure reaches the scheduling.
 */
export class ConfigMapKeeper<Saved extends { readonly at: number }> {
  readonly name: ObjectName;
  readonly #contents: Contents<Saved>;
  readonly #surroundings: Surroundings;
  #spell?: Spell;
  /** The date of the last save that this process read or wrote. It knows that one, and more. */
  #known?: number;
  #fault?: string;

  constructor(name: ObjectName, contents: Contents<Saved>, surroundings: Surroundings) {
    this.name = name;
    this.#contents = contents;
    this.#surroundings = surroundings;
  }

  get storage(): HistoryStorage {
    if (!this.#spell?.isRead) return 'unread';
    return this.#fault === undefined ? 'saved' : 'unsaved';
  }

  /** Keeps it while `held()`. Resolves after the first attempt to read it, and never rejects. */
  async lead(held: () => boolean): Promise<void> {
    const spell = (this.#spell = { held, isRead: false, saving: Promise.resolve(0) });
    this.#contents.setUnread?.(true);
    await this.#read(spell);
    void this.#keep(spell);
  }

  /** Saves it now, if this replica may. Never rejects. */
  async flush(): Promise<void> {
    if (this.#spell?.isRead) await this.#saveInTurn(this.#spell);
  }

  async #keep(spell: Spell): Promise<void> {
    const { clock, random } = this.#surroundings;
    for (let failures = 1; !spell.isRead && spell.held(); failures++) {
      await sleep(clock, backoff(failures, INTERVAL, random));
      await this.#read(spell);
    }
    while (spell.held()) {
      const bytes = await this.#saveInTurn(spell);
      await sleep(clock, Math.max(INTERVAL, (bytes / BYTES_A_SECOND) * 1000));
    }
  }

  async #read(spell: Spell): Promise<void> {
    const [{ cluster, log }, contents] = [this.#surroundings, this.#contents];
    const { subject } = contents;
    try {
      const decoded = await contents.decode(await cluster.binaryData(this.name).catch(noneIfMissing));
      if (!spell.held()) return;
      if (decoded.kind === 'newer') throw new Error(`${decoded.cause}; delete the ConfigMap to begin anew`);
      if (decoded.kind === 'restored' && decoded.saved.at !== this.#known) {
        contents.restore(decoded.saved);
        this.#known = decoded.saved.at;
      }
      const fields = this.#fields();
      if (decoded.kind === 'damaged')
        log.warn({ ...fields, cause: decoded.cause }, `the ${subject} is damaged, and begins anew`);
      else log.info(fields, decoded.kind === 'missing' ? `there is no ${subject} yet` : `read the ${subject}`);
      contents.reads.inc({ result: decoded.kind });
      spell.isRead = true;
      contents.setUnread?.(false);
      this.#fault = undefined;
    } catch (error) {
      contents.reads.inc({ result: 'failure' });
      this.#fail(error, `cannot read the ${subject}; scheduling goes on without it, and nothing is saved`);
    }
  }

  #saveInTurn(spell: Spell): Promise<number> {
    return (spell.saving = spell.saving.then(() => (spell.held() ? this.#save(spell) : 0)));
  }

  /** Resolves with how many bytes it sent. */
  async #save(spell: Spell): Promise<number> {
    const [{ cluster, log }, contents] = [this.#surroundings, this.#contents];
    const changes = contents.changes?.();
    if (changes !== undefined && changes === spell.savedChanges) return 0;
    let bytes = 0;
    try {
      const saved = contents.current();
      const data = await contents.encode(saved);
      if (!spell.held()) return 0;
      for (const value of Object.values(data)) bytes += Buffer.byteLength(value, 'base64');
      await cluster.applyBinaryData(this.name, data);
      this.#known = saved.at;
      spell.savedChanges = changes;
      contents.saves.inc({ result: 'success' });
      if (this.#fault !== undefined) log.info(this.#fields(), `the ${contents.subject} is saved again`);
      this.#fault = undefined;
    } catch (error) {
      contents.saves.inc({ result: 'failure' });
      this.#fail(error, `cannot save the ${contents.subject}; it is kept in memory`);
    }
    return bytes;
  }

  /** Logs each cause once in a row. */
  #fail(error: unknown, message: string): void {
    const cause = ApiError.from(error).message;
    if (cause !== this.#fault) this.#surroundings.log.warn({ ...this.#fields(), cause }, message);
    this.#fault = cause;
  }

  #fields(): object {
    return { configMap: `${this.name.namespace}/${this.name.name}` };
  }
}

function noneIfMissing(error: unknown): BinaryData {
  if (ApiError.from(error).status === 404) return {};
  throw error;
}
