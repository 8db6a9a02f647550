import type { Override } from '../values/override.js';
import type { Pod } from './pod.js';

/** An application's latest override, and the pods that it applies to. */
export interface OverriddenApp {
  readonly key: string;
  override: Override;
  /** The override has been read back from an unfinished pod, so it would survive a restart. */
  isRecorded: boolean;
  readonly pods: Set<Pod>;
  /** The pods that have not finished, and are not being deleted. */
  readonly live: Set<Pod>;
  /** The UIDs of the pods' controllers. */
  readonly controllers: Set<string>;
}

/** The applications that an operator has moved or prioritized, or has asked to. */
export class OverriddenApps {
  readonly byKey = new Map<string, OverriddenApp>();
  readonly byPod = new Map<Pod, OverriddenApp>();
  /** The pods that carry a move or priority request. */
  readonly requesters = new Set<Pod>();
}
