import { describe, expect, it } from 'vitest';
import { Scheduler } from '../../../src/core/scheduler.js';
import { podOf, settingsOf } from '../builders.js';

const settings = settingsOf({
  defaultQueue: 'root.adhoc',
  placement: [
    { namespace: 'etl-*', queue: 'root.prod.etl' },
    { namespace: 'kube-*', queue: 'root.adhoc' },
  ],
  queues: [
    { name: 'prod', namespaces: ['prod', 'etl-*'], queues: [{ name: 'etl' }, { name: 'ml' }] },
    { name: 'dev', queues: [{ name: 'ml' }, { name: 'old', state: 'stopped' }] },
    { name: 'adhoc' },
  ],
});
const admit = (rest) => new Scheduler(settings, () => 0, ['kube-system']).admit(podOf('p', 1, rest), true);
const plain = { queue: undefined, schedulerName: 'default-scheduler' };

describe('a pod', () => {
  it.each([
    [{ queue: 'root.dev.ml' }, 'root.dev.ml'],
    [{ queue: 'Root.DEV.Ml' }, 'root.dev.ml'],
    [{ queue: 'AdHoc' }, 'root.adhoc'],
    [{ queue: 'dev.ml' }, 'root.dev.ml'],
    [{ queue: 'etl', namespace: 'prod' }, 'root.prod.etl'],
    [{ ...plain, namespace: 'etl-eu' }, 'root.prod.etl'],
    [{ queue: undefined }, 'root.adhoc'],
    [{ queue: 'adhoc', namespace: 'kube-system' }, 'root.adhoc'],
  ])('with %o goes to %s', (rest, queue) => expect(admit(rest)).toMatchObject({ kind: 'admitted', queue }));

  it.each([
    [{ queue: 'nope' }, 'unknown-queue', ['root.dev.ml', 'root.adhoc']],
    [{ queue: 'ml' }, 'ambiguous-queue', ['root.prod.ml', 'root.dev.ml']],
    [{ queue: 'ETL' }, 'forbidden-queue', ['root.dev.ml', 'root.adhoc']],
    [{ queue: 'Dev.nope' }, 'unknown-queue', ['root.dev.ml', 'root.adhoc']],
    [{ queue: 'dev' }, 'parent-queue', ['root.dev.ml']],
    [{ queue: 'etl' }, 'forbidden-queue', ['root.dev.ml', 'root.adhoc']],
    [{ queue: 'old' }, 'stopped-queue', ['root.dev.ml', 'root.adhoc']],
  ])('with %o is refused as %s', (rest, kind, valid) =>
    expect(admit(rest)).toMatchObject({ refusal: { kind, valid } }),
  );

  it.each([
    plain,
    { ...plain, namespace: 'kube-system' },
    { queue: 'adhoc', daemon: true },
    { queue: 'adhoc', schedulerName: 'third' },
  ])('with %o is left alone', (rest) => expect(admit(rest)).toEqual({ kind: 'unmanaged' }));
});
