import type { JSX } from 'preact';
import { partitionsOf, resourcesInUse } from '../telemetry/queue-usage.js';
import type { List, QueueStatus } from '../telemetry/status-documents.js';
import { go } from './address.js';
import { Menu, Segments } from './controls.js';
import { Link } from './links.js';
import type { Polled } from './polling.js';

/** `partitions` is what a tab can show: only one at a time, or all of them too. */
export const TABS = [
  { name: '', title: 'Overview', partitions: 'one', hasResource: true },
  { name: 'apps', title: 'Applications', partitions: 'any', hasResource: true },
  { name: 'pods', title: 'Pods', partitions: 'any', hasResource: false },
  { name: 'nodes', title: 'Nodes', partitions: 'any', hasResource: true },
  { name: 'reservations', title: 'Timeline', partitions: undefined, hasResource: false },
  { name: 'usage', title: 'Usage', partitions: 'any', hasResource: false },
  { name: 'finished', title: 'Finished', partitions: undefined, hasResource: false },
] as const;

const STATES = { loading: 'Loading…', live: 'Live', stale: 'Stale', failed: 'Offline' };

/** No partition has this name, which is not a label's value. */
const ALL = '*';

function partitionTitle(name: string): string {
  if (name === ALL) return 'All partitions';
  return name === '' ? 'Default partition' : `Partition ${name}`;
}

interface Props {
  readonly queues: Polled<List<QueueStatus>>;
  readonly tab: (typeof TABS)[number];
  readonly partition: string | undefined;
  readonly resource: string;
}

export function TopBar({ queues: { data, state }, tab, partition, resource }: Props): JSX.Element {
  const partitions = partitionsOf(data?.items ?? []);
  return (
    <header class="top">
      <h1>
        <img src="icon.svg" alt="" width="26" height="26" />
        Bobbin
      </h1>
      <span class={`state ${state}`} role="status">
        {STATES[state]}
      </span>
      {data?.namespace !== undefined && (
        <span
          class="tag"
          title="Pods, applications and usage are this namespace's. Queues, budgets and nodes count everyone's use."
        >
          Namespace {data.namespace}
        </span>
      )}
      <nav class="tabs" aria-label="Views">
        {TABS.map(({ name, title }) => (
          <Link key={name} to={{ tab: name }} aria-current={name === tab.name ? 'page' : undefined}>
            {title}
          </Link>
        ))}
      </nav>
      {partitions.length > 1 && tab.partitions && (
        <Menu
          label="Partition"
          options={(tab.partitions === 'any' ? [ALL, ...partitions] : partitions).map((each) => [
            each,
            partitionTitle(each),
          ])}
          value={partition ?? ALL}
          onChange={(chosen) => go({ partition: chosen === ALL ? undefined : chosen })}
        />
      )}
      {tab.hasResource && (
        <Segments
          label="Resource"
          options={[...new Set([...resourcesInUse(data?.items ?? []), resource])].map((each) => [each, each])}
          value={resource}
          onChange={(chosen) => go({ resource: chosen })}
        />
      )}
    </header>
  );
}
