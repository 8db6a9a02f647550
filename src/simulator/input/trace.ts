import { ConfigError, shown } from '../../config/problem.js';
import { Fault, integer, percent } from '../../config/schema/scalars.js';
import { formatDuration } from '../../core/values/duration.js';
import { MAX_GANG_SIZE, POD_CLASSES, type PodClass } from '../../core/values/pod-spec.js';
import { SIMULATION_LIMITS } from '../limits.js';
import { describeUsage, plainPod, type Task, type Usage, type Workload } from '../workload.js';
import { readLimit, readMoment, readNumber, readSpan } from './csv-cells.js';
import { CellError, type Row } from './csv-table.js';
import { columnNames, openTable, POD_LAYOUTS, readColumn, resourceReader } from './layouts.js';
import type { PodColumns, TimeColumn } from './mapping.js';
import { readValue } from './values.js';

const PRIORITY = integer(-1e9);
const GANG_SIZE = integer(1, MAX_GANG_SIZE);

/** One task a row, with the earliest arrival at 0. `usage` holds where the trace records none. */
export function parseTrace(text: string, file: string, mapped: PodColumns, usage: Usage): Omit<Workload, 'nodes'> {
  const { table, columns } = openTable(text, file, POD_LAYOUTS, mapped);
  const { arrival } = columns;
  // A mapped end outranks a column that happens to be named duration.
  const length = mapped.duration ?? mapped.end ?? columns.duration ?? columns.end;
  if (!arrival) throw table.headerError('no column holds the arrival; name it arrival, or give a --mapping');
  if (!length) throw table.headerError('no column holds the duration; name it duration or end, or give a --mapping');
  const { delimiter } = table;
  const resourcesOf = resourceReader(columns.resources, delimiter);
  const moment = (row: Row, source?: TimeColumn): number | undefined =>
    source && row.read(source.column, (cell) => readMoment(cell, source.unit ?? 's', delimiter));
  const share = (cell: string): number | Fault => {
    const number = readNumber(cell.replace(/\s?%$/, ''), delimiter);
    return readValue(percent, typeof number === 'number' ? `${number}${cell.endsWith('%') ? '%' : ''}` : cell);
  };

  const durationOf = (row: Row, arrived: number): number => {
    if (length === columns.duration) {
      return row.read(length.column, (cell) => readSpan(cell, length.unit ?? 's', delimiter)) ?? empty(length);
    }
    const ran = (moment(row, length) ?? empty(length)) - (moment(row, columns.start) ?? arrived);
    if (ran >= 0 && ran <= SIMULATION_LIMITS.time) return ran;
    const fault = ran < 0 ? 'before' : `more than ${formatDuration(SIMULATION_LIMITS.time)} after`;
    throw new CellError(length.column, `the pod ends ${fault} it starts`);
  };

  const limitOf = (row: Row, source?: TimeColumn): number | undefined =>
    source && row.read(source.column, (cell) => readLimit(cell, source.unit ?? 's', delimiter));

  const tasks = table.map('pods', SIMULATION_LIMITS.pods, (row): Task => {
    const arrived = moment(row, arrival) ?? empty(arrival);
    const [name, queue, namespace, user, app, group] = (
      ['name', 'queue', 'namespace', 'user', 'app', 'group'] as const
    ).map((key) => readColumn(row, columns[key], String));
    const gangSize = readColumn(row, columns.gangSize, (cell) => readValue(GANG_SIZE, cell));
    if (app === undefined && (gangSize ?? 1) > 1) throw new CellError(columns.gangSize?.column, 'a gang needs an app');
    const pod = plainPod(name ?? `row-${row.number}`, resourcesOf(row), {
      queue,
      namespace,
      user,
      // Rows may share a name, and are not one application for that.
      app: app ?? `row-${row.number}`,
      gangSize,
      timeLimit: limitOf(row, columns.timeLimit),
      class: readColumn(row, columns.class, readClass),
      priority: readColumn(row, columns.priority, (cell) => readValue(PRIORITY, cell)),
    });
    return {
      pod,
      group: group === undefined ? pod.class : columns.group?.values ? group : `${columns.group?.column}=${group}`,
      arrival: arrived,
      duration: durationOf(row, arrived),
      usage: {
        cpu: readColumn(row, columns.cpuUsage, share) ?? usage.cpu,
        memory: readColumn(row, columns.memoryUsage, share) ?? usage.memory,
      },
    };
  });

  const first = tasks.reduce((least, task) => Math.min(least, task.arrival), Infinity);
  if (tasks.some((task) => task.arrival - first > SIMULATION_LIMITS.time)) {
    const limit = formatDuration(SIMULATION_LIMITS.time);
    throw new ConfigError(file, `${arrival.column} spans more than ${limit}; are its unit and every row's form right?`);
  }
  if (!arrival.unit && looksLikeSerialDates(tasks.map((task) => task.arrival / 1000))) {
    throw new ConfigError(file, `${arrival.column} may hold seconds or a spreadsheet's dates; map it with unit s or d`);
  }
  return {
    tasks: tasks.map((task) => ({ ...task, arrival: task.arrival - first })),
    assumptions: [...assumptionsOf(columns, length, usage), ...table.notes(columnNames(columns))],
  };
}

function assumptionsOf(
  { duration, start, arrival, ...columns }: PodColumns,
  length: TimeColumn,
  usage: Usage,
): string[] {
  const from = start ? `${start.column} (${arrival?.column} where that is empty)` : arrival?.column;
  return [
    length !== duration && `A pod runs for as long as from ${from} to ${length.column}.`,
    `Where the trace records no usage, a pod uses ${describeUsage(usage)}.`,
    !columns.queue && 'No column names a queue, so placement rules and defaultQueue decide.',
    !columns.class && 'No column names a class, so every pod is guaranteed.',
  ].filter((sentence) => sentence !== false);
}

/** A spreadsheet's dates are days since 1900, with the time of day as a fraction. These bounds are 2000 and 2100. */
function looksLikeSerialDates(numbers: readonly number[]): boolean {
  return numbers.every((each) => each >= 36_526 && each < 73_051) && !numbers.every(Number.isInteger);
}

function readClass(cell: string): PodClass | Fault {
  const known = POD_CLASSES.find((name) => name === cell.toLowerCase());
  return known ?? new Fault(`expected ${POD_CLASSES.join(' or ')}, found ${shown(cell)}; a --mapping can translate it`);
}

function empty({ column }: TimeColumn): never {
  throw new CellError(column, 'is empty');
}
