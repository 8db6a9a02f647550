import { audit } from './ledger/audit.js';
import { refreshShares } from './ledger/entitlements.js';
import { sweep } from './ledger/history.js';
import { historyOf, resetUsedSeconds, restoreHistory, type UsedSeconds, usedSeconds } from './ledger/saved-history.js';
import { configure } from './lifecycle/configure.js';
import { evictionChecked, evictionSettled } from './lifecycle/evictions.js';
import { released } from './lifecycle/grants.js';
import { removeNode, setNode } from './lifecycle/nodes.js';
import { hear, restampOf } from './lifecycle/petitions.js';
import { keepPods, refileAll, removePod, setPod } from './lifecycle/pods.js';
import { dropStaleSamples, setSamples } from './lifecycle/samples.js';
import { standDown } from './lifecycle/stand-down.js';
import { setNamespace } from './lifecycle/ties.js';
import type { Pod } from './model/pod.js';
import { State } from './model/state.js';
import { Cycle } from './steps/cycle.js';
import { promotionSettled } from './steps/promote.js';
import type { Budget } from './values/budget.js';
import type { Effect, Outcome } from './values/effect.js';
import type { SavedHistory } from './values/history.js';
import type { NodeSpec, Sample } from './values/node-spec.js';
import type { DueLimit, PodSpec, Restamp } from './values/pod-spec.js';
import type { Refusal } from './values/refusal.js';
import type { Labels } from './values/relations.js';
import type { Answer } from './values/ruling.js';
import type { Settings } from './values/settings.js';
import { type Clocks, Time } from './values/time.js';
import { type AdmissionAnswer, admit, admitResize } from './verbs/admit.js';
import { bind, type BindAnswer, bindSettled } from './verbs/bind.js';
import { filter, type FilterAnswer, manages, prioritize } from './verbs/filter.js';
import { mayPreempt } from './verbs/preempt.js';
import { idleRoomOf, leavesOpenTo, nodeViews, queueViews, summaryOf } from './views/cluster.js';
import { nodesToProtect } from './views/hidden-use.js';
import { briefView, explain, nodesFor, podsAhead, podView, waitGroups, waitingPods } from './views/pods.js';
import type { Explanation, IdleRoom, NodeView, PodView, QueueView, Summary, WaitCount } from './views/view.js';

export type { AdmissionAnswer, BindAnswer, FilterAnswer, UsedSeconds };

/**
 * The core. Synchronous; time comes only from `clock`, which the caller supplies (real or virtual).
 * After any call that changes something, the caller carries out `takeEffects()` and arranges a `cycle()`.
 */
export class Scheduler {
  readonly #state: State;
  readonly #cycle: Cycle;

  /** Placement rules skip `exemptNamespaces` (kube-system and Bobbin's own). */
  constructor(settings: Settings, clock: Clocks | (() => number), exemptNamespaces: readonly string[] = []) {
    this.#state = new State(settings, exemptNamespaces, new Time(clock));
    this.#cycle = new Cycle(this.#state);
    this.configure(settings);
  }

  get settings(): Settings {
    return this.#state.settings;
  }

