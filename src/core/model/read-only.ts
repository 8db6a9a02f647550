import type { Account as WritableAccount } from './account.js';
import type { Application as WritableApplication } from './application.js';
import type { PendingAsk as WritableAsk } from './ask.js';
import type { TopologyCounts as WritableCounts, InterPodRules as WritableRules } from './topology-counts.js';
import type { Charge as WritableCharge } from './charge.js';
import type { Gang as WritableGang } from './gang.js';
import type { Ticket as WritableTicket } from './lane.js';
import type { Node as WritableNode } from './node.js';
import type { Partition as WritablePartition } from './partition.js';
import type { Pod as WritablePod } from './pod.js';
import type { Queue as WritableQueue } from './queue.js';
import type { Shape as WritableShape } from './shape.js';
import type { State as WritableState } from './state.js';

// The read-only model that rules, searches and views get. These are only types, so they cost nothing at run time.

/** Leaves out the methods that return nothing, since those exist only to change something. */
type Queries<T> = {
  [K in keyof T]: T[K] extends (...args: never[]) => infer R ? ([R] extends [void] ? never : K) : K;
}[keyof T];

/** Written as a method, so that a query which takes a writable object may be given its view. */
type Query<A extends unknown[], R> = { query(...args: { [K in keyof A]: Read<A[K]> }): Read<R> }['query'];

type View<T> = { readonly [K in keyof Pick<T, Queries<T> & keyof T>]: Read<T[K]> };

/** `T`, to any depth, with no way to assign to it and none of the methods that change it. */
export type Read<T> = T extends string | number | boolean | undefined
  ? T
  : T extends (...args: infer A) => infer R
    ? Query<A, R>
    : T extends ReadonlyMap<infer K, infer V>
      ? ReadonlyMap<Read<K>, Read<V>>
      : T extends ReadonlySet<infer V>
        ? ReadonlySet<Read<V>>
        : T extends readonly (infer V)[]
          ? readonly Read<V>[]
          : T extends Iterable<infer V>
            ? Iterable<Read<V>>
            : View<T>;

export type Account = View<WritableAccount>;
export type Application = View<WritableApplication>;
export type PendingAsk = View<WritableAsk>;
export type TopologyCounts = View<WritableCounts>;
export type Charge = View<WritableCharge>;
export type Gang = View<WritableGang>;
export type Node = View<WritableNode>;
export type Partition = View<WritablePartition>;
export type Pod = View<WritablePod>;
export type Queue = View<WritableQueue>;
export type State = View<WritableState>;
export type Shape = View<WritableShape>;
export type InterPodRules = View<WritableRules>;
export type Ticket = View<WritableTicket>;

/** Turns what a search has found back into what the ledger and the lifecycle may change. */
export function writable<T>(view: Read<T>): T {
  return view as T;
}
