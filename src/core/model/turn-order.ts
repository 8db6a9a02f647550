import type { PodClass } from '../values/pod-spec.js';
import { keyOf, NOTHING, plus, type Resources } from '../values/resources.js';
import type { Account } from './account.js';
import type { Application } from './application.js';
import type { PendingAsk } from './ask.js';
import { signalsOfRules } from './topology-counts.js';
import { Branch, byTurnInLeaf, byTurnOfQueues, Fit, Lane, type Ticket, Turn } from './lane.js';
import { BORROWING, fairOverTime, lengthOf, POLICIES, ranksByUse, rankUnderUser, wouldBorrow } from './policies.js';
import type { Shape } from './shape.js';
import type { Signal } from './signal.js';

/**
 * Whose turn it is, for one class in one partition.
 *
 * Sorting the tree and trying every ask at each cycle would cost as much as the backlog is long. Instead each queue
 * keeps a heap of its members; asks that would get the same answer share a lane; and a lane that has been refused
 * sleeps until a signal says that the cause may have passed. When no awake lane has a shape that may fit, it is
 * nobody's turn, and no lane needs a look.
 */
export class TurnOrder {
  readonly #class: PodClass;
  readonly #reclaims: boolean;
  readonly #branches = new Map<Account, Branch>();
  readonly #fits = new Map<Shape | string, Fit>();
  readonly #open = new Set<Fit>();
  #root: Branch | undefined;
  /** How many awake lanes may fit on some node. */
  #viable = 0;
  #asleep = 0;
  /** Shares have changed since the queues were ranked. That matters only once two lanes compete. */
  #isStale = false;
  /**
   * The total that applications' shares are measured against. It follows the partition's size only loosely, since each
   * change re-ranks every application.
   */
  #scale: Resources = NOTHING;

  constructor(podClass: PodClass, reclaims = false) {
    this.#class = podClass;
    this.#reclaims = reclaims;
  }

  get fits(): Iterable<Fit> {
    return this.#fits.values();
  }

  /** How many queues have asks, or are above one that has. */
  get queues(): number {
    return this.#branches.size;
  }

  /** Whether some lane has been refused, and waits for a signal. */
  get hasSleepers(): boolean {
    return this.#asleep > 0;
  }

  get openFits(): ReadonlySet<Fit> {
    return this.#open;
  }

