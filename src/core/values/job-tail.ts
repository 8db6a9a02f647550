/** A Job so near its end that it will run fewer pods at once than it did. */
export interface JobTail {
  readonly atOnce: number;
  /** How many pods it can still run at once. */
  readonly left: number;
}

/** How many members of a gang's minimum the Job will never make again. It may be one of several in the gang. */
export function membersEndedOf({ atOnce, left }: JobTail, gangSize: number): number {
  return Math.min(gangSize, atOnce) - left;
}
