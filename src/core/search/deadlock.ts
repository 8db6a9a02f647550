import { byAge } from '../model/pod.js';
import type { Account, Application, Charge, Partition, Pod, State } from '../model/read-only.js';
import { Plan } from '../rules/plan.js';
import { basisOf, overMaxAlone } from '../rules/quota.js';
import { NOTHING, plus, type Resources } from '../values/resources.js';
import { membersOf } from './gang.js';
import { type AskBid, bidOf } from './proposal.js';
import { seat } from './seating.js';

/** With more idle drivers than this, an answer is kept for a second however things change. */
const FEW = 32;
const LIFETIME = 1000;

/** Drivers that run, none of which can have a worker while all the others stay. */
export interface Deadlock {
  readonly drivers: ReadonlySet<Pod>;
  /** By application: the queue whose max stops its workers, or '' where the nodes do. */
  readonly stops: ReadonlyMap<Application, string>;
  /** The application that has waited longest, and so is the one to go ahead. */
  readonly first: Application | undefined;
}

const known = new WeakMap<Partition, { deadlock: Deadlock; changes: number; until: number }>();

/** The deadlock that the ask's workers are in, if they are. */
export function deadlockOf(state: State, { asker: ask, account: { partition } }: AskBid): Deadlock | undefined {
  if (ask.role !== 'worker' || !ask.app.driver || !isIdle(ask.app.driver)) return undefined;
  let last = known.get(partition);
  if (!last || (last.changes !== state.changes && state.now >= last.until)) {
    const idle = [...partition.drivers].filter(isIdle);
    last = {
      deadlock: find(state, partition, idle),
      changes: state.changes,
      until: state.now + (idle.length > FEW ? LIFETIME : 0),
    };
    known.set(partition, last);
  }
  return last.deadlock.stops.has(ask.app) ? last.deadlock : undefined;
}

/** It runs, and has workers that wait and none that run. */
function isIdle({ phase, charge, app }: Pod): boolean {
  return phase === 'bound' && charge?.isLeaving === false && app?.placed === 1 && app.asks !== undefined;
}

/** A driver whose workers could start will end in time, so it is left out, which may free others in turn. */
function find(state: State, partition: Partition, idle: readonly Pod[]): Deadlock {
  const nodes = [...partition.nodes];
  const stopsAmong = (drivers: readonly Pod[]): ((driver: Pod) => string | undefined) => {
    const plan = new Plan('ever', [], 'alone');
    for (const driver of drivers) plan.seat(driver, (driver.charge as Charge).node);
    const held = new Map<Account, Resources>();
    for (const { charge, size } of drivers)
      for (const each of charge?.account?.lineage ?? []) held.set(each, plus(held.get(each) ?? NOTHING, size));
    return ({ app }) => {
      const stops = [...(app?.asks?.values() ?? [])].map((ask) => {
        if (ask.count < ask.quorum) return undefined;
        const bid = bidOf(ask, ask.app.queue.accountIn(partition));
        const full = bid.account.lineage.find((each) =>
          overMaxAlone(each, basisOf(ask.class), plus(bid.size, held.get(each) ?? NOTHING)),
        );
        if (full) return full.queue.path;
        const seated = seat(state, plan, membersOf(bid), { nodesFor: () => nodes });
        for (const pod of bid.pods) plan.unseat(pod);
        return seated < bid.pods.length ? '' : undefined;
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
    // Workers that could not start beside their own driver alone have another trouble.
    const hopeful = drivers.filter((driver) => stopsAmong([driver])(driver) === undefined).sort(byAge);
    const stops = new Map(hopeful.map((driver) => [driver.app as Application, stopOf(driver) ?? '']));
    return { drivers: new Set(drivers), stops, first: hopeful[0]?.app };
  }
  return { drivers: new Set(), stops: new Map(), first: undefined };
}
