import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { isInPartition } from '../telemetry/queue-usage.js';
import type { List, NodeStatus } from '../telemetry/status-documents.js';
import { useView } from './address.js';
import { useExplanation } from './explanation.js';
import { NodePanel } from './node-panel.js';
import { usePolled } from './polling.js';

interface Props {
  readonly partition: string | undefined;
  readonly resource: string;
}

/** With `names`, only those nodes. */
function Nodes({ partition, resource, names }: Props & { names?: readonly string[] }): JSX.Element {
  const { node } = useView();
  const list = usePolled<List<NodeStatus>>('nodes');
  const nodes = useMemo(() => {
    const wanted = node ? new Set([node]) : names && new Set(names);
    return list.data?.items.filter((each) => isInPartition(partition, each) && (wanted?.has(each.name) ?? true)) ?? [];
  }, [list.data, partition, node, names]);
  return <NodePanel source={list} nodes={nodes} resource={resource} chips={['node', 'reservedFor']} />;
}

function ReservedNodes({ pod, ...rest }: Props & { pod: string }): JSX.Element {
  const { data, failure } = useExplanation(pod);
  return <Nodes {...rest} names={(failure?.status !== 404 && data?.reservedNodes) || []} />;
}

/** The map alone. A link may have narrowed it to one node, or to those that are reserved for a pod and its gang. */
export function NodeTab(props: Props): JSX.Element {
  const { reservedFor } = useView();
  return reservedFor ? <ReservedNodes pod={reservedFor} {...props} /> : <Nodes {...props} />;
}
