import { resetUsedSeconds, restoreHistory, setHistoryUnread } from './ledger/saved-history.js';
import { configure } from './lifecycle/configure.js';
import { evictionChecked, evictionSettled } from './lifecycle/evictions.js';
import { released } from './lifecycle/grants.js';
import { setRestart } from './lifecycle/healing.js';
import { setJobTail } from './lifecycle/members.js';
import { removeNode, setNode } from './lifecycle/nodes.js';
import { answerRequests } from './lifecycle/override-requests.js';
import { keepPods, refileAll } from './lifecycle/pods.js';
import { setSamples } from './lifecycle/samples.js';
import { standDown } from './lifecycle/stand-down.js';
import { removePodOrTemplate, setPodOrTemplate } from './lifecycle/templates.js';
import { setNamespace } from './lifecycle/inter-pod.js';
import type { Pod } from './model/pod.js';
import { State } from './model/state.js';
import { readClock, SchedulerViews } from './scheduler-views.js';
import { Cycle } from './steps/cycle.js';
import { watchArrival } from './steps/scale-up.js';
import { promotionSettled } from './steps/promote.js';
import type { Budget } from './values/budget.js';
import type { Effect, Outcome } from './values/effect.js';
import type { SavedHistory } from './values/history.js';
import type { NodeSpec, Sample } from './values/node-spec.js';
import type { JobTail } from './values/job-tail.js';
import type { PodSpec } from './values/pod-spec.js';
import type { Refusal } from './values/refusal.js';
import type { Labels } from './values/relations.js';
import type { Answer } from './values/override.js';
import type { Restart } from './values/restart.js';
import type { Settings } from './values/settings.js';
import { type Clocks, Time } from './values/time.js';
import { type AdmissionAnswer, admit, admitResize } from './verbs/admit.js';
import { holdsJob } from './verbs/admit-job.js';
import { bind, type BindAnswer, bindSettled } from './verbs/bind.js';
import { filter, type FilterAnswer, prioritize } from './verbs/filter.js';
import { mayPreempt } from './verbs/preempt.js';

export type { AdmissionAnswer, BindAnswer, FilterAnswer };

/**
 * The core: its commands, on top of its views. Synchronous; time comes only from `clock`, which is real or virtual.
 * After any call that changes something, the caller carries out `takeEffects()` and arranges a `cycle()`.
 */
export class Scheduler extends SchedulerViews {
  readonly #state: State;
  readonly #cycle: Cycle;

  /** Placement rules skip `exemptNamespaces` (kube-system and Bobbin's own). */
  constructor(settings: Settings, clock: Clocks | (() => number), exemptNamespaces: readonly string[] = []) {
    const state = new State(settings, exemptNamespaces, new Time(clock));
    super(state);
    this.#state = state;
    this.#cycle = new Cycle(this.#state);
    this.configure(settings);
  }

  configure(settings: Settings): void {
    configure(this.#now(), settings);
  }

  setNode(spec: NodeSpec): void {
    const state = this.#now();
    watchArrival(state, spec.name, () => setNode(state, spec));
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
    for (const name of [...this.#state.interPodIndex.watches.namespaces.keys()])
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

  /**
   * Any pod, any order, repeated or stale; or a Job's template. `listed`: from a full list, so it holds even if its
   * version is lower.
   */
  setPod(spec: PodSpec, listed = false): void {
    setPodOrTemplate(this.#now(), spec, listed ? 'list' : 'watch');
  }

  /** Says whether the owner with that key would make its pods again. Returns whether that has freed room. */
  setRestart(key: string, restart: Restart | undefined): boolean {
    return setRestart(this.#now(), key, restart);
  }

  /** Undefined: the Job with that UID is gone, or not near its end. Returns whether a gang has changed. */
  setJobTail(uid: string, tail: JobTail | undefined): boolean {
    return setJobTail(this.#now(), uid, tail);
  }

  removePod(uid: string): void {
    removePodOrTemplate(this.#now(), uid);
  }

  /** After a full list taken at `version`: forgets the pods that are not in it, unless `/filter` brought them since. */
  keepPods(uids: ReadonlySet<string>, version: number): void {
    keepPods(this.#now(), uids, version);
  }

  /** As after a full list: files every pod anew, since where one belongs may depend on pods seen after it. */
  refile(): void {
    refileAll(this.#now());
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

  /** For the webhook: whether a new Job of `count` such pods should be created suspended. */
  holdsJob(spec: PodSpec, count: number): boolean {
    return holdsJob(this.#caughtUp(), spec, count);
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

  /** A victim that is `gone` may have succeeded, which its gang must count. So it is kept until the watch tells. */
  evictionSettled(uid: string, outcome: Outcome): void {
    this.#settle(uid, outcome === 'gone' ? 'done' : outcome, evictionSettled);
  }

  /** `unsupported`: the cluster has no resize subresource. */
  promotionSettled(uid: string, outcome: Outcome | 'unsupported'): void {
    this.#settle(uid, outcome, promotionSettled);
  }

  /** Decides that pod's petitions. Only the leader calls it. Costs a pass over the pods. */
  answerRequests(uid: string): Answer[] {
    const pod = this.#state.pods.get(uid);
    return pod ? answerRequests(this.#now(), pod) : [];
  }

  resetUsedSeconds(): void {
    resetUsedSeconds(this.#now());
  }

  /** Call it once the nodes and pods are known: those that run are counted for the time since it was saved. */
  restoreHistory(saved: SavedHistory): void {
    restoreHistory(this.#now(), saved);
  }

  /** While a saved history is unread, queues under a `hold` budget start nothing. */
  setHistoryUnread(isUnread: boolean): void {
    setHistoryUnread(this.#now(), isUnread);
  }

  #now(): State {
    return readClock(this.#state);
  }

  /** For the calls that must not act on what has expired, on a standby too, which runs no cycle. */
  #caughtUp(): State {
    const state = this.#now();
    state.timers.runDue(state.now);
    this.#cycle.sort();
    return state;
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
