import { CHARGED } from './recount.js';
import type { Replica } from './replica.js';
import type { Tenants } from './tenants.js';
import type { World } from './world.js';

/** Shorter than the shortest back-off, so that no break in a charge is missed. */
const LOOK_EVERY = 900;
/** A grant covers half a minute of retries, and kube-scheduler backs off for up to ten seconds between them. */
const LONGEST_CHARGE = 60_000;
/** A stalled watch is noticed within this time. */
export const LONGEST_UNTRACKED = 100_000;

/** Names what is wrong now, each with how long it may stay so. */
export interface Check {
  look(note: (what: string, limit: number) => void): void;
}

/** Watches, from the end of the faults, for what may happen for a while and must not go on. */
export class Monitor {
  readonly #world: World;
  readonly #replicas: readonly Replica[];
  readonly #checks: readonly Check[];
  /** By what is wrong: since when it has been. */
  #since = new Map<string, number>();
  /** The retries of refused pods that have been seen to end. They recur for as long as those pods exist. */
  readonly #recurring = new Set<string>();
  readonly #retries = new Set<string>();
  readonly #jobOf: Tenants['jobOf'];

  constructor(world: World, replicas: readonly Replica[], tenants: Tenants, checks: readonly Check[]) {
    this.#checks = checks;
    this.#jobOf = tenants.jobOf;
    this.#world = world;
    this.#replicas = replicas;
    this.#look();
  }

  /** What is wrong now, though not yet for too long. */
  get pending(): string[] {
    return [...this.#since.keys()].filter((what) => !this.#recurring.has(what));
  }

  #look(): void {
    const { store, env } = this.#world;
    const [now, before] = [env.clock.monotonic(), this.#since];
    this.#since = new Map();
    const note = (what: string, limit: number) => {
      const since = before.get(what) ?? now;
      this.#since.set(what, since);
      if (now - since > limit) this.#world.violated(`${what}, for ${(now - since) / 1000} s`);
    };
    const unbound = store.pods.all().filter(({ spec }) => !spec.nodeName);
    for (const { host, bobbin } of this.#replicas) {
      if (!bobbin.responsive || !bobbin.runtime.ready || unbound.length === 0) continue;
      const { core } = bobbin.runtime;
      const waiting = new Set(Array.from(core.waiting(), ({ uid }) => uid));
      for (const pod of unbound) {
        const { metadata, spec } = pod;
        const { uid = '', name } = metadata;
        if (waiting.has(uid)) continue;
        if (CHARGED.includes(core.pod(uid)?.state ?? '')) {
          const what = `${host} charges ${name} (${uid}), which does not run`;
          note(what, LONGEST_CHARGE);
          if (this.#jobOf(pod)?.refusedOn) this.#retries.add(what);
        } else if (spec.schedulingGates?.length) note(`${host} does not track the gated ${name}`, LONGEST_UNTRACKED);
      }
    }
    for (const what of this.#retries) if (!this.#since.has(what)) this.#recurring.add(what);
    for (const check of this.#checks) check.look(note);
    env.clock.after(LOOK_EVERY, () => this.#look());
  }
}
