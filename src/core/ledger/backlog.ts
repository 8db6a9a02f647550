import { allowsLabel } from '../values/constraints.js';
import type { Partition } from '../model/partition.js';
import type { Pod } from '../model/pod.js';
import type { Account } from '../model/account.js';
import type { Application } from '../model/application.js';
import type { State } from '../model/state.js';
import { type Ask, PendingAsk } from '../model/ask.js';
import { Ticket } from '../model/lane.js';
import { type Shape, Shapes } from '../model/shape.js';

/** The asks: it files waiting pods in them, tickets them in the partitions' orders, and keeps the pending totals. */
export class Backlog {
  readonly asks = new Set<Ask>();
  readonly #shapes = new Shapes();
  readonly #state: State;

  constructor(state: State) {
    this.#state = state;
  }

  add(pod: Pod, app: Application): void {
    const shape = (pod.shape = this.#shapes.acquire(pod.spec));
    const key = askKeyOf(pod, shape);
    let ask = (app.asks ??= new Map<string, Ask>()).get(key);
    if (!ask) app.asks.set(key, (ask = new PendingAsk(key, app, pod)));
    pod.ask = ask;
    ask.pods.put(pod);
    this.#countShown(pod, 1);
    this.#state.changed();
    if (!ask.home) return this.#ticket(ask);
    this.#countPending(ask.home, pod, 1);
    const isOldest = !pod.lapses && pod.spec.createdAt < ask.since;
    if (isOldest) [ask.since, ask.seq] = [pod.spec.createdAt, pod.seq];
    if (isOldest || ask.gangSize !== undefined) this.update(ask);
  }

  /** The pod must hold no reservation. */
  remove(pod: Pod): void {
    const { ask, shape } = pod;
    if (!ask?.home || !shape) return;
    this.#countShown(pod, -1);
    this.#countPending(ask.home, pod, -1);
    ask.pods.remove(pod);
    this.#shapes.forget(shape);
    pod.ask = pod.shape = undefined;
    this.#state.changed();
    if (ask.count > 0) {
      if (ask.gangSize !== undefined) this.update(ask);
      return;
    }
    this.#unseat(ask);
    this.#state.timers.clear(ask);
    ask.app.asks?.delete(ask.key);
    if (ask.app.asks?.size === 0) ask.app.asks = undefined;
  }

  setGate(pod: Pod, gate: Pod['gate']): void {
    if (pod.gate === gate) return;
    if (pod.ask) this.#countShown(pod, -1);
    pod.gate = gate;
    if (pod.ask) this.#countShown(pod, 1);
    if (pod.slot >= 0) pod.ask?.pods.put(pod);
    if (pod.ask?.gangSize !== undefined) this.update(pod.ask);
  }

  /** Something has changed that bears on the ask's place or its answer. */
  update(ask: Ask): void {
    for (const ticket of ask.tickets) ticket.account.partition.turns[ask.class].put(ticket);
  }

  updateApp(app: Application): void {
    if (app.asks) for (const ask of app.asks.values()) this.update(ask);
  }

  /** Builds every order anew, after a change to the policies or the partitions. */
  reorder(): void {
    const asks = [...this.asks];
    for (const ask of asks) this.#unseat(ask);
    for (const partition of this.#state.partitions.values()) {
      partition.resetTurns();
      partition.sharesFor = -1;
    }
    for (const ask of asks) this.#ticket(ask);
  }

  #ticket(ask: Ask): void {
    const partitions = this.#partitionsFor(ask.shape);
    ask.tickets = partitions.map((partition) => new Ticket(ask, ask.app.queue.accountIn(partition)));
    const first = (holds: (partition: Partition) => boolean): Ticket | undefined =>
      partitions.length > 1 ? ask.tickets.find((ticket) => holds(ticket.account.partition)) : undefined;
    const home = first((each) => each.everFits(ask.shape)) ?? first((each) => each.nodes.size > 0) ?? ask.tickets[0];
    ask.home = (home as Ticket).account;
    this.asks.add(ask);
    this.#countAsk(ask, ask.home, 1);
    this.update(ask);
  }

  #unseat(ask: Ask): void {
    for (const ticket of ask.tickets) ticket.account.partition.turns[ask.class].remove(ticket);
    if (ask.home) this.#countAsk(ask, ask.home, -1);
    this.asks.delete(ask);
    ask.tickets = [];
    ask.home = undefined;
  }

  #partitionsFor({ constraints }: Shape): Partition[] {
    const { partitions, settings, defaultPartition } = this.#state;
    const label = settings.partitionLabel;
    if (label === undefined) return [defaultPartition];
    const allowed = [...partitions.values()].filter(({ name }) => allowsLabel(constraints, label, name || undefined));
    return allowed.length > 0 ? allowed : [defaultPartition];
  }

  #countAsk(ask: Ask, home: Account, sign: 1 | -1): void {
    for (const pod of ask.pods.items) this.#countPending(home, pod, sign);
    for (const pod of ask.reserved) this.#countPending(home, pod, sign);
    for (const { account } of ask.tickets) {
      for (const each of account.lineage) {
        const wasActive = each.isActive;
        each.asks += sign;
        each.noteActivity(wasActive);
      }
      if (ask.class !== 'guaranteed') continue;
      const asks = (account.activeUsers.get(ask.user) ?? 0) + sign;
      if (asks > 0) account.activeUsers.set(ask.user, asks);
      else account.activeUsers.delete(ask.user);
      if (asks === (sign > 0 ? 1 : 0)) account.queue.eased.fire();
    }
  }

  #countPending(home: Account, pod: Pod, sign: 1 | -1): void {
    for (const account of home.lineage) account.pending.add((pod.shape as Shape).size, sign);
  }

  #countShown(pod: Pod, sign: 1 | -1): void {
    if (pod.gate === 'on' || pod.shape?.class !== 'guaranteed') return;
    for (const queue of pod.app?.queue.lineage ?? []) queue.shown.add(pod.shape.size, sign);
  }
}

function askKeyOf({ spec, user, lapses }: Pod, shape: Shape): string {
  if (spec.gangSize !== undefined) return `gang of ${spec.gangSize}`;
  if (lapses) return spec.uid;
  const { priority, nodePolicy = '', role, neverPreempts = false, preferNodes = '' } = spec;
  return `${shape.id}|${priority}|${nodePolicy}|${Number(role === 'driver')}${Number(neverPreempts)}|${String(preferNodes)}|${user}`;
}
