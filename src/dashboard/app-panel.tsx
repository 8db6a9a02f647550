import type { JSX } from 'preact';
import { APP_SORTS, type AppSort, USER_SORTS } from '../telemetry/app-lists.js';
import type { AppStatus, Page, QueueStatus, UserStatus } from '../telemetry/status-documents.js';
import { go, oneOf, queryOf, useView } from './address.js';
import { type AppColumn, appColumns, userColumns } from './app-columns.js';
import { Menu, Search, Segments } from './controls.js';
import { Chips, QueueMenu, StateMenu, STATES } from './filters.js';
import { Pager, windowOf } from './paging.js';
import { Panel } from './panel.js';
import { usePolled } from './polling.js';
import { type Column, Table } from './table.js';

const ASCENDING: readonly AppSort[] = ['startsBy', 'user', 'name', 'queue'];

/** A column's title sorts by it, and then the other way. */
function sortable<Row>(columns: readonly AppColumn<Row>[], sort: AppSort, isReversed: boolean): Column<Row>[] {
  const order = ASCENDING.includes(sort) === isReversed ? 'descending' : 'ascending';
  return columns.map(({ key, ...column }) => {
    const to = { sort: key, reverse: key === sort && !isReversed ? 'true' : undefined };
    return { ...column, sort: key && { to, order: key === sort ? order : undefined } };
  });
}

function ofUsers(items: readonly (AppStatus | UserStatus)[]): UserStatus[] {
  return items.filter((item) => 'apps' in item);
}

function ofApps(items: readonly (AppStatus | UserStatus)[]): AppStatus[] {
  return items.filter((item) => 'name' in item);
}

interface Props {
  readonly queues: readonly QueueStatus[];
  readonly partition: string | undefined;
  readonly resource: string;
}

/** Who holds the room and who waits for it, by application or by user. */
export function AppPanel({ queues, partition, resource }: Props): JSX.Element {
  const view = useView();
  const { search, queue, namespace, user } = view;
  const isByUser = view.by === 'user';
  const sorts: readonly AppSort[] = isByUser ? USER_SORTS : APP_SORTS;
  const sort = oneOf(sorts, view.sort) ?? 'allocated';
  const isReversed = view.reverse === 'true';
  const state = oneOf(STATES, view.state) ?? 'all';
  const filters = { search, queue, namespace, user, state, partition };
  const query = queryOf({ ...filters, sort, resource, reverse: String(isReversed), ...windowOf(view) });
  // Until the answer to a change of grouping comes, the items are of the other kind.
  const list = usePolled<Page<AppStatus | UserStatus>>(`${isByUser ? 'users' : 'apps'}?${query}`);
  const { items = [], asOf = '', total } = list.data ?? {};
  const isFiltered = search || queue || namespace || user || state !== 'all' || partition !== undefined;

  return (
    <Panel
      id="apps"
      title="Applications"
      note={total?.toLocaleString('en').concat(isByUser ? ` user${total === 1 ? '' : 's'}` : '')}
      source={list}
      controls={
        <>
          <Chips keys={['namespace', 'user']} />
          <Search label="Find by application, queue or user" name="search" />
          <StateMenu state={state} />
          <QueueMenu queues={queues} />
          <Menu
            label="Order"
            options={sorts.map((each) => [each, each === 'startsBy' ? 'By start' : `By ${each}`])}
            value={sort}
            onChange={(chosen) => go({ sort: chosen, reverse: undefined })}
          />
          <Segments
            label="Grouping"
            options={[
              ['', 'Each'],
              ['user', 'By user'],
            ]}
            value={isByUser ? 'user' : ''}
            onChange={(by) => go({ by })}
          />
        </>
      }
    >
      {isByUser ? (
        <Table
          columns={sortable(userColumns(asOf, view), sort, isReversed)}
          rows={ofUsers(items)}
          keyOf={(row) => row.user}
        />
      ) : (
        <Table
          columns={sortable(appColumns(asOf), sort, isReversed)}
          rows={ofApps(items)}
          keyOf={(row) => [row.namespace, row.name, row.queue].join('\0')}
        />
      )}
      <Pager list={list.data} none={isFiltered ? 'No application matches.' : 'No application is running or waiting.'} />
    </Panel>
  );
}
