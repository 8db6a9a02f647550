import type { JSX } from 'preact';
import { counted, resourcesText } from '../telemetry/amount-text.js';
import { expectedStartText, outlookText } from '../telemetry/outlook-text.js';
import { REFUSAL_KINDS } from '../telemetry/refusal-kinds.js';
import type { PodStatus, QueueStatus } from '../telemetry/status-documents.js';
import { go, oneOf, useView } from './address.js';
import { Menu, Search } from './controls.js';
import { Chips, QueueMenu, StateMenu } from './filters.js';
import { PodLink } from './links.js';
import { localText, spanText, withLocalTimes } from './local-time.js';
import { blockerMentions, nodeMention, reasonMentions } from './mentions.js';
import { Pager } from './paging.js';
import { Panel } from './panel.js';
import type { Pods } from './pod-list.js';
import { Remedy } from './remedy.js';
import { Sentence } from './sentence.js';
import { type Column, Table } from './table.js';

const TITLES = { waiting: 'Waiting pods', running: 'Running pods', all: 'Pods' };

function Account({ pod }: { pod: PodStatus }): JSX.Element {
  if (!pod.reason) {
    return (
      <>
        <Sentence text={`On ${pod.node}`} mentions={pod.node ? [nodeMention('On ', pod.node)] : []} />
        {pod.endsBy && <p class="quiet">{`${pod.isOverdue ? 'Overdue since' : 'Ends by'} ${localText(pod.endsBy)}`}</p>}
        {pod.evictAt && <p class="quiet">Eviction due {localText(pod.evictAt)}</p>}
      </>
    );
  }
  const outlook = outlookText(pod, localText);
  return (
    <>
      {outlook && (
        <p>{pod.startsBy ? <strong>{outlook}</strong> : <Sentence text={outlook} mentions={blockerMentions(pod)} />}</p>
      )}
      {pod.expectedStart && <p>{expectedStartText(pod, localText)}</p>}
      <Sentence text={withLocalTimes(pod.reason.message)} mentions={reasonMentions(pod)} />
      <p class="quiet">
        <Remedy pod={pod} most={2} />
      </p>
    </>
  );
}

function columnsOf(asOf: string): Column<PodStatus>[] {
  return [
    {
      title: 'Pod',
      class: 'name',
      cell: ({ namespace, name, app, user }) => (
        <>
          <PodLink pod={`${namespace}/${name}`}>{name}</PodLink>
          <p class="quiet">{`${namespace}/${app}, by ${user}`}</p>
        </>
      ),
    },
    {
      title: 'Queue and size',
      class: 'queue line',
      cell: ({ queue = '–', size, unmade }) => (
        <>
          {queue}
          <p class="quiet">{resourcesText(size)}</p>
          {unmade && <p class="quiet">{`for each of ${counted(unmade.pods, 'pod')}, yet to be made`}</p>}
        </>
      ),
    },
    {
      title: 'Age',
      class: 'number age',
      cell: ({ createdAt }) => <span title={localText(createdAt)}>{spanText(createdAt, asOf)}</span>,
    },
    {
      title: 'State',
      class: 'kind',
      cell: ({ reason, state }) => <span class={reason ? 'tag' : 'tag good'}>{reason?.kind ?? state}</span>,
    },
    { title: 'Where it runs, or why it waits', class: 'line', cell: (pod) => <Account pod={pod} /> },
  ];
}

export function PodPanel({ queues, pods }: { queues: readonly QueueStatus[]; pods: Pods }): JSX.Element {
  const view = useView();
  const { list, state, isSought, isWidened } = pods;
  const { data } = list;
  const reason = oneOf(REFUSAL_KINDS, view.reason) ?? '';
  const reasons = [...new Set(['', reason, ...(list.latest?.waiting ?? []).map((wait) => wait.reason)])].sort();
  const isFiltered = isSought || view.queue || reason;
  const none = state === 'all' ? 'No pod is running or waiting.' : `No pod is ${state}.`;

  return (
    <Panel
      id="pods"
      title={TITLES[state]}
      note={data?.total.toLocaleString('en').concat(isWidened ? ' in all partitions' : '')}
      source={list}
      controls={
        <>
          <Chips keys={['namespace', 'app', 'user', 'node']} />
          <Search label="Find by pod, application, user or node" name="search" />
          <StateMenu state={state} />
          <QueueMenu queues={queues} />
          <Menu
            label="Reason"
            options={reasons.map((each) => [each, each || 'All reasons'])}
            value={reason}
            onChange={(chosen) => go({ reason: chosen })}
          />
        </>
      }
    >
      {data && <Table columns={columnsOf(data.asOf)} rows={data.items} keyOf={({ uid }) => uid} />}
      <Pager list={data} none={isFiltered ? 'No pod matches.' : none} />
    </Panel>
  );
}
