import type { JSX } from 'preact';
import { partitionsOf, resourcesInUse } from '../telemetry/queue-usage.js';
import type { List, QueueStatus } from '../telemetry/status-documents.js';
import { Address, go, oneOf, useAddressBar } from './address.js';
import { AppPanel } from './app-panel.js';
import { Menu, Segments } from './controls.js';
import { Link } from './links.js';
import { localText } from './local-time.js';
import { Overview } from './overview.js';
import { PodDialog } from './pod-dialog.js';
import { usePods } from './pod-list.js';
import { PodPanel } from './pod-panel.js';
import { type Polled, usePolled } from './polling.js';
import { RecordPanel } from './record-panel.js';
import { ReservationPanel } from './reservation-panel.js';

const TABS = [
  ['', 'Overview'],
  ['apps', 'Applications'],
  ['pods', 'Pods'],
  ['reservations', 'Reservations'],
  ['finished', 'Finished'],
] as const;

const STATES = { loading: 'Loading…', live: 'Live', stale: 'Stale', failed: 'Offline' };

function Outage({ of: { state, failure, readAt } }: { of: Polled<unknown> }): JSX.Element | null {
  if (!failure && state !== 'stale') return null;
  return (
    <p class={failure ? 'alert' : 'alert mild'} role="alert">
      <strong>{failure?.message ?? 'Bobbin is slow to answer'}.</strong> {failure && 'Trying again. '}
      {readAt !== undefined && `What is shown is from ${localText(readAt)}.`}
    </p>
  );
}

function PodsAlone({ queues, partition }: { queues: readonly QueueStatus[]; partition: string }): JSX.Element {
  return <PodPanel queues={queues} pods={usePods(partition)} />;
}

export function Page(): JSX.Element {
  const view = useAddressBar();
  const polled = usePolled<List<QueueStatus>>('queues');
  const queues = polled.data?.items ?? [];
  const namespace = polled.data?.namespace;
  const tab = TABS.find(([name]) => name === view.tab)?.[0] ?? '';
  const resource = view.resource || 'cpu';
  const partitions = partitionsOf(queues);
  const withNodes = partitionsOf(queues.filter(({ path, guaranteed }) => path === 'root' && guaranteed.cpu));
  const partition = oneOf(partitions, view.partition) ?? withNodes[0] ?? partitions[0] ?? '';

  return (
    <Address.Provider value={view}>
      <header class="top">
        <h1>
          <img src="icon.svg" alt="" width="26" height="26" />
          Bobbin
        </h1>
        <span class={`state ${polled.state}`} role="status">
          {STATES[polled.state]}
        </span>
        {namespace !== undefined && (
          <span class="tag" title="Pods and applications are this namespace's. Queues and nodes count everyone's use.">
            Namespace {namespace}
          </span>
        )}
        <nav class="tabs" aria-label="Views">
          {TABS.map(([name, title]) => (
            <Link key={name} to={{ tab: name }} aria-current={name === tab ? 'page' : undefined}>
              {title}
            </Link>
          ))}
        </nav>
        {partitions.length > 1 && (tab === '' || tab === 'pods') && (
          <Menu
            label="Partition"
            options={partitions.map((each) => [each, each === '' ? 'Default partition' : `Partition ${each}`])}
            value={partition}
            onChange={(chosen) => go({ partition: chosen })}
          />
        )}
        {(tab === '' || tab === 'apps') && (
          <Segments
            label="Resource"
            options={[...new Set([...resourcesInUse(queues), resource])].map((each) => [each, each])}
            value={resource}
            onChange={(chosen) => go({ resource: chosen })}
          />
        )}
      </header>
      <Outage of={polled} />
      {polled.data && (
        <main class={polled.state}>
          {tab === '' && <Overview queues={polled} partition={partition} resource={resource} />}
          {tab === 'apps' && <AppPanel queues={queues} resource={resource} />}
          {tab === 'pods' && <PodsAlone queues={queues} partition={partition} />}
          {tab === 'reservations' && <ReservationPanel />}
          {tab === 'finished' && <RecordPanel queues={queues} />}
        </main>
      )}
      {view.pod && <PodDialog pod={view.pod} />}
    </Address.Provider>
  );
}
