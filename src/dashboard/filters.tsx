import type { JSX } from 'preact';
import type { QueueStatus } from '../telemetry/status-documents.js';
import { go, type Key, useView } from './address.js';
import { Menu } from './controls.js';
import { Link } from './links.js';

export const STATES = ['waiting', 'running', 'all'] as const;

export function QueueMenu({ queues }: { queues: readonly QueueStatus[] }): JSX.Element {
  const { queue = '' } = useView();
  const paths = [...new Set(['', ...queues.map(({ path }) => path).filter((path) => path !== 'root'), queue])];
  return (
    <Menu
      label="Queue"
      options={paths.map((path) => [path, path || 'All queues'])}
      value={queue}
      onChange={(path) => go({ queue: path })}
    />
  );
}

export function StateMenu({ state }: { state: (typeof STATES)[number] }): JSX.Element {
  return (
    <Menu
      label="State"
      options={[
        ['waiting', 'Waiting'],
        ['running', 'Running'],
        ['all', 'All states'],
      ]}
      value={state}
      onChange={(chosen) => go({ state: chosen })}
    />
  );
}

function wordsOf(key: Key): string {
  return key.replace(/[A-Z]/g, ' $&').toLowerCase();
}

/** The filters that a link has set and no menu shows. Each can be taken off. */
export function Chips({ keys }: { keys: readonly Key[] }): JSX.Element {
  const view = useView();
  return (
    <>
      {keys
        .filter((key) => view[key])
        .map((key) => (
          <span key={key} class="chip">
            {wordsOf(key)}: {view[key]}
            <Link to={{ [key]: undefined }} aria-label={`Remove the ${wordsOf(key)} filter`}>
              ×
            </Link>
          </span>
        ))}
    </>
  );
}
