import { gunzipSync } from 'node:zlib';
import { exceeds } from '../../config/limits.js';
import { ConfigError, type Located, shown } from '../../config/problem.js';
import { cleanText, readBytes, tooLarge } from '../../config/text-file.js';
import { formatDuration } from '../../core/values/duration.js';
import { SIMULATION_LIMITS } from '../limits.js';

/** The fields of a line that a replay needs. Times are milliseconds, and a negative value is unknown. */
export interface SwfRecord {
  readonly number: number;
  readonly submitted: number;
  readonly ran: number;
  /** Those asked for, or else those allocated. */
  readonly processors: number;
  readonly requested: number;
  readonly status: number;
  readonly user: number;
  readonly group: number;
}

/** A file in the Standard Workload Format of the Parallel Workloads Archive, as it stands. */
export interface SwfLog {
  readonly records: readonly SwfRecord[];
  /** The header that gives the size of the machine. */
  readonly machine?: { readonly header: string; readonly processors: number };
}

const FIELDS = 18;
/** In the order in which they are believed. */
const SIZE_HEADERS = ['MaxProcs', 'MaxNodes'];
/** The sizes of partitions may follow, in brackets. */
const SIZE_HEADER = /^;[;\s]*Max ?(Procs|Nodes)\s*[:=]\s*([1-9]\d{0,8})(?![.,]?\d)/i;
const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{1,2})?$/;
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
const MOST_FAULTS = 20;

/** The file may be gzipped. */
export function readSwfLog(file: string): SwfLog {
  const bytes = readBytes(file, SIMULATION_LIMITS.swfBytes);
  const isPacked = GZIP_MAGIC.equals(bytes.subarray(0, GZIP_MAGIC.length));
  return parseSwfLog(new TextDecoder().decode(isPacked ? unpacked(bytes, file) : bytes), file);
}

/** Throws the bad lines as `file:line:field`. */
export function parseSwfLog(text: string, file: string): SwfLog {
  const { swfBytes, swfLines } = SIMULATION_LIMITS;
  const lines = cleanText(text, file, swfBytes).split('\n', swfLines + 1);
  if (lines.length > swfLines) throw new ConfigError(file, exceeds('lines', swfLines));
  const records: SwfRecord[] = [];
  const sizes = new Map<string, number>();
  const faults: Located[] = [];
  for (const [index, whole] of lines.entries()) {
    const line = whole.trim();
    const [, unit, size] = SIZE_HEADER.exec(line) ?? [];
    if (unit !== undefined) sizes.set(`max${unit.toLowerCase()}`, Number(size));
    const data = line.split(';', 1)[0]?.trimEnd();
    if (!data) continue;
    const fields = data.split(/\s+/, FIELDS + 1);
    const fault = faultIn(fields);
    if (!fault) records.push(recordOf(fields.map(Number)));
    else if (faults.push({ line: index + 1, ...fault }) === MOST_FAULTS) {
      faults.push({ line: index + 2, col: 1, cause: `not read from here on, after ${MOST_FAULTS} bad lines` });
      break;
    }
  }
  if (faults.length > 0) throw new ConfigError(file, faults);
  if (records.length === 0) throw new ConfigError(file, 'holds no jobs');
  const [machine] = SIZE_HEADERS.flatMap((header) => {
    const processors = sizes.get(header.toLowerCase());
    return processors === undefined ? [] : [{ header, processors }];
  });
  return { records, machine };
}

function unpacked(bytes: Buffer, file: string): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: SIMULATION_LIMITS.swfBytes });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ERR_BUFFER_TOO_LARGE') throw tooLarge(file, SIMULATION_LIMITS.swfBytes);
    throw new ConfigError(file, `cannot be unpacked (${message}); is the download complete?`);
  }
}

/** Fields past the eighteenth, which some simulators add, are not read. */
function faultIn(fields: readonly string[]): Omit<Located, 'line'> | undefined {
  if (fields.length < FIELDS) {
    const cause = `expected ${FIELDS} numbers with spaces between them, found ${fields.length}; a comment starts with ;`;
    return { col: 1, cause };
  }
  const bad = fields.findIndex((field, index) => index < FIELDS && !NUMBER.test(field));
  if (bad >= 0) return { col: bad + 1, cause: `expected a number, or -1 for none, found ${shown(fields[bad])}` };
  const col = [5, 8].find((field) => !Number.isInteger(Number(fields[field - 1])));
  if (col) return { col, cause: `expected a whole number of processors, found ${shown(fields[col - 1])}` };
  if (Number(fields[3]) * 1000 <= SIMULATION_LIMITS.time) return undefined;
  return { col: 4, cause: `the run time is longer than ${formatDuration(SIMULATION_LIMITS.time)}; is it in seconds?` };
}

function recordOf(fields: readonly number[]): SwfRecord {
  /** Counted from 1, as the format does. */
  const field = (position: number): number => fields[position - 1] ?? -1;
  const time = (position: number): number => Math.round(field(position) * 1000);
  return {
    number: field(1),
    submitted: time(2),
    ran: time(4),
    processors: field(8) > 0 ? field(8) : field(5),
    requested: time(9),
    status: field(11),
    user: field(12),
    group: field(13),
  };
}
