import type { Queue, State } from '../model/read-only.js';
import type { DueLimit, PodSpec, WaivedLimit } from '../values/pod-spec.js';
import type { Refusal } from '../values/refusal.js';
import type { QueueSettings } from '../values/settings.js';
import { appIdOf, type Home } from './placement.js';

type Key = 'defaultTimeLimit' | 'maxTimeLimit';

/** A pod can work on through its termination grace, so what it has beyond this counts against a `maxTimeLimit`. */
export const FREE_GRACE = 5 * 60_000;
/** The shortest `activeDeadlineSeconds`. */
const LEAST_LIMIT = 1000;

export function countedGrace({ grace = 0 }: Pick<PodSpec, 'grace'>): number {
  return Math.max(0, grace - FREE_GRACE);
}

/** The refusal of a pod whose own time limit, or termination grace, is longer than its queue allows. */
export function overMaxTime(spec: PodSpec, home: Home): Refusal | undefined {
  const own = spec.hasQueueLimit ? undefined : ownLimitOf(spec);
  if (own === undefined && spec.service !== undefined && spec.service !== 'bare') return undefined;
  const limit = settingOf(home, 'maxTimeLimit') ?? Infinity;
  const counted = countedGrace(spec);
  if (own === undefined && counted === 0) return undefined;
  if ((own ?? LEAST_LIMIT) + counted <= limit) return undefined;
  const queue = home.kind === 'leaf' ? home.queue.path : `${home.parent.path}.${spec.namespace}`;
  return { kind: 'max-time-limit', queue, asked: own ?? 0, limit, ...(counted > 0 && { grace: spec.grace }) };
}

/** The limit to write on an unbound pod. Undefined if the pod has it already, or is to have none. */
export function dueLimitOf(state: State, spec: PodSpec, home: Home): DueLimit | undefined {
  const own = ownLimitOf(spec);
  const written = settingOf(home, 'maxTimeLimit');
  const max = written === undefined ? undefined : Math.max(LEAST_LIMIT, written - countedGrace(spec));
  if (spec.hasQueueLimit && max !== undefined && (own ?? 0) > max) return { limit: max, ofQueue: true };
  if (own !== undefined) return own === spec.timeLimit ? undefined : { limit: own, ofQueue: false };
  const usual = settingOf(home, 'defaultTimeLimit');
  if ((usual === undefined && max === undefined) || spec.untimedQuota !== undefined) return undefined;
  const leader = leaderOf(state, spec);
  const service = spec.service ?? leader?.service;
  if (service !== undefined) return service === 'bare' && max !== undefined ? { limit: max, ofQueue: true } : undefined;
  // A pod starts after its driver or owner, so with at least as long a limit it is never the first to be stopped.
  const wanted = Math.max(usual ?? Infinity, leader?.timeLimit ?? 0);
  return { limit: Math.min(wanted, max ?? Infinity), ofQueue: true };
}

/** Why a pod may not wait for a turn with the limit that it has. */
export function timeLimitRefusal(state: State, spec: PodSpec, home: Home): Refusal | undefined {
  const due = dueLimitOf(state, spec, home);
  return overMaxTime(spec, home) ?? (due && { kind: 'time-limit-unwritten', ...due });
}

/** The time limit that a service, or a pod under a ResourceQuota, is exempt from, though it asked for one or its queue has a max. */
export function waivedLimitOf(spec: PodSpec, queue: Queue): WaivedLimit | undefined {
  if (spec.timeLimit !== undefined) return undefined;
  const limit = spec.askedTimeLimit ?? inheritedBy(queue, 'maxTimeLimit');
  const quota = spec.service ? undefined : spec.untimedQuota;
  return limit === undefined
    ? undefined
    : { limit, ofQueue: spec.askedTimeLimit === undefined, ...(quota && { quota }) };
}

/** The shorter of the field and the annotation. */
function ownLimitOf({ timeLimit, askedTimeLimit, service }: PodSpec): number | undefined {
  if (askedTimeLimit === undefined || service === 'replica') return timeLimit;
  return Math.min(askedTimeLimit, timeLimit ?? Infinity);
}

/** The pod that this one works for: its owner, or else its driver. */
function leaderOf({ pods, drivers }: State, { ownerUid, role, namespace, app }: PodSpec): PodSpec | undefined {
  const owner = ownerUid === undefined ? undefined : pods.get(ownerUid)?.spec;
  if (owner?.namespace === namespace) return owner;
  return role === 'worker' ? drivers.get(appIdOf(namespace, app))?.spec : undefined;
}

function settingOf(home: Home, key: Key): QueueSettings[Key] {
  if (home.kind === 'leaf') return inheritedBy(home.queue, key);
  return home.rule.perNamespace?.template[key] ?? inheritedBy(home.parent, key);
}

function inheritedBy({ settings, parent }: Queue, key: Key): QueueSettings[Key] {
  return settings[key] ?? (parent && inheritedBy(parent, key));
}
