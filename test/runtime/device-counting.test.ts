import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/config/load.js';
import { claim, slice, some } from '../e2e/harness/devices.js';
import { node, pod, replica } from './replica.js';

const GPU = 'nvidia.com/gpu';
const DRIVER = 'gpu.nvidia.com';
const IMPLICIT = 'deviceclass.resource.kubernetes.io/';

const classOf = (name, expression?, extendedResourceName?) => ({
  kind: 'DeviceClass',
  metadata: { name },
  spec: { selectors: expression && [{ cel: { expression } }], extendedResourceName },
});
const ofDriver = (driver, name = driver, extended?) => classOf(name, `device.driver == '${driver}'`, extended);
const ofType = (name, type, extended?) =>
  classOf(name, `device.driver == '${DRIVER}' && device.attributes['${DRIVER}'].type == '${type}'`, extended);
/** As NVIDIA's driver installs them on Kubernetes 1.36. */
const NVIDIA = [ofType(DRIVER, 'gpu', GPU), ofType('mig.nvidia.com', 'mig'), ofType('vfio.gpu.nvidia.com', 'vfio')];

const device = (name, type, more = {}) => ({ name, attributes: { type: { string: type } }, ...more });
const devices = (count, type = 'gpu', more = {}) =>
  Array.from({ length: count }, (_, index) => device(`${type}-${index}`, type, more));
function published(nodeName, list, driver = DRIVER, more = {}) {
  const { spec, ...rest } = slice(nodeName, 0, { driver });
  return { ...rest, spec: { ...spec, devices: list, ...more } };
}

/** A cluster of these objects, whose one queue has that max. */
async function start(max, objects, config = {}) {
  const parts = replica();
  const { cluster, runtime, time } = parts;
  const resources = { DeviceClass: 'deviceclasses', ResourceSlice: 'resourceslices' };
  for (const object of objects) cluster.put(resources[object.kind] ?? 'nodes', object);
  const text = JSON.stringify({ apiVersion: 'bobbin.io/v1', queues: [{ name: 'a', max }], ...config });
  runtime.core.configure(parseConfig(text, 'test').settings);
  runtime.start();
  await time.advance(100);
  let made = 0;
  /** Makes pods of one device each, of a class or an extended resource. Returns the nodes of those that may start. */
  const ask = async (wanted, count = 6) => {
    const names = Array.from({ length: count }, () => `p${made++}`);
    for (const name of names) {
      const isClass = !wanted.includes('/');
      const resourceClaims = isClass ? [{ name: 'devices', resourceClaimName: name }] : undefined;
      if (isClass)
        cluster.put('resourceclaims', { ...claim(name, some(1, wanted)), metadata: { name, namespace: 'ns' } });
      cluster.put('pods', pod(name, { requests: isClass ? {} : { [wanted]: '1' }, resourceClaims }));
    }
    await time.advance(100);
    const views = names.map((name) => runtime.core.pod(`uid-${name}`));
    return views.filter(({ state }) => state === 'granted').map((view) => view.node);
  };
  return { ...parts, ask, warnings: () => parts.logs.filter(({ driver }) => driver).map(({ message }) => message) };
}

