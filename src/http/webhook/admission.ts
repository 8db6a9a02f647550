import type { V1Job, V1LimitRange, V1Pod, V1ResourceQuota } from '@kubernetes/client-node';
import type { Refusal } from '../../core/values/refusal.js';
import type { Scheduler } from '../../core/scheduler.js';
import type { Translation } from '../../kube/adoption/translation.js';
import type { PatchOperation } from './json-patch.js';

/** What deciding on a pod needs. Each member is read anew for every request. */
export interface Admitter {
  readonly scheduler: Pick<Scheduler, 'admit' | 'admitResize' | 'manages' | 'settings'>;
  /** Whether the first full list is in. A standby is ready too. */
  ready(): boolean;
  /** Whether the cluster's ResourceClaims can be read. Default: they can. */
  countsClaims?(): boolean;
  limitRanges(namespace: string): Iterable<V1LimitRange>;
  /** Undefined while they are not known. Default: none. */
  resourceQuotas?(namespace: string): Iterable<V1ResourceQuota> | undefined;
  /** What other schedulers' keys and the owners say of a new pod. Default: nothing. */
  translate?(pod: V1Pod): Promise<Translation | undefined>;
  /** Whether a new Job should be created suspended. Default: no. */
  holdsJob?(job: V1Job): boolean;
  /** Epoch milliseconds. Default: the system's clock. */
  now?(): number;
}

export type Decision =
  | {
      readonly result: 'unmanaged' | 'gated' | 'ungated' | 'resized';
      readonly patch?: readonly PatchOperation[];
      readonly warnings?: readonly string[];
    }
  | { readonly result: 'refused' | 'resize-refused'; readonly refusal: Refusal };
