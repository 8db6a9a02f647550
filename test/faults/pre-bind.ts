import type { Job } from './plan.js';

/** Whom kube-scheduler fails between `/filter` and `/bind`, as when a volume cannot be made. */
export class PreBind {
  /** Names of jobs, or of their first pods. */
  readonly failing = new Set<string>();
  readonly #failedJobs = new Set<string>();

  /** Runs PreBind for the pod. */
  fails(pod: string): boolean {
    if (this.isFailingPod(pod)) this.#failedJobs.add(pod.split('-')[0]);
    return this.isFailingPod(pod);
  }

  isFailingPod(pod: string): boolean {
    return this.failing.has(pod) || this.failing.has(pod.split('-')[0]);
  }

  isFailing({ name }: Job): boolean {
    return this.failing.has(name) || this.failing.has(`${name}-0`);
  }

  hasFailed({ name }: Job): boolean {
    return this.#failedJobs.has(name);
  }
}
