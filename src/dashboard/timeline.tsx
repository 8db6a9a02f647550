import type { ComponentChildren, JSX } from 'preact';
import type { TimeAxis } from './time-axis.js';

export interface Bar {
  /** The class that colours it. */
  readonly kind: string;
  readonly from: number;
  readonly to: number;
}

function percent(share: number): string {
  return `${share * 100}%`;
}

/** Bars between two times. Those that lie wholly outside the axis are left out. */
export function Lane({ axis, bars }: { axis: TimeAxis; bars: readonly Bar[] }): JSX.Element {
  const { place, ticks, start, end } = axis;
  return (
    <div class="lane">
      {bars
        .filter(({ from, to }) => from < end && to >= start)
        .map(({ kind, from, to }, at) => (
          <i key={at} class={kind} style={{ left: percent(place(from)), width: percent(place(to) - place(from)) }} />
        ))}
      {ticks.map(({ time }) => (
        <b key={time} style={{ left: percent(place(time)) }} />
      ))}
    </div>
  );
}

/** The axis, above list items that each have a lane. */
export function Timeline({ axis, children }: { axis: TimeAxis; children: ComponentChildren }): JSX.Element {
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
      <ol>{children}</ol>
    </div>
  );
}
