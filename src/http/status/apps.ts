import { memoize } from '../../core/values/memoize.js';
import type { PodView } from '../../core/views/view.js';
import type { AppStatus, UserStatus } from '../../telemetry/status-documents.js';
import { isInPartition } from '../../telemetry/queue-usage.js';
import { visitInSlices } from '../../telemetry/slices.js';
import { Totals, Workload } from './totals.js';

/** An application's pods in one queue. They need not have one user: a driver may have a service account of its own. */
export class App extends Workload {
  /** Unique, and in the order of namespace and name. */
  readonly key: string;
  readonly byUser = new Map<string, Totals>();

  constructor(key: string, first: PodView) {
    super(first);
    this.key = key;
  }

  override addPod(pod: PodView): void {
    super.addPod(pod);
    const totals = this.byUser.get(pod.user) ?? new Totals();
    this.byUser.set(pod.user, totals);
    totals.addPod(pod);
  }

  get queue(): string | undefined {
    return this.oldest.queue;
  }

  get user(): string {
    return this.oldest.user;
  }

  get status(): AppStatus {
    const { namespace, app: name, queue, user } = this.oldest;
    return {
      namespace,
      name,
      queue,
      user,
      ...this.holding,
      gang: this.gang,
      failing: this.failing,
      reason: this.waiters[0]?.kind,
    };
  }
}

/** One user's pods in some applications. */
export class User extends Totals {
  readonly user: string;
  readonly #queues = new Set<string>();
  #apps = 0;

  constructor(user: string) {
    super();
    this.user = user;
  }

  get key(): string {
    return this.user;
  }

  addPart({ queue }: App, part: Totals): void {
    this.add(part);
    this.#apps += 1;
    if (queue !== undefined) this.#queues.add(queue);
  }

  get status(): UserStatus {
    return { user: this.user, apps: this.#apps, queues: [...this.#queues].sort(), ...this.holding };
  }
}

async function appsOf(pods: readonly PodView[], partition: string | undefined): Promise<App[]> {
  const apps = new Map<string, App>();
  await visitInSlices(pods, (pod) => {
    if (!isInPartition(partition, pod)) return;
    const key = [pod.namespace, pod.app, pod.queue].join('\0');
    const app = apps.get(key) ?? new App(key, pod);
    apps.set(key, app);
    app.addPod(pod);
  });
  return [...apps.values()];
}

/** No partition has this name, which is not a label's value. */
const NO_SUCH_PARTITION = '?';

/** Sums up a partition when it is first asked for. Those that hold no pod share one answer, which bounds what is kept. */
export function appsByPartition(pods: readonly PodView[]): (partition: string | undefined) => Promise<App[]> {
  const appsIn = memoize((partition: string | undefined) => appsOf(pods, partition));
  return (wanted) =>
    appsIn(wanted === undefined || pods.some(({ partition }) => partition === wanted) ? wanted : NO_SUCH_PARTITION);
}
