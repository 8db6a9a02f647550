import { expect, it } from 'vitest';
import { typosIn } from '../../../src/http/webhook/typos.js';

const template = (metadata = {}) => ({ metadata, spec: { containers: [{ name: 'main' }] } });
const job = (metadata, inner?) => ({ metadata, spec: { template: template(inner) } });
const queue = (name = 'a') => ({ 'bobbin.io/queue': name });

it.each([
  ['bobbin.io/qeue', 'bobbin.io/queue'],
  ['bobbin.io/queue-name', 'bobbin.io/queue'],
  ['bobbin.io/gangSize', 'bobbin.io/gang-size'],
  ['bobbin.io/prefer_node', 'bobbin.io/prefer-nodes'],
  ['bobin.io/queue', 'bobbin.io/queue'],
  ['Bobbin.io/class', 'bobbin.io/class'],
  ['bobbin/queue', 'bobbin.io/queue'],
  ['bobbin.io.queue', 'bobbin.io/queue'],
])('takes %s for %s', (typed, meant) => {
  expect(typosIn(template({ annotations: { [typed]: 'x' } }))).toEqual([
    `the annotation ${typed} means nothing to Bobbin; did you mean ${meant}?`,
  ]);
});

it.each([
  [
    'a key like none of ours',
    template({ annotations: { 'bobbin.io/colour': 'x' } }),
    /colour means nothing to Bobbin$/,
  ],
  [
    'a misspelt label that must be an annotation',
    template({ labels: { 'bobbin.io/gangsize': '2' } }),
    /did you mean the annotation bobbin.io\/gang-size/,
  ],
  [
    'an annotation written as a label',
    job({}, { labels: { 'bobbin.io/app': 'x' } }),
    /from spec.template.metadata.labels to spec.template.metadata.annotations$/,
  ],
  [
    'a key that is both misspelt and misplaced',
    job({ labels: { 'bobbin.io/queu': 'a' } }),
    /did you mean bobbin.io\/queue, in spec.template.metadata.annotations\?$/,
  ],
  [
    'a value that the template overrides',
    job({ annotations: queue('b') }, { annotations: queue('a') }),
    /whose template has another value/,
  ],
  [
    'a misspelling on both owner and template',
    job({ labels: { 'bobbin.io/queu': 'a' } }, { labels: { 'bobbin.io/queu': 'a' } }),
    /in spec.template.metadata means nothing/,
  ],
  [
    'a key above several templates',
    { metadata: { annotations: queue() }, spec: { tasks: [{ template: template() }, { template: template() }] } },
    /to spec.tasks\[0\].template.metadata.annotations, and likewise/,
  ],
])('warns once of %s', (_, object, warning) => {
  expect(typosIn(object)).toEqual([expect.stringMatching(warning)]);
});

it.each([
  ['a key on the template', job({}, { annotations: queue() })],
  ['a key on both', job({ labels: queue() }, { annotations: queue() })],
  [
    'a label beside its annotation',
    template({ labels: { 'bobbin.io/app': 'x' }, annotations: { 'bobbin.io/app': 'x' } }),
  ],
  ['a stamp', template({ annotations: { 'bobbin.io/charged-queue': 'root.a' } })],
  ["another's key", job({ annotations: { 'bobbin.example.com/owner': 'x', 'example.com/queue': 'a' } })],
  ['metadata that leads to no pod', { spec: { volumeClaimTemplates: [{ metadata: { labels: queue() } }] } }],
  ['null', null],
  ['fields of the wrong type', { metadata: { annotations: 'x' }, spec: { template: [7, null], containers: 3 } }],
])('is silent on %s', (_, object) => {
  expect(typosIn(object)).toEqual([]);
});

it('gives a few short lines for many long keys', () => {
  const keys = Array.from({ length: 5000 }, (_, index) => [`bobbin.io/${index}\n${'x'.repeat(300)}`, '']);
  const warnings = typosIn(template({ annotations: Object.fromEntries(keys) }));
  expect(warnings).toEqual(Array(10).fill(expect.stringMatching(/^.{1,200}$/)));
});
