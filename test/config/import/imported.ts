import { readFileSync } from 'node:fs';
import { parse, stringify } from 'yaml';
import { parseConfig } from '../../../src/config/load.js';

export const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');

/** One file of these documents. */
export const file = (...documents) => [
  { file: 'in.yaml', text: documents.map((each) => stringify(each)).join('---\n') },
];

/** The config as written, its queues by path, and its notes as `key: why`. It throws unless the whole text is valid. */
export function opened({ yaml, notes }: any) {
  const { warnings } = parseConfig(yaml, 'out.yaml');
  const config = parse(yaml);
  const queues: Record<string, any> = {};
  const visit = (list, above) => {
    for (const { name, queues: children = [], ...keys } of list) {
      queues[above + name] = keys;
      visit(children, `${above}${name}.`);
    }
  };
  visit(config.queues, '');
  const unseen = yaml.split('# Not in the input')[1] ?? '';
  return { unseen, config, queues, warnings, notes: notes.map(({ name, why }) => `${name}: ${why}`) };
}
