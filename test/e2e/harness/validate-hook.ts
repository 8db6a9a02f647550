import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { generate } from 'selfsigned';
import { onTestFinished } from 'vitest';
import { pathOf } from './api-client.js';
import { NAMESPACE } from './chart.js';
import type { ControlPlane } from './control-plane.js';
import { node } from './objects.js';
import { bobbinMain, run } from './programs.js';
import { filesOf, project } from './volume.js';

const HOOKS = `/api/v1/namespaces/${NAMESPACE}/pods?labelSelector=app.kubernetes.io/name=bobbin-validate`;

/**
 * Until the test ends, stands in for the kubelet of the chart's validation pods: runs each one's command on its volume,
 * and reports how it ended. `withLogs` also binds them to a node whose logs the API server can read, on loopback.
 */
export async function runValidateHooks(plane: ControlPlane, { withLogs = false } = {}): Promise<void> {
  const { api } = plane;
  let log = '';
  if (withLogs) await serveLogs(plane, () => log);

  async function runPod(pod: any): Promise<void> {
    const [{ args, workingDir, volumeMounts }] = pod.spec.containers;
    const { configMap } = pod.spec.volumes.find(({ name }: any) => name === volumeMounts[0].name);
    const root = mkdtempSync(join(plane.folder, 'hook-'));
    const files = filesOf(await api.get(`/api/v1/namespaces/${NAMESPACE}/configmaps/${configMap.name}`));
    project(join(root, volumeMounts[0].mountPath), files);
    const binding = {
      apiVersion: 'v1',
      kind: 'Binding',
      metadata: { name: pod.metadata.name },
      target: { name: 'hooks' },
    };
    if (withLogs) await api.request('POST', `${pathOf(pod)}/binding`, binding);
    const phase = await run(process.execPath, [bobbinMain(), ...args], { cwd: join(root, workingDir) }).then(
      (stdout) => ((log = stdout), 'Succeeded'),
      ({ stderr }) => ((log = stderr), 'Failed'),
    );
    await api.patch(`${pathOf(pod)}/status`, { status: { phase } });
  }

  const stop = await api.watch(HOOKS, (type, pod) => {
    if (type === 'ADDED' && pod.status.phase === 'Pending') void runPod(pod);
  });
  onTestFinished(stop);
}

async function serveLogs({ api }: ControlPlane, read: () => string): Promise<void> {
  const pair = await generate([{ name: 'commonName', value: 'hooks' }], { keyType: 'ec', algorithm: 'sha256' });
  const server = createServer({ key: pair.private, cert: pair.cert }, (_, response) => response.end(read()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = node('hooks');
  host.status.addresses = [{ type: 'InternalIP', address: '127.0.0.1' }];
  host.status.daemonEndpoints = { kubeletEndpoint: { Port: (server.address() as AddressInfo).port } };
  await api.create(host);
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await api.delete(host);
  });
}
