import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { List, NodeStatus } from '../telemetry/status-documents.js';
import { useView } from './address.js';
import { useExplanation } from './explanation.js';
import { useNodesIn } from './node-list.js';
import { NodePanel } from './node-panel.js';
import { usePolled } from './polling.js';

/** The map alone. A link may have narrowed it to one node, to a window's, or to those that a pod and its gang have reserved. */
export function NodeTab({ partition, resource }: { partition: string | undefined; resource: string }): JSX.Element {
  const { node, window, reservedFor } = useView();
  const list = usePolled<List<NodeStatus>>('nodes');
  const all = useNodesIn(partition, list.data);
  const { data: pod, failure } = useExplanation(reservedFor);
  const reserved = failure?.status === 404 ? undefined : pod?.reservedNodes;
  const nodes = useMemo(() => {
    const held = new Set(reserved);
    return all.filter(
      ({ name, windows }) =>
        (!node || name === node) && (!window || windows?.includes(window)) && (!reservedFor || held.has(name)),
    );
  }, [all, node, window, reservedFor, reserved]);
  return <NodePanel source={list} nodes={nodes} resource={resource} chips={['node', 'window', 'reservedFor']} />;
}
