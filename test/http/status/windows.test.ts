import { expect, it, onTestFinished } from 'vitest';
import { windowsText } from '../../../src/cli/windows.js';
import { plain } from '../../../src/cli/status/terminal.js';
import { statusRouter } from '../../../src/http/status/router.js';
import { hostOf } from '../../core/builders.js';
import { Rig } from '../../core/rig.js';
import { listen } from './fixture.js';

const HOUR = 3_600_000;

async function serve() {
  const nodeSelector = { pool: 'secret-pool' };
  const window = { name: 'firmware', nodeSelector, start: 0, duration: HOUR, every: 24 * HOUR, drain: 0 };
  const rig = new Rig({ windows: [window] }, [hostOf('n0', 4, nodeSelector), hostOf('secret-node', 4, nodeSelector)])
    .running('secret-pod', 1, 'secret-node', { namespace: 'secret-ns' })
    .running('own', 1, 'n0')
    .add('daemon', 1, { nodeName: 'n0', schedulerName: 'default-scheduler', queue: undefined })
    .run();
  const { url, close } = await listen(statusRouter(rig.core));
  onTestFinished(close);
  return async (path: string): Promise<any> => (await fetch(`${url}/api/v1/${path}`)).json();
}

it('lists windows with their nodes, and the managed pods that outstay', async () => {
  const get = await serve();
  const list = await get('windows');
  expect(list.items).toMatchObject([
    { state: 'active', end: '1970-01-01T01:00:00.000Z', every: 86_400, nodes: ['n0', 'secret-node'], outstaying: 2 },
  ]);
  expect(windowsText(list, plain)).toMatch(/^firmware +active +- +2 .*01:00:00Z +1d +ns\/own and 1 more$/m);
  expect((await get('nodes')).items[0].windows).toEqual(['firmware']);
});

it('gives a namespace the times and counts, and only its own names', async () => {
  const list = await (await serve())('namespaces/ns/windows');
  expect(list.items).toMatchObject([{ nodes: ['n0'], nodeCount: 2, outstayingPods: ['ns/own'], outstaying: 2 }]);
  expect(JSON.stringify(list)).not.toContain('secret');
});
