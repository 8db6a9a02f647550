import type { JSX } from 'preact';
import { counted, firstOf, resourcesText } from '../telemetry/amount-text.js';
import { expectedStartText, outlookText } from '../telemetry/outlook-text.js';
import type { Page, ReservationStatus } from '../telemetry/status-documents.js';
import { Link, PodLink } from './links.js';
import { localText, spanText, withLocalTimes } from './local-time.js';
import { blockerMentions, reasonMentions, reservedMentions } from './mentions.js';
import { Pager } from './paging.js';
import { Panel } from './panel.js';
import type { Polled } from './polling.js';
import { Sentence } from './sentence.js';
import type { TimeAxis } from './time-axis.js';
import { Lane, Timeline } from './timeline.js';

function Line({ of, axis, asOf }: { of: ReservationStatus; axis: TimeAxis; asOf: string }): JSX.Element {
  const { oldest, pods, size, nodes, nodeCount } = of;
  const { namespace, name, app, startsBy, reason } = oldest;
  const outlook = outlookText(oldest, localText);
  return (
    <li>
      <div>
        <PodLink pod={`${namespace}/${name}`} />
        {pods > 1 && (
          <>
            {' and '}
            <Link to={{ tab: 'pods', partition: undefined, namespace, app, state: 'waiting' }}>
              {counted(pods - 1, 'more pod')}
            </Link>
          </>
        )}
        <p class="quiet">
          <Sentence
            text={`${oldest.queue}: ${resourcesText(size)} on ${firstOf(nodes, nodeCount)}`}
            mentions={reservedMentions(oldest, ' on ', nodes)}
          />
        </p>
      </div>
      <div>
        <Lane
          axis={axis}
          bars={[
            {
              kind: startsBy ? 'reserved' : 'unpromised',
              from: axis.start,
              to: startsBy ? Date.parse(startsBy) : axis.end,
            },
          ]}
        />
        {startsBy ? (
          <p>
            <strong>{outlook}</strong>, in {spanText(asOf, startsBy)}
          </p>
        ) : (
          <p>
            No promised start:{' '}
            {outlook ? (
              <Sentence text={outlook.replace(/^B/, 'b')} mentions={blockerMentions(oldest)} />
            ) : (
              <Sentence text={withLocalTimes(reason?.message ?? '')} mentions={reasonMentions(oldest)} />
            )}
          </p>
        )}
        {oldest.expectedStart && <p class="quiet">{expectedStartText(oldest, localText)}</p>}
      </div>
    </li>
  );
}

/** Each reservation as a bar from now to its promised start. */
export function ReservationPanel({
  list,
  axis,
}: {
  list: Polled<Page<ReservationStatus>>;
  axis: TimeAxis;
}): JSX.Element {
  const { data } = list;
  return (
    <Panel id="reservations" title="Reservations" note={data?.total.toLocaleString('en')} source={list}>
      {data && data.items.length > 0 && (
        <Timeline axis={axis}>
          {data.items.map((each) => (
            <Line key={each.oldest.uid} of={each} axis={axis} asOf={data.asOf} />
          ))}
        </Timeline>
      )}
      <Pager list={data} none="No waiting pod has reserved room." />
    </Panel>
  );
}
