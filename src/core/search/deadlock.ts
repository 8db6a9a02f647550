import { byAge } from '../model/pod.js';
import type { Account, Application, PendingAsk, Charge, Pod, State } from '../model/read-only.js';
import { Plan } from '../rules/plan.js';
import { basisOf, overMaxAlone, sumElsewhere } from '../rules/quota.js';
import { mayBreakDeadlock } from '../rules/victims.js';
import { NOTHING, plus, type Resources } from '../values/resources.js';
import { areasEver, nodesOf } from './areas.js';
import { membersOf } from './gang.js';
import { type AskRequest, requestFor } from './proposal.js';
import { assign } from './assign.js';

/** With more idle drivers than this the search is costly, so its answer is cached for `LIFETIME` despite changes. */
const FEW = 32;
const LIFETIME = 1000;

/** Running pods that make no progress, because they leave no room for the pods that they wait for. */
export interface Deadlock {
  /** Drivers, none of which can have a worker while all the others stay; or the workers of a driver that waits. */
  readonly pods: ReadonlySet<Pod>;
  /** By application that would start without it: the queue whose max stops it, or '' where the nodes do. */
  readonly stops: ReadonlyMap<Application, string>;
  /**
   * The application to go ahead: of those that may evict, the one whose driver has the highest priority, then the
   * oldest.
   */
  readonly first: Application | undefined;
}

const known = new WeakMap<State, { deadlock: Deadlock | undefined; changes: number; until: number }>();

/** The deadlock that the request is part of, if any. */
export function deadlockOf(state: State, request: AskRequest): Deadlock | undefined {
  const ask = request.asker;
  const { driver } = ask.app;
  if (driver?.ask === ask) return behindWorkers(state, request);
  if (ask.role !== 'worker' || !driver || !isIdle(driver)) return undefined;
  let last = known.get(state);
  if (!last || (last.changes !== state.changes && state.now >= last.until)) {
    const idle = [...state.partitions.values()].flatMap(({ drivers }) => [...drivers].filter(isIdle));
    last = {
      deadlock: amongDrivers(state, idle),
      changes: state.changes,
      until: state.now + (idle.length > FEW ? LIFETIME : 0),
    };
    known.set(state, last);
  }
  return last.deadlock?.pods.has(driver) ? last.deadlock : undefined;
}

/** The time from which workers whose gang is still incomplete count as unable to start. */
export function givenUpAt({ settings }: State, { head }: PendingAsk): number {
  return head.since + settings.gangs.timeout;
}

function stays({ phase, charge }: Pod): boolean {
  return phase === 'bound' && charge?.isLeaving === false;
}

function isIdle(driver: Pod): boolean {
  return stays(driver) && driver.app?.awaitsWorkers === true;
}

/** Returns a test of what would stop a request if only these pods ran: a queue's path, '' for nodes, or undefined. */
function stopsBeside(state: State, pods: readonly Pod[]): (request: AskRequest) => string | undefined {
  const plan = new Plan('ever', [], 'unchanging');
  const held = new Map<Account, Resources>();
  for (const pod of pods) {
    const { node, account, size } = pod.charge as Charge;
    plan.assign(pod, node);
    for (const each of account?.lineage ?? []) held.set(each, plus(held.get(each) ?? NOTHING, size));
  }
  return (request) => {
    const basis = basisOf(request.asker.class);
    const heldIn = (account: Account): Resources => held.get(account) ?? NOTHING;
    const full = request.account.lineage.find((each) =>
      overMaxAlone(each, basis, plus(request.size, heldIn(each)), sumElsewhere(each, heldIn)),
    );
    if (full) return full.queue.path;
    const isAssigned = areasEver(state, request).some(
      (area) => assign(state, plan, membersOf(request), { nodesFor: nodesOf(area, request) }) === request.pods.length,
    );
    for (const pod of request.pods) plan.unassign(pod);
    return isAssigned ? undefined : '';
  };
}

function behindWorkers(state: State, request: AskRequest): Deadlock | undefined {
  const { app } = request.asker;
  const workers = app.placed > 0 ? [...app.pods].filter((pod) => stays(pod) && pod.spec.role === 'worker') : [];
  const stop = workers.length > 0 ? stopsBeside(state, workers)(request) : undefined;
  if (stop === undefined || stopsBeside(state, [])(request) !== undefined) return undefined;
  return { pods: new Set(workers), stops: new Map([[app, stop]]), first: app };
}

/**
 * Finds drivers that block each other. One whose workers could start in any partition will end, so it is left out and the rest retried.
 */
function amongDrivers(state: State, idle: readonly Pod[]): Deadlock | undefined {
  const stopsAmong = (drivers: readonly Pod[]): ((driver: Pod) => string | undefined) => {
    const stopOf = stopsBeside(state, drivers);
    return ({ app }) => {
      const asks = [...(app?.asks?.values() ?? [])].filter(({ role }) => role === 'worker');
      const stops = asks.flatMap((ask) => {
        if (ask.count >= ask.quorum) return ask.tickets.map(({ account }) => stopOf(requestFor(ask, account)));
        return state.now >= givenUpAt(state, ask) ? '' : undefined;
      });
      return stops.includes(undefined) ? undefined : stops[0];
    };
  };
  for (let drivers = idle; drivers.length > 1;) {
    const stopOf = stopsAmong(drivers);
    const stuck = drivers.filter((driver) => stopOf(driver) !== undefined);
    if (stuck.length < drivers.length) {
      drivers = stuck;
      continue;
    }
    // Workers that could not start even beside their own driver alone are not blocked by the deadlock.
    const viable = drivers
      .filter((driver) => stopsAmong([driver])(driver) === undefined)
      .sort((a, b) => b.spec.priority - a.spec.priority || byAge(a, b));
    const stops = new Map(viable.map((driver) => [driver.app as Application, stopOf(driver) ?? '']));
    const mayGo = ({ app }: Pod): boolean =>
      !app?.queue.isPaused &&
      !app?.queue.isSpent &&
      [...(app?.asks?.values() ?? [])].some((ask) => ask.role === 'worker' && mayBreakDeadlock(state, ask.head));
    return { pods: new Set(drivers), stops, first: viable.find(mayGo)?.app };
  }
  return undefined;
}
