import { markup, type Markup } from './markup.js';
import { runColour } from './palette.js';
import { REPORT_STYLE } from './report-style.js';
import type { Report } from './result.js';
import { runLetter, type Section, summarySection, waitSection, workloadLine } from './sections.js';
import { type StrandedList, strandedLists } from './stranded-lists.js';
import { queueCharts, resourceCharts } from './timeline-charts.js';
import { waitChart } from './wait-chart.js';

const HEADLINES = [
  'Simulated time',
  'Wait, mean',
  'Wait, max',
  'Bounded slowdown, mean',
  'Pods never started',
  'Pods still waiting',
  'Evictions',
];

const SHARE_NOTE =
  "A queue's share is that of the resource of which it holds most, so the shares of queues may add up to more than 100%.";

/** A table with more columns is set as a block for each row on a narrow screen. */
const NARROW_COLUMNS = 4;

/** One page with no script and no outside asset. */
export function htmlReport(report: Report): string {
  const { runs, assumptions } = report;
  const summary = summarySection(report);
  const configs = runs.map(({ config }, index) =>
    runs.length > 1
      ? markup`<p><i class="${runColour(index)}"></i>${runLetter(index)}: ${config}</p>`
      : markup`<p>Config: ${config}</p>`,
  );
  const tiles = summary.rows
    .filter(([name = '']) => HEADLINES.includes(name))
    .map(([name = '', ...values]) => card(name, markup`<p>${values.slice(0, runs.length).join(' → ')}</p>`));
  const waits = (['queues', 'groups'] as const).map((key) => {
    const section = waitSection(report, key);
    return card(section.title, markup`${waitChart(runs, key)}${tableOf(section)}`);
  });
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Bobbin simulation of ${report.workload.file}</title>
<style>${REPORT_STYLE}</style>
</head>
<body><main>
<header><h1>Bobbin simulation</h1><p>${workloadLine(report)}</p>${configs}</header>
<div class="tiles">${tiles}</div>
${waits}
${strandedLists(report).map(strandedCard)}
${card('Queues over time', markup`<div class="pair">${queueCharts(runs)}</div><p class="note">${SHARE_NOTE}</p>`)}
${card('Resources over time', markup`<div class="pair">${resourceCharts(runs)}</div>`)}
${card(summary.title, tableOf(summary))}
${card('Assumptions', markup`<ul>${assumptions.map((sentence) => markup`<li>${sentence}</li>`)}</ul>`)}
</main></body>
</html>
`.text;
}

function card(title: string, body: Markup): Markup {
  return markup`<section><h2>${title}</h2>${body}</section>`;
}

function strandedCard({ title, notes }: StrandedList): Markup {
  const items = notes.map(
    ([who = '', ...why]) => markup`<li>${who}${why.map((line) => markup`<div>${line}</div>`)}</li>`,
  );
  return card(title, markup`<ul>${items}</ul>`);
}

function tableOf({ header, rows, labels }: Section): Markup {
  const kind = (index: number): string => (index < labels ? 'label' : 'figure');
  const head = header.map((cell, index) => markup`<th scope="col" class="${kind(index)}">${cell}</th>`);
  const cellOf = (cell: string, index: number): Markup =>
    markup`<td class="${kind(index)}" data-label="${header[index] ?? ''}">${cell}</td>`;
  const body = rows.map((row) => markup`<tr>${row.map(cellOf)}</tr>`);
  const width = header.length > NARROW_COLUMNS ? 'wide' : 'narrow';
  return markup`<table class="${width}"><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table>`;
}
