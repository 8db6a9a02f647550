import type { ComponentChildren, JSX } from 'preact';
import type { Polled } from './polling.js';

interface Props {
  readonly id: string;
  readonly title: string;
  readonly note?: string;
  readonly controls?: ComponentChildren;
  readonly source: Polled<unknown>;
  readonly children: ComponentChildren;
}

const TAGS = { loading: 'Loading…', stale: 'Stale', failed: 'Not current', live: undefined };

/** A titled part of the page, which says when its content is not the current answer. */
export function Panel({ id, title, note, controls, source, children }: Props): JSX.Element {
  const { data, state, failure } = source;
  // An outage is the whole page's to report, but what a panel asked for may be refused.
  const isRefused = failure?.status === 400;
  return (
    <section class={`${id} ${state}`} tabIndex={-1} aria-labelledby={id} aria-busy={state === 'loading'}>
      <header>
        <h2>
          <span id={id}>{title}</span>
          {note && !isRefused && state !== 'loading' && <small>{note}</small>}
          {TAGS[state] && <span class="tag">{TAGS[state]}</span>}
        </h2>
        {controls}
      </header>
      {failure && (isRefused || !data) ? <p class="empty">{failure.message}.</p> : children}
    </section>
  );
}
