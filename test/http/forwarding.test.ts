import compression from 'compression';
import { expect, it } from 'vitest';
import { createApp } from '../../src/http/app.js';
import { forwardToLeader, plainRoute } from '../../src/http/forwarding.js';
import { createLog } from '../../src/telemetry/log.js';
import { listening } from './listening.js';

function replica(name, { leading = false, port = undefined, leaderAddress = async () => '127.0.0.1' }: any) {
  return listening(
    createApp(createLog('silent'), '', (app) => {
      app.use('/api/v1', forwardToLeader({ ready: true, leading, leaderAddress }, plainRoute(port)));
      app.use(compression({ threshold: 0 }), ({ url }, response) => response.status(404).json({ name, url }));
    }),
  );
}

async function get({ url }, path = '/api/v1/queues') {
  const response = await fetch(url + path);
  return [response.status, await response.json()];
}

it("gives the leader's reply as it is, compressed and with its status", async () => {
  const { port } = await replica('leader', { leading: true });
  const url = '/api/v1/pods?q=a%20b';
  expect(await get(await replica('standby', { port }), url)).toEqual([404, { name: 'leader', url }]);
});

it('never forwards twice', async () => {
  const error = expect.stringContaining('leadership is changing hands');
  expect(await get(await replica('its own leader', {}))).toEqual([503, { error }]);
});

it('says why there is no leader', async () => {
  const standby = await replica('standby', {
    leaderAddress: () => Promise.reject(new Error('nobody holds the Lease')),
  });
  expect(await get(standby)).toEqual([503, { error: 'this replica is a standby, and nobody holds the Lease' }]);
});

it('says that the leader does not answer', async () => {
  const { port } = await listening(({ socket }) => socket.destroy());
  const error = expect.stringContaining('the leader does not answer');
  expect(await get(await replica('standby', { port }))).toEqual([503, { error }]);
});
