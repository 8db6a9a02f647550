import type { Budget } from '../values/budget.js';
import type { Effect } from '../values/effect.js';
import { RecentSet } from '../values/recent-set.js';
import type { JobTail } from '../values/job-tail.js';
import type { Restart } from '../values/restart.js';
import type { Settings } from '../values/settings.js';
import { Time } from '../values/time.js';
import { Timers } from '../values/timers.js';
import type { Application } from './application.js';
import type { PendingAsk } from './ask.js';
import { InterPodIndex } from './inter-pod-index.js';
import { OverriddenApps } from './overridden-apps.js';
import { FailingNodes } from './failing-nodes.js';
import type { Gang } from './gang.js';
import { History } from './history.js';
import type { Node } from './node.js';
import { Partition } from './partition.js';
import { Passes } from './passes.js';
import type { Eviction, Expectation, Migration, Pod } from './pod.js';
import type { SetAside } from './reservation.js';
import { RunTimes } from './run-times.js';
import { type ExcludedNodes, Shapes } from './shape.js';
import { Templates } from './template.js';
import type { StartBackoff, StartFailure } from './start-failures.js';
import { QueueTree } from './tree.js';

/** How many deleted pods are remembered, so that a late event or request does not bring one back. */
const TOMBSTONES = 20_000;

/** Everything that the core knows. The model's classes hold the data; the ledger and the lifecycle change it. */
export class State {
  settings: Settings;
  readonly exemptNamespaces: readonly string[];
  readonly time: Time;
  /** The core's time, set once for each call into the core. It is not a date: `time` converts between the two. */
  now = 0;
  effects: Effect[] = [];
  readonly timers = new Timers();

  readonly tree = new QueueTree();
  readonly defaultPartition = new Partition('');
  readonly partitions = new Map<string, Partition>([['', this.defaultPartition]]);
  readonly nodes = new Map<string, Node>();
  readonly pods = new Map<string, Pod>();
  readonly interPodIndex: InterPodIndex = new InterPodIndex(this.pods, this.nodes);
  readonly templates = new Templates();
  /** By a controller's UID: the gang of its pods; and its tail, if it is a Job with pods yet to end. */
  readonly gangsByController = new Map<string | undefined, Gang>();
  readonly jobTails = new Map<string | undefined, JobTail>();
  /** By key: the owners that would make their pods again. And the applications whose room is kept for that. */
  readonly restarts = new Map<string, Restart>();
  readonly restarting = new Set<Application>();
  readonly asks = new Set<PendingAsk>();
  readonly shapes = new Shapes();
  readonly gone = new RecentSet(TOMBSTONES);
  /** By application, in whatever queue. */
  readonly drivers = new Map<string, Pod>();
  /**
   * By queue and application, oldest first: until when a stopped queue admits an application whose pods are all gone.
   */
  readonly departed = new Map<string, number>();
  readonly overriddenApps = new OverriddenApps();
  /** The gangs that run below their minimum. */
  readonly shortGangs = new Set<Gang>();
  readonly parked = new Set<Pod>();
  /** Granted, assumed or binding. */
  readonly granted = new Set<Pod>();
  /** The evictions that can still be called off, in the order in which they were chosen. */
  readonly evictions = new Set<Eviction>();
  readonly migrations = new Set<Migration>();
  /** The asks that have reserved room or quota. */
  readonly reserving = new Set<PendingAsk>();
  /** The reservations that have made way for a preemption, and are made again after it. */
  readonly setAside = new Map<PendingAsk, SetAside>();
  /** By UID. */
  readonly budgets = new Map<string, Budget>();
  readonly history = new History();
  readonly runTimes = new RunTimes();
  readonly passes = new Passes();
  /** The pods with an eviction warning that may no longer hold. */
  readonly warned = new Set<Pod>();
  /** Bobbin's pods that are nominated to a node, each with the time from which the nomination may be cleared. */
  readonly nominations = new Map<Pod, number>();
  /** The unmanaged pods that wait for room on a known node. */
  readonly expected = new Map<Pod, Expectation>();
  readonly failingToStart = new Map<Pod, StartFailure>();
  /** By the UID of the controller. */
  readonly startBackoffs = new Map<string, StartBackoff>();
  readonly failingNodes = new FailingNodes();
  /** The pods that are still there past their end. */
  readonly overdue = new Set<Pod>();
  /** The nodes whose latest sample is above `evictAbove`. */
  readonly hotNodes = new Set<Node>();

  /** The version of the last full list of pods. */
  listedVersion = -Infinity;
  outstandingGrants = 0;
  /** Grows whenever a node comes, goes or changes. */
  nodesVersion = 0;
  /**
   * The latest set of excluded nodes. Similar pods are refused the same nodes, and then share one set and one shape.
   */
  lastExcluded: ExcludedNodes | undefined;
  /** The pod that `/filter` or `/bind` is asking about. It needs no release. */
  atHand: Pod | undefined;
  /** When `/filter` last saw a granted pod, and when that one had been released. */
  progress = { at: -Infinity, releasedAt: -Infinity };
  /** The cluster has refused the resize subresource as unknown; it is not tried again before this time. */
  promotesAt = 0;
  /** When the oldest usage sample goes stale. */
  samplesExpireAt = Infinity;
  /** A leaf made on demand has been removed since the last cycle. */
  hasLostLeaf = false;
  /** The dates between which windows open no node to any pod, and start nowhere. */
  windowsHold = { from: 0, until: 0, isDraining: false };
  /** When the waiting asks next need a review. */
  reviewAt = Infinity;
  changes = 0;
  #seq = 0;

  constructor(settings: Settings, exemptNamespaces: readonly string[], time = new Time(() => 0)) {
    this.time = time;
    this.settings = settings;
    this.exemptNamespaces = exemptNamespaces;
  }

  nextSeq(): number {
    return this.#seq++;
  }

  emit(effect: Effect): void {
    this.effects.push(effect);
  }

  /** Something has changed that a review should see. */
  changed(): void {
    this.changes += 1;
    this.reviewBy(this.now);
  }

  /** Schedules a review for a time at which something changes without any event. */
  changesAt(time: number): void {
    this.timers.set({}, time, () => this.changed());
  }

  reviewBy(time: number): void {
    this.reviewAt = Math.min(this.reviewAt, time);
  }
}
