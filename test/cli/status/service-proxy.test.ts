import { writeFileSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { type ClusterOptions, throughApiServer } from '../../../src/cli/status/api-server.js';
import { mockApiServer, type Rights, service } from './api-server.js';

async function reach(rights: Rights, options: ClusterOptions) {
  const { kubeconfig, proxied, close } = await mockApiServer(({ url }, response) => response.json({ url }), rights);
  onTestFinished(close);
  const get = await throughApiServer({ kubeconfig, ...options }, 30_000);
  expect(await get('queues')).toEqual({ url: '/api/v1/queues' });
  return proxied.join();
}

const elsewhere = [service('batch', 'x-webhook', 'https'), service('batch', 'x')];
const twice = [service('a', 'one'), service('b', 'two')];

it.each<[string, Rights, ClusterOptions, string]>([
  ['by label and port name', { services: elsewhere }, {}, 'batch/x:status'],
  ['in the namespace named', { services: twice }, { bobbinNamespace: 'b' }, 'b/two:status'],
  ['by the name given', { services: twice }, { service: 'one' }, 'a/one:status'],
  [
    'for a user who may list in one namespace',
    { services: elsewhere, listIn: ['batch'] },
    { bobbinNamespace: 'batch' },
    'batch/x:status',
  ],
  [
    'for one who may list in the usual namespace',
    { services: [service('bobbin-system', 'x')], listIn: ['bobbin-system'] },
    {},
    'bobbin-system/x:status',
  ],
  ['for one who may only proxy', { listIn: [] }, {}, 'bobbin-system/bobbin:status'],
  [
    'for one who may only proxy, and names it',
    { services: elsewhere, listIn: [] },
    { bobbinNamespace: 'batch', service: 'x' },
    'batch/x:status',
  ],
])('with no APIService, finds the Service %s', async (_, rights, options, target) => {
  expect(await reach(rights, options)).toBe(target);
});

it.each<[Rights, ClusterOptions, string]>([
  [{ services: twice }, {}, 'choose with --bobbin-namespace a --service one, or --bobbin-namespace b --service two'],
  [{ services: [] }, { bobbinNamespace: 'x' }, 'no Service in namespace x has the label app.kubernetes.io/name=bobbin'],
  [
    { services: elsewhere, listIn: [] },
    {},
    'bobbin-system/bobbin was assumed; name another with --bobbin-namespace and --service',
  ],
  [{}, { context: 'expired' }, 'refused the credentials'],
  [{}, { context: 'prod' }, 'no context prod; it has test, expired'],
  [{}, { kubeconfig: 'no-such-kubeconfig' }, 'cannot read the kubeconfig no-such-kubeconfig: ENOENT'],
])('says why Bobbin cannot be found (%#)', async (rights, options, cause) => {
  await expect(reach(rights, options)).rejects.toThrow(cause);
});

it('does not quote a malformed kubeconfig, which holds credentials', async () => {
  const { kubeconfig, close } = await mockApiServer(() => {});
  onTestFinished(close);
  writeFileSync(kubeconfig, 'users:\n  - token: hunter2\n   bad: [');
  const error = await throughApiServer({ kubeconfig }, 1000).catch((error) => error);
  expect(error.message).toMatch(/^cannot read the kubeconfig/);
  expect(error.message).not.toContain('hunter2');
});
