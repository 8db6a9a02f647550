import { expect, it } from 'vitest';
import { importYarn } from '../../../src/config/import/yarn/import.js';
import { fixture, opened } from './imported.js';

const text = fixture('fair-scheduler.xml');
const run = (inner, options?) => opened(importYarn(`<allocations>${inner}</allocations>`, 'f.xml', options));
const capped = (max) => `<queue name="a"><maxResources>${max}</maxResources></queue>`;

it('carries shares, limits and policies', () => {
  const { config, queues, notes } = opened(importYarn(text, 'f.xml'));
  expect(config).toMatchObject({ policy: 'fair', defaultQueue: 'root.default' });
  expect(queues).toEqual({
    prod: { capacity: { memory: '20Gi', cpu: 10 }, max: '80%', weight: 3, policy: 'fair' },
    'prod.etl': { max: '50%', maxRunningApps: 15, policy: 'fifo', maxDriverShare: '20%', preemptible: false },
    'prod.reports': {
      capacity: { memory: '4Gi' },
      max: { cpu: 8, memory: '16Gi', 'nvidia.com/gpu': 2 },
      maxRunningApps: 40,
      policy: 'fair',
    },
    users: { maxRunningApps: 15, policy: 'fair' },
    default: { maxRunningApps: 15, policy: 'fair' },
  });
  for (const lost of [
    /prod: aclSubmitApps: .* OPEN/,
    /minSharePreemptionTimeout/,
    /^user ann_lee/,
    /^rule primaryGroup/,
    /maxChildResources/,
  ])
    expect(notes).toContainEqual(expect.stringMatching(lost));
});

it('reads users as namespaces, in ACLs and in rules', () => {
  const { config, queues } = opened(importYarn(text, 'f.xml', { usersAsNamespaces: true }));
  expect(queues['prod.reports'].namespaces).toEqual(['ops', 'ann-lee', 'finance']);
  expect(queues.default.namespaces).toBeUndefined();
  expect(config.placement).toMatchObject([
    { namespace: '*', queue: 'root.users', perNamespace: { template: { max: { memory: '8Gi', cpu: 4 } } } },
  ]);
});

it("leaves a queue open, as Hadoop does, until both of root's ACLs are closed", () => {
  const inner =
    '<queue name="root"><aclSubmitApps> </aclSubmitApps><queue name="a"><aclSubmitApps>sue</aclSubmitApps></queue></queue>';
  const { queues, notes } = run(inner, { usersAsNamespaces: true });
  expect(queues.a.namespaces).toBeUndefined();
  expect(notes).toEqual(Array(2).fill(expect.stringContaining('closes nothing')));
});

it.each([
  ['2 vcores, 1024 MB', { cpu: 2, memory: '1Gi' }],
  ['1536mb,2vcores', { cpu: 2, memory: '1536Mi' }],
  ['\n 1024.0 mb\n 2 vCores ', { cpu: 2, memory: '1Gi' }],
  ['memory-mb = 2048, vcores = 1', { cpu: 1, memory: '2Gi' }],
  ['0 mb,0 vcores', { cpu: 0, memory: 0 }],
  ['1024 mb,0vcores', { memory: '1Gi' }],
  ['30% cpu, 60% memory', '60%'],
  ['vcores=25%, memory-mb=25%', '25%'],
  ['100.0%', undefined],
])('reads a max of %j', (max, expected) => {
  expect(run(capped(max)).queues.a.max).toEqual(expected);
});

it('gives a file with no queue the default one', () => {
  expect(run('<user name="sue"/> a stray remark').config).toMatchObject({
    defaultQueue: 'root.default',
    queues: [{ name: 'default' }],
  });
});

it.each([
  [capped('10,240 mb, 2 vcores'), /^f.xml:1:\d+: root.a: maxResources: expected amounts/],
  [capped('10 gb, 2 vcores'), /expected amounts/],
  [capped('50% memory, 2 vcores'), /only percentages, or only amounts/],
  ['<queue/>', /name is missing/],
  ['<queue name="root"/><queue name="a"/>', /beside root/],
  ['<xi:include href="more.xml"/>', /XInclude is not followed/],
  ['<queue name="a">'.repeat(20) + '</queue>'.repeat(20), /16 levels of queues/],
])('refuses bad file %#', (inner, cause) => {
  expect(() => run(inner)).toThrow(cause);
});
