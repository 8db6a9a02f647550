import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { RecordBook } from '../../../src/runtime/records/book.js';
import { decodeRecords, encodeRecords } from '../../../src/runtime/records/format.js';
import { ending } from './endings.js';

const zipped = (file) => gzipSync(JSON.stringify(file)).toString('base64');
const noise = (seed) => createHash('sha512').update(seed).digest('hex');

function finish(book, name, more = {}) {
  for (const record of book.add(ending(name, more))) book.put({ ...record, outcome: record.byPods });
}

it('reads back all that it wrote', async () => {
  const book = new RecordBook();
  const eviction = {
    outcome: 'evicted',
    at: '2030-01-01T00:00:00.000Z',
    reason: 'guarantee',
    preemptor: 'b/c',
  } as const;
  finish(book, 'done', { end: { ...eviction, outcome: 'failed', cause: 'it broke' } });
  for (const uid of ['uid-victim', 'stopping']) book.noteEviction(uid, eviction);
  book.add(
    ending('victim', {
      end: { outcome: 'deleted' },
      owner: { apiVersion: 'batch/v1', kind: 'Job', name: 'j', uid: 'u' },
    }),
  );
  const saved = book.save(5);
  expect([saved.finished, saved.open, saved.pods, saved.evicting].map(({ length }) => length)).toEqual([1, 2, 2, 1]);
  expect(await decodeRecords(await encodeRecords(saved))).toEqual({ kind: 'restored', saved });
});

it('keeps within 448 KiB with names that do not compress, at the cost of the namespace that has most', async () => {
  const book = new RecordBook();
  finish(book, 'precious', { namespace: 'quiet' });
  for (let index = 0; index < 2500; index++) {
    finish(book, noise(`a${index}`) + noise(`b${index}`));
    book.add(ending(noise(`c${index}`)));
  }
  const data = await encodeRecords(book.save(0));
  expect(Object.values(data).reduce((sum, file) => sum + Buffer.byteLength(file, 'base64'), 0)).toBeLessThan(
    448 * 1024,
  );
  const { saved }: any = await decodeRecords(data);
  expect(saved.finished.length).toBeGreaterThan(200);
  for (const list of [saved.finished, saved.pods])
    expect(list.some(({ namespace }) => namespace === 'quiet')).toBe(true);
});

it.each([
  ['missing', {}, undefined],
  ['newer', { 'finished.json.gz': zipped({ version: 2 }) }, 'is of version 2'],
  ['damaged', { 'finished.json.gz': 'AAAA' }, 'finished.json.gz: '],
  ['damaged', { 'finished.json.gz': zipped({ version: 1, at: 1e99, resourceVersion: 1, records: [] }) }, 'at'],
])('tells records that are %s', async (kind, data, cause) => {
  expect(await decodeRecords(data)).toEqual({ kind, cause: cause && expect.stringContaining(cause) });
});