  configure(settings: Settings): void {
    configure(this.#now(), settings);
  }

  setNode(spec: NodeSpec): void {
    setNode(this.#now(), spec);
  }

  removeNode(name: string): void {
    removeNode(this.#now(), name);
  }

  /** Its labels, for the terms that select namespaces by them. */
  setNamespace(name: string, labels: Labels): void {
    setNamespace(this.#now(), name, labels);
  }

  removeNamespace(name: string): void {
    setNamespace(this.#now(), name, undefined);
  }

  /** After a full list: forgets the namespaces that are not in it. */
  keepNamespaces(names: ReadonlySet<string>): void {
    for (const name of [...this.#state.bonds.watches.namespaces.keys()])
      if (!names.has(name)) this.removeNamespace(name);
  }

  setBudget(budget: Budget): void {
    this.#state.budgets.set(budget.uid, budget);
    this.#now().changed();
  }

  removeBudget(uid: string): void {
    if (this.#state.budgets.delete(uid)) this.#now().changed();
  }

  /** After a full list: forgets the disruption budgets that are not in it. */
  keepBudgets(uids: ReadonlySet<string>): void {
    for (const uid of [...this.#state.budgets.keys()]) if (!uids.has(uid)) this.removeBudget(uid);
  }

  /** Any pod, any order, repeated or stale. `listed`: from a full list, so it holds even if its version is lower. */
  setPod(spec: PodSpec, listed = false): void {
    setPod(this.#now(), spec, listed ? 'list' : 'watch');
  }

  removePod(uid: string): void {
    removePod(this.#now(), uid);
  }

  /** After a full list taken at `version`: forgets the pods that are not in it, unless `/filter` brought them since. */
  keepPods(uids: ReadonlySet<string>, version: number): void {
    keepPods(this.#now(), uids, version);
  }

  /** As after a full list: files every pod anew, since where one belongs may depend on pods seen after it. */
  refile(): void {
    refileAll(this.#now());
  }

  /** The spec last accepted for that pod. */
  podSpec(uid: string): PodSpec | undefined {
    return this.#state.pods.get(uid)?.spec;
  }

  /** Whether the pod is between its turn and its binding. */
  hasGrant(uid: string): boolean {
    return this.#state.pods.get(uid)?.grant !== undefined;
  }

  /** A node that is not named keeps its last sample until that is stale. */
  setSamples(samples: Iterable<Sample>): void {
    setSamples(this.#caughtUp(), samples);
  }

  /**
   * Does a bounded slice of work (a few ms). Returns when to call it next if nothing else happens, by the monotonic
   * clock: not after now if there is more to do, Infinity if there is nothing to wait for. Only the leader calls it.
   */
  cycle(): number {
    return this.#now().time.toMonotonic(this.#cycle.run());
  }

  takeEffects(): Effect[] {
    return this.#state.effects.splice(0);
  }

  /**
   * Leadership is lost: forgets every grant, reservation, eviction and promotion under way. Emits `abort-bind`s only.
   */
  standDown(): void {
    standDown(this.#now());
    this.#cycle.abandonReview();
  }

  /** Whether the pod is Bobbin's to place. Changes nothing: a standby or a core that is not ready refuses these. */
  manages(spec: PodSpec): boolean {
    return manages(this.#state, spec);
  }

  /** Learns the pod if the watch is behind. */
  filter(spec: PodSpec, offered: readonly string[]): FilterAnswer {
    return filter(this.#caughtUp(), spec, offered);
  }

  /** A score from 0 to 10 for each node, in order. All zero for an unmanaged pod. Changes nothing. */
  prioritize(spec: PodSpec, offered: readonly string[]): number[] {
    return prioritize(this.#state, spec, offered);
  }

  /**
   * A UID that the core does not know is refused as `gone`: fetch the pod and `setPod` it first. A repeat while binding
   * is `accepted` with no second effect.
   */
  bind(uid: string, node: string): BindAnswer {
    return bind(this.#now(), uid, node);
  }

  /** Whether stock preemption may evict these pods, all on one node, for that one. */
  mayPreempt(spec: PodSpec, victimUids: readonly string[]): boolean {
    return mayPreempt(this.#now(), spec, victimUids);
  }

  /** For the webhook; works on a standby too. uid and name may be ''. `dryRun` leaves no trace. */
  admit(spec: PodSpec, dryRun: boolean): AdmissionAnswer {
    return admit(this.#caughtUp(), spec, dryRun);
  }

  /** `spec` is the pod as it would be after the resize. */
  admitResize(spec: PodSpec, dryRun: boolean): Refusal | undefined {
    return admitResize(this.#now(), spec, dryRun);
  }

  /** Every `release` must be answered. The grant's lapse is timed from here; `refused` lapses it. */
  released(uid: string, outcome: Outcome): void {
    this.#settle(uid, outcome, released);
  }

  /**
   * `done`: bound to the node asked for. `refused`: certainly not bound by this call (if it is bound elsewhere,
   * `setPod` it first).
   */
  bindSettled(uid: string, outcome: Outcome): void {
    this.#settle(uid, outcome, bindSettled);
  }

  evictionChecked(uid: string, outcome: Outcome): void {
    this.#settle(uid, outcome, evictionChecked);
  }

  evictionSettled(uid: string, outcome: Outcome): void {
    this.#settle(uid, outcome, evictionSettled);
  }

  /** `unsupported`: the cluster has no resize subresource. */
  promotionSettled(uid: string, outcome: Outcome | 'unsupported'): void {
    this.#settle(uid, outcome, promotionSettled);
  }

  /** Parents before their children, partition by partition. */
  queues(): QueueView[] {
    return queueViews(this.#current());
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

  /** The nodes that autoscalers should be told to keep. Costs a pass over the nodes, if any may be. */
  nodesToProtect(): string[] {
    return nodesToProtect(this.#state);
  }

  /** The managed pods that wait, in no set order. Cheap: ask `brief()` for the reason of those that matter. */
  waiting(): Iterable<PodSpec> {
    return Array.from(waitingPods(this.#state), (pod) => pod.spec);
  }

  /** The pods that are parked until their time limit is written on them. */
  *unwrittenLimits(): Generator<{ spec: PodSpec; due: DueLimit }> {
    for (const { spec, refusal } of this.#state.parked) {
      if (refusal?.kind === 'time-limit-unwritten') yield { spec, due: refusal };
    }
  }

  /** The UIDs of the pods that carry an operator's petition, in the order in which those were seen. */
  petitioners(): string[] {
    return Array.from(this.#state.dockets.petitioners, ({ spec }) => spec.uid);
  }

  /** Decides that pod's petitions. Only the leader calls it. Costs a pass over the pods. */
  hear(uid: string): Answer[] {
    const pod = this.#state.pods.get(uid);
    return pod ? hear(this.#now(), pod) : [];
  }

  /** The UIDs of the pods on which their application's ruling is yet to be written. */
  unrecorded(): string[] {
    return [...this.#state.dockets.byPod.keys()].filter(({ spec }) => spec.isUnrecorded).map(({ spec }) => spec.uid);
  }

  /** What to write on the pod; undefined if nothing may be written now. */
  restampOf(uid: string): Restamp | undefined {
    const pod = this.#state.pods.get(uid);
    return pod && restampOf(pod);
  }

  /** Of every pod known, managed or not. */
  uids(): string[] {
    return [...this.#state.pods.keys()];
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

  resetUsedSeconds(): void {
    resetUsedSeconds(this.#now());
  }

  history(): SavedHistory {
    return historyOf(this.#now());
  }

  /** Call it once the nodes and pods are known: those that run are counted for the time since it was saved. */
  restoreHistory(saved: SavedHistory): void {
    restoreHistory(this.#now(), saved);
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
    this.#state.now = this.#state.time.read();
    if (this.#state.now >= this.#state.history.sweepsAt) sweep(this.#state);
    dropStaleSamples(this.#state);
    return this.#state;
  }

  /** For the calls that must not act on what has expired, on a standby too, which runs no cycle. */
  #caughtUp(): State {
    const state = this.#now();
    state.timers.runDue(state.now);
    this.#cycle.sort();
    return state;
  }

  #current(): State {
    refreshShares(this.#now());
    return this.#state;
  }

  #settle<T extends string>(
    uid: string,
    outcome: T | 'gone',
    settle: (state: State, pod: Pod, outcome: T) => void,
  ): void {
    const pod = this.#state.pods.get(uid);
    if (outcome === 'gone') this.removePod(uid);
    else if (pod) settle(this.#now(), pod, outcome);
  }
}
