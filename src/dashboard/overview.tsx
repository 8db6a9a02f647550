import type { JSX } from 'preact';
import { isInPartition } from '../telemetry/queue-usage.js';
import type { OverviewStatus, QueueStatus } from '../telemetry/status-documents.js';
import { MANY_NODES } from './node-drawing.js';
import { useNodesIn } from './node-list.js';
import { NodePanel } from './node-panel.js';
import { usePods } from './pod-list.js';
import { PodPanel } from './pod-panel.js';
import { usePolled } from './polling.js';
import { QueuePanel } from './queue-panel.js';
import { Tiles } from './tiles.js';

interface Props {
  readonly queues: readonly QueueStatus[];
  /** Undefined if there is only one. */
  readonly partition: string | undefined;
  readonly resource: string;
}

/** The tiles, the queues and the nodes are drawn from one reading, so that their totals agree. */
export function Overview({ queues, partition, resource }: Props): JSX.Element {
  const pods = usePods(partition);
  const reading = usePolled<OverviewStatus>('nodes?queues=true');
  const { data } = reading;
  const nodes = useNodesIn(partition, data);
  const root = data?.queues.find((queue) => queue.path === 'root' && isInPartition(partition, queue));
  return (
    <div class={nodes.length > MANY_NODES ? 'overview stacked' : 'overview'}>
      <Tiles
        waits={pods.waits}
        nodes={data && nodes}
        root={root}
        resource={resource}
        isOwn={data?.namespace !== undefined}
      />
      <QueuePanel source={reading} partition={partition} resource={resource} waits={pods.waits} />
      <NodePanel source={reading} nodes={nodes} resource={resource} />
      <PodPanel queues={queues} pods={pods} />
    </div>
  );
}
