import type { RecordBook } from '../../runtime/records/book.js';
import type { AppRecord } from '../../runtime/records/record.js';
import type { PodEnd } from '../../telemetry/record-documents.js';

/** What has ended: all of it, or the part that one namespace may see. */
export type RecordSource = Pick<RecordBook, 'finished' | 'job' | 'pod' | 'eviction'>;

export const NO_RECORDS: RecordSource = {
  finished: () => [],
  job: () => undefined,
  pod: () => undefined,
  eviction: () => undefined,
};

/** The namespace's own records and pods. Of another namespace's preemptor only the queue is left. */
export function namespaceRecords(all: RecordSource, namespace: string): RecordSource {
  const visible = <End extends PodEnd>(end: End): End =>
    end.preemptor?.startsWith(`${namespace}/`) === false ? { ...end, preemptor: undefined } : end;
  const own = (record: AppRecord): AppRecord => ({ ...record, evictions: record.evictions.map(visible) });
  return {
    finished: () => all.finished().flatMap((record) => (record.namespace === namespace ? own(record) : [])),

    job(asked, name, uid) {
      const record = asked === namespace ? all.job(asked, name, uid) : undefined;
      return record && own(record);
    },

    pod(asked, name) {
      const pod = asked === namespace ? all.pod(asked, name) : undefined;
      return pod && { ...pod, end: visible(pod.end) };
    },

    eviction(pod) {
      const end = pod.namespace === namespace ? all.eviction(pod) : undefined;
      return end && visible(end);
    },
  };
}
