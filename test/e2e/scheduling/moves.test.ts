import { expect, it } from 'vitest';
import { bobbinMain, holdsRoom, node, pathOf, pod, pods, refusedFor, run, tenant, until } from '../harness/index.js';
import { eventually, nextSecond, useStage } from './stage.js';
import { job } from './workloads.js';

const stage = await useStage({ controllerManager: true });
const { cluster } = stage;

const [MOVE, PRIORITY, OVERRIDE] = ['move-to', 'app-priority', 'charged-ruling'].map((name) => `bobbin.io/${name}`);
const config = {
  adopt: { from: ['yunikorn'] },
  queues: [
    { name: 'a', max: { cpu: 2 } },
    { name: 'b', max: { cpu: 3 } },
    { name: 'tiny', max: { cpu: 1 } },
    { name: 'private', namespaces: ['other'] },
    { name: 'wide' },
    { name: 'spare' },
  ],
};
const nodes = [node('n', { cpu: 32 })];

const bobbinAs = (kubeconfig: string, ...args: string[]) =>
  run(process.execPath, [bobbinMain(), ...args, `--kubeconfig=${kubeconfig}`]).catch(
    ({ code, stderr }) => `${code} ${stderr}`,
  );
const bobbin = (...args: string[]) => bobbinAs(cluster.plane.kubeconfig, ...args);
const stampsOf = async (prefix: string) =>
  (await cluster.pods(prefix)).filter(holdsRoom).map(({ metadata }) => metadata.annotations['bobbin.io/charged-queue']);
const cpuOf = (...queues: string[]) => Promise.all(queues.map((name) => stage.gauge('allocated', `root.${name}`)));

