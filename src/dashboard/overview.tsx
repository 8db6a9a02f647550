import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { List, NodeStatus, QueueStatus } from '../telemetry/status-documents.js';
import { MANY_NODES } from './node-drawing.js';
import { NodePanel } from './node-panel.js';
import { usePods } from './pod-list.js';
import { PodPanel } from './pod-panel.js';
import { type Polled, usePolled } from './polling.js';
import { QueuePanel } from './queue-panel.js';
import { Tiles } from './tiles.js';

interface Props {
  readonly queues: Polled<List<QueueStatus>>;
  readonly partition: string;
  readonly resource: string;
}

export function Overview({ queues, partition, resource }: Props): JSX.Element {
  const pods = usePods(partition);
  const nodeList = usePolled<List<NodeStatus>>('nodes');
  const all = nodeList.data?.items;
  const nodes = useMemo(() => all?.filter((node) => node.partition === partition) ?? [], [all, partition]);
  return (
    <div class={nodes.length > MANY_NODES ? 'overview stacked' : 'overview'}>
      <Tiles
        waits={pods.waits}
        nodes={all && nodes}
        resource={resource}
        isOwn={nodeList.data?.namespace !== undefined}
      />
      <QueuePanel source={queues} partition={partition} resource={resource} waits={pods.waits} />
      <NodePanel source={nodeList} nodes={nodes} resource={resource} />
      <PodPanel queues={queues.data?.items ?? []} pods={pods} />
    </div>
  );
}
