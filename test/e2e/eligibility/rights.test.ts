import { expect, it } from 'vitest';
import { useCluster } from '../cluster-fixture.js';
import { find, NAMESPACE, node, RELEASE, render, until } from '../harness/index.js';
import { eventually } from '../scheduling/stage.js';
import { watchingCore } from './watching-core.js';

const cluster = await useCluster();
const { api, plane } = cluster;
const OPTIONAL = ['namespaces', 'poddisruptionbudgets', 'resourcequotas', 'storageclasses'];

// kube-scheduler's roles would allow them, so the account here has Bobbin's own role alone.
it("starts without the right to read namespaces, disruption budgets, quotas and StorageClasses, and reads them under the chart's role", async () => {
  const objects = await render({}, plane.version);
  const [account, role, binding] = ['ServiceAccount', 'ClusterRole', 'ClusterRoleBinding'].map((kind) =>
    find(objects, kind, RELEASE),
  );
  const rules = role.rules
    .map((rule) => ({ ...rule, resources: rule.resources.filter((name) => !OPTIONAL.includes(name)) }))
    .filter(({ resources }) => resources.length > 0);
  for (const object of [account, { ...role, rules }, binding, node('node')]) await api.apply(object);
  const client = await plane.clientFor(NAMESPACE, RELEASE);
  await until('the role to hold', () => client.get('/api/v1/nodes'));

  const { core, messages } = await watchingCore(plane.kubeconfigFor(client));
  expect(core.nodes()).toHaveLength(1);
  expect(messages.splice(0).sort()).toEqual(OPTIONAL.map((name) => expect.stringContaining(`cannot read ${name}`)));

  await api.apply(role);
  await eventually(() => messages.toSorted()).toEqual(OPTIONAL.map((name) => `${name} can be read now`));
});
