import { isInPartition } from '../telemetry/queue-usage.js';
import { REFUSAL_KINDS } from '../telemetry/refusal-kinds.js';
import type { PodList, WaitStatus } from '../telemetry/status-documents.js';
import { oneOf, queryOf, useView } from './address.js';
import { STATES } from './filters.js';
import { windowOf } from './paging.js';
import { type Polled, usePolled } from './polling.js';

export interface Pods {
  readonly list: Polled<PodList>;
  readonly state: (typeof STATES)[number];
  /** The list is of what was asked for by name. */
  readonly isSought: boolean;
  /** A search has taken the list beyond the chosen partition. */
  readonly isWidened: boolean;
  /** The partition's waiting pods. Every count on the page is made of these, so all agree with the list. */
  readonly waits: readonly WaitStatus[] | undefined;
}

/** The pods that the view asks for. By default, those that wait in the partition. */
export function usePods(partition: string | undefined): Pods {
  const view = useView();
  const { search, queue, namespace, app, user, node } = view;
  const isSought = Boolean(search?.trim() || namespace || app || user || node);
  const isWidened = partition !== undefined && Boolean(search?.trim());
  const state = oneOf(STATES, view.state) ?? (isSought ? 'all' : 'waiting');
  const query = queryOf({
    ...{ search, queue, namespace, app, user, node, state },
    partition: isWidened ? undefined : partition,
    reason: oneOf(REFUSAL_KINDS, view.reason),
    ahead: 'true',
    ...windowOf(view),
  });
  const list = usePolled<PodList>(`pods?${query}`);
  // While the query is refused, the last counts only grow older.
  const counts = list.failure?.status === 400 ? undefined : list.latest?.waiting;
  return { list, state, isSought, isWidened, waits: counts?.filter((wait) => isInPartition(partition, wait)) };
}
