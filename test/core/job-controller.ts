import type { PodSpec } from '../../src/core/values/pod-spec.js';
import { podOf, type Size } from './builders.js';
import type { Rig } from './rig.js';

interface JobOptions extends Partial<PodSpec> {
  hasDeadline?: boolean;
  /** What admission changes in each pod. */
  real?: Partial<PodSpec>;
}

interface Job {
  template: PodSpec;
  count: number;
  /** The Job's `status.active`, once the controller has written it. */
  active?: number;
  isHeld: boolean;
  hasDeadline: boolean;
  real?: Partial<PodSpec>;
  made: number;
}

/** The webhook, the watch of Jobs and the Job controller around a rig. The pods of Job `a` are `a-0` and so on. */
export class JobController {
  readonly jobs = new Map<string, Job>();
  /** While set, no pod is made. */
  isStalled = false;

  constructor(readonly rig: Rig) {}

  submit(name: string, count: number, size: Size, { hasDeadline = false, real, ...rest }: JobOptions = {}) {
    const own = { uid: name, app: name, controller: 'Job', controllerUid: name, createdAt: this.rig.now };
    const template = podOf(`job/${name}`, size, { ...own, ...rest });
    const isHeld = this.rig.core.holdsJob(template, count);
    this.jobs.set(name, { template, count, isHeld, hasDeadline, real, made: 0 });
    return this.#tell(name);
  }

  edit(name: string, change: Partial<Job>) {
    Object.assign(this.jobs.get(name)!, change);
    return this.#tell(name);
  }

  delete(name: string) {
    this.jobs.delete(name);
    this.rig.core.removePod(name);
    return this;
  }

  /** A new process, which lists the Jobs before the pods. */
  restart() {
    this.rig.restart(() => [...this.jobs.keys()].sort().forEach((name) => this.#tell(name)));
    return this;
  }

  held() {
    return [...this.jobs].filter(([, { isHeld }]) => isHeld).map(([name]) => name);
  }

  /** Lets that long pass, in steps between which Jobs are resumed and their pods made. */
  run(duration = 1000, step = 250) {
    for (let left = duration; left > 0; left -= step) {
      this.rig.run();
      for (const { uid } of this.rig.core.jobsToResume()) this.edit(uid, { isHeld: false });
      for (const [name, job] of this.isStalled ? [] : this.jobs) this.#makePods(name, job);
      this.rig.run(step);
    }
    return this;
  }

  #makePods(name: string, job: Job) {
    const { template, real } = job;
    for (; !job.isHeld && job.made < job.count; job.made++) {
      const pod = `${name}-${job.made}`;
      const rank = template.rank === undefined ? undefined : job.made;
      this.rig.add(pod, 0, { ...template, uid: pod, name: pod, createdAt: this.rig.now, rank, ...real });
    }
  }

  #tell(name: string) {
    const { template, count, active, isHeld, hasDeadline } = this.jobs.get(name)!;
    this.rig.core.setPod({ ...template, expected: { count, active, isHeld, hasDeadline } });
    return this;
  }
}
