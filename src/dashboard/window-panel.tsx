import type { JSX } from 'preact';
import { counted, firstOf } from '../telemetry/amount-text.js';
import { durationText } from '../telemetry/refusal-phrases.js';
import type { List, WindowStatus } from '../telemetry/status-documents.js';
import { Legend } from './controls.js';
import { Link } from './links.js';
import { localText, spanText } from './local-time.js';
import { podMentions, theRest } from './mentions.js';
import { Panel } from './panel.js';
import type { Polled } from './polling.js';
import { Sentence } from './sentence.js';
import type { TimeAxis } from './time-axis.js';
import { type Bar, Lane, Timeline } from './timeline.js';

const NAMED_PODS = 10;
/** More occurrences than this would run together in a lane. */
const MOST_DRAWN = 200;

const TAGS = { upcoming: 'tag', draining: 'tag warn', active: 'tag bad', over: 'tag' };

const LEGEND = [
  ['draining', 'Draining'],
  ['closing', 'Closed'],
  ['booked', 'Booked for a queue'],
] as const;

/** The drain and the window itself, for each occurrence on the axis. */
function barsOf(window: WindowStatus, axis: TimeAxis): Bar[] {
  const [drainsFrom, start, end] = [Date.parse(window.drainsFrom), Date.parse(window.start), Date.parse(window.end)];
  const every = (window.every ?? 0) * 1000;
  const count = every ? Math.min(MOST_DRAWN, Math.ceil((axis.end - drainsFrom) / every)) : 1;
  const shifts = Array.from({ length: Math.max(0, count) }, (_, index) => index * every);
  const bars = (kind: string, from: number, to: number): Bar[] =>
    shifts.map((shift) => ({ kind, from: from + shift, to: to + shift }));
  return [
    ...(drainsFrom < start ? bars('draining', drainsFrom, start) : []),
    ...bars(window.queue === undefined ? 'closing' : 'booked', start, end),
  ];
}

function When({
  window: { state, start, end, drainsFrom },
  asOf,
}: {
  window: WindowStatus;
  asOf: string;
}): JSX.Element {
  if (state === 'over') return <p class="quiet">Ended {localText(end)}</p>;
  if (state === 'active')
    return (
      <p>
        <strong>Until {localText(end)}</strong>, in {spanText(asOf, end)}
      </p>
    );
  return (
    <p>
      <strong>From {localText(start)}</strong>, in {spanText(asOf, start)}, for{' '}
      {durationText(Date.parse(end) - Date.parse(start))}
      {state === 'upcoming' && drainsFrom !== start && <span class="quiet">; drains from {localText(drainsFrom)}</span>}
    </p>
  );
}

function Line({ window, axis, asOf }: { window: WindowStatus; axis: TimeAxis; asOf: string }): JSX.Element {
  const { name, state, queue, every, nodeCount, outstaying, outstayingPods } = window;
  const nodes = { tab: 'nodes', partition: undefined, window: name };
  const named = outstayingPods.slice(0, NAMED_PODS);
  return (
    <li>
      <div>
        {name} <span class={TAGS[state]}>{state}</span>
        <p class="quiet">
          {queue === undefined ? 'Closes ' : 'Books '}
          <Link to={nodes}>{counted(nodeCount, 'node')}</Link>
          {queue !== undefined && ` for ${queue}`}
          {every !== undefined && `, every ${durationText(every * 1000)}`}
        </p>
      </div>
      <div>
        <Lane axis={axis} bars={barsOf(window, axis)} />
        <When window={window} asOf={asOf} />
        {outstaying > 0 && (
          <p>
            {counted(outstaying, 'pod')} {outstaying === 1 ? 'outstays' : 'outstay'} it
            {named.length > 0 && (
              <Sentence text={`: ${firstOf(named, outstaying)}`} mentions={[...podMentions(named), theRest(nodes)]} />
            )}
          </p>
        )}
      </div>
    </li>
  );
}

/** The soonest first, and those that are over last. Nothing if no window is configured. */
export function WindowPanel({ list, axis }: { list: Polled<List<WindowStatus>>; axis: TimeAxis }): JSX.Element | null {
  const { items = [], asOf = '' } = list.data ?? {};
  if (items.length === 0) return null;
  const windows = items.toSorted(
    (a, b) => Number(a.state === 'over') - Number(b.state === 'over') || Date.parse(a.start) - Date.parse(b.start),
  );
  return (
    <Panel id="windows" title="Windows" note={String(items.length)} source={list}>
      <Timeline axis={axis}>
        {windows.map((window) => (
          <Line key={window.name} window={window} axis={axis} asOf={asOf} />
        ))}
      </Timeline>
      <Legend entries={LEGEND} />
    </Panel>
  );
}
