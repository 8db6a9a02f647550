import type { Scheduler } from '../../core/scheduler.js';
import type { PodView } from '../../core/views/view.js';
import type { SummaryStatus } from '../../telemetry/status-documents.js';
import { timestamp, toNodeStatus, toQueueStatus } from './documents.js';
import { visitInSlices } from './slices.js';
import { Snapshot } from './snapshot.js';

export type StatusSource = Pick<
  Scheduler,
  'queues' | 'nodes' | 'waiting' | 'pod' | 'explain' | 'waitCounts' | 'summary'
>;

/** The costly readings of the scheduler. Lists are kept as the JSON that is sent. */
export interface Readings {
  readonly queues: Snapshot<Buffer>;
  readonly nodes: Snapshot<Buffer>;
  readonly summary: Snapshot<SummaryStatus>;
  readonly waiting: Snapshot<{ asOf: string; pods: PodView[] }>;
}

export function readingsOf(source: StatusSource, now: () => number, monotonic: () => number): Readings {
  async function list<View>(views: readonly View[], toStatus: (view: View) => object): Promise<Buffer> {
    const asOf = timestamp(now());
    const items: string[] = [];
    await visitInSlices(views, (view) => items.push(JSON.stringify(toStatus(view))));
    return Buffer.from(`{"asOf":"${asOf}","items":[${items.join()}]}`);
  }

  async function waiting(): Promise<{ asOf: string; pods: PodView[] }> {
    const asOf = timestamp(now());
    const pods: PodView[] = [];
    await visitInSlices([...source.waiting()], ({ uid }) => {
      // It may have started or gone between two slices.
      const pod = source.pod(uid);
      if (pod?.refusal) pods.push(pod);
    });
    return { asOf, pods };
  }

  return {
    queues: new Snapshot(() => list(source.queues(), toQueueStatus), monotonic),
    nodes: new Snapshot(() => list(source.nodes(), toNodeStatus), monotonic),
    summary: new Snapshot(
      () => ({ asOf: timestamp(now()), ...source.summary(), waiting: source.waitCounts() }),
      monotonic,
    ),
    waiting: new Snapshot(waiting, monotonic),
  };
}
