import type { Change, Collection } from '../../src/demo/cluster/collection.js';
import type { ApiObject } from '../../src/demo/cluster/objects.js';
import { ApiError, NO_REPLY } from '../../src/kube/api/api-error.js';
import type { Cancel, Clock } from '../../src/kube/api/clock.js';
import type { Watcher } from '../../src/kube/api/cluster.js';
import type { Environment } from './environment.js';

const EVENT_FAULTS = ['delayed', 'delayed', 'duplicated', 'replayed', 'dropped', 'expired'] as const;
const WATCH_TIMEOUT = 30_000;
/** The watch that replaces a stalled one brings what was missed within this time. */
const CAUGHT_UP_WITHIN = 1500;

/** A watch whose events keep their order, but may come late, twice, or again from an earlier point, or stop coming. */
export function faultyWatch(
  collection: Pick<Collection<ApiObject>, 'resource' | 'since' | 'subscribe' | 'compact'>,
  version: number,
  watcher: Watcher<ApiObject>,
  env: Environment,
  process: Clock,
  name: string,
): Cancel {
  const { clock, dice } = env;
  const sent: Change<ApiObject>[] = [];
  const watch = { process };
  let [flowing, cancelled, lastArrival] = [true, false, 0];

  const deliver = (delay: number, action: () => void) => {
    lastArrival = Math.max(lastArrival, clock.monotonic() + delay);
    process.after(lastArrival - clock.monotonic(), () => void (cancelled || action()));
  };
  const stop = () => {
    flowing = false;
    unsubscribe();
    cancelTimeout();
  };
  const end = (error?: ApiError) => {
    stop();
    deliver(1, () => watcher.end(error));
  };
  const send = (change: Change<ApiObject>) => {
    if (!flowing) return;
    const fault = env.inject(EVENT_FAULTS, 0.5) ?? env.inject(['stalled'], 0.01);
    const { name: object, resourceVersion } = change.object.metadata;
    if (fault) env.trace?.(`${name}'s watch of ${collection.resource} is ${fault} at ${object} v${resourceVersion}`);
    if (fault === 'expired') collection.compact();
    if (fault === 'dropped' || fault === 'expired') return end(new ApiError(NO_REPLY, 'the socket closed'));
    if (fault === 'stalled') {
      env.stalledWatches.add(watch);
      return stop();
    }
    sent.push(change);
    const repeats = fault === 'duplicated' ? [change] : fault === 'replayed' ? sent.slice(-dice.between(2, 12)) : [];
    deliver(fault === 'delayed' ? dice.between(100, 4000) : dice.between(1, 5), () => watcher.event(change));
    for (const repeat of repeats) deliver(dice.between(0, 20), () => watcher.event(repeat));
  };

  const unsubscribe = collection.subscribe(send);
  const cancelTimeout = clock.after(WATCH_TIMEOUT, () => end());
  try {
    collection.since(version).forEach(send);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    env.count('410');
    end(error);
  }
  return () => {
    cancelled = true;
    if (env.stalledWatches.has(watch)) clock.after(CAUGHT_UP_WITHIN, () => env.stalledWatches.delete(watch));
    stop();
  };
}
