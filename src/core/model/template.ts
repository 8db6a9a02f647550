import type { Expectation, PodSpec } from '../values/pod-spec.js';
import type { Pod } from './pod.js';

export type TemplateSpec = PodSpec & { readonly expected: Expectation };

/** The pods that a Job is yet to make. Placeholders wait, reserve and are granted for them, until each real pod comes. */
export class Template {
  spec: TemplateSpec;
  /** The Job's place among the pods that were created in the same second. */
  readonly seq: number;
  readonly placeholders = new Set<Pod>();
  /** How many placeholders were ever made, and how many real pods have come. */
  made = 0;
  seen = 0;
  /** The leader has decided to resume the Job. */
  isResuming = false;
  /** When to stop waiting for the Job's pods. Infinity while it is held. */
  expiresAt = Infinity;

  constructor(spec: TemplateSpec, seq: number) {
    this.spec = spec;
    this.seq = seq;
  }

  get isHeld(): boolean {
    return this.spec.expected.isHeld && !this.isResuming;
  }

  /** The pods that room is kept for. Those that the Job controller could not make keep only the Job's place. */
  get missing(): number {
    const { count, active = count } = this.spec.expected;
    return Math.max(0, Math.min(count, active) - this.seen);
  }

  get isComplete(): boolean {
    return !this.spec.expected.isHeld && this.seen >= this.spec.expected.count;
  }
}

export class Templates {
  /** By the Job's UID. */
  readonly byUid = new Map<string, Template>();
  /** Those whose pods should come soon, as their Jobs are not held. */
  readonly due = new Set<Template>();
  /** By the path of their leaf: those with no placeholders, since no Job was held there when they came. */
  readonly unlisted = new Map<string, Set<Template>>();
}