it("moves and prioritizes at an operator's word, and at no tenant's", { timeout: 360_000 }, async () => {
  await stage.open({ config, nodes });
  const user = await tenant(cluster, 'default');
  const asking = (key: string, value = '9') => ({ queue: 'a', annotations: { [key]: value } });
  await until('the policies', () => refusedFor(user, pod('p', asking(MOVE)), 'is for operators'));
  await user.create(job('train', 4, { queue: 'a' }, { completions: 5 }));
  const [running] = await cluster.bound('train', 2);
  await stage.hasWaiting(2);

  const [waiting] = (await cluster.pods('train')).filter((each) => !holdsRoom(each));
  for (const key of [MOVE, PRIORITY]) {
    await expect(user.create(pod('p', asking(key)))).rejects.toThrow('needs the verb bypass');
    for (const path of [running, waiting].flatMap((each) => [pathOf(each), `${pathOf(each)}/status`]))
      await expect(user.patch(path, { metadata: { annotations: { [key]: '9' } } })).rejects.toThrow('verb bypass');
    const metadata = { name: waiting.metadata.name, namespace: 'default', annotations: { [key]: '9' } };
    const binding = { apiVersion: 'v1', kind: 'Binding', metadata, target: { kind: 'Node', name: 'n' } };
    await expect(user.create(binding)).rejects.toThrow('through a Binding');
  }
  const forged = JSON.stringify({ app: 'pod/p', isNamed: false, serial: 1, priority: 9 });
  const stripped = await user.create(pod('p', asking(OVERRIDE, forged)), { dryRun: true });
  expect(stripped.metadata.annotations[OVERRIDE]).toBeUndefined();
  await expect(user.patch(waiting, { metadata: { annotations: { [OVERRIDE]: forged } } })).rejects.toThrow('be edited');
  const templated = pod('p', asking(PRIORITY));
  templated.metadata.ownerReferences = running.metadata.ownerReferences;
  await expect(cluster.create(templated)).rejects.toThrow('cannot come from a pod template');

  const train = 'default/job/train';
  expect(await bobbinAs(cluster.plane.kubeconfigFor(user), 'move', train, 'b')).toMatch(/^1 .*verb bypass/);
  expect(await bobbin('move', 'default/job/trian', 'b')).toMatch(/^1 .*no application job\/trian.*it has job\/train\//);
  expect(await bobbin('move', train, 'private')).toMatch(/^1 .*namespace default may not submit to queue root.private/);
  expect(await bobbin('move', train, 'tiny')).toMatch(
    /^1 .*root.tiny than its max allows: they hold cpu 2, and 0 of 1/,
  );
  expect(await stampsOf('train')).toEqual(['root.a', 'root.a']);

  expect(await bobbin('move', train, 'b')).toMatch(/is in queue root.b, with 2 running pods and 2 waiting/);
  await eventually(() => stampsOf('train')).toEqual(Array(3).fill('root.b'));
  const isAsked = ({ metadata }) => 'bobbin.io/move-to-answer' in metadata.annotations;
  const asked = (await cluster.pods('train')).find(isAsked);
  expect((await stage.event(asked, 'Moved')).type).toBe('Normal');

  await user.create(pod('namesake', { queue: 'a', app: running.metadata.annotations['bobbin.io/charged-app'] }));
  await eventually(() => stampsOf('namesake')).toEqual(['root.a']);

  await cluster.finish(asked);
  await eventually(() => cluster.pods('train')).toHaveLength(5);
  await eventually(() => stampsOf('train')).toEqual(Array(3).fill('root.b'));
  await stage.hasWaiting(1);
  await nextSecond();
  await cluster.create(pod('urgent', { queue: 'b', annotations: { [PRIORITY]: '1' } }), pod('next', { queue: 'b' }));
  expect(await bobbin('prioritize', train, '-5')).toMatch(/has priority -5, with 3 running pods and 1 waiting/);
  for (const name of ['urgent', 'next']) {
    await cluster.finish((await cluster.pods('train')).find(holdsRoom));
    await eventually(() => stampsOf(name)).toEqual(['root.b']);
  }
  expect(await cpuOf('a', 'b')).toEqual([1, 3]);
});

it('finishes the move of an adopted gang across a failover and a restart', { timeout: 360_000 }, async () => {
  await stage.open({ config, nodes, replicas: 2, lease: true });
  const labels = { queue: 'root.b', applicationId: 'etl' };
  await cluster.create(pods('etl', 3, { labels, gangSize: 3 }));
  const [first] = await cluster.bound('etl', 3);
  const app = first.metadata.annotations['bobbin.io/charged-app'];
  const [leader, standby] = stage.bobbin.replicas;

  // As a leader that dies after its first write leaves the pods.
  await leader.kill();
  const override = JSON.stringify({ app, isNamed: true, serial: 1, queue: 'root.spare' });
  const annotations = { [OVERRIDE]: override, 'bobbin.io/charged-queue': 'root.spare' };
  await cluster.api.patch(first, { metadata: { annotations } });
  expect(await bobbin('prioritize', `default/${app}`, '3', '--timeout=3m')).toContain('has priority 3');
  await eventually(() => stampsOf('etl')).toEqual(Array(3).fill('root.spare'));

  await standby.bobbin.kill();
  expect(await bobbin('move', `default/${app}`, 'wide', '--timeout=1s')).toMatch(/^1 .*has not answered yet/);
  await standby.start();
  await eventually(() => stampsOf('etl')).toEqual(Array(3).fill('root.wide'));
  await stage.place(pod('etl-late', { labels, gangSize: 3 }));
  expect(await cpuOf('b', 'spare', 'wide')).toEqual([0, 0, 4]);

  await cluster.create(pod('idle', { labels: { queue: 'root.tiny', applicationId: 'idle' }, cpu: 2 }));
  await stage.hasWaiting(1);
  const { app: idle } = await stage.bobbin.status('/pods/default/idle');
  expect(await bobbin('move', `default/${idle}`, 'b')).toMatch(
    /0 running pods and 1 waiting|1 running pod and 0 waiting/,
  );
  await eventually(() => stampsOf('idle')).toEqual(['root.b']);
});
