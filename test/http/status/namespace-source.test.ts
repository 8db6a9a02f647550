import { describe, expect, it, onTestFinished } from 'vitest';
import { statusRouter } from '../../../src/http/status/router.js';
import { cpus, hostOf } from '../../core/builders.js';
import { Rig } from '../../core/rig.js';
import { listen } from './fixture.js';

const SECOND = 1000;
const THEIRS = /secret/i;
const theirs = { namespace: 'secret-ns', user: 'secret-ns/secret-user', labels: { job: 'secret-label' } };
const owner = (name) => ({ owner: { apiVersion: 'batch/v1', kind: 'Job', name, uid: name } });

/** `ns` shares the queue q with a tenant whose every name has "secret" in it. The queue `closed` is that tenant's alone. */
function sharedCluster() {
  const queues = [{ name: 'q', max: cpus(8) }, { name: 'free' }, { name: 'closed', namespaces: ['secret-ns'] }];
  const peers = { labels: [{ key: 'job', operator: 'NotIn', values: ['secret-label'] }], namespaces: ['ns'] };
  const antiAffinity = [{ peers, topologyKey: 'kubernetes.io/hostname' }];
  const relations: any = { key: 'repels', ports: [], affinity: [], spread: [], antiAffinity };
  return new Rig({ queues }, [hostOf('n0', 16), hostOf('n1', 32)])
    .running('own', 1, 'n0', owner('train'))
    .running('secret-running', 1, 'n0', { ...theirs, ...owner('secret-job') })
    .running('secret-guard', 1, 'n1', { ...theirs, queue: 'closed', relations })
    .add('secret-big', 8, theirs)
    .run(5 * SECOND)
    .add('small', 1, owner('train'))
    .run(SECOND)
    .add('smaller', 0.5)
    .add('repelled', 20, { queue: 'free' })
    .run(5 * SECOND);
}

async function serve(rig = sharedCluster()) {
  const { url, close } = await listen(statusRouter(rig.core));
  onTestFinished(close);
  const text = async (path) => (await fetch(`${url}/api/v1/${path}`)).text();
  const whole = async (path) => JSON.parse(await text(path));
  return { text, whole, own: (path) => whole(`namespaces/ns/${path}`) };
}

describe("a namespace's view", () => {
  it.each([
    'apps',
    'users',
    'usage?by=namespace,user',
    'pods?state=all&ahead=true',
    'pods/ns/small',
    'pods/ns/repelled',
    'jobs/ns/train',
  ])('lacks the names that the whole view has in %s', async (path) => {
    const { text } = await serve();
    expect(await text(path)).toMatch(THEIRS);
    const own = await text(`namespaces/ns/${path.replace('/ns/', '/')}`);
    expect(own).not.toContain('"error"');
    expect(own).not.toMatch(THEIRS);
  });

  it('says why a pod waits, its place in line, and in which queue the others are', async () => {
    const { own, whole } = await serve();
    expect(await own('pods/smaller')).toMatchObject({
      reason: { kind: 'headroom-held', message: expect.stringContaining("for another namespace's pod") },
      ahead: { count: 2, first: ['ns/small'] },
      blockers: 2,
    });
    expect((await own('pods/small')).blockedBy).toEqual(
      expect.arrayContaining([{ pod: 'ns/own', node: 'n0', queue: 'root.q' }, { queue: 'root.q' }]),
    );
    expect((await whole('pods/ns/small')).reason).toMatchObject({
      message: expect.stringContaining('for secret-ns/secret-big'),
      details: { holder: 'secret-ns/secret-big' },
    });
  });

  it('has the full totals of its own queues, and no other queue', async () => {
    const { own, whole } = await serve();
    const { items, namespace } = await own('queues');
    expect(items).toEqual((await whole('queues')).items.filter(({ path }) => path !== 'root.closed'));
    expect([namespace, items.length]).toEqual(['ns', 3]);
  });

  it('keeps a closed queue in which its pods still run', async () => {
    const { own } = await serve(sharedCluster().running('stray', 1, 'n0', { queue: 'closed' }));
    expect((await own('queues')).items.map(({ path }) => path)).toContain('root.closed');
  });

  it('has only the nodes that hold its pods', async () => {
    const { own } = await serve(sharedCluster().remove('repelled').run(SECOND));
    expect((await own('nodes')).items).toMatchObject([{ name: 'n0', requested: { cpu: 2 } }]);
  });

  it('shows that a node is reserved, and not for whom', async () => {
    const rig = new Rig({}, [8]).running('own', 1, 'n0').add('secret-big', 8, theirs);
    const { own, whole } = await serve(rig.run(5 * SECOND));
    const [node] = (await whole('nodes')).items;
    expect(node.reservedFor).toEqual(['secret-ns/secret-big']);
    expect((await own('nodes')).items).toEqual([{ ...node, reservedFor: [] }]);
  });

  it('counts its own pods and use', async () => {
    const { own, whole } = await serve();
    expect(await own('summary')).toMatchObject({ pods: 4, waitingPods: 3 });
    expect((await own('summary')).waiting).toContainEqual(
      expect.objectContaining({ reason: 'headroom-held', pods: 2 }),
    );
    expect((await own('usage')).items).toEqual([
      expect.objectContaining({ user: 'ns/default', cpuHours: (await whole('usage?namespace=ns')).total.cpuHours }),
    ]);
  });

  it.each([
    'pods?state=all&search=NAME',
    'pods?state=all&namespace=NAME-ns',
    'pods?state=all&user=NAME-ns/NAME-user',
    'pods?state=all&app=NAME-big',
    'apps?search=NAME&offset=1',
    'users?user=NAME-ns/NAME-user',
    'usage?namespace=NAME-ns',
    'pods/NAME-big',
    'pods/NAME-ns/NAME-big',
    'pods/..%2F..%2FNAME-ns%2Fpods%2FNAME-big',
    'jobs/NAME-job',
    'namespaces/NAME-ns/pods',
  ])("answers %s alike for another tenant's name and for one that nobody has", async (path) => {
    const { text } = await serve();
    const answer = async (name) =>
      (await text(`namespaces/ns/${path.replaceAll('NAME', name)}`))
        .replaceAll(name, 'NAME')
        .replace(/"asOf":"[^"]*"/, '');
    expect(await answer('secret')).toBe(await answer('nobody'));
  });
});
