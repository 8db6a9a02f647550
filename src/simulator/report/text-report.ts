import { getBorderCharacters, table } from 'table';
import { printable } from '../../config/problem.js';
import type { Report } from './result.js';
import { runLetter, type Section, summarySection, waitSection, workloadLine } from './sections.js';
import { strandedLists } from './stranded-lists.js';

export function textReport(report: Report): string {
  const { runs, assumptions } = report;
  const configs = runs.map(({ config }, index) => `${runs.length > 1 ? runLetter(index) : 'Config'}: ${config}`);
  const stranded = strandedLists(report).map(({ title, notes }) =>
    lines([title, ...notes.flatMap((note) => note.map((line, index) => `${index ? '    ' : '  '}${line}`))]),
  );
  const paragraphs = [
    lines([workloadLine(report), ...configs]),
    ...[summarySection(report), waitSection(report, 'queues'), waitSection(report, 'groups')].map(tableText),
    ...stranded,
    lines(['Assumptions', ...assumptions.map((sentence) => `  ${sentence}`)]),
  ];
  return paragraphs.join('\n\n');
}

function lines(texts: readonly string[]): string {
  return texts.map(printable).join('\n');
}

function tableText({ title, header, rows, labels }: Section): string {
  const text = table(
    [header, ...rows].map((row) => row.map(printable)),
    {
      border: getBorderCharacters('void'),
      drawHorizontalLine: () => false,
      columns: header.map((_, index) => ({
        alignment: index < labels ? 'left' : 'right',
        paddingLeft: 2,
        paddingRight: 0,
      })),
    },
  );
  return [title, ...text.trimEnd().split('\n')].map((line) => line.trimEnd()).join('\n');
}
