import type { JSX } from 'preact';
import { OUTCOMES, type RecordList, type RecordStatus } from '../telemetry/record-documents.js';
import { endedPodsText, hoursText, podCountsText, runText, waitText } from '../telemetry/record-text.js';
import type { QueueStatus } from '../telemetry/status-documents.js';
import { go, oneOf, queryOf, useView } from './address.js';
import { wrapping } from './app-columns.js';
import { Menu, Search } from './controls.js';
import { Chips, QueueMenu } from './filters.js';
import { Link } from './links.js';
import { localText, spanText } from './local-time.js';
import { endMentions } from './mentions.js';
import { Pager, windowOf } from './paging.js';
import { Panel } from './panel.js';
import { usePolled } from './polling.js';
import { Sentence } from './sentence.js';
import { type Column, Table } from './table.js';

function Account({ record }: { record: RecordStatus }): JSX.Element {
  const { namespace, cause, lastFailure, evictions } = record;
  return (
    <>
      <p>{podCountsText(record)}</p>
      {cause && <p class="quiet">{cause}</p>}
      {[...(lastFailure ? [lastFailure] : []), ...evictions.slice(-1)].map((ended) => (
        <p key={ended.outcome} class="quiet">
          <Sentence
            text={endedPodsText(ended, localText)}
            mentions={[{ after: '', name: ended.pod, to: { pod: `${namespace}/${ended.pod}` } }, ...endMentions(ended)]}
          />
        </p>
      ))}
    </>
  );
}

function columnsAt(asOf: string): Column<RecordStatus>[] {
  return [
    {
      title: 'Application',
      class: 'text',
      cell: ({ name, namespace }) => (
        <>
          {wrapping(name)}
          <p class="quiet">{namespace}</p>
        </>
      ),
    },
    {
      title: 'Outcome',
      class: 'tags',
      cell: ({ outcome }) => (
        <span class={outcome === 'failed' || outcome === 'evicted' ? 'tag bad' : 'tag'}>{outcome}</span>
      ),
    },
    { title: 'Queue', class: 'text', cell: ({ queue }) => wrapping(queue) },
    { title: 'User', class: 'text', cell: ({ user }) => <Link to={{ user }}>{wrapping(user)}</Link> },
    { title: 'Waited', class: 'number', cell: waitText },
    { title: 'Ran', class: 'number', cell: runText },
    {
      title: 'Ended',
      class: 'number',
      cell: ({ endedAt }) => <span title={localText(endedAt)}>{spanText(endedAt, asOf)} ago</span>,
    },
    { title: 'Hours held', class: 'text', cell: hoursText },
    { title: 'Pods', class: 'text line account', cell: (record) => <Account record={record} /> },
  ];
}

/** The applications that have finished, the latest first. */
export function RecordPanel({ queues }: { queues: readonly QueueStatus[] }): JSX.Element {
  const view = useView();
  const { search, queue, namespace, user } = view;
  const outcome = oneOf(OUTCOMES, view.outcome);
  const filters = { search, queue, namespace, user, outcome };
  const list = usePolled<RecordList>(`records?${queryOf({ ...filters, ...windowOf(view) })}`);
  const { items = [], asOf = '', total } = list.data ?? {};
  const isFiltered = Object.values(filters).some(Boolean);
  return (
    <Panel
      id="records"
      title="Finished applications"
      note={total?.toLocaleString('en')}
      source={list}
      controls={
        <>
          <Chips keys={['namespace', 'user']} />
          <Search label="Find by application, queue or user" name="search" />
          <Menu
            label="Outcome"
            options={[['', 'All outcomes'], ...OUTCOMES.map((each) => [each, `Only ${each}`] as const)]}
            value={outcome ?? ''}
            onChange={(chosen) => go({ outcome: chosen })}
          />
          <QueueMenu queues={queues} />
        </>
      }
    >
      <Table
        columns={columnsAt(asOf)}
        rows={items}
        keyOf={(row) => [row.namespace, row.name, row.createdAt].join('\0')}
      />
      <Pager list={list.data} none={isFiltered ? 'No finished application matches.' : 'No application has finished.'} />
    </Panel>
  );
}
