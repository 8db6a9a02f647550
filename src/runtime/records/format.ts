// The records as a ConfigMap's `binaryData`: three files of gzipped JSON, each with a size of its own to keep to.
import { z } from 'zod';
import { POD_CLASSES } from '../../core/values/pod-spec.js';
import type { BinaryData } from '../../kube/api/cluster.js';
import { listOf } from '../../kube/first-fault.js';
import { OUTCOMES } from '../../telemetry/record-documents.js';
import { amounts, type Decoded, decoded, type SavedFile, readFile, writeFile } from '../saved-files.js';
import type { SavedRecords } from './book.js';
import { inFairOrder } from './fair-store.js';

const FINISHED: SavedFile = { key: 'finished.json.gz', version: 1, bytes: 256 * 1024 };
const OPEN: SavedFile = { key: 'open.json.gz', version: 1, bytes: 128 * 1024 };
const PODS: SavedFile = { key: 'pods.json.gz', version: 1, bytes: 64 * 1024 };
/** More than this many do not fit in a file, and are not worth the attempt. */
const MOST_SAVED = 2000;

const text = z.string();
const count = z.int().min(0);
const time = z.number().min(0).max(Date.parse('9999-12-31T23:59:59Z'));
const flag = z.literal(true).optional();
const outcome = z.enum(OUTCOMES);

const podEnd = z.object({
  outcome,
  at: z.iso.datetime(),
  cause: text.optional(),
  reason: text.optional(),
  preemptor: text.optional(),
  preemptorQueue: text.optional(),
});
const endedPods = podEnd.extend({ pods: count, pod: text, node: text.optional() });
const common = { namespace: text, name: text, queue: text.optional(), user: text, createdAt: time, endedAt: time };

const record = z.object({
  ...common,
  scope: z.enum(['job', 'app', 'part']),
  job: z.object({ name: text, uid: text }).optional(),
  startedAt: time.optional(),
  longestWait: count,
  pods: z.record(outcome, count),
  nodes: listOf(text),
  hasMoreNodes: flag,
  evictions: listOf(endedPods),
  lastFailure: endedPods.optional(),
  used: amounts,
  byPods: outcome,
  isByDriver: flag,
  pause: z.enum(['suspended', 'between-pods']).optional(),
});

const pod = z.object({
  ...common,
  uid: text,
  app: text,
  owner: z.object({ apiVersion: text, kind: text, name: text, uid: text }).optional(),
  class: z.enum(POD_CLASSES),
  priority: z.number(),
  size: amounts,
  node: text.optional(),
  boundAt: time.optional(),
  end: podEnd,
});

const finishedFile = z.object({
  at: time,
  resourceVersion: z.number(),
  records: listOf(record.extend({ outcome, cause: text.optional() })),
});
const openFile = z.object({ records: listOf(record) });
const podsFile = z.object({ pods: listOf(pod), evicting: listOf(z.tuple([text, podEnd])) });

/** What does not fit is left out, from the namespaces that have most. */
export async function encodeRecords(saved: SavedRecords): Promise<BinaryData> {
  const { at, version: resourceVersion, evicting } = saved;
  const [finished, open, pods] = [inFairOrder(saved.finished), inFairOrder(saved.open), inFairOrder(saved.pods)];
  return {
    ...(await writeFile(FINISHED, MOST_SAVED, (most) => ({ at, resourceVersion, records: finished.slice(0, most) }))),
    ...(await writeFile(OPEN, MOST_SAVED, (most) => ({ records: open.slice(0, most) }))),
    ...(await writeFile(PODS, MOST_SAVED, (most) => ({
      pods: pods.slice(0, most),
      evicting: evicting.slice(0, most),
    }))),
  };
}

export async function decodeRecords(data: BinaryData): Promise<Decoded<SavedRecords>> {
  if (data[FINISHED.key] === undefined) return { kind: 'missing' };
  return decoded(async () => {
    const { at, resourceVersion: version, records: finished } = await readFile(data, FINISHED, finishedFile);
    const { records: open } = await readFile(data, OPEN, openFile);
    return { at, version, finished, open, ...(await readFile(data, PODS, podsFile)) };
  });
}
