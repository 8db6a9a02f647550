import { basename } from 'node:path';
import { Document, isMap, isScalar, visit } from 'yaml';
import { LIMITS } from '../limits.js';
import { parseConfig } from '../load.js';
import { ConfigError, printable, shown } from '../problem.js';
import { API_VERSION } from '../schema/config.js';

/** A key that was not carried over, or not whole. */
export interface Note {
  /** Given where the line alone would not say. */
  readonly file?: string;
  readonly line: number;
  readonly name: string;
  /** Absent for a key that holds other keys. */
  readonly value?: string;
  readonly why: string;
}

/** Something that bears on scheduling in the old system, and that the input did not hold. */
export interface Unseen {
  readonly name: string;
  /** What Bobbin does without it. */
  readonly effect: string;
}

/** What an import must say that is about no one key of its input. */
export interface Caveats {
  /** Each way in which reclaim, once it is on, would evict a pod that the old system spares. */
  readonly evictions?: readonly string[];
  readonly unseen?: readonly Unseen[];
}

export interface Imported extends Caveats {
  /** A config that passes validation. It ends with the notes and the caveats, as comments. */
  readonly yaml: string;
  readonly notes: readonly Note[];
  /** The notes as text, if they are too many for `yaml` to hold. */
  readonly overflow?: string;
}

/** A value that is written with a comment beside it. */
export class Remarked {
  constructor(
    readonly value: unknown,
    readonly remark: string,
  ) {}
}

/** Writes a config and its notes. Throws a ConfigError rather than give one that is not valid. */
export function writeConfig(
  command: string,
  files: readonly string[],
  config: object,
  notes: readonly Note[],
  caveats: Caveats = {},
): Imported {
  const names = files.map((file) => printable(basename(file))).join(', ');
  const body = `# Imported from ${names} by bobbin ${command}.\n${toYaml({ apiVersion: API_VERSION, ...config })}`;
  try {
    parseConfig(body, 'config');
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const causes = error.message.replace(/^config[:\d]*: /gm, '  ');
    throw new ConfigError(files.join(', '), `does not give a valid config:\n${causes}`);
  }
  const [list, rest] = [listed(notes), caveatsText(caveats)];
  const fits = notes.length === 0 || Buffer.byteLength(body + list) <= LIMITS.bytes / 2;
  return fits
    ? { yaml: body + list + rest, notes, ...caveats }
    : { yaml: body + rest, notes, overflow: list, ...caveats };
}

function toYaml(config: object): string {
  const document = new Document();
  const replacer = (_key: unknown, value: unknown): unknown => {
    if (!(value instanceof Remarked)) return value;
    return Object.assign(document.createNode(value.value), { comment: ` ${value.remark}` });
  };
  document.contents = document.createNode(config, replacer, { aliasDuplicateObjects: false });
  visit(document, {
    // Helm reads YAML 1.1, in which a queue named no or y would be a boolean.
    Scalar(_key, node) {
      if (typeof node.value === 'string' && /^(y|n|yes|no|on|off|[\d_]+)$/i.test(node.value))
        node.type = 'QUOTE_DOUBLE';
    },
    Seq(_key, node) {
      node.flow = node.items.every(isScalar);
    },
    Pair(_key, { key, value }) {
      if (isScalar(key) && isMap(value) && (key.value === 'capacity' || key.value === 'max'))
        value.flow = value.items.every((item) => isScalar(item.value));
    },
  });
  return document.toString({ lineWidth: 0 });
}

function listed(notes: readonly Note[]): string {
  if (notes.length === 0) return '\n# Each key of the input was carried over.\n';
  const headings = notes.map(({ file, line, name, value }) => {
    const typed = value === undefined ? '' : ` = ${shown(value.trim().replace(/\s+/g, ' ') || value.slice(0, 1))}`;
    return `${file ? `${basename(file)}, ` : ''}line ${line}: ${name}${typed}`;
  });
  const entries = notes.flatMap(({ why }, at) => [
    ...(headings[at] === headings[at - 1] ? [] : [headings[at]]),
    `    ${why}`,
  ]);
  return `\n# Not carried over, or not whole:\n${entries.map((entry = '') => `# ${printable(entry)}\n`).join('')}`;
}

function caveatsText({ evictions = [], unseen = [] }: Caveats): string {
  const sections = [
    [
      'Evictions: with reclaim.enabled and no observeOnly, these would be new:',
      ...evictions.map((each) => `- ${each}`),
    ],
    ['Not in the input, and so not carried over:', ...unseen.flatMap(({ name, effect }) => [name, `    ${effect}`])],
  ];
  return sections
    .filter((lines) => lines.length > 1)
    .map((lines) => `\n${lines.map((line) => `# ${printable(line)}\n`).join('')}`)
    .join('');
}
