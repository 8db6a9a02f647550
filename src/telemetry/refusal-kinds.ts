import type { Refusal } from '../core/values/refusal.js';

const KINDS: Record<Refusal['kind'], true> = {
  'not-ready': true,
  gone: true,
  'bad-annotation': true,
  'too-large': true,
  'no-queue': true,
  'unknown-queue': true,
  'ambiguous-queue': true,
  'parent-queue': true,
  'stopped-queue': true,
  'forbidden-queue': true,
  'too-many-queues': true,
  'max-time-limit': true,
  'time-limit-unwritten': true,
  'foreign-gate': true,
  'no-owner': true,
  'no-claim': true,
  unmanaged: true,
  backoff: true,
  'start-backoff': true,
  'queue-max': true,
  'opportunistic-max': true,
  'headroom-held': true,
  'user-limit': true,
  'app-max': true,
  'driver-share': true,
  'app-minimum': true,
  'driver-waits': true,
  deadlock: true,
  'max-running-apps': true,
  'gang-incomplete': true,
  'gang-too-large': true,
  'gang-no-room': true,
  'gang-broken': true,
  'no-node': true,
  'no-room': true,
  locality: true,
  reserved: true,
  reclaiming: true,
  turn: true,
  'not-offered': true,
};

/** Every kind of refusal. The compiler keeps the list whole. */
export const REFUSAL_KINDS = Object.keys(KINDS) as Refusal['kind'][];

/** The queue that the pod names will not take it. */
export const QUEUE_REFUSALS: readonly Refusal['kind'][] = [
  'unknown-queue',
  'ambiguous-queue',
  'parent-queue',
  'stopped-queue',
  'forbidden-queue',
  'too-many-queues',
];
