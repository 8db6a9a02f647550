import { z } from 'zod';
import { LIMITS } from '../limits.js';
import { nearest, suggest } from '../nearest.js';
import { type Path, type Problem, shown } from '../problem.js';

export interface SchemaProblem extends Problem {
  /** The key that a misspelt one stands for. */
  readonly meant?: string;
}

/** What YARN, YuniKorn, Volcano and Kueue call these keys. */
const ALSO_CALLED = new Map([
  ['children', 'queues'],
  ['guarantee', 'capacity'],
  ['guaranteed', 'capacity'],
  ['deserved', 'capacity'],
  ['nominalquota', 'capacity'],
  ['min', 'capacity'],
  ['maximum', 'max'],
  ['maxcapacity', 'max'],
  ['maximumcapacity', 'max'],
  ['capability', 'max'],
  ['limit', 'max'],
  ['maxapplications', 'maxRunningApps'],
  ['orderingpolicy', 'policy'],
  ['placementrules', 'placement'],
  ['preemption', 'reclaim'],
  ['reclaimable', 'preemptible'],
]);
const KINDS: Readonly<Record<string, string>> = { object: 'a map of keys', record: 'a map', array: 'a list' };

const STOPPED = 'a file this large is not checked past its first fault';

/**
 * Parses with messages in the words of the file, each at the key that it concerns. A fault costs kilobytes, so only a
 * small file is searched for all of them.
 */
export function readWith<T>(schema: z.ZodType<T>, input: unknown): { value?: T; problems: SchemaProblem[] } {
  try {
    // zod honours `abortEarly`, but leaves it out of its types.
    const options = { reportInput: true, error: knownKeys, abortEarly: sizeOf(input) > LIMITS.fullyChecked };
    const result = schema.safeParse(input, options);
    if (result.success) return { value: result.data, problems: [] };
    const { issues } = result.error;
    if (!options.abortEarly) return { problems: issues.flatMap((issue) => explain(issue, [])) };
    const first = issues.slice(0, 1).flatMap((issue) => explain(issue, []));
    return { problems: [...first, { path: first.at(-1)?.path ?? [], cause: STOPPED }] };
  } catch (error) {
    // zod passes issues up as arguments, and a hundred thousand of them overflow the stack.
    if (!(error instanceof RangeError)) throw error;
    return { problems: [{ path: [], cause: 'the file has too many faults to list' }] };
  }
}

function sizeOf(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 1;
  return Object.values(value).reduce((size: number, each) => size + sizeOf(each), 1);
}

/** A finished issue has lost its schema, so the valid keys travel in its message. */
function knownKeys(issue: z.core.$ZodRawIssue): string | undefined {
  return issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject
    ? Object.keys(issue.inst.shape).join()
    : undefined;
}

function explain(issue: z.core.$ZodIssue, base: Path): SchemaProblem[] {
  const path = [...base, ...issue.path];
  const about = (cause: string): SchemaProblem[] => [{ path, cause: `${nameOf(path)}: ${cause}` }];
  if (issue.code === 'unrecognized_keys')
    return issue.keys.map((key) => unknownKey(key, issue.message.split(','), path));
  if (issue.code === 'invalid_key') return about(issue.issues[0]?.message ?? issue.message);
  if (issue.code === 'invalid_union') {
    // The form that the user meant is the one whose shape holds deepest.
    const meant = issue.errors.reduce((best, issues) => (firstMisfit(issues) > firstMisfit(best) ? issues : best));
    return meant.flatMap((inner) => explain(inner, path));
  }
  if (issue.code !== 'invalid_type' && issue.code !== 'invalid_value') return about(issue.message);
  const choices = issue.code === 'invalid_value' ? issue.values.map(String) : [];
  const expected = issue.code === 'invalid_type' ? (KINDS[issue.expected] ?? issue.expected) : choices.join(' or ');
  const input: unknown = issue.input;
  if (input === undefined) return about(`is required; expected ${expected}`);
  if (input === null) return about(`has no value; expected ${expected}`);
  if (choices.length > 1 && typeof input === 'string')
    return about(`unknown value ${shown(input)}; ${suggest(input, choices)}`);
  return about(`expected ${expected}, found ${shown(input)}`);
}

function firstMisfit(issues: readonly z.core.$ZodIssue[]): number {
  return issues.reduce(
    (depth, { code, path }) => (code === 'invalid_type' ? Math.min(depth, path.length) : depth),
    Infinity,
  );
}

function unknownKey(key: string, known: string[], parent: Path): SchemaProblem {
  const synonym = ALSO_CALLED.get(key.toLowerCase().replace(/[-_]/g, ''));
  const meant = synonym && known.includes(synonym) ? synonym : nearest(key, known);
  const hint = /^\w+:\S/.test(key) ? 'put a space after the colon' : suggest(key, known, meant);
  return { path: [...parent, key], cause: `unknown key ${shown(key)}; ${hint}`, meant };
}

/** The keys since the last list: the line says which item it is. */
function nameOf(path: Path): string {
  const keys = path.slice(path.findLastIndex((key) => typeof key === 'number') + 1);
  if (keys.length > 0) return keys.join('.');
  return path.length > 0 ? `an item of ${String(path.findLast((key) => typeof key === 'string'))}` : 'the file';
}
