import fc from 'fast-check';
import { expect, it } from 'vitest';
import { FairStore, inFairOrder } from '../../../src/runtime/records/fair-store.js';

let serial = 0;
const item = (namespace, user = 'ann', text = '') => ({ namespace, user, text, endedAt: ++serial });
const storeOf = (count, bytes = 100 * count) => new FairStore<any>({ count, bytes }, ({ endedAt }) => `${endedAt}`);
const fill = (store, count, ...what: [string, string?, string?]) => {
  for (let index = 0; index < count; index++) store.put(item(...what));
};
const countIn = (items, key, value) => items.filter((each) => each[key] === value).length;

it("lets a sweep push out only its own oldest, and not another namespace's or user's", () => {
  const store = storeOf(100);
  fill(store, 10, 'quiet');
  fill(store, 5, 'busy', 'bob');
  fill(store, 5000, 'busy');
  const all = store.all();
  expect([all.length, countIn(all, 'namespace', 'quiet'), countIn(all, 'user', 'bob')]).toEqual([100, 10, 5]);
  expect(all[15].endedAt).toBe(serial - 84);
});

it('gives a namespace nothing for having many users, or large records', () => {
  const store = storeOf(100);
  fill(store, 40, 'quiet');
  for (let index = 0; index < 500; index++) store.put(item('busy', `user-${index}`, 'x'.repeat(index % 2 ? 0 : 2000)));
  expect(countIn(store.all(), 'namespace', 'quiet')).toBe(40);
});

it('makes room for a new namespace when each has one', () => {
  const store = storeOf(10);
  for (let index = 0; index < 30; index++) store.put(item(`ci-${index}`));
  expect(store.all().map(({ namespace }) => namespace)).toEqual(Array.from({ length: 10 }, (_, i) => `ci-${20 + i}`));
});

it('keeps within both bounds', () => {
  const puts = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('x', 'y'), fc.nat(3000)), {
    size: 'medium',
  });
  const property = fc.property(puts, (all) => {
    const store = storeOf(20);
    for (const [namespace, user, length] of all) {
      store.put(item(namespace, user, 'é'.repeat(length % 7 ? length % 9 : length)));
      expect(store.all().length).toBeLessThanOrEqual(20);
      expect(
        Buffer.byteLength(
          store
            .all()
            .map((each) => JSON.stringify(each))
            .join(''),
        ),
      ).toBeLessThanOrEqual(2000);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

it('orders items so that any beginning has the latest of each namespace and user', () => {
  const items = [item('quiet'), item('busy', 'bob'), ...Array.from({ length: 50 }, () => item('busy'))];
  expect(inFairOrder(items).slice(0, 3)).toEqual([items.at(-1), items[0], items[1]]);
});
