import { audit } from './ledger/audit.js';
import { refreshShares } from './ledger/entitlements.js';
import { sweep } from './ledger/history.js';
import { historyOf, type UsedSeconds, usedSeconds } from './ledger/saved-history.js';
import { followBudgets } from './ledger/spending.js';
import { restampOf } from './lifecycle/override-requests.js';
import { dropStaleSamples } from './lifecycle/samples.js';
import type { State } from './model/state.js';
import type { SavedHistory } from './values/history.js';
import type { DueLimit, PodSpec, Restamp } from './values/pod-spec.js';
import type { Settings } from './values/settings.js';
import { manages } from './verbs/filter.js';
import { budgetViews } from './views/budgets.js';
import { idleRoomOf, leavesOpenTo, nodeViews, queueViews, summaryOf } from './views/cluster.js';
import { nodesToProtect } from './views/hidden-use.js';
import { hasPods, type Membership, membershipOf, type PodsSought } from './views/membership.js';
import { briefView, explain, isListed, nodesFor, podsAhead, podView, waitGroups, waitingPods } from './views/pods.js';
import { type ShownGang, shownGangOf, shownGangs } from './views/shown-gangs.js';
import type {
  BudgetView,
  Explanation,
  IdleRoom,
  NodeView,
  PodView,
  QueueView,
  Summary,
  WaitCount,
} from './views/view.js';
import { type WindowView, windowViews } from './views/windows.js';

export type { UsedSeconds };

/** Reads the clock and drops the history and the samples that have aged out. It precedes most calls to the core. */
export function readClock(state: State): State {
  state.now = state.time.read();
  if (state.now >= state.history.sweepsAt) {
    sweep(state);
    followBudgets(state, 'periods');
  }
  dropStaleSamples(state);
  return state;
}

/** What can be asked of the core. These calls decide nothing, so status, metrics and Events take this type. */
export class SchedulerViews {
  readonly #state: State;

  constructor(state: State) {
    this.#state = state;
  }

  get settings(): Settings {
    return this.#state.settings;
  }

