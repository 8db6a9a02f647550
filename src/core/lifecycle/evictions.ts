import type { Eviction, Pod } from '../model/pod.js';
import { type Read, writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { BudgetCheck } from '../rules/budgets.js';
import { hasLongGrace } from '../rules/shields.js';
import type { Unit } from '../rules/victims.js';
import { REFUSAL_REMEMBERED } from '../values/backoff.js';
import type { Grounds, Outcome, Victim } from '../values/effect.js';
import { memoize } from '../values/memoize.js';
import { chargeBound } from './bound.js';
import { unreserve } from './reservations.js';
import { backOffAfter } from './start-failures.js';

/** The batches that were chosen while others were under way, and so may count on the room that those free. */
const dependent = new WeakSet<readonly Eviction[]>();

/** Marks the victims of one preemption. None is warned until a dry run has passed for all of them. */
export function mark(state: State, units: readonly Unit[], preemptors: readonly Pod[]): void {
  const batch: Eviction[] = [];
  if (state.evictions.size > 0) dependent.add(batch);
  const unchecked = new Set(writable<Pod[]>(units.flatMap(({ pods }) => pods)));
  for (const { pods: chosen, reason, borrowed = [] } of units) {
    const pods = writable<Pod[]>(chosen);
    const eviction = begin(state, { pods, reason, preemptors, borrowed, batch, unchecked });
    const gang = pods[0]?.gang;
    for (const other of gang && !gang.hasStarted ? state.evictions : [])
      if (other.pods[0]?.gang === gang) other.follows = eviction;
    batch.push(eviction);
    state.evictions.add(eviction);
    for (const pod of pods) state.emit({ kind: 'check-eviction', ...victimOf(pod, eviction) });
  }
}

/** Asks whether the pod could be evicted, without marking it. */
export function askDryRun(state: State, pod: Pod, victim: Victim): void {
  pod.dryRun = 'pending';
  state.emit({ kind: 'check-eviction', ...victim });
}

/** Evicts at once, with no notice. */
export function shed(state: State, pods: readonly Pod[]): void {
  evict(
    state,
    begin(state, { pods, reason: 'node-hot', preemptors: [], borrowed: [], batch: [], unchecked: new Set() }),
  );
}

/** Charges the pods as leaving. */
function begin(state: State, plan: Omit<Eviction, 'deadline' | 'isFinal' | 'refused'>): Eviction {
  // Field by field: object spread is slow, and one preemption may have thousands of victims.
  const { pods, reason, preemptors, borrowed, batch, unchecked } = plan;
  const eviction = {
    pods,
    reason,
    preemptors,
    borrowed,
    batch,
    unchecked,
    deadline: undefined,
    isFinal: false,
    refused: [],
  };
  for (const pod of pods) {
    pod.eviction = eviction;
    pod.dryRun = undefined;
    chargeBound(state, pod);
  }
  return eviction;
}

export function evictionChecked(state: State, pod: Pod, outcome: Outcome): void {
  const { eviction } = pod;
  if (!eviction && pod.dryRun === 'pending') {
    pod.dryRun = outcome === 'refused' ? undefined : state.now;
    if (outcome === 'refused') shield(state, pod);
    return state.changed();
  }
  // The first refusal calls a batch off. The others are noted too, or each would cost another search.
  if (!eviction && outcome === 'refused') return shield(state, pod);
  if (!eviction?.unchecked.has(pod)) return;
  if (outcome === 'refused') return passOver(state, pod, eviction);
  eviction.unchecked.delete(pod);
  // If a preemptor has started meanwhile, wait for the next review, which spares the victims no longer needed.
  if (isChecked(eviction) && eviction.preemptors.every(({ charge }) => charge?.kind === 'preemption'))
    advance(
      state,
      eviction.batch.filter((each) => state.evictions.has(each)),
      dependent.has(eviction.batch),
    );
}

/** A pod that is evicted keeps its charge until the watch shows that it has gone. */
export function evictionSettled(state: State, pod: Pod, outcome: Outcome): void {
  const { eviction } = pod;
  if (outcome !== 'refused' || !eviction?.isFinal) return;
  eviction.refused.push(pod);
  noteBudgetBlock(state, eviction);
  passOver(state, pod, eviction);
}

/**
 * Keeps the preemptors off an application whose eviction was refused after other victims went. Dry runs cannot show
 * that a budget allows only some victims, so each retry would evict pods and still not place the preemptor. Answers
 * come one by one, and the last may show that no pod went after all.
 */
function noteBudgetBlock(state: State, { batch, preemptors }: Eviction): void {
  const hasCost = batch.some(({ isFinal, pods, refused }) => isFinal && refused.length < pods.length);
  const until = state.now + (hasCost ? REFUSAL_REMEMBERED : 0);
  for (const { app } of batch.flatMap(({ refused }) => refused)) {
    for (const { ask } of preemptors) if (ask && app) (ask.blockedByBudgets ??= new Map()).set(app.id, until);
  }
  state.changesAt(until);
}

/** The pods of the eviction that are still there. */
export function remaining(eviction: Eviction): Pod[] {
  return eviction.pods.filter((pod) => pod.eviction === eviction);
}

/** Whether no dry run of the batch is awaited. */
function isChecked({ batch, unchecked }: Eviction): boolean {
  for (const pod of unchecked) {
    if (pod.eviction?.batch === batch) return false;
    unchecked.delete(pod);
  }
  return true;
}

/**
 * Warns once every dry run of a batch has passed, and evicts when the grace period is over. A batch may count on the
 * room of an earlier one, so it is not evicted while that is unchecked, or `isInDoubt`: a review must judge it first.
 */
export function advance(state: State, evictions: readonly Eviction[], isInDoubt = false): void {
  const assignmentsOf = memoize(nodesOf);
  let mayEvict = !isInDoubt;
  for (const eviction of evictions) {
    if (!isChecked(eviction)) {
      mayEvict = false;
      continue;
    }
    const deadline = eviction.deadline ?? warn(state, eviction);
    if (mayEvict && state.now >= deadline) evict(state, eviction, assignmentsOf(eviction.preemptors));
    else state.reviewBy(deadline);
  }
}

function nodesOf(pods: readonly Pod[]): ReadonlySet<string | undefined> {
  return new Set(pods.map(({ charge }) => charge?.node.name));
}

/** Starts the grace period, if the eviction has one. */
function warn(state: State, eviction: Eviction): number {
  const pods = remaining(eviction);
  const isWarned = eviction.reason !== 'in-the-way' && pods.some((pod) => pod.app?.queue.has('evictionWarnings'));
  const deadline = (eviction.deadline = state.now + (isWarned ? state.settings.reclaim.grace : 0));
  for (const pod of isWarned ? pods : []) {
    state.warned.add(pod);
    state.emit({ kind: 'warn', deadline: state.time.toDate(deadline), ...victimOf(pod, eviction) });
  }
  return deadline;
}

function evict(state: State, eviction: Eviction, assignments = nodesOf(eviction.preemptors)): void {
  eviction.isFinal = true;
  state.evictions.delete(eviction);
  const { pods, preemptors } = eviction;
  if (eviction.reason === 'start-failed') backOffAfter(state, remaining(eviction));
  for (const pod of remaining(eviction)) {
    const { nodeName: node = '', priority, role, owner } = pod.spec;
    const grounds: Grounds = {
      node,
      isOnAssignedNode: assignments.has(node),
      priority,
      age: state.now - pod.since,
      isDriver: role === 'driver',
      together: pods.length,
      preemptorQueue: preemptors[0]?.queuePath,
    };
    pod.isGraceCut = hasLongGrace(state, pod);
    const cut = pod.isGraceCut && { grace: state.settings.reclaim.maxTerminationGrace };
    state.emit({ kind: 'evict', ...victimOf(pod, eviction), owner, grounds, ...cut });
  }
}

export function callOff(state: State, eviction: Eviction): void {
  state.evictions.delete(eviction);
  for (const pod of remaining(eviction)) unmark(state, pod);
}

/** Takes back every warning that has no eviction behind it, such as one from an earlier leader. */
export function spareUnmarked(state: State): void {
  for (const pod of state.warned) {
    if (pod.eviction) continue;
    state.warned.delete(pod);
    if (pod.spec.terminatesAt !== undefined) continue;
    pod.spec = { ...pod.spec, warned: undefined };
    state.emit({ kind: 'spare', pod: pod.ref, queue: pod.queuePath });
  }
}

export function victimOf(
  pod: Read<Pod>,
  { reason, preemptors }: Read<Pick<Eviction, 'reason' | 'preemptors'>>,
): Victim {
  const { startError } = pod.spec;
  const cause = reason === 'start-failed' && startError && { startError };
  return {
    pod: pod.ref,
    queue: pod.queuePath,
    reason,
    ...(preemptors[0] && { preemptor: preemptors[0].ref }),
    ...cause,
  };
}

export function unmark(state: State, pod: Pod): void {
  pod.eviction = undefined;
  chargeBound(state, pod);
}

/** Called when a disruption budget protects a victim. Drops the preemption, to be planned again without that pod. */
function passOver(state: State, pod: Pod, eviction: Eviction): void {
  shield(state, pod);
  unmark(state, pod);
  abandon(state, eviction);
}

/** Drops the eviction's preemption, and spares those of its victims that can still be spared. */
export function abandon(state: State, eviction: Eviction): void {
  for (const each of eviction.batch) if (!each.isFinal) callOff(state, each);
  for (const preemptor of eviction.preemptors) {
    if (preemptor.charge?.kind === 'preemption') unreserve(state, preemptor, 'moved');
  }
}

/** Keeps the pod from being chosen as a victim for a while. */
function shield(state: State, pod: Pod): void {
  pod.refusedEviction = { at: state.now, wasClosed: new BudgetCheck(state).verdictOn(pod) === 'closed' };
  if (pod.charge?.account) pod.charge.account.evictionRefusedAt = state.now;
  pod.restsUntil = state.now + state.settings.reclaim.stuckAfter;
  state.changesAt(pod.restsUntil);
  state.emit({ kind: 'passed-over', pod: pod.ref, queue: pod.queuePath, cause: 'blocked' });
}
