import type { Resources } from './resources.js';

export interface Taint {
  readonly key: string;
  readonly value: string;
  readonly effect: string;
}

/** What the core is told of a node. */
export interface NodeSpec {
  readonly name: string;
  readonly allocatable: Resources;
  /**
   * The number of whole devices, where `allocatable` counts shares, partitions, or devices that other nodes reach too.
   */
  readonly wholeDevices?: Resources;
  readonly labels: Readonly<Record<string, string>>;
  /** The taints that keep pods off. A cordon is given as its taint, so that pods which tolerate it may still land. */
  readonly taints: readonly Taint[];
  /** `PreferNoSchedule` taints: a pod that does not tolerate them tries this node last. */
  readonly softTaints?: readonly Taint[];
  /** Cordoned, not ready or unreachable: it adds to the partition's total only what runs on it. */
  readonly closed: boolean;
}

/** A node's measured use of CPU and memory, over the time from `from` to `to`. */
export interface Sample {
  readonly node: string;
  readonly usage: Resources;
  readonly from: number;
  readonly to: number;
}
