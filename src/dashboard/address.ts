// All that decides what the page shows is in the address's fragment, so that it can be copied, reloaded and gone back to.
import { createContext } from 'preact';
import { useContext, useLayoutEffect, useState } from 'preact/hooks';

const LASTING = ['partition', 'resource'] as const;
const LIST = [
  'search',
  'queue',
  'namespace',
  'app',
  'user',
  'node',
  'state',
  'reason',
  'outcome',
  'period',
  'by',
  'sort',
  'reverse',
] as const;
const MAP = ['findNode', 'measure', 'order', 'level', 'selected', 'window', 'reservedFor'] as const;
const KEYS = ['tab', ...LASTING, ...LIST, 'page', 'findQueue', ...MAP, 'pod'] as const;

export type Key = (typeof KEYS)[number];

/** As it was typed or pasted: any value may be nonsense. */
export type View = Readonly<Partial<Record<Key, string>>>;

export const Address = createContext<View>({});

export function useView(): View {
  return useContext(Address);
}

function currentView(): View {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(KEYS.flatMap((key) => (given.has(key) ? [[key, given.get(key) ?? '']] : [])));
}

/** The view in the address bar, from moment to moment. */
export function useAddressBar(): View {
  const [view, setView] = useState(currentView);
  useLayoutEffect(() => {
    const follow = (): void => setView(currentView());
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return view;
}

/** Naming a tab opens it afresh, with no filter but those in the change. A changed list starts at its first page. */
function changed(view: View, change: View): View {
  if ('tab' in change) return { ...Object.fromEntries(LASTING.map((key) => [key, view[key]])), ...change };
  const changesList = [...LASTING, ...LIST].some((key) => key in change);
  return { ...view, ...(changesList && { page: undefined }), ...change };
}

/** A query string of the values that are set. Only the default partition has an empty name. */
export function queryOf(values: Readonly<Record<string, string | undefined>>): string {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(values)) {
    if (value || (value === '' && key === 'partition')) query.set(key, value);
  }
  return query.toString();
}

export function hrefOf(view: View, change: View): string {
  const next = changed(view, change);
  return `#${queryOf(Object.fromEntries(KEYS.map((key) => [key, next[key]])))}`;
}

/** Successive changes of one `run`, such as the keystrokes of a search, are one step for the Back button. */
export function go(change: View, run?: Key): void {
  const view = currentView();
  const href = hrefOf(view, change);
  if (href === hrefOf(view, {})) return;
  history[run && history.state === run ? 'replaceState' : 'pushState'](run, '', href);
  dispatchEvent(new HashChangeEvent('hashchange'));
}

export function oneOf<Value extends string>(values: readonly Value[], given: string | undefined): Value | undefined {
  return values.find((value) => value === given);
}
