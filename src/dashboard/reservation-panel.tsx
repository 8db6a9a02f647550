import type { JSX } from 'preact';
import { counted, firstOf, resourcesText } from '../telemetry/amount-text.js';
import { expectedStartText, outlookText } from '../telemetry/outlook-text.js';
import type { Page, ReservationStatus } from '../telemetry/status-documents.js';
import { queryOf, useView } from './address.js';
import { PodLink } from './links.js';
import { localText, spanText, withLocalTimes } from './local-time.js';
import { blockerMentions, reasonMentions, reservedMentions } from './mentions.js';
import { Pager, windowOf } from './paging.js';
import { Panel } from './panel.js';
import { usePolled } from './polling.js';
import { Sentence } from './sentence.js';
import { type TimeAxis, timeAxis } from './time-axis.js';

function percent(share: number): string {
  return `${share * 100}%`;
}

function Line({ of, axis, asOf }: { of: ReservationStatus; axis: TimeAxis; asOf: string }): JSX.Element {
  const { oldest, pods, size, nodes, nodeCount } = of;
  const { namespace, name, startsBy, reason } = oldest;
  const outlook = outlookText(oldest, localText);
  return (
    <li>
      <div>
        <PodLink pod={`${namespace}/${name}`} />
        {pods > 1 && ` and ${counted(pods - 1, 'more pod')}`}
        <p class="quiet">
          <Sentence
            text={`${oldest.queue}: ${resourcesText(size)} on ${firstOf(nodes, nodeCount)}`}
            mentions={reservedMentions(oldest, ' on ', nodes)}
          />
        </p>
      </div>
      <div>
        <div class="lane">
          <i
            class={startsBy ? 'reserved' : 'unpromised'}
            style={{ width: percent(startsBy ? axis.place(Date.parse(startsBy)) : 1) }}
          />
          {axis.ticks.map(({ time }) => (
            <b key={time} style={{ left: percent(axis.place(time)) }} />
          ))}
        </div>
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

function Timeline({ list: { asOf, items } }: { list: Page<ReservationStatus> }): JSX.Element {
  const starts = items.map(({ oldest }) => Date.parse(oldest.startsBy ?? asOf));
  const axis = timeAxis(Date.parse(asOf), Math.max(...starts));
  return (
    <div class="timeline">
      <div class="axis" aria-hidden>
        <div>
          now
          {axis.ticks.map(({ time, text }) => (
            <span key={time} style={{ left: percent(axis.place(time)) }}>
              {text}
            </span>
          ))}
        </div>
      </div>
      <ol>
        {items.map((each) => (
          <Line key={each.oldest.uid} of={each} axis={axis} asOf={asOf} />
        ))}
      </ol>
    </div>
  );
}

/** Each reservation as a bar from now to its promised start. */
export function ReservationPanel(): JSX.Element {
  const list = usePolled<Page<ReservationStatus>>(`reservations?${queryOf(windowOf(useView()))}`);
  const { data } = list;
  return (
    <Panel id="reservations" title="Reservations" note={data?.total.toLocaleString('en')} source={list}>
      {data && data.items.length > 0 && <Timeline list={data} />}
      <Pager list={data} none="No waiting pod has reserved room." />
    </Panel>
  );
}
