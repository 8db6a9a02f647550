import type { Scheduler } from '../core/scheduler.js';
import { type DeviceClaim, toDeviceClaim } from '../kube/devices/claim.js';
import type { DeviceStore } from './device-store.js';
import { nameOf } from './events/notices.js';
import { type Task, type TaskResult, type WorkContext, WorkQueue } from './work-queue.js';
import { isStale, writeOnce } from './writes.js';

/** A claim that is still reserved waits this long for its pod's next turn. So does a write that has failed. */
const PATIENCE = 5000;

/**
 * Takes devices back from pods that wait. kube-scheduler allocates a pod's claims before `/bind` and leaves them so if
 * that fails, which would keep a lapsed gang's devices from everyone and tie it to its old nodes. If kube-scheduler
 * itself is lost meanwhile, the claims stay reserved too.
 */
export class ClaimSweep {
  readonly queue: WorkQueue;
  readonly #core: Scheduler;
  readonly #devices: DeviceStore;
  readonly #context: WorkContext;
  /** By the UID of a pod: the claims that were taken from it while they were reserved. */
  readonly #taken = new Map<string, Map<string, DeviceClaim>>();

  constructor(core: Scheduler, devices: DeviceStore, context: WorkContext) {
    this.#core = core;
    this.#devices = devices;
    this.#context = context;
    const work = { name: 'taking devices back', interval: 250, workers: 1, backoff: () => PATIENCE };
    this.queue = new WorkQueue({ ...work, tasks: () => this.#tasks() }, context);
  }

  /** kube-scheduler may have passed such a pod on an old view of its claims. Bound without them, it would never run. */
  doubts(uid: string): boolean {
    return this.#taken.has(uid);
  }

  /** Whether each claim that was taken from the pod has been reserved for it again, by a fresh read. */
  async confirm(uid: string): Promise<boolean> {
    const taken = this.#taken.get(uid) ?? new Map<string, DeviceClaim>();
    const read = async ([key, only]: [string, DeviceClaim]): Promise<[string, DeviceClaim | undefined]> => {
      const page = await this.#context.cluster.list('resourceclaims', { only }).catch(() => undefined);
      return [key, page?.items.map(toDeviceClaim)[0]];
    };
    const current = new Map(await Promise.all([...taken].map(read)));
    // A write that is still on its way can only succeed at the version that it names.
    return [...taken].every(([key, { version }]) => {
      const claim = current.get(key);
      return claim?.version !== version && claim?.reservedFor.includes(uid);
    });
  }

  *#tasks(): Generator<Task> {
    const { index } = this.#devices;
    this.#devices.catchUp();
    for (const uid of this.#taken.keys()) if (!index.pod(uid)) this.#taken.delete(uid);
    for (const key of index.unused) {
      const claim = index.claim(key) as DeviceClaim;
      // A claim that changes waits anew. One whose pod only gets another turn does not.
      const task = { key: `${key} ${claim.version}`, delay: claim.reservedFor.length > 0 ? PATIENCE : 0 };
      if (this.#mayTake(key, claim)) yield { ...task, run: () => this.#takeBack(key, claim) };
      else if (this.queue.has(task.key)) yield { ...task, run: () => Promise.resolve('skipped') };
    }
  }

  #mayTake(key: string, { isScheduled, reservedFor }: DeviceClaim): boolean {
    if (!isScheduled) return false;
    const managed = this.#devices.index.usersOf(key).flatMap((spec) => (this.#core.manages(spec) ? spec.uid : []));
    return managed.length > 0 && reservedFor.every((uid) => managed.includes(uid) && !this.#core.hasGrant(uid));
  }

  async #takeBack(key: string, claim: DeviceClaim): Promise<TaskResult> {
    const { cluster, log } = this.#context;
    for (const uid of claim.reservedFor)
      this.#taken.set(uid, (this.#taken.get(uid) ?? new Map<string, DeviceClaim>()).set(key, claim));
    const error = await writeOnce('deallocate', cluster.deallocate(claim), this.#context);
    if (!error) log.info({ claim: nameOf(claim) }, 'took back the devices of a pod that waits');
    else if (!isStale(error))
      log.warn({ claim: nameOf(claim), cause: error.message }, 'could not take back the devices of a pod that waits');
    return error ? 'failed' : 'done';
  }
}
