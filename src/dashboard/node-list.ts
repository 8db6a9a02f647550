import { useMemo } from 'preact/hooks';
import { isInPartition } from '../telemetry/queue-usage.js';
import type { List, NodeStatus, WindowStatus } from '../telemetry/status-documents.js';
import { usePolled } from './polling.js';

/** A partition's nodes. One counts as closed while a window closes it, as it does while it is cordoned. */
export function useNodesIn(partition: string | undefined, list: List<NodeStatus> | undefined): NodeStatus[] {
  const { data } = usePolled<List<WindowStatus>>(list?.items.some(({ windows }) => windows) ? 'windows' : undefined);
  const closing = data?.items.filter(({ state, queue }) => state === 'active' && !queue).map(({ name }) => name) ?? [];
  return useMemo(
    () =>
      (list?.items ?? [])
        .filter((node) => isInPartition(partition, node))
        .map((node) => (node.windows?.some((name) => closing.includes(name)) ? { ...node, closed: true } : node)),
    [list, partition, closing.join()],
  );
}
