import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { importYarn } from '../../../src/config/import/yarn/import.js';
import { parseConfig } from '../../../src/config/load.js';

const SAMPLE = readFileSync(new URL('fixtures/capacity-scheduler.xml', import.meta.url), 'utf8');
const property = (key, value, extra = '') =>
  `<property><name>yarn.scheduler.capacity.${key}</name>${extra}<value>${value}</value></property>\n`;
const xml = (keys, more = '') =>
  `<configuration>\n${Object.entries({ 'root.queues': 'a', 'root.a.capacity': 100, ...keys })
    .map(([key, value]) => property(key, value))
    .join('')}${more}</configuration>`;

function imported(text, options?) {
  const { yaml, notes } = importYarn(text, 'c.xml', options);
  return {
    ...parseConfig(yaml, 'out').settings,
    yaml,
    notes: Object.fromEntries(notes.map(({ name, why }) => [name, why])),
  };
}

it('carries the hierarchy, shares, limits, state and labels', () => {
  const { queues, defaultQueue, partitionLabel } = imported(SAMPLE, { partitionLabel: 'pool' });
  const [none, all] = [{ percent: 0 }, { percent: 100 }];
  expect([defaultQueue, partitionLabel]).toEqual(['root.default', 'pool']);
  expect(queues.slice(0, 2)).toEqual([
    {
      name: 'Prod',
      capacity: { percent: 60 },
      max: { percent: 80 },
      partitions: { gpu: { capacity: all, max: all } },
      queues: [
        {
          name: 'etl',
          weight: 2,
          policy: 'fair',
          userLimitFactor: 1,
          maxDriverShare: 20,
          partitions: { gpu: { capacity: none, max: none } },
        },
        {
          name: 'ml',
          weight: 1,
          minUserLimitPercent: 25,
          userLimitFactor: 2.5,
          maxDriverShare: 20,
          maxRunningApps: 20,
          partitions: { gpu: { capacity: all } },
        },
      ],
    },
    {
      name: 'default',
      capacity: { percent: 25 },
      state: 'stopped',
      maxDriverShare: 20,
      partitions: { gpu: { capacity: none } },
    },
  ]);
});

it('reads users as namespaces only when asked', () => {
  const plain = imported(SAMPLE);
  expect(plain.placement).toEqual([]);
  expect(plain.notes['root.Prod.etl.acl_submit_applications']).toContain('OPEN to all');
  expect(plain.yaml).toContain('g:science:ml: users and groups are not namespaces');
  const { placement, queues } = imported(SAMPLE, { usersAsNamespaces: true });
  expect(placement).toMatchObject([
    { namespace: 'jo-ng', queue: 'root.Prod.etl' },
    { namespace: 'science', queue: 'root.Prod.ml' },
    { namespace: '*', queue: 'root.users', perNamespace: { template: { max: { percent: 50 } } } },
  ]);
  expect(queues[0].queues.map(({ namespaces }) => namespaces)).toEqual([['ops', 'jo-ng'], ['ops']]);
});

it('lists every key whose removal changes nothing', () => {
  const options = { usersAsNamespaces: true };
  const { yaml, notes } = imported(SAMPLE, options);
  const body = (text) => text.split('# Not carried')[0];
  const idle = [...SAMPLE.matchAll(/<property>\s*<name>yarn\.scheduler\.capacity\.(.*)<\/name>[^]*?<\/property>/g)]
    .filter(
      ([whole, key]) => key !== 'root.queues' && body(imported(SAMPLE.replace(whole, ''), options).yaml) === body(yaml),
    )
    .map(([, key]) => key);
  // This one was carried over: it grants gpu, which the queue would inherit from root anyway.
  expect(idle.filter((key) => !(key in notes))).toEqual(['root.Prod.accessible-node-labels']);
});

