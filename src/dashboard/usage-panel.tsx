import type { JSX } from 'preact';
import type { List, QueueStatus } from '../telemetry/status-documents.js';
import type { UsageReport } from '../telemetry/usage-documents.js';
import { periodText, usageNotes } from '../telemetry/usage-text.js';
import { go, oneOf, queryOf, useView } from './address.js';
import { Menu, Segments } from './controls.js';
import { Chips, QueueMenu } from './filters.js';
import { localText } from './local-time.js';
import { titled } from './node-drawing.js';
import { Pager } from './paging.js';
import { Panel } from './panel.js';
import { usePolled } from './polling.js';
import { measuresOf, measureTitle } from './usage-measures.js';
import { daysOf, PERIODS } from './usage-periods.js';
import { UsageTable } from './usage-table.js';

const KEYS = ['queue', 'user', 'partition', 'namespace', 'day'] as const;

/** A report sums up to two months of rows, and hours change slowly. */
const INTERVAL_MS = 10_000;

interface Props {
  readonly queues: List<QueueStatus>;
  readonly partition: string | undefined;
}

/** The hours that pods have held, as `bobbin usage` reports them. */
export function UsagePanel({ queues, partition }: Props): JSX.Element {
  const view = useView();
  const { queue, namespace, user } = view;
  const keys = KEYS.filter((key) => key !== 'namespace' || queues.namespace === undefined);
  const by = oneOf(keys, view.by) ?? 'queue';
  const [period] = PERIODS.find(([name]) => name === view.period) ?? PERIODS[0];
  const query = queryOf({ by, queue, namespace, user, partition, ...daysOf(period, Date.parse(queues.asOf)) });
  const report = usePolled<UsageReport>(`usage?${query}`, INTERVAL_MS);
  const { data } = report;
  const measures = data && measuresOf(data, view.sort);
  const covered = data ? periodText(data, localText) : '';

  return (
    <Panel
      id="usage"
      title="Usage"
      source={report}
      controls={
        <>
          <Chips keys={['namespace', 'user']} />
          <QueueMenu queues={queues.items} />
          <Menu label="Period" options={PERIODS} value={period} onChange={(chosen) => go({ period: chosen })} />
          {measures && (
            <Menu
              label="Measure"
              options={measures.all.map(([name]) => [name, measureTitle(name)])}
              value={measures.chosen[0]}
              onChange={(sort) => go({ sort })}
            />
          )}
          <Segments
            label="Grouping"
            options={keys.map((key) => [key, titled(key)])}
            value={by}
            onChange={(chosen) => go({ by: chosen })}
          />
        </>
      }
    >
      {measures && <UsageTable report={data} measures={measures} />}
      <Pager list={data && { total: data.items.length }} none={`No use ${covered}.`} />
      {data && (
        <p class="quiet">
          {data.items.length > 0 && `Hours held ${covered}. Days are those of UTC. `}
          {usageNotes(data).join(' ')}
        </p>
      )}
    </Panel>
  );
}