  /** The awake lane whose turn it is, while any may find room. */
  next(): Lane | undefined {
    if (this.#isStale && this.#viable > 1) {
      this.#isStale = false;
      // Children come after their parents in the map, and a parent stands for its first child.
      for (const branch of [...this.#branches.values()].reverse()) if (branch.slot >= 0) this.#place(branch);
    }
    let turn: Turn | undefined = this.#viable > 0 ? this.#root : undefined;
    while (turn instanceof Branch) turn = turn.awake.peek();
    return turn as Lane | undefined;
  }

  /** Every lane, awake or not, in turn. Anything may change between steps; a lane may then be empty, or missed. */
  *lanes(branch = this.#root): Generator<Lane> {
    if (!branch) return;
    yield* [...branch.lanes.values()].sort(byTurnInLeaf);
    for (const child of this.childrenInTurn(branch)) yield* this.lanes(child);
  }

  /** The first of `lanes` that `accept` takes, with no sorting of any leaf. */
  first(accept: (lane: Lane) => boolean, branch = this.#root): Lane | undefined {
    if (!branch) return undefined;
    let best: Lane | undefined;
    for (const lane of branch.lanes.values()) if ((!best || byTurnInLeaf(lane, best) < 0) && accept(lane)) best = lane;
    for (const child of this.childrenInTurn(branch)) best ??= this.first(accept, child);
    return best;
  }

  branchOf(account: Account): Branch | undefined {
    return this.#branches.get(account);
  }

  leaves(): Branch[] {
    return [...this.#branches.values()].filter(({ lanes }) => lanes.size > 0);
  }

  childrenInTurn(branch: Branch): Branch[] {
    return [...branch.children]
      .map((child) => ({ child, turn: this.#standing(child) }))
      .sort((a, b) => byTurnOfQueues(a.turn, b.turn))
      .map(({ child }) => child);
  }

  /** Adds the ticket, or moves it after a change to its ask or application. */
  put(ticket: Ticket): void {
    const { ask } = ticket;
    const key = laneKeyOf(ask);
    if (ticket.lane && ticket.lane.key !== key) this.remove(ticket);
    const lane = (ticket.lane ??= this.#lane(key, ticket));
    ticket.length = lengthOf(ask);
    ticket.rank = this.rankOfApp(ask.app, ticket.length, ticket);
    ticket.size = ask.wanted;
    ticket.priority = ask.urgency;
    ticket.since = ask.since;
    ticket.seq = ask.seq;
    lane.tickets.put(ticket);
    if (ask.isGang || lane.tickets.size === 1) this.#refit(lane);
    if (lane.signals && ticket.slot === 0) this.#wake(lane);
    else this.#lift(lane);
  }

  remove(ticket: Ticket): void {
    const { lane } = ticket;
    if (!lane) return;
    ticket.lane = undefined;
    lane.tickets.remove(ticket);
    if (lane.head?.isGang) this.#refit(lane);
    if (lane.tickets.size > 0) return this.#lift(lane);
    this.sleep(lane, []);
    lane.branch.lanes.delete(lane.key);
    this.#asleep -= 1;
    this.#leaveFit(lane);
    for (let branch: Branch | undefined = lane.branch; branch?.parent; branch = branch.parent) {
      if (branch.lanes.size > 0 || branch.children.size > 0) break;
      branch.parent.children.delete(branch);
      this.#branches.delete(branch.account);
    }
  }

  /** The lane is passed over until one of the signals fires, or its first ask changes. */
  sleep(lane: Lane, signals: readonly Signal[]): void {
    if (lane.signals) for (const signal of lane.signals) signal.delete(lane);
    else this.#count(lane, -1);
    lane.signals = signals;
    for (const signal of signals) signal.add(lane);
    this.#lift(lane);
  }

  setOpen(fit: Fit, isOpen: boolean): void {
    if (fit.isOpen === isOpen) return;
    fit.isOpen = isOpen;
    this.#viable += isOpen ? fit.awake : -fit.awake;
    if (isOpen) this.#open.add(fit);
    else this.#open.delete(fit);
    for (const signal of signalsOfRules(fit.shape.interPod)) signal[isOpen ? 'delete' : 'add'](fit);
  }

  /** Marks the shape as worth another search, since some node may now take it. */
  readonly reopen = (fit: Fit): void => {
    this.setOpen(fit, true);
    fit.gained.fire();
  };

  /** Re-ranks the account's queue and its ancestors, after its use has changed. */
  rerank(account: Account): void {
    for (let each: Account | undefined = account; each; each = each.parent) {
      const branch = this.#branches.get(each);
      if (branch) return this.#liftBranch(branch);
    }
  }

  /** Re-ranks every queue, after shares have changed. */
  rerankAll(size: Resources): void {
    const hasDrifted = Object.keys({ ...size, ...this.#scale }).some(
      (name) => Math.abs((size[name] ?? 0) - (this.#scale[name] ?? 0)) > 0.02 * (size[name] ?? 0),
    );
    this.#isStale = true;
    if (!hasDrifted) return;
    this.#scale = Object.fromEntries(Object.entries(size).filter(([name]) => name !== 'pods'));
    for (const { account, lanes } of [...this.#branches.values()]) {
      if (!ranksByUse(account.queue.policy)) continue;
      for (const ticket of [...lanes.values()].flatMap((lane) => lane.tickets.items)) this.put(ticket);
    }
  }

  /** Wakes the lanes that wait for a limit, in every queue that has asks. Returns about how many there were. */
  easeLimits(): number {
    let lanes = 0;
    for (const { freed, queue } of this.#branches.keys()) {
      lanes += Math.max(freed.sleepers, queue.eased.sleepers);
      freed.fire();
      queue.eased.fire();
    }
    return lanes;
  }

  /** The rank of an application in its leaf. With a ticket, its user's history counts. */
  rankOfApp({ allocated, opportunistic, queue }: Application, length = 0, ticket?: Ticket): number {
    const used = (this.#class === 'guaranteed' ? allocated : opportunistic)?.amounts ?? NOTHING;
    const rank = POLICIES[queue.policy]({ used, guarantee: this.#scale, weight: 1, length }, this.#scale);
    const userRank = ticket?.account.userRanks[this.#class]?.get(ticket.ask.user);
    return userRank === undefined ? rank : rankUnderUser(rank, userRank);
  }

  /**
   * The rank of a queue among its siblings, when it wants `size` next. Under reclaim, whatever the policy, a queue that
   * would borrow goes after those that would not: they would take the room straight back.
   */
  rankOf(account: Account, size: Resources, length = 0): number {
    const { queue, partition, entitlement, allocated, opportunistic, past } = account;
    const used = (this.#class === 'guaranteed' ? allocated : opportunistic).amounts;
    const standing = {
      used,
      guarantee: entitlement.floor ?? entitlement.yardstick,
      weight: queue.settings.weight ?? 1,
      length,
    };
    const borrows = this.#reclaims && wouldBorrow(standing, size);
    // Under `fair`, reclaim goes by what a queue has once its pod has started.
    const member = borrows && queue.parent?.policy === 'fair' ? { ...standing, used: plus(used, size) } : standing;
    const rank = queue.parent?.historyHalfLife
      ? fairOverTime(standing, past[this.#class] ?? NOTHING, size, partition.size)
      : POLICIES[queue.parent?.policy ?? 'fifo'](member, partition.size);
    const usable = this.#reclaims ? partition.usableShares?.(queue).guarantee : undefined;
    const passesUsable = usable !== undefined && (borrows || wouldBorrow({ ...standing, guarantee: usable }, size));
    return rank + BORROWING * (Number(borrows) + Number(passesUsable));
  }

  /** Where the branch would stand if all its lanes were awake. */
  #standing(branch: Branch): Turn {
    const turn = new Turn();
    turn.since = Infinity;
    const below =
      branch.lanes.size > 0 ? branch.lanes.values() : [...branch.children].map((each) => this.#standing(each));
    const isByLength = branch.account.queue.policy === 'shortest';
    turn.length = Infinity;
    let hasOthers = false;
    for (const { since, seq, size, length, isLast } of below) {
      hasOthers ||= !isLast;
      if (((isByLength ? length - turn.length : 0) || since - turn.since || seq - turn.seq) < 0)
        [turn.since, turn.seq, turn.size, turn.length] = [since, seq, size, length];
    }
    turn.isLast = !hasOthers || branch.account.queue.isSpent;
    turn.rank = this.rankOf(branch.account, turn.size, turn.length);
    turn.priority = branch.account.queue.settings.priority ?? 0;
    return turn;
  }

  readonly #wake = (lane: Lane): void => {
    if (!lane.signals) return;
    for (const signal of lane.signals) signal.delete(lane);
    lane.signals = undefined;
    this.#count(lane, 1);
    this.#lift(lane);
  };

  #count({ fit }: Lane, change: 1 | -1): void {
    this.#asleep -= change;
    if (fit) fit.awake += change;
    if (!fit || fit.isOpen) this.#viable += change;
  }

  #lift(lane: Lane): void {
    const head = lane.tickets.peek();
    if (head) {
      lane.rank = head.rank;
      lane.priority = head.priority;
      lane.since = head.since;
      lane.seq = head.seq;
      lane.size = head.size;
      lane.length = head.length;
    }
    if (head && !lane.signals) lane.branch.awake.put(lane);
    else if (lane.slot >= 0) lane.branch.awake.remove(lane);
    else return;
    this.#liftBranch(lane.branch);
  }

  #liftBranch(from: Branch): void {
    for (let branch = from; branch.parent; branch = branch.parent) this.#place(branch);
  }

  #place(branch: Branch): void {
    const head = branch.awake.peek();
    if (!head) return branch.parent?.awake.remove(branch);
    branch.isLast = head.isLast || branch.account.queue.spending?.spentIn !== undefined;
    branch.size = head.size;
    branch.length = head.length;
    branch.rank = this.rankOf(branch.account, head.size, head.length);
    branch.priority = branch.account.queue.settings.priority ?? 0;
    branch.since = head.since;
    branch.seq = head.seq;
    branch.parent?.awake.put(branch);
  }

  #lane(key: string, { account }: Ticket): Lane {
    const branch = this.#branch(account);
    let lane = branch.lanes.get(key);
    if (!lane) {
      lane = new Lane(key, branch, this.#wake);
      branch.lanes.set(key, lane);
      this.#asleep += 1;
    }
    return lane;
  }

  /** Gives the lane the fit of its first ask. If that is a change, what the lane slept on no longer holds. */
  #refit(lane: Lane): void {
    const first = lane.tickets.peek() as Ticket;
    const [{ ask, need }, key] = [first, fitKeyOf(first)];
    if (key === lane.fit?.key) return;
    this.sleep(lane, []);
    this.#leaveFit(lane);
    lane.fit = key === undefined ? undefined : this.#fits.get(key);
    if (key && !lane.fit) {
      this.#fits.set(key, (lane.fit = new Fit(ask.shape, key === ask.shape ? undefined : need, this.reopen)));
      this.#open.add(lane.fit);
    }
    if (lane.fit) lane.fit.lanes += 1;
    this.#wake(lane);
  }

  #leaveFit({ fit }: Lane): void {
    if (!fit || --fit.lanes > 0) return;
    this.#fits.delete(fit.key);
    this.#open.delete(fit);
    for (const signal of signalsOfRules(fit.shape.interPod)) signal.delete(fit);
  }

  #branch(account: Account): Branch {
    let branch = this.#branches.get(account);
    if (!branch) {
      branch = new Branch(account, account.parent && this.#branch(account.parent));
      this.#branches.set(account, branch);
      branch.parent?.children.add(branch);
      if (!account.parent) this.#root = branch;
    }
    return branch;
  }
}

/**
 * Whether the ask's usable nodes depend on more than its shape: on room kept for it, or on its gang's other members.
 */
function isBeyondShape(ask: PendingAsk): boolean {
  if (ask.app.restart || ask.head.placeholder) return true;
  const [isReserved, hasRules] = [ask.reserved.size > 0, ask.shape.interPod !== undefined];
  return ask.isGang ? isReserved || hasRules || ask.gang?.members !== 0 : isReserved && hasRules;
}

/** Gangs with one need all sleep until there may be room for a whole one, and not each time that a member would fit. */
function fitKeyOf({ ask, need }: Ticket): Shape | string | undefined {
  if (need && !ask.app.restart && ask.reserved.size === 0 && ask.gang?.members === 0) return need.key;
  return isBeyondShape(ask) ? undefined : ask.shape;
}

/** Equal for the asks of a leaf that any limit, and any node, would answer alike. */
function laneKeyOf(ask: PendingAsk): string {
  const { app } = ask;
  const { maxPerApp, maxRunningApps } = app.queue.settings;
  const isAlone =
    (ask.isGang && !ask.isHeld) ||
    ask.head.spec.preferNodes !== undefined ||
    ask.reservation?.quota !== undefined ||
    ask.isScalingUp ||
    app.hasReservations ||
    app.backoffs !== undefined ||
    app.restart !== undefined ||
    ask.head.placeholder !== undefined ||
    (ask.role === 'worker' && (app.awaitedDriver !== undefined || app.driver?.spec.appMinimum !== undefined)) ||
    (maxPerApp !== undefined && app.isRunning);
  if (isAlone) return `${isBeyondShape(ask) ? '' : ask.shape.id}#${app.id}#${ask.key}`;
  // Backfill answers a time limit, an estimate and a service differently.
  const end = ask.span < Infinity ? 0 : ask.head.spec.service ? 1 : 2;
  const flags = Number(maxRunningApps !== undefined && app.isRunning) + 2 * Number(ask.neverPreempts) + 4 * end;
  const role = ask.appMinimum ? keyOf(ask.appMinimum) : (ask.role ?? '');
  const { gangSize, topologyRequired, topologyPreferred } = ask.head.spec;
  const gang = ask.isGang ? [gangSize, ask.span, topologyRequired, topologyPreferred].join() : '';
  // A short time limit may fit what is left of a budget, where a longer one does not.
  const limit = ask.span < Infinity && app.queue.hasHardBudget ? ask.span : '';
  return `${ask.shape.id}|${flags}|${role}|${gang}|${limit}|${ask.user}`;
}