describe('with no devices in the config', () => {
  const gpus = published('n1', devices(8));

  it.each([
    ['a class of a known driver', DRIVER, [ofDriver(DRIVER), gpus]],
    ['a class of any name on that driver', 'fast', [ofDriver(DRIVER, 'fast'), gpus]],
    ["NVIDIA's class for whole GPUs", DRIVER, [...NVIDIA, gpus]],
    ['its class for MIG', 'mig.nvidia.com', [...NVIDIA, published('n1', devices(8, 'mig'))]],
    ['the extended resource of a class', GPU, [...NVIDIA, gpus]],
    ['the implicit resource of a class', `${IMPLICIT}${DRIVER}`, [ofDriver(DRIVER), gpus]],
    ['a class with no selector', 'any', [classOf('any'), gpus]],
    ['its implicit resource', `${IMPLICIT}any`, [classOf('any'), gpus]],
    ['a class whose selector has alternatives', 'either', [classOf('either', 'a || b'), gpus]],
    ['a class that does not exist yet', 'late', [gpus]],
    ['another name for the same devices', 'x.io/fast', [...NVIDIA, ofType('fast', 'gpu', 'x.io/fast'), gpus]],
    [
      'a class of an unknown driver that names the resource',
      'x.io',
      [ofDriver('x.io', 'x.io', GPU), published('n1', devices(8), 'x.io')],
    ],
  ])(
    'two of six pods start under a max of two, and four under 50%%, if they ask for %s',
    async (_, wanted, objects) => {
      expect(await (await start({ [GPU]: 2 }, objects)).ask(wanted)).toHaveLength(2);
      expect(await (await start('50%', objects)).ask(wanted)).toHaveLength(4);
    },
  );

  it('one max covers every way of asking', async () => {
    const { ask } = await start({ [GPU]: 3 }, [...NVIDIA, published('n1', [...devices(4), ...devices(4, 'mig')])]);
    const started = [await ask(GPU, 1), await ask('mig.nvidia.com', 1), await ask(DRIVER, 2)];
    expect(started.map(({ length }) => length)).toEqual([1, 1, 1]);
  });

  it.each([
    [DRIVER, 'whole'],
    [GPU, 'whole'],
    ['mig.nvidia.com', 'n1'],
  ])('a pod that asks for %s goes only to nodes whose devices the class selects', async (wanted, expected) => {
    const objects = [...NVIDIA, published('n1', devices(2, 'mig')), node('whole'), published('whole', devices(2))];
    expect(await (await start(undefined, objects)).ask(wanted)).toEqual([expected, expected]);
  });

  it('a class is counted apart if it has its own resource, and its selector rules out the others', async () => {
    const classes = [ofType(DRIVER, 'gpu', GPU), ofType('small', 'mig', 'nvidia.com/mig-1g.5gb')];
    const { ask } = await start({ [GPU]: 1 }, [...classes, published('n1', [...devices(2), ...devices(3, 'mig')])]);
    expect([(await ask('small')).length, (await ask(DRIVER)).length]).toEqual([3, 1]);
  });

  it('a class that may take the devices of several resources meets the max of each', async () => {
    const named = (type) =>
      classOf(type, `device.driver == 'x.io' && device.attributes['x.io'].type == '${type}'`, `x.io/${type}`);
    const objects = [named('big'), named('small'), ofDriver('x.io', 'any'), published('n1', devices(8, 'big'), 'x.io')];
    expect(await (await start({ 'x.io/big': 2 }, objects)).ask('any')).toHaveLength(2);
  });

  it('a max may name the implicit resource of a class', async () => {
    const { ask } = await start({ [`${IMPLICIT}fast`]: 2 }, [ofDriver(DRIVER), ofDriver(DRIVER, 'fast'), gpus]);
    expect([(await ask('fast')).length, (await ask(DRIVER, 3)).length]).toEqual([2, 3]);
  });

  it('a class of unknown driver is charged for the device that it got', async () => {
    const objects = [classOf('any'), gpus, published('n1', devices(1), 'gpu.amd.com')];
    const { ask, cluster, runtime, time } = await start({ [GPU]: 2 }, objects);
    await ask('any', 1);
    expect(runtime.core.podSpec('uid-p0').size).toEqual({ [GPU]: 1, 'amd.com/gpu': 1, pods: 1 });
    const allocation = { devices: { results: [{ request: 'main', driver: 'gpu.amd.com' }] } };
    cluster.put('resourceclaims', { ...cluster.get('resourceclaims', 'p0'), status: { allocation } });
    const waiting = cluster.get('pods', 'p0');
    cluster.put('pods', { ...waiting, spec: { ...waiting.spec, nodeName: 'n1', schedulingGates: undefined } });
    await time.advance(100);
    expect(runtime.core.podSpec('uid-p0').size).toEqual({ 'amd.com/gpu': 1, pods: 1 });
  });
});

