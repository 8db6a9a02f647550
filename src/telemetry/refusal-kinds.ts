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
  'foreign-gate': true,
  unmanaged: true,
  backoff: true,
  'queue-max': true,
  'opportunistic-max': true,
  'headroom-held': true,
  'user-limit': true,
  'app-max': true,
  'driver-share': true,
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
