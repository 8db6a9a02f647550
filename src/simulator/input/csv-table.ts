import { CsvError, parse } from 'csv-parse/sync';
import { exceeds } from '../../config/limits.js';
import { ConfigError, type Located, printable, shown } from '../../config/problem.js';
import { Fault } from '../../config/schema/scalars.js';
import { cleanText } from '../../config/text-file.js';
import { counted } from '../../telemetry/amount-text.js';
import { SIMULATION_LIMITS } from '../limits.js';

const DELIMITERS = [',', ';', '\t', '|'];
/** The header is looked for in this many lines, below any title. */
const HEADER_LINES = 20;
const MOST_FAULTS = 20;

/** A column's name as it is compared: case, spaces and punctuation count for nothing. */
function columnKey(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

/** Thrown by a row's reader, which knows the column but not the line. With no column, every row is at fault. */
export class CellError extends Error {
  constructor(
    readonly column: string | undefined,
    cause: string,
  ) {
    super(cause);
  }
}

export interface Row {
  readonly line: number;
  /** Counts only rows that are read, so that a title or an empty row changes no name made from it. */
  readonly number: number;
  /** A cell through its reader; undefined if it is empty. */
  read<T>(column: string, reader: (text: string) => T | Fault): T | undefined;
}

/** A CSV file whose delimiter and header line are those that show the most of the expected columns. */
export class CsvTable {
  readonly file: string;
  readonly delimiter: string;
  readonly headerLine: number;
  readonly #lines: string[];
  readonly #header: string[];
  readonly #indexes = new Map<string, number>();

  constructor(text: string, file: string, expected: readonly string[]) {
    this.file = file;
    this.#lines = linesOf(text, file);
    const keys = new Set(expected.map(columnKey));
    const [best] = this.#lines
      .slice(0, HEADER_LINES)
      .flatMap((line, index) =>
        DELIMITERS.map((delimiter) => {
          const cells = cellsOf(line, delimiter);
          const known = cells.filter((cell) => keys.has(columnKey(cell))).length;
          return { line: index + 1, delimiter, cells, known, filled: cells.filter(Boolean).length };
        }),
      )
      .sort((a, b) => b.known - a.known || b.filled - a.filled);
    if (!best?.filled) throw new ConfigError(file, `has no header in its first ${HEADER_LINES} lines`);
    this.delimiter = best.delimiter;
    this.headerLine = best.line;
    this.#header = best.cells.slice(0, best.cells.findLastIndex(Boolean) + 1);
  }

  has(column: string): boolean {
    return this.#header.some((name) => columnKey(name) === columnKey(column));
  }

  /** An error at the header, which lists the columns that it has. */
  headerError(cause: string): ConfigError {
    const names = printable(this.#header.slice(0, 30).map(shown).join(', '));
    return new ConfigError(this.file, [{ line: this.headerLine, col: 1, cause: `${cause}. The header has ${names}` }]);
  }

  /** Says what is left unread, so that a misspelt column shows. */
  notes(read: readonly string[]): string[] {
    const keys = new Set(read.map(columnKey));
    const unread = this.#header.filter((name) => name !== '' && !keys.has(columnKey(name)));
    const titled = this.#lines.slice(0, this.headerLine - 1).some((line) => columnKey(line) !== '');
    return [
      ...(titled ? [`${this.file}: the text above the header on line ${this.headerLine} is taken for a title.`] : []),
      ...(unread.length > 0 ? [`${this.file}: these columns are not read: ${unread.slice(0, 30).join(', ')}.`] : []),
    ];
  }

  /** Reads every row that is not empty. Throws the bad ones as `file:line:column`, the column counted from 1. */
  map<T>(what: string, limit: number, reader: (row: Row) => T): T[] {
    const results: T[] = [];
    const faults: Located[] = [];
    this.#forEach((cells, line) => {
      if (results.length >= limit) throw new ConfigError(this.file, [{ line, col: 1, cause: exceeds(what, limit) }]);
      try {
        const cause = shapeFault(cells, this.#header.length);
        if (cause) faults.push({ line, col: 1, cause });
        else results.push(reader(this.#row(cells, line, results.length + 1)));
      } catch (error) {
        if (!(error instanceof CellError)) throw error;
        const { column, message } = error;
        if (column === undefined) throw new ConfigError(this.file, message);
        faults.push({ line, col: this.#indexOf(column) + 1, cause: `${column}: ${message}` });
      }
      if (faults.length < MOST_FAULTS) return;
      faults.push({ line: line + 1, col: 1, cause: `not read from here on, after ${MOST_FAULTS} bad rows` });
      throw new ConfigError(this.file, faults);
    });
    if (faults.length > 0) throw new ConfigError(this.file, faults);
    if (results.length === 0) throw new ConfigError(this.file, `has a header but no ${what}`);
    return results;
  }

  #forEach(visit: (cells: string[], line: number) => void): void {
    let line = this.headerLine + 1;
    try {
      parse(this.#lines.slice(this.headerLine).join('\n'), {
        ...dialect(this.delimiter),
        max_record_size: SIMULATION_LIMITS.csvRowLength,
        on_record: (cells: string[], { lines }) => {
          if (cells.some((cell) => cell.trim() !== '')) visit(cells, line);
          line = this.headerLine + lines + 1;
          return null;
        },
      });
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      // No line is that long, so only a quote can make a row so.
      const cause = /QUOTE|MAX_RECORD_SIZE/.test(error.code) ? 'a quote is misplaced or never closed' : error.message;
      throw new ConfigError(this.file, [{ line, col: 1, cause }]);
    }
  }

  #row(cells: readonly string[], line: number, number: number): Row {
    return {
      line,
      number,
      read: (column, reader) => {
        const text = cells[this.#indexOf(column)]?.trim();
        const value = text ? reader(text) : undefined;
        if (value instanceof Fault) throw new CellError(column, value.cause);
        return value;
      },
    };
  }

  #indexOf(column: string): number {
    let index = this.#indexes.get(column);
    if (index === undefined) {
      const keys = this.#header.map(columnKey);
      index = keys.indexOf(columnKey(column));
      if (index < 0) throw this.headerError(`no column is named ${shown(column)}`);
      if (keys.lastIndexOf(columnKey(column)) > index) throw this.headerError(`two columns are named ${shown(column)}`);
      this.#indexes.set(column, index);
    }
    return index;
  }
}

function linesOf(text: string, file: string): string[] {
  const { csvBytes, csvLines, csvRowLength } = SIMULATION_LIMITS;
  const lines = cleanText(text, file, csvBytes).split('\n', csvLines + 1);
  if (lines.length > csvLines) throw new ConfigError(file, exceeds('lines', csvLines));
  const line = lines.findIndex(({ length }) => length > csvRowLength) + 1;
  if (line > 0) throw new ConfigError(file, [{ line, col: 1, cause: exceeds('characters in a line', csvRowLength) }]);
  return lines;
}

function shapeFault(cells: readonly string[], width: number): string | undefined {
  if (cells.length < width || cells.slice(width).some(Boolean)) {
    return `the row has ${counted(cells.length, 'cell')}, and the header ${width}`;
  }
  const isTotal = /^((grand|sub) ?)?totals?:?$|^sum:$/i.test(cells[0] ?? '');
  return isTotal ? `${shown(cells[0])} looks like a row of totals; remove it` : undefined;
}

function dialect(delimiter: string): { delimiter: string; trim: true; relax_column_count: true; relax_quotes: true } {
  return { delimiter, trim: true, relax_column_count: true, relax_quotes: true };
}

function cellsOf(line: string, delimiter: string): string[] {
  return parse(line.slice(0, 65_536), { ...dialect(delimiter), skip_records_with_error: true })[0] ?? [];
}
