import { expect, it } from 'vitest';
import { readStamp, stampAnnotations } from '../../../src/kube/objects/stamp.js';

const plain = { queue: 'root.a', class: 'guaranteed', user: 'team/default', app: 'job' } as const;

it.each([plain, { ...plain, preemptible: true as const }])('reads back %o', (stamp) => {
  expect(readStamp({ annotations: stampAnnotations(stamp) })).toEqual(stamp);
});

it('reads a stamp that does not say whether its queue was preemptible', () => {
  const annotations = stampAnnotations({ ...plain, preemptible: true });
  delete annotations['bobbin.io/charged-preemptible'];
  expect(readStamp({ annotations })).toEqual(plain);
});
