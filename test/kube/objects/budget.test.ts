import { expect, it } from 'vitest';
import { toBudget } from '../../../src/kube/objects/budget.js';

const metadata = { uid: 'b', namespace: 'team', generation: 2 };
const read = (selector, status?) => toBudget({ metadata, spec: { selector }, status });

it('reads whom a budget covers and how many may go', () => {
  expect(read({ matchLabels: { a: 'b' } }, { observedGeneration: 2, disruptionsAllowed: 3 })).toEqual({
    ...{ uid: 'b', namespace: 'team', allowed: 3 },
    labels: [{ key: 'a', operator: 'In', values: ['b'] }],
  });
});

it('allows nothing until the controller has seen the latest spec', () => {
  expect([read({}).allowed, read({}, { observedGeneration: 1, disruptionsAllowed: 3 }).allowed]).toEqual([0, 0]);
});

it('covers every pod with an empty selector, and none without one', () => {
  expect([read({}).labels, read(undefined)]).toEqual([[], undefined]);
});
