import type { Refusal } from './refusal.js';

/** The highest value that a user-defined PriorityClass may have. */
export const MAX_APP_PRIORITY = 1_000_000_000;

export const OVERRIDE_KINDS = ['move', 'prioritize'] as const;
export type OverrideKind = (typeof OVERRIDE_KINDS)[number];

/** An operator's move and priority requests for a pod's application, as written. */
export type OverrideRequests = Readonly<Partial<Record<OverrideKind, string>>>;

/** An override: the queue and priority that an operator has given an application. It is written on each of its pods. */
export interface Override {
  readonly app: string;
  /**
   * The pods name the application themselves. They never share an override with pods for which the same name was
   * inferred.
   */
  readonly isNamed: boolean;
  /** A later override has a larger serial, and includes whatever still holds of the earlier one. */
  readonly serial: number;
  /** A full path. */
  readonly queue?: string;
  readonly priority?: number;
}

export type Denial =
  | Refusal
  | { readonly kind: 'bad-priority'; readonly value: string }
  | { readonly kind: 'not-queued' }
  | { readonly kind: 'app-ended' };

export type Answer = { readonly overrideKind: OverrideKind; readonly asked: string } & (
  | { readonly override: Override; readonly running: number; readonly waiting: number }
  /** `pod` is the one that the target queue refused, as `namespace/name`. */
  | { readonly denial: Denial; readonly pod?: string }
);

export function priorityIn(text: string): number | undefined {
  return /^[+-]?\d+$/.test(text) && Math.abs(Number(text)) <= MAX_APP_PRIORITY ? Number(text) || 0 : undefined;
}
