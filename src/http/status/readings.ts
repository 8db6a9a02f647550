import type { SchedulerViews } from '../../core/scheduler-views.js';
import type { SavedHistory } from '../../core/values/history.js';
import type { PodRef } from '../../core/values/pod-spec.js';
import type { NodeView, PodView, QueueView, Summary, WaitCount } from '../../core/views/view.js';
import type { WindowView } from '../../core/views/windows.js';
import type {
  Ahead,
  List,
  OverviewStatus,
  PodList,
  SummaryStatus,
  WaitStatus,
} from '../../telemetry/status-documents.js';
import { waitCountsOf } from '../../telemetry/wait-counts.js';
import { type App, appsByPartition } from './apps.js';
import { timestamp, toAhead, toNodeStatus, toQueueStatus, toWindowStatus } from './documents.js';
import { visitInSlices } from '../../telemetry/slices.js';
import { Snapshot } from './snapshot.js';
import { WaitTally } from './wait-tally.js';

type Awaitable<Value> = Value | Promise<Value>;

/** What the documents are made from: the scheduler itself, or the part of it that one namespace may see. */
export interface StatusSource extends Pick<
  SchedulerViews,
  'queuePath' | 'podSpec' | 'brief' | 'pod' | 'ahead' | 'explain'
> {
  queues(): Awaitable<readonly QueueView[]>;
  nodes(): Awaitable<readonly NodeView[]>;
  windows(): Awaitable<readonly WindowView[]>;
  uids(): Awaitable<readonly string[]>;
  /** Every pod that waits, and perhaps some that do not. */
  waiting(): Awaitable<Iterable<PodRef>>;
  waitGroups(): Awaitable<Iterable<WaitCount>>;
  summary(): Awaitable<Summary>;
  history(): Awaitable<SavedHistory>;
}

interface Pods {
  readonly asOf: string;
  readonly pods: readonly PodView[];
  readonly waiting: readonly WaitStatus[];
}

interface Managed extends Pods {
  /** The applications, each with its pods in that partition; or with none given, in all. */
  readonly appsIn: (partition: string | undefined) => Promise<readonly App[]>;
}

/** The costly readings of the scheduler. Lists are kept as the JSON that is sent. */
export interface Readings {
  readonly queues: Snapshot<Buffer>;
  readonly nodes: Snapshot<Buffer>;
  readonly overview: Snapshot<Buffer>;
  readonly windows: Snapshot<Buffer>;
  readonly summary: Snapshot<SummaryStatus>;
  readonly history: Snapshot<SavedHistory>;
  readonly waiting: Snapshot<Pods>;
  readonly managed: Snapshot<Managed>;
  /** A pod of a reading, with the pods in its way. Those are sought only for the pods that are shown, and once. */
  readonly withBlockers: (pod: PodView) => PodView;
  /** Who is ahead of a waiting pod of a reading. That too is sought once. */
  readonly aheadOf: (pod: PodView) => Ahead | undefined;
}

/** The fields and the items as one JSON object, built in slices. */
export async function listJson<View>(
  fields: Omit<List<View> & Partial<Pick<PodList, 'total' | 'waiting'> & Pick<OverviewStatus, 'queues'>>, 'items'>,
  views: readonly View[],
  toStatus: (view: View) => object,
): Promise<Buffer> {
  const items: string[] = [];
  await visitInSlices(views, (view) => items.push(JSON.stringify(toStatus(view))));
  return Buffer.from(`${JSON.stringify(fields).slice(0, -1)},"items":[${items.join()}]}`);
}

export function readingsOf(
  source: StatusSource,
  now: () => number,
  monotonic: () => number,
  namespace?: string,
): Readings {
  const detailed = new WeakMap<PodView, PodView>();
  const aheads = new WeakMap<PodView, Ahead | undefined>();

  async function list<View>(views: Awaitable<readonly View[]>, toStatus: (view: View) => object): Promise<Buffer> {
    return listJson({ asOf: timestamp(now()), namespace }, await views, toStatus);
  }

  async function read(uids: readonly string[], keeps: (pod: PodView) => boolean): Promise<Pods> {
    const asOf = timestamp(now());
    const pods: PodView[] = [];
    const tally = new WaitTally();
    await visitInSlices(uids, (uid) => {
      // It may have started or gone between two slices.
      const pod = source.brief(uid);
      if (!pod || !keeps(pod)) return;
      pods.push(pod);
      tally.add(pod);
    });
    return { asOf, pods, waiting: tally.counts };
  }

  async function waiting(): Promise<Pods> {
    const uids = Array.from(await source.waiting(), ({ uid }) => uid);
    return read(uids, (pod) => pod.refusal !== undefined);
  }

  async function managed(): Promise<Managed> {
    const reading = await read(await source.uids(), () => true);
    return { ...reading, appsIn: appsByPartition(reading.pods) };
  }

  async function overview(): Promise<Buffer> {
    // Both are asked for before either is awaited, so that no cycle runs between them.
    const [queues, nodes] = await Promise.all([source.queues(), source.nodes()]);
    return listJson({ asOf: timestamp(now()), namespace, queues: queues.map(toQueueStatus) }, nodes, toNodeStatus);
  }

  function withBlockers(pod: PodView): PodView {
    if (!pod.refusal || pod.startsBy !== undefined) return pod;
    if (!detailed.has(pod)) {
      const { blockedBy, blockers } = source.pod(pod.uid) ?? {};
      detailed.set(pod, { ...pod, blockedBy, blockers });
    }
    return detailed.get(pod) as PodView;
  }

  function aheadOf(pod: PodView): Ahead | undefined {
    if (pod.refusal && !aheads.has(pod)) {
      const ahead = source.ahead(pod.uid);
      aheads.set(pod, ahead && toAhead(ahead));
    }
    return aheads.get(pod);
  }

  return {
    queues: new Snapshot(() => list(source.queues(), toQueueStatus), monotonic),
    nodes: new Snapshot(() => list(source.nodes(), toNodeStatus), monotonic),
    overview: new Snapshot(overview, monotonic),
    windows: new Snapshot(() => list(source.windows(), toWindowStatus), monotonic),
    summary: new Snapshot(
      async () => ({
        asOf: timestamp(now()),
        ...(await source.summary()),
        waiting: await waitCountsOf(await source.waitGroups()),
      }),
      monotonic,
    ),
    history: new Snapshot(() => source.history(), monotonic),
    waiting: new Snapshot(waiting, monotonic),
    managed: new Snapshot(managed, monotonic),
    withBlockers,
    aheadOf,
  };
}
