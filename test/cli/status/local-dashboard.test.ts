import { once } from 'node:events';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { localDashboard } from '../../../src/cli/status/local-dashboard.js';
import { StatusError } from '../../../src/cli/status/request.js';
import { listening } from '../../http/listening.js';

async function serve(namespace?: string, failure?: Error) {
  const asked: string[] = [];
  const { app, path: secret } = localDashboard(async (path) => {
    asked.push(path);
    return failure ? Promise.reject(failure) : {};
  }, namespace);
  const { port } = await listening(app);
  const ask = async (path, headers = {}) => {
    const [response] = await once(
      get({ host: '127.0.0.1', port, path: path.replace('~/', secret), headers }),
      'response',
    );
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  return { ask, asked, secret };
}

it.each([
  [undefined, 'pods?search=a+b', 'pods?search=a+b'],
  [undefined, 'pods/team/train', 'pods/team/train'],
  ['team', 'pods?search=a+b', 'namespaces/team/pods?search=a+b'],
  ['team', 'pods/team/train', 'namespaces/team/pods/train'],
])('in the view of %s, reads %s from %s', async (namespace, path, upstream) => {
  const { ask, asked } = await serve(namespace);
  const { status, headers } = await ask(`~/api/v1/${path}`, { 'sec-fetch-site': 'same-origin' });
  expect([status, asked]).toEqual([200, [upstream]]);
  expect(headers['access-control-allow-origin']).toBeUndefined();
  expect(headers['cross-origin-resource-policy']).toBe('same-origin');
});

it.each([
  ['no secret', '/api/v1/pods', {}, 404],
  ['a wrong secret', `/${'0'.repeat(32)}/api/v1/pods`, {}, 404],
  ["another site's name for loopback", '~/api/v1/pods', { host: 'rebound.example' }, 403],
  ["another site's script", '~/api/v1/pods', { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'empty' }, 403],
  ['a page on another local port', '~/api/v1/pods', { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'iframe' }, 403],
  ['a path that climbs', '~/api/v1/%2e%2e/%2e%2e/x', {}, 404],
  ['a namespace that climbs', '~/api/v1/pods/%2e%2e/x', {}, 404],
  ['escaped slashes', '~/api/v1/x%2F..%2F..%2Fapi%2Fv1%2Fsecrets', {}, 404],
])('does not use the credentials for %s, nor give the secret away', async (_, path, headers, status) => {
  const { ask, asked, secret } = await serve('team');
  const answer = await ask(path, headers);
  expect([answer.status, asked]).toEqual([status, []]);
  expect(JSON.stringify(answer)).not.toContain(secret.slice(1, -1));
});

it("passes on the API server's refusal, and has a new secret each time", async () => {
  const { ask, secret } = await serve('team', new StatusError('pods is forbidden', 403));
  expect(await ask('~/api/v1/pods')).toMatchObject({ status: 403, body: '{"error":"pods is forbidden"}' });
  expect((await serve()).secret).not.toBe(secret);
});
