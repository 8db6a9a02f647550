import type { WindowBlock } from '../core/values/refusal.js';
import { counted } from './amount-text.js';
import { timeText } from './refusal-phrases.js';

const STAYS = {
  'time-limit': 'its time limit and termination grace would not end',
  estimate: 'it has no time limit, and is not expected to end',
  service: 'as a service it would not end',
};

export function windowText(r: WindowBlock): string {
  const nodes = `${counted(r.nodes, 'node')} that it ${r.isReserved ? 'has reserved' : 'could use'}`;
  const what = r.bookedFor === undefined ? `closes ${nodes}` : `books ${nodes} for queue ${r.bookedFor}`;
  const when = `${r.stay ? `from ${timeText(r.start)} ` : ''}until ${timeText(r.end)}`;
  const why = r.stay ? `, and ${STAYS[r.stay]} ${r.isEndless ? 'between two of its occurrences' : 'by the start'}` : '';
  const rest = r.others ? `; it cannot start on the other ${counted(r.others, 'node')} now` : '';
  return `window ${r.window} ${what} ${when}${why}${rest}`;
}

export function windowRemedy({ window, stay, isEndless }: WindowBlock): string {
  const shorter =
    stay === 'time-limit' ? 'lower its time limit' : stay === 'estimate' ? 'give it a short time limit' : '';
  if (isEndless) return `${shorter || 'run it on other nodes'}, or change window ${window} so that it leaves more time`;
  return `wait for window ${window} to end${shorter && `, or ${shorter} so that it ends before the start`}`;
}
