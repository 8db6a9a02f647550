import { Backoff } from '../values/backoff.js';
import type { Application } from './application.js';
import type { ExcludedNodes } from './shape.js';

/** Whose pods keep off a node: one application's, or all that its namespace has in its queue. */
export function holdersOf({ queue, id }: Application): { readonly app: string; readonly tenant: string } {
  return { app: `${queue.path} ${id}`, tenant: `${queue.path} ${id.slice(0, id.indexOf('/'))}` };
}

/** The nodes whose kubelets have lately failed pods, by the holder that keeps off them. */
export class FailingNodes {
  readonly #byHolder = new Map<string, Map<string, Backoff>>();
  /** One set for all of a holder's pods, so that they share a shape. */
  readonly #excluded = new Map<string, ExcludedNodes | undefined>();

  /** The first `free` failures exclude nothing. */
  backoffOf(holder: string, node: string, free: number): Backoff {
    const byNode = this.#byHolder.get(holder) ?? new Map<string, Backoff>();
    const backoff = byNode.get(node) ?? new Backoff(free);
    this.#byHolder.set(holder, byNode.set(node, backoff));
    return backoff;
  }

  forget(holder: string, node: string): void {
    const byNode = this.#byHolder.get(holder);
    if (byNode?.delete(node) && byNode.size === 0) this.#byHolder.delete(holder);
    this.#excluded.delete(holder);
  }

  /** Call when a back-off has begun or ended. */
  changed(): void {
    this.#excluded.clear();
  }

  excludes(app: Application, node: string, now: number): boolean {
    if (this.#byHolder.size === 0) return false;
    return Object.values(holdersOf(app)).some((holder) => this.#byHolder.get(holder)?.get(node)?.holdsAt(now));
  }

  excludedFor(app: Application, now: number, nextId: () => number): ExcludedNodes | undefined {
    if (this.#byHolder.size === 0) return undefined;
    const holders = Object.values(holdersOf(app)).filter((holder) => this.#byHolder.has(holder));
    const [key] = holders;
    if (key !== undefined && !this.#excluded.has(key)) {
      const all = holders.flatMap((holder) => [...(this.#byHolder.get(holder) ?? [])]);
      const nodes = new Set(all.filter(([, backoff]) => backoff.holdsAt(now)).map(([node]) => node));
      this.#excluded.set(key, nodes.size > 0 ? { id: nextId(), nodes } : undefined);
    }
    return key === undefined ? undefined : this.#excluded.get(key);
  }
}
