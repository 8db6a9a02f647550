import type { JSX } from 'preact';
import { partitionsOf } from '../telemetry/queue-usage.js';
import type { List, QueueStatus } from '../telemetry/status-documents.js';
import { Address, oneOf, useAddressBar } from './address.js';
import { AppPanel } from './app-panel.js';
import { BudgetPanel } from './budget-panel.js';
import { localText } from './local-time.js';
import { NodeTab } from './node-tab.js';
import { Overview } from './overview.js';
import { PodDialog } from './pod-dialog.js';
import { usePods } from './pod-list.js';
import { PodPanel } from './pod-panel.js';
import { type Polled, usePolled } from './polling.js';
import { RecordPanel } from './record-panel.js';
import { TimelineTab } from './timeline-tab.js';
import { TABS, TopBar } from './top-bar.js';
import { UsagePanel } from './usage-panel.js';

function Outage({ of: { state, failure, readAt } }: { of: Polled<unknown> }): JSX.Element | null {
  if (!failure && state !== 'stale') return null;
  return (
    <p class={failure ? 'alert' : 'alert mild'} role="alert">
      <strong>{failure?.message ?? 'Bobbin is slow to answer'}.</strong> {failure && 'Trying again. '}
      {readAt !== undefined && `What is shown is from ${localText(readAt)}.`}
    </p>
  );
}

function PodTab({ queues, partition }: { queues: readonly QueueStatus[]; partition: string | undefined }): JSX.Element {
  return <PodPanel queues={queues} pods={usePods(partition)} />;
}

/** Undefined stands for all partitions, and so for the only one. */
function partitionShown(
  queues: readonly QueueStatus[],
  asked: string | undefined,
  needsOne: boolean,
): string | undefined {
  const partitions = partitionsOf(queues);
  if (partitions.length < 2) return undefined;
  const withNodes = partitionsOf(queues.filter(({ path, guaranteed }) => path === 'root' && guaranteed.cpu));
  return oneOf(partitions, asked) ?? (needsOne ? (withNodes[0] ?? partitions[0]) : undefined);
}

export function Page(): JSX.Element {
  const view = useAddressBar();
  const polled = usePolled<List<QueueStatus>>('queues');
  const queues = polled.data?.items ?? [];
  const tab = TABS.find(({ name }) => name === view.tab) ?? TABS[0];
  const resource = view.resource || 'cpu';
  const partition = partitionShown(queues, view.partition, tab.partitions === 'one');

  return (
    <Address.Provider value={view}>
      <TopBar queues={polled} tab={tab} partition={partition} resource={resource} />
      <Outage of={polled} />
      {polled.data && (
        <main class={polled.state}>
          {tab.name === '' && <Overview queues={queues} partition={partition} resource={resource} />}
          {tab.name === 'apps' && <AppPanel queues={queues} partition={partition} resource={resource} />}
          {tab.name === 'pods' && <PodTab queues={queues} partition={partition} />}
          {tab.name === 'nodes' && <NodeTab partition={partition} resource={resource} />}
          {tab.name === 'reservations' && <TimelineTab />}
          {tab.name === 'usage' && <BudgetPanel queues={polled} />}
          {tab.name === 'usage' && <UsagePanel queues={polled.data} partition={partition} />}
          {tab.name === 'finished' && <RecordPanel queues={queues} />}
        </main>
      )}
      {view.pod && <PodDialog pod={view.pod} />}
    </Address.Provider>
  );
}