describe('an unknown driver', () => {
  const objects = (driver = 'dra.acme.io') => [ofDriver(driver, 'c'), published('n1', devices(8), driver)];

  it('counts as a limited resource that nothing else supplies, and the log says so once', async () => {
    const { ask, warnings } = await start({ 'acme.io/chip': 2 }, objects());
    expect(await ask('c')).toHaveLength(2);
    expect(warnings()).toEqual([expect.stringContaining('dra.acme.io count as acme.io/chip')]);
  });

  it('counts as the limited resource of the same name, though a plugin supplies that too', async () => {
    const { ask } = await start({ 'acme.io/chip': 2 }, [
      ...objects('chip.acme.io'),
      node('n2', { 'acme.io/chip': '8' }),
    ]);
    expect(await ask('c')).toEqual(['n1', 'n1']);
  });

  it.each([
    ['no max names a device', '50%', objects(), 0],
    ['the max is for GPU nodes that are yet to come', { [GPU]: 0 }, objects(), 1],
    ['a plugin supplies the limited resource', { 'x.io/chip': 0 }, [...objects(), node('n2', { 'x.io/chip': '1' })], 1],
    ['it is for NVLink channels', { 'x.io/chip': 0 }, objects('compute-domain.nvidia.com'), 0],
  ])('is left to kube-scheduler if %s', async (_, max, objects, warned) => {
    const { ask, warnings } = await start(max, objects);
    expect([(await ask('c')).length, (await ask(`${IMPLICIT}c`)).length, warnings().length]).toEqual([6, 6, warned]);
  });
});

describe('the devices in the config', () => {
  const config = { devices: [{ deviceClass: DRIVER, driver: DRIVER, resource: 'acme.io/gpu' }] };

  it.each([DRIVER, GPU, 'mig.nvidia.com'])('override the resource of %s', async (wanted) => {
    const { ask } = await start(
      { 'acme.io/gpu': 2, [GPU]: 0 },
      [...NVIDIA, published('n1', [...devices(4), ...devices(4, 'mig')])],
      config,
    );
    expect(await ask(wanted)).toHaveLength(2);
  });
});

describe('devices that are not one for each claim', () => {
  const shareable = published('n1', devices(1, 'gpu', { allowMultipleAllocations: true }));
  const plain = [node('n2'), published('n2', devices(3))];

  it('a shareable device leaves the other nodes counted', async () => {
    const { cluster, runtime, time } = await start(undefined, [ofDriver(DRIVER), shareable, ...plain]);
    cluster.put('nodes', node('n1', { pods: '0' }));
    for (const name of ['a', 'b']) {
      cluster.put('resourceclaims', { ...claim(name, some(2, DRIVER)), metadata: { name, namespace: 'ns' } });
      cluster.put('pods', pod(name, { resourceClaims: [{ name: 'devices', resourceClaimName: name }] }));
    }
    await time.advance(100);
    expect(['a', 'b'].map((name) => runtime.core.pod(`uid-${name}`).state)).toEqual(['granted', 'pending']);
  });

  it('a shareable device holds many pods, and is one in a percentage', async () => {
    expect(await (await start(undefined, [ofDriver(DRIVER), shareable])).ask(DRIVER)).toHaveLength(6);
    expect(await (await start('50%', [ofDriver(DRIVER), shareable, ...plain])).ask(DRIVER)).toHaveLength(2);
  });

  it('a GPU and its partitions are one in a percentage', async () => {
    const cards = ['a', 'b', 'c', 'd'];
    const taking = (counterSet, value) => ({ consumesCounters: [{ counterSet, counters: { memory: { value } } }] });
    const list = cards.flatMap((card) => [
      ...[0, 1].map((half) => device(`${card}-${half}`, 'mig', taking(card, '20Gi'))),
      device(card, 'gpu', taking(card, '40Gi')),
    ]);
    const sharedCounters = cards.map((name) => ({ name, counters: { memory: { value: '40Gi' } } }));
    // From 1.35 counters have slices of their own.
    const counters = { ...published('n1', undefined, DRIVER, { sharedCounters }), metadata: { name: 'counters' } };
    const objects = [...NVIDIA, published('n1', list), counters];
    expect(await (await start('50%', objects)).ask(DRIVER)).toHaveLength(2);
    expect(await (await start(undefined, objects)).ask('mig.nvidia.com', 8)).toHaveLength(8);
  });

  it('network-attached devices count once, on the nodes that reach them, whichever of those leaves', async () => {
    const rack = (name) => node(name, {}, { rack: 'r' });
    const nodeSelector = { nodeSelectorTerms: [{ matchExpressions: [{ key: 'rack', operator: 'Exists' }] }] };
    const attached = published('rack', devices(4), DRIVER, { nodeName: undefined, nodeSelector });
    const { ask, cluster } = await start('50%', [ofDriver(DRIVER), attached, rack('r1'), rack('r2'), rack('r3')]);
    cluster.delete('nodes', 'r1');
    expect(await ask(DRIVER)).toEqual([expect.stringMatching(/r[23]/), expect.stringMatching(/r[23]/)]);
  });
});
