import type { ComponentChildren, JSX } from 'preact';
import { Link } from './links.js';
import type { Mention } from './mentions.js';

/** Where the mention's name begins and ends in the text. */
function spanOf(text: string, { after, name }: Mention): [number, number] | undefined {
  const found = typeof name === 'string' ? name : name.exec(text)?.[0];
  const at = found === undefined ? -1 : text.indexOf(after + found);
  return found && at >= 0 ? [at + after.length, at + after.length + found.length] : undefined;
}

/** Text whose names are links. The mentions are in its order, and one that it lacks is passed over. */
export function Sentence({ text, mentions }: { text: string; mentions: readonly Mention[] }): JSX.Element {
  const parts: ComponentChildren[] = [];
  let rest = text;
  for (const mention of mentions) {
    const [start, end] = spanOf(rest, mention) ?? [];
    if (end === undefined) continue;
    parts.push(rest.slice(0, start), <Link to={mention.to}>{rest.slice(start, end)}</Link>);
    rest = rest.slice(end);
  }
  return <>{[...parts, rest]}</>;
}
