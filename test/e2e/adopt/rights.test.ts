import { expect, it } from 'vitest';
import { find, render } from '../harness/index.js';

const OFF = { gangs: { autoSize: false } };
const rulesOf = (objects) =>
  find(objects, 'ClusterRole', 'bobbin').rules.flatMap(({ apiGroups, resources, verbs }) =>
    resources.map((resource) => `${verbs} ${resource}.${apiGroups}`),
  );
const entriesOf = (objects) => find(objects, 'MutatingWebhookConfiguration').webhooks.map(({ name }) => name);
const base = await render({ config: OFF });

async function addedBy(values) {
  const objects = await render(values);
  const added = (read) => read(objects).filter((each) => !read(base).includes(each));
  return { rules: added(rulesOf), entries: added(entriesOf) };
}

it('lists no owner but Jobs, which it holds and records, and no PodGroup with everything off', () => {
  expect(rulesOf(base).filter((rule) => /jobs|sets\.apps|deployments|podgroups/.test(rule))).toEqual([
    'get,list,watch,patch jobs.batch',
  ]);
});

it('adds only what a dialect needs', async () => {
  expect(await addedBy({ config: { ...OFF, adopt: { from: ['yunikorn', 'koordinator'] } } })).toEqual({
    rules: [],
    entries: [],
  });
  expect(await addedBy({ config: { ...OFF, adopt: { from: ['coscheduling'] } } })).toEqual({
    rules: ['list,watch podgroups.scheduling.x-k8s.io'],
    entries: [],
  });
  const kueue = await addedBy({
    configFile: 'queues: [{ name: a }]\ngangs: { autoSize: off }\nadopt: { from: [kueue] }',
  });
  expect(kueue.entries).toEqual(['owners.bobbin.io']);
  expect(kueue.rules).toContain('list,watch jobs.batch');
  expect(kueue.rules.join()).not.toContain('podgroups');
});

it('names the dialects when a file has another', async () => {
  await expect(render({ configFile: 'queues: [{ name: a }]\nadopt: { from: [Kueue] }' })).rejects.toThrow(
    'it takes coscheduling, kai',
  );
});
