import { amountText, inReadingOrder } from '../../telemetry/amount-text.js';
import { failingText, gangsText } from '../../telemetry/app-text.js';
import type { RecordList, RecordStatus } from '../../telemetry/record-documents.js';
import { runText, spanText, waitText } from '../../telemetry/record-text.js';
import { listed, timeText } from '../../telemetry/refusal-phrases.js';
import type { AppStatus, Holding, Page, UserStatus } from '../../telemetry/status-documents.js';
import { type Paint, printable, tableText } from './terminal.js';

/** A column in which no line has anything is left out. */
type Column<Row> = readonly [title: string, cell: (row: Row) => string | undefined];

function amountsCell(resources: Holding['allocated']): string | undefined {
  if (!resources.pods) return undefined;
  const names = inReadingOrder(Object.keys(resources)).filter((name) => name !== 'pods');
  return printable(names.map((name) => `${name}=${amountText(name, resources[name] ?? 0)}`).join(','));
}

const AMOUNTS: readonly Column<Holding>[] = [
  ['RUNNING', ({ runningPods }) => String(runningPods)],
  ['WAITING', ({ waitingPods }) => String(waitingPods)],
  ['ALLOCATED', ({ allocated }) => amountsCell(allocated) || '-'],
  ['OPPORTUNISTIC', ({ opportunistic }) => amountsCell(opportunistic)],
  ['PENDING', ({ pending }) => amountsCell(pending) || '-'],
];

const STARTS_BY: Column<Holding> = ['STARTS-BY', ({ startsBy }) => startsBy && timeText(Date.parse(startsBy))];

function tableOf<Row>(rows: readonly Row[], columns: readonly Column<Row>[]): string {
  const shown = columns.filter(([, cell]) => rows.some((row) => cell(row) !== undefined));
  return tableText([shown.map(([title]) => title), ...rows.map((row) => shown.map(([, cell]) => cell(row) || '-'))]);
}

export function appTable({ asOf, items }: Page<AppStatus>, withNamespace: boolean, paint: Paint): string {
  return tableOf(items, [
    ['NAMESPACE', ({ namespace }) => (withNamespace ? printable(namespace) : undefined)],
    ['NAME', ({ name }) => printable(name)],
    ['QUEUE', ({ queue = '-' }) => printable(queue)],
    ['USER', ({ user }) => printable(user)],
    ...AMOUNTS,
    ['AGE', ({ createdAt }) => spanText(createdAt, asOf)],
    [
      'GANG',
      ({ gang }) =>
        gang && (['healing', 'failing'].includes(gang.state) ? paint('red', gangsText(gang)) : gangsText(gang)),
    ],
    ['FAILING', ({ failing }) => failing && paint('red', printable(failingText(failing)))],
    ['REASON', ({ reason }) => reason],
    STARTS_BY,
  ]);
}

export function userTable({ items }: Page<UserStatus>): string {
  return tableOf(items, [
    ['USER', ({ user }) => printable(user)],
    ['APPS', ({ apps }) => String(apps)],
    ...AMOUNTS,
    STARTS_BY,
    ['QUEUES', ({ queues }) => printable(listed(queues))],
  ]);
}

export function recordTable({ asOf, items }: RecordList, withNamespace: boolean, paint: Paint): string {
  const count = (pods: number): string | undefined => (pods > 0 ? String(pods) : undefined);
  const isBad = ({ outcome }: RecordStatus): boolean => outcome === 'failed' || outcome === 'evicted';
  return tableOf(items, [
    ['NAMESPACE', ({ namespace }) => (withNamespace ? printable(namespace) : undefined)],
    ['NAME', ({ name }) => printable(name)],
    ['QUEUE', ({ queue = '-' }) => printable(queue)],
    ['USER', ({ user }) => printable(user)],
    ['OUTCOME', (record) => (isBad(record) ? paint('red', record.outcome) : record.outcome)],
    ['PODS', ({ pods }) => String(Object.values(pods).reduce((sum, each) => sum + each))],
    ['FAILED', ({ pods }) => count(pods.failed)],
    ['EVICTED', ({ pods }) => count(pods.evicted)],
    ['WAITED', waitText],
    ['RAN', (record) => runText(record) ?? '-'],
    ['CPU-HOURS', ({ cpuHours }) => cpuHours.toFixed(2)],
    ['GPU-HOURS', ({ gpuHours }) => (gpuHours > 0 ? gpuHours.toFixed(2) : undefined)],
    ['ENDED', ({ endedAt }) => `${spanText(endedAt, asOf)} ago`],
  ]);
}
