import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseBounded } from '../../src/kube/bounded-json.js';

const ample = { bytes: 1e7, values: 1e6 };
const valuesIn = (value) =>
  typeof value === 'object' && value ? Object.values(value).reduce((sum, each) => sum + 1 + valuesIn(each), 0) : 0;

it('counts what the parser builds, whatever the strings hold', () => {
  const tricky = fc.string({ unit: fc.constantFrom(...'"\\,:[]{}a') });
  const json = fc.array(fc.oneof(fc.jsonValue({ maxDepth: 4 }), fc.dictionary(tricky, tricky)), { minLength: 1 });
  const property = fc.property(json, fc.constantFrom(0, 2), (list, indent) => {
    const text = JSON.stringify({ list }, null, indent);
    // The first entry of the outermost map is free.
    const values = valuesIn(list);
    expect(parseBounded(text, { ...ample, values })).toEqual(JSON.parse(text));
    expect(() => parseBounded(text, { ...ample, values: values - 1 })).toThrow(/^list has more than \d+ values/);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it.each([
  ['a long list', `{"a":[0,{"b":[${'1,'.repeat(100_000)}1]}]}`, 'a[1].b has more than 100,000 entries'],
  ['deep nesting', '['.repeat(101), 'has more than 100 levels of nesting'],
  ['a long key', `{"a":{"${'k'.repeat(16_001)}":1}}`, 'a has more than 16,000 characters in a key'],
  ['an open string', '{"a":"\\"', 'the body is not JSON'],
])('refuses %s', (_, text, cause) => {
  expect(() => parseBounded(text, ample)).toThrow(cause);
});

it('keeps the allowance of bulk fields for them alone', () => {
  const limits = { bytes: 50, values: 5, bulk: { fields: /^big$/, bytes: 500, values: 20 } };
  const parsing = (body) => () => parseBounded(JSON.stringify(body), limits);
  const [list, text] = [Array(10).fill(1), 'x'.repeat(100)];
  expect(parsing({ a: 1, big: [list, text], b: 2 })).not.toThrow();
  expect(parsing({ big: 1, a: list })).toThrow('a has more than 5 values');
  expect(parsing({ a: { big: text }, big: 1 })).toThrow('a has more than 50 bytes');
  expect(parsing({ big: [list, list] })).toThrow('big has more than 20 values');
});
