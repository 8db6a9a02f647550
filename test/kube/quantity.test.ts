import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MAX_AMOUNT } from '../../src/core/values/resources.js';
import { formatQuantity, MAX_QUANTITY_LENGTH, parseQuantity } from '../../src/kube/quantity.js';

describe('parseQuantity', () => {
  it.each([
    ['cpu', '2', 2000],
    ['cpu', '+.5', 500],
    ['cpu', '1.', 1000],
    ['cpu', 0.1, 100],
    ['cpu', 1e-7, 1],
    ['cpu', '1.001', 1001],
    ['cpu', '123456789n', 124],
    ['cpu', '1500u', 2],
    ['cpu', '-1500u', -2],
    ['cpu', '1e-999999999999', 1],
    ['memory', '1.5Gi', 1.5 * 2 ** 30],
    ['memory', '0.1Ki', 103],
    ['memory', '129M', 129e6],
    ['memory', '12E6', 12e6],
    ['memory', '1E', 1e18],
    ['memory', '1500m', 2],
    ['memory', ' 1k ', 1000],
    ['memory', '0e999999999999', 0],
    ['memory', '1125899906842623.000000001', MAX_AMOUNT],
  ])('reads %s %s as %d', (resource, text, amount) => {
    expect(parseQuantity(resource, text)).toBe(amount);
  });

  it.each([
    '',
    ' ',
    'Gi',
    '.',
    '-',
    'e3',
    '1K',
    '1gi',
    '1 Gi',
    '1GB',
    '1e',
    '1e1.5',
    '1,5',
    '1.2.3',
    '--1',
    '0x10',
    '１',
    NaN,
    Infinity,
  ])('refuses %j', (text) => expect(parseQuantity('memory', text)).toBeUndefined());

  it.each(['8Ei', '1e30', '1e999999999999', `1e${'9'.repeat(900)}`])('caps a huge quantity (%#)', (text) => {
    expect(parseQuantity('memory', text)).toBe(2 ** 63);
  });

  it('refuses text past the limit', () => {
    expect(parseQuantity('cpu', '0'.repeat(MAX_QUANTITY_LENGTH))).toBe(0);
    expect(parseQuantity('cpu', '0'.repeat(MAX_QUANTITY_LENGTH + 1))).toBeUndefined();
  });

  it('reads back whatever formatQuantity writes', () => {
    const amount = fc.tuple(fc.nat(2 ** 20), fc.nat(30)).map(([count, shift]) => count * 2 ** shift);
    const roundTrip = fc.property(fc.constantFrom('cpu', 'memory'), amount, (resource, value) => {
      expect(parseQuantity(resource, formatQuantity(resource, value))).toBe(value);
    });
    fc.assert(roundTrip, { seed: 1, numRuns: 500 });
  });
});