  /** The spec last accepted for that pod, or for that Job's template. */
  podSpec(uid: string): PodSpec | undefined {
    return (this.#state.templates.byUid.get(uid) ?? this.#state.pods.get(uid))?.spec;
  }

  /** The templates of the held Jobs that should have their pods now. */
  jobsToResume(): PodSpec[] {
    const { due } = this.#state.templates;
    return [...due].filter(({ spec, isResuming }) => isResuming && spec.expected.isHeld).map(({ spec }) => spec);
  }

  /** How many Jobs are held, by the path of their leaf. Costs a pass over them. */
  heldJobs(): Map<string, number> {
    const counts = new Map<string, number>();
    for (const { isHeld, placeholders } of this.#state.templates.byUid.values()) {
      const path = isHeld ? placeholders.values().next().value?.queuePath : undefined;
      if (path !== undefined) counts.set(path, (counts.get(path) ?? 0) + 1);
    }
    return counts;
  }

  /** The queue, application and user of a managed pod that waits or runs. */
  membership(uid: string): Membership | undefined {
    const pod = this.#state.pods.get(uid);
    return pod && membershipOf(pod);
  }

  /** Whether an application has such a pod. If it has none, that costs a pass over the queues. */
  hasPods(sought: PodsSought): boolean {
    return hasPods(this.#state, sought);
  }

  /** Whether the pod is between its turn and its binding. */
  hasGrant(uid: string): boolean {
    return this.#state.pods.get(uid)?.grant !== undefined;
  }

  /** Whether the pod is Bobbin's to place. Changes nothing: a standby or a core that is not ready refuses these. */
  manages(spec: PodSpec): boolean {
    return manages(this.#state, spec);
  }

  /** Parents before their children, partition by partition. */
  queues(): QueueView[] {
    return queueViews(this.#current());
  }

  /** By the path of the queue. */
  budgets(): Map<string, BudgetView> {
    return budgetViews(this.#now());
  }

  /** The paths of the leaves whose `namespaces` allow that one. */
  leavesOpenTo(namespace: string): string[] {
    return leavesOpenTo(this.#state, namespace);
  }

  /** The full path of a queue that is given by its path, with or without `root.`, or by a name that one leaf has. */
  queuePath(name: string): string | undefined {
    const { tree } = this.#state;
    const leaves = tree.leavesNamed(name);
    return (tree.get(name) ?? tree.get(`root.${name}`) ?? (leaves.length === 1 ? leaves[0] : undefined))?.path;
  }

  nodes(): NodeView[] {
    return nodeViews(this.#now());
  }

  windows(): WindowView[] {
    return windowViews(this.#now());
  }

  shownGangs(): ShownGang[] {
    return shownGangs(this.#state);
  }

  shownGangOf(uid: string): string | undefined {
    return shownGangOf(this.#state, uid);
  }

  /** The nodes that autoscalers should be told to keep. Costs a pass over the nodes, if any may be. */
  nodesToProtect(): string[] {
    return nodesToProtect(this.#state);
  }

  /** The managed pods that wait, in no set order. Cheap: ask `brief()` for the reason of those that matter. */
  waiting(): Iterable<PodSpec> {
    return [...waitingPods(this.#state)].filter(isListed).map(({ spec }) => spec);
  }

  /** The pods that are parked until their time limit is written on them. */
  *unwrittenLimits(): Generator<{ spec: PodSpec; due: DueLimit }> {
    for (const { spec, refusal } of this.#state.parked) {
      if (refusal?.kind === 'time-limit-unwritten' && !spec.expected) yield { spec, due: refusal };
    }
  }

  /** The UIDs of the pods that carry an operator's petition, in the order in which those were seen. */
  requesters(): string[] {
    return Array.from(this.#state.overriddenApps.requesters, ({ spec }) => spec.uid);
  }

  /** The UIDs of the pods on which their application's ruling is yet to be written. */
  unrecorded(): string[] {
    return [...this.#state.overriddenApps.byPod.keys()]
      .filter((pod) => pod.spec.isUnrecorded && isListed(pod))
      .map(({ spec }) => spec.uid);
  }

  /** What to write on the pod; undefined if nothing may be written now. */
  restampOf(uid: string): Restamp | undefined {
    const pod = this.#state.pods.get(uid);
    return pod && restampOf(pod);
  }

  /** Of every pod known, managed or not. */
  uids(): string[] {
    return [...this.#state.pods.values()].filter(isListed).map(({ spec }) => spec.uid);
  }

  /** A managed pod, with its reason if it waits. Costs microseconds, plus one pass over the nodes per pod shape. */
  brief(uid: string): PodView | undefined {
    const pod = this.#state.pods.get(uid);
    return pod && briefView(this.#current(), pod);
  }

  /** As `brief`, with the pods in its way. Those cost a search for each gang and shape, after each change. */
  pod(uid: string): PodView | undefined {
    const pod = this.#state.pods.get(uid);
    return pod && podView(this.#current(), pod);
  }

  /** The waiting pods of its leaf that go before it. Costs a pass over the leaf's asks. */
  ahead(uid: string): Explanation['ahead'] | undefined {
    const pod = this.#current().pods.get(uid);
    return pod && podsAhead(pod);
  }

  /** As `pod`, by name, with who is ahead. Costs a pass over the pods. */
  explain(namespace: string, name: string): Explanation | undefined {
    return explain(this.#current(), namespace, name);
  }

  /** The nodes that an unbound pod could use now, whatever its queue allows. Costs a pass over the nodes. */
  nodesFor(uid: string): string[] {
    const pod = this.#state.pods.get(uid);
    return pod ? nodesFor(this.#now(), pod) : [];
  }

  /** The waiting pods, in groups that wait for the same reason. Anything may happen between two groups. */
  waitGroups(): Generator<WaitCount> {
    return waitGroups(() => this.#current());
  }

  idleRoom(): IdleRoom[] {
    return idleRoomOf(this.#now());
  }

  summary(): Summary {
    return summaryOf(this.#now());
  }

  /** What each queue, with those below it, has held since `resetUsedSeconds`. */
  usedSeconds(): UsedSeconds[] {
    return usedSeconds(this.#now());
  }

  history(): SavedHistory {
    return historyOf(this.#now());
  }

  /** Recounts every total from the pods and checks the invariants. One message for each breach. */
  audit(): string[] {
    return [...audit(this.#state)].flat();
  }

  /** The same in short steps, between which anything may happen. Yields the breaches that each step finds. */
  auditSteps(): Generator<string[]> {
    return audit(this.#state);
  }

  #now(): State {
    return readClock(this.#state);
  }

  #current(): State {
    refreshShares(this.#now());
    return this.#state;
  }
}