it.each([
  [
    { 'root.a.capacity': '[memory=10240, vcores=12,yarn.io/gpu=2]' },
    { capacity: { amounts: { memory: 10 * 2 ** 30, cpu: 12_000, 'nvidia.com/gpu': 2 } } },
  ],
  [{ 'root.a.capacity': '[memory=50%,vcores=50%]' }, { capacity: { percent: 50 } }],
  [
    { 'root.a.capacity': '', 'root.a.maximum-capacity': 0 },
    { capacity: { percent: 0 }, max: { percent: 0 } },
  ],
  [{ 'root.a.disable_preemption': true }, { preemptible: false, max: { percent: 100 } }],
  [
    { 'user-limit-factor': 4, 'root.max-parallel-apps': 3 },
    { userLimitFactor: 4, maxRunningApps: 3 },
  ],
  [{ 'root.state': 'stopped' }, { state: 'stopped' }],
  [{ 'root.queues': 'r&amp;d' }, { name: 'r_d' }],
  [
    { 'root.queues': 'a,b,c', 'root.a.capacity': 33.34, 'root.b.capacity': 33.34, 'root.c.capacity': 33.34 },
    { capacity: { percent: 33.33333333 } },
  ],
])('carries %j', (keys, expected) => {
  expect(imported(xml(keys)).queues[0]).toMatchObject(expected);
});

it.each([
  ['root.a.capacity', '[vcores=2]', 'without memory'],
  ['root.a.capacity', '[memory=50%,vcores=2w]', "memory's was taken"],
  ['root.a.maximum-capacty', 50, 'did you mean maximum-capacity?'],
  ['root.b.capacity', 50, 'root.queues does not list b'],
  ['root.a.acl_submit_applications', 'jo', 'no effect in YARN'],
  ['root.a.state', '', 'empty'],
  ['odd', '\nqueues: []\u2028x', 'nothing like it'],
])('says why %s = %j is not carried over', (key, value, why) => {
  expect(imported(xml({ [key]: value })).notes).toEqual({ [key]: expect.stringContaining(why) });
});

it('reads wrapped names, nested values and repeats as Hadoop does', () => {
  const ambari = '<value-attributes><entries><value>1</value></entries></value-attributes><final>true</final>';
  const more = property('root.a.capacity\n   ', '50.000', ambari) + property('root.a.capacity', 7);
  const { queues, yaml } = imported(`\uFEFF\n<?xml version="1.0"?>${xml({}, more)}`.replaceAll('\n', '\r\n'));
  expect(queues[0].capacity).toEqual({ percent: 50 });
  expect(yaml).toMatch(/line 5 sets it again[^]*line 5 sets it too and is final/);
});

it.each([
  [`<!DOCTYPE c [<!ENTITY e "50">]>${xml({ 'root.a.capacity': '&e;' })}`, /^c.xml:3:\d+: .*not expanded/],
  [xml({ 'root.a.capacity': '12,5' }), /^c.xml:3:1: root.a.capacity: expected a percentage/],
  [xml({ 'root.a.user-limit-factor': '${f}' }), /variables are not substituted/],
  [xml({ 'root.queues': 'a,b', 'root.b.capacity': 5 }), /add up to 105%/],
  [xml({ 'root.a.maximum-capacity': 5 }), /capacity of root.a is over its max/],
  [xml({}, '<xi:include href="other.xml"/>'), /XInclude is not followed/],
  [xml({}).slice(0, -5), /invalid XML/],
  ['\n', /is empty/],
  ['<configuration/>', /has no yarn.scheduler.capacity.root.queues/],
  ['<a>'.repeat(100_000), /nested too deeply/],
])('refuses bad file %#', (text, cause) => {
  expect(() => importYarn(text, 'c.xml')).toThrow(cause);
});

it('lets named administrators submit, and says where YARN let everyone in as one', () => {
  const acls = { 'root.acl_submit_applications': ' ', 'root.a.acl_submit_applications': 'jo' };
  const run = (more) => imported(xml({ ...acls, ...more }), { usersAsNamespaces: true });
  const closed = run({ 'root.acl_administer_queue': 'yarn', 'root.a.acl_administer_queue': ' leads' });
  expect(closed.queues[0].namespaces).toEqual(['yarn', 'jo', 'leads']);
  expect(closed.notes['root.a.acl_submit_applications']).toBeUndefined();
  const open = run({});
  expect(open.queues[0].namespaces).toEqual(['jo']);
  expect(open.notes['root.a.acl_submit_applications']).toContain('in YARN everyone may submit');
});
