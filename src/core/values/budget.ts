import type { Requirement } from './constraints.js';

/** What the core is told of a PodDisruptionBudget. */
export interface Budget {
  readonly uid: string;
  readonly namespace: string;
  /** The budget covers the pods of its namespace whose labels meet all of these requirements. */
  readonly labels: readonly Requirement[];
  /** How many more of its pods may be evicted now. */
  readonly allowed: number;
}
