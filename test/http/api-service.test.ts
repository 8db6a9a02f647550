import { once } from 'node:events';
import { Agent, get } from 'node:https';
import { json } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { apiServiceApp } from '../../src/http/api-service.js';
import { createApp } from '../../src/http/app.js';
import { forwardToLeader, mutualTlsRoute } from '../../src/http/forwarding.js';
import { createTlsServer } from '../../src/http/tls-server.js';
import { FrontProxy } from '../../src/runtime/front-proxy.js';
import { systemClock } from '../../src/runtime/clock.js';
import { createLog } from '../../src/telemetry/log.js';
import { Metrics } from '../../src/telemetry/metrics.js';
import { authority, clientPair, serverPair } from '../certificates.js';
import { listening } from './listening.js';
import { followed } from './tls-files.js';

const API = '/apis/status.bobbin.io/v1';
const HOST = 'bobbin-webhook.bobbin-system.svc';
const log = createLog('silent');
const [proxyCa, nextCa, issuer] = await Promise.all(['proxy', 'next', 'issuer'].map((name) => authority(name)));
const [apiServer, serving, renewed] = await Promise.all([
  clientPair('front-proxy', proxyCa),
  serverPair(HOST, issuer),
  serverPair(HOST, issuer),
]);

const published = (ca, names = '["front-proxy"]') => ({
  'requestheader-client-ca-file': ca,
  'requestheader-allowed-names': names,
});

/** A leader's TLS port. `publish` changes the API server's ConfigMap, and with no data deletes it. */
async function leader(data: object = published(proxyCa.cert)) {
  let watcher;
  const cluster: any = {
    list: async () => ({ items: [{ data }], version: '1' }),
    watch: (_, __, each) => ((watcher = each), () => {}),
  };
  const frontProxy = new FrontProxy({ cluster, clock: systemClock, random: Math.random, log, metrics: new Metrics() });
  frontProxy.start();
  onTestFinished(() => frontProxy.stop());
  const { certificate, write } = await followed(serving);
  const app = apiServiceApp([({ url }, response) => response.json({ url })], { certificate, frontProxy }, log);
  const webhook = createApp(log, 'this is the webhook', () => {});
  const { port } = await listening(undefined, createTlsServer(webhook, certificate, { app, frontProxy }));
  await vi.waitUntil(() => watcher, { timeout: 30_000 });
  const publish = (next?: object) => watcher.event({ type: next ? 'MODIFIED' : 'DELETED', object: { data: next } });
  return { port, publish, certificate, write };
}

/** Keeps its connection, and resumes its TLS session on the next. */
function caller(port, pair = {}) {
  const agent = new Agent({ ...pair, ca: issuer.cert, servername: HOST, keepAlive: true });
  onTestFinished(() => agent.destroy());
  const headers = { 'x-remote-user': 'admin', 'x-remote-group': 'system:masters', 'x-bobbin-forwarded': '1' };
  return async (path = `${API}/pods`) => {
    const [response] = await once(get({ host: '127.0.0.1', port, path, agent, headers }), 'response');
    return { status: response.statusCode, ...((await json(response)) as object) };
  };
}

describe('the APIService', () => {
  it('answers the API server', async () => {
    expect(await caller((await leader()).port, apiServer)()).toEqual({ status: 200, url: '/pods' });
  });

  it.each<[string, () => any]>([
    ['no certificate', () => ({})],
    ["another authority's certificate", () => clientPair('front-proxy', nextCa)],
    ['an authority that only has the same name', async () => clientPair('front-proxy', await authority('proxy'))],
    ['a name that is not allowed', () => clientPair('someone', proxyCa)],
    ["a server's certificate", () => serverPair('front-proxy', proxyCa)],
    ["a certificate for Bobbin's name from Bobbin's issuer", () => clientPair(HOST, issuer)],
  ])('refuses %s whatever the headers say, also on a resumed session, but gives it discovery', async (_, pair) => {
    const ask = caller((await leader()).port, await pair());
    const refusal = { kind: 'Status', code: 401, message: expect.stringContaining('only the API server') };
    expect([await ask(), await ask()]).toMatchObject([refusal, refusal]);
    expect(await ask(API)).toMatchObject({ status: 200, groupVersion: 'status.bobbin.io/v1' });
  });

  it('takes any name where the cluster lists none, but still needs a certificate', async () => {
    const { port } = await leader(published(proxyCa.cert, '[]'));
    const anonymous = caller(port);
    expect(await caller(port, await clientPair('someone', proxyCa))()).toMatchObject({ url: '/pods' });
    expect([await anonymous(), await anonymous()]).toMatchObject([{ code: 401 }, { code: 401 }]);
  });

  it('takes an intermediate authority', async () => {
    const intermediate = await authority('intermediate', nextCa);
    const { port } = await leader(published(intermediate.cert));
    expect(await caller(port, await clientPair('front-proxy', intermediate))()).toMatchObject({ url: '/pods' });
  });

  it.each([{}, published(proxyCa.cert, 'front-proxy'), published('not PEM')])(
    'trusts nobody while the ConfigMap is unfit (%#)',
    async (data) => {
      expect(await caller((await leader(data)).port, apiServer)()).toMatchObject({ code: 401 });
    },
  );

  it('follows a rotation of the authority, on open connections too', async () => {
    const { port, publish } = await leader();
    const [old, next] = [caller(port, apiServer), caller(port, await clientPair('front-proxy', nextCa))];
    // A connection that the rotation has cut fails once, and the API server's client then opens another.
    const codes = () => Promise.all([old, next].map(async (ask) => ((await ask().catch(() => ask())) as any).code));
    expect(await codes()).toEqual([undefined, 401]);
    publish(published(proxyCa.cert + '\n' + nextCa.cert));
    expect(await codes()).toEqual([undefined, undefined]);
    publish(published(nextCa.cert));
    expect(await codes()).toEqual([401, undefined]);
    publish();
    expect(await codes()).toEqual([401, 401]);
  });
});

describe('a standby', () => {
  async function standby(port, pair) {
    const { certificate, write } = await followed(pair);
    const leadership = { ready: true, leading: false, leaderAddress: async () => '127.0.0.1' };
    const forward = forwardToLeader(leadership, mutualTlsRoute(certificate, port));
    const { url } = await listening(createApp(log, '', (app) => app.use('/api/v1', forward)));
    return { certificate, write, ask: async () => (await fetch(`${url}/api/v1/namespaces/a/pods?limit=1`)).json() };
  }

  it.each(['leader', 'standby'])(
    'reaches the leader throughout a renewal that comes to the %s first',
    async (first) => {
      const one = await leader();
      const other = await standby(one.port, serving);
      const answers = [await other.ask()];
      for (const { certificate, write } of first === 'leader' ? [one, other] : [other, one]) {
        write(renewed);
        await once(certificate, 'change');
        answers.push(await other.ask());
      }
      expect(answers).toEqual(Array(3).fill({ url: '/namespaces/a/pods?limit=1' }));
    },
  );

  it('forgets a key ten minutes after its renewal', async () => {
    const { certificate, write } = await followed(serving);
    write(renewed);
    await once(certificate, 'change');
    const later = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 600_000);
    onTestFinished(() => later.mockRestore());
    expect(certificate.recent.map(({ cert }) => cert)).toEqual([renewed.cert]);
  });

  it('asks nothing of a server with another key', async () => {
    const { ask } = await standby((await leader()).port, renewed);
    expect(await ask()).toEqual({ error: expect.stringContaining("does not have this replica's TLS key") });
  });
});
