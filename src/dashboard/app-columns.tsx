import type { ComponentChildren, JSX } from 'preact';
import { amountText, firstOf, inReadingOrder } from '../telemetry/amount-text.js';
import type { AppSort } from '../telemetry/app-lists.js';
import { failingText, gangsText } from '../telemetry/app-text.js';
import type { AppStatus, Holding, UserStatus } from '../telemetry/status-documents.js';
import type { View } from './address.js';
import { Count, Link } from './links.js';
import { localText, spanText } from './local-time.js';
import { theRest } from './mentions.js';
import { Sentence } from './sentence.js';
import type { Column } from './table.js';

export type AppColumn<Row> = Column<Row> & { readonly key?: AppSort };

const NAMED_QUEUES = 3;

/** A name that wraps after its dots and slashes rather than within a word. */
export function wrapping(name: string | undefined): ComponentChildren {
  return name?.split(/(?<=[./])/).map((word) => [word, <wbr />]);
}

function Amounts({ amounts }: { amounts: Holding['allocated'] }): JSX.Element {
  const names = inReadingOrder(Object.keys(amounts)).filter((name) => name !== 'pods');
  return (
    <>
      {names.map((name) => (
        <p key={name}>
          <span class="quiet">{name}</span> {amountText(name, amounts[name] ?? 0)}
        </p>
      ))}
    </>
  );
}

/** `podsOf` is the filter that finds a row's pods. */
function holdingColumns<Row extends Holding>(asOf: string, podsOf: (row: Row) => View): AppColumn<Row>[] {
  const count = (title: string, state: 'running' | 'waiting'): AppColumn<Row> => ({
    title,
    key: state,
    class: 'number',
    cell: (row) => <Count count={row[`${state}Pods`]} to={{ tab: 'pods', ...podsOf(row), state }} />,
  });
  const amounts = (title: string, key: 'allocated' | 'opportunistic' | 'pending'): AppColumn<Row> => ({
    title,
    key,
    class: 'amounts',
    cell: (row) => <Amounts amounts={row[key]} />,
  });
  return [
    count('Running', 'running'),
    count('Waiting', 'waiting'),
    amounts('Allocated', 'allocated'),
    amounts('Opportunistic', 'opportunistic'),
    amounts('Pending', 'pending'),
    {
      title: 'Age',
      key: 'age',
      class: 'number',
      cell: ({ createdAt }) => <span title={localText(createdAt)}>{spanText(createdAt, asOf)}</span>,
    },
    {
      title: 'Starts by',
      key: 'startsBy',
      cell: ({ startsBy }) => startsBy && localText(startsBy),
    },
  ];
}

export function appColumns(asOf: string): AppColumn<AppStatus>[] {
  const podsOf = ({ namespace, name, queue }: AppStatus): View => ({ namespace, app: name, queue });
  return [
    {
      title: 'Application',
      key: 'name',
      class: 'text',
      cell: (app) => (
        <>
          <Link to={{ tab: 'pods', ...podsOf(app) }}>{app.name}</Link>
          <p class="quiet">{app.namespace}</p>
        </>
      ),
    },
    { title: 'Queue', key: 'queue', class: 'text', cell: ({ queue }) => wrapping(queue) },
    { title: 'User', key: 'user', class: 'text', cell: ({ user }) => <Link to={{ user }}>{wrapping(user)}</Link> },
    ...holdingColumns(asOf, podsOf),
    {
      title: 'Gang and reason',
      class: 'tags',
      cell: ({ gang, failing, reason }) => (
        <>
          {gang && (
            <span class={['healing', 'failing'].includes(gang.state) ? 'tag bad' : 'tag'}>{gangsText(gang)}</span>
          )}
          {failing && (
            <span class="tag bad" title={failing.message}>
              {failingText(failing)}
            </span>
          )}
          {reason && <span class="tag">{reason}</span>}
        </>
      ),
    },
  ];
}

export function userColumns(asOf: string, { queue, namespace }: View): AppColumn<UserStatus>[] {
  return [
    { title: 'User', key: 'user', class: 'text', cell: ({ user }) => user },
    {
      title: 'Queues',
      class: 'text line',
      cell: ({ queues, user }) => (
        <Sentence
          text={firstOf(queues.slice(0, NAMED_QUEUES), queues.length)}
          mentions={[theRest({ by: undefined, user })]}
        />
      ),
    },
    {
      title: 'Applications',
      class: 'number',
      cell: ({ apps, user }) => <Count count={apps} to={{ by: undefined, user }} />,
    },
    ...holdingColumns<UserStatus>(asOf, ({ user }) => ({ user, queue, namespace })),
  ];
}
