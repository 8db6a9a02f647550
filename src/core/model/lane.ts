import { Heap } from '../values/heap.js';
import type { Shield } from '../values/refusal.js';
import { NOTHING, type Resources } from '../values/resources.js';
import type { Account } from './account.js';
import type { PendingAsk } from './ask.js';
import type { Pod } from './pod.js';
import type { Shape } from './shape.js';
import { Signal, type Sleeper } from './signal.js';

/** A member's place among its siblings. The keys are copies, so that heaps see them change one at a time. */
export class Turn {
  slot = -1;
  rank = 0;
  priority = 0;
  since = 0;
  seq = 0;
  /** What its first ask wants at once. */
  size: Resources = NOTHING;
  /** The rank of its first ask under `shortest`. */
  length = 0;
  /** Its first ask is under a budget that is spent. */
  isLast = false;
}

/** Inside a leaf, pod priority outranks the policy: reclaim goes by it too, and the two must not undo each other. */
export function byTurnInLeaf(a: Turn, b: Turn): number {
  return b.priority - a.priority || a.rank - b.rank || a.since - b.since || a.seq - b.seq;
}

export function byTurnOfQueues(a: Turn, b: Turn): number {
  if (a.isLast !== b.isLast) return a.isLast ? 1 : -1;
  return a.rank - b.rank || b.priority - a.priority || a.since - b.since || a.seq - b.seq;
}

/** The last failed search for victims, and `state.changes` at that time. */
export interface FailedSearch {
  readonly at: number;
  readonly changes: number;
  /** It had to look at other queues or their pods. Most asks of a backlog are turned away before that. */
  readonly wasCostly?: boolean;
  /** Where the next search goes on, if this one left possible victims out. */
  readonly next?: { readonly tried: number; readonly takesSlow: boolean };
}

/** An ask's place in the order of one partition. Its rank is its application's. */
export class Ticket extends Turn {
  readonly ask: PendingAsk;
  readonly account: Account;
  lane: Lane | undefined;
  /** Set once a gang has found no room here, until its members change or it may look further afield. */
  need: GangNeed | undefined;
  search: FailedSearch | undefined;
  /** Its gang's last search for nodes to reserve that found none. */
  failedToReserve: Pick<FailedSearch, 'at' | 'changes'> | undefined;
  /** Refusals of evictions count from this time. When no other victims are left, a new round begins at `retriesAt`. */
  refusedAfter = -Infinity;
  retriesAt = Infinity;
  /** What kept pods from being victims in the last searches. */
  shields: readonly Shield[] = [];
  /** The cluster changed during a pause in the last search for victims and spoilt it, so the next does not pause. */
  wasOvertaken = false;
  /** The victims whose dry runs the ask last requested while it still had a reservation. */
  dryRuns: readonly Pod[] = [];
  /** When a reservation that the ask has in another partition is next compared with what this one offers. */
  comparesAt = 0;
  /** The last search for pods to move. */
  defragmentation: FailedSearch | undefined;

  constructor(ask: PendingAsk, account: Account) {
    super();
    this.ask = ask;
    this.account = account;
  }
}

/** The least that a gang of like members needs to start: room for `count` in one domain of a level, or with none anywhere. */
export interface GangNeed {
  /** Equal for gangs that need the same. */
  readonly key: string;
  readonly count: number;
  readonly within: readonly {
    readonly label: string;
    readonly keys: readonly string[];
    readonly needs: readonly string[];
  }[];
}

/** What is known of the room in one partition for one shape, or for the gangs that have one need. */
export class Fit implements Sleeper {
  readonly shape: Shape;
  readonly gang: GangNeed | undefined;
  /** False after a search found no room, until a suitable node gains room or an inter-pod constraint eases. */
  isOpen = true;
  readonly gained = new Signal();
  lanes = 0;
  /** How many of its lanes are awake. */
  awake = 0;

  readonly #onWake: (fit: Fit) => void;

  constructor(shape: Shape, gang: GangNeed | undefined, onWake: (fit: Fit) => void) {
    this.shape = shape;
    this.gang = gang;
    this.#onWake = onWake;
  }

  get key(): Shape | string {
    return this.gang?.key ?? this.shape;
  }

  wake(): void {
    this.#onWake(this);
  }
}

/** A queue in the order of turns. It stands for the best lane below it that is awake. */
export class Branch extends Turn {
  readonly account: Account;
  readonly parent: Branch | undefined;
  readonly awake: Heap<Turn>;
  readonly lanes = new Map<string, Lane>();
  /** The branches below it that have asks. */
  readonly children = new Set<Branch>();

  constructor(account: Account, parent: Branch | undefined) {
    super();
    this.account = account;
    this.parent = parent;
    this.awake = new Heap(account.queue.isLeaf ? byTurnInLeaf : byTurnOfQueues);
  }

  /** A leaf's asks, over all its lanes. Lazy, so the first few cost no more than the number of lanes. */
  *inTurn(): Generator<Ticket> {
    const heads = new Heap<{ slot: number; ticket: Ticket; rest: Iterator<Ticket, undefined> }>((a, b) =>
      byTurnInLeaf(a.ticket, b.ticket),
    );
    const advance = (rest: Iterator<Ticket, undefined>): void => {
      const ticket = rest.next().value;
      if (ticket) heads.put({ slot: -1, ticket, rest });
    };
    for (const { tickets } of this.lanes.values()) advance(tickets.ordered());
    for (let head = heads.peek(); head; head = heads.peek()) {
      heads.remove(head);
      yield head.ticket;
      advance(head.rest);
    }
  }
}

/** A leaf's asks that would all get the same answer, so that only the first needs to be tried. */
export class Lane extends Turn implements Sleeper {
  readonly key: string;
  readonly branch: Branch;
  /** That of its first ask. Absent if nothing that other asks share decides whether it fits: see `fitKeyOf`. */
  fit: Fit | undefined;
  readonly tickets = new Heap<Ticket>(byTurnInLeaf);
  /** The signals that will wake the lane; absent while it is awake. */
  signals: readonly Signal[] | undefined = [];
  readonly #onWake: (lane: Lane) => void;

  constructor(key: string, branch: Branch, onWake: (lane: Lane) => void) {
    super();
    this.key = key;
    this.branch = branch;
    this.#onWake = onWake;
  }

  get head(): PendingAsk | undefined {
    return this.tickets.peek()?.ask;
  }

  wake(): void {
    this.#onWake(this);
  }
}
