import type { Backoff } from '../values/backoff.js';
import type { StartError } from '../values/start-error.js';

/** A bound pod that its kubelet cannot start. */
export interface StartFailure {
  readonly since: number;
  isReported: boolean;
  /** `observeOnly` has reported that it would be evicted. */
  isObserved: boolean;
}

/** A controller's pods wait for a while after some were evicted for failing to start, as the next would fail alike. */
export interface StartBackoff {
  readonly backoff: Backoff;
  readonly startError: StartError;
}
