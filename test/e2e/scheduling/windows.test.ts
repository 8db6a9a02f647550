import { expect, it } from 'vitest';
import { nodes, pod } from '../harness/index.js';
import { bobbinMain, run } from '../harness/programs.js';
import { eventually, useStage } from './stage.js';

const stage = await useStage();
const { cluster } = stage;

const queues = [{ name: 'a' }, { name: 'b' }];
const base = { queues, reclaim: { enabled: true, grace: '1s' }, reservations: { after: '200ms' } };
const inSeconds = (seconds: number) => new Date((Math.ceil(Date.now() / 1000) + seconds) * 1000).toISOString();
const limited = (seconds: number) => ({ activeDeadlineSeconds: seconds, terminationGracePeriodSeconds: 1 });

it('keeps a node busy until its window, reports who outstays, and keeps a promise for its end', async () => {
  await stage.open({ nodes: nodes('node', 1, { cpu: 4 }), config: base });
  const stayer = await stage.place(pod('stayer', { queue: 'a' }));
  const [start, end] = [inSeconds(18), inSeconds(24)];
  await stage.bobbin.configure({ ...base, windows: [{ name: 'firmware', start, duration: '6s' }] });
  await eventually(async () => (await stage.bobbin.status('/windows')).items).toMatchObject([{ state: 'draining' }]);

  const [long] = await cluster.create(pod('long', { queue: 'a', spec: limited(3600) }));
  await cluster.finish(await stage.place(pod('brief', { queue: 'a', spec: limited(3) })));
  expect((await stage.waitsFor(long, 'window')).message).toContain(`window firmware closes 1 node`);
  await eventually(async () => Date.parse((await stage.bobbin.status('/pods/default/long')).startsBy)).toBe(
    Date.parse(end) + 10_000,
  );

  expect((await stage.event(stayer, 'OutstaysWindow')).message).toContain('Window firmware has closed node node-0');
  expect(await stage.bobbin.metric('bobbin_window_outstaying_pods', { window: 'firmware' })).toBe(1);
  const listed = await run(process.execPath, [bobbinMain(), 'windows', '--server', stage.bobbin.replica.statusUrl]);
  expect(listed).toMatch(/firmware +active +- +1 .* default\/stayer/);
  expect((await cluster.api.get(long)).spec.schedulingGates).toHaveLength(1);

  await stage.whenBound(long);
  expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(end));
  await eventually(() => stage.bobbin.metric('bobbin_promised_starts_total', { result: 'kept' })).toBe(1);
});

it('gives a booked node to its queue, and evicts the pod that outstays', async () => {
  await stage.open({ nodes: nodes('node', 1, { cpu: 4 }), config: base });
  const stayer = await stage.place(pod('stayer', { queue: 'a', cpu: 1 }));
  await stage.bobbin.configure({
    ...base,
    windows: [{ name: 'demo', start: inSeconds(-1), duration: '1h', queue: 'b' }],
  });
  await stage.event(stayer, 'OutstaysWindow');
  const [other] = await cluster.create(pod('other', { queue: 'a' }));
  expect((await stage.waitsFor(other, 'window')).details).toMatchObject({ window: 'demo', bookedFor: 'root.b' });

  await stage.place(pod('own', { queue: 'b', cpu: 4 }));
  expect(await stage.running()).toEqual(['own']);
  expect(await stage.bobbin.metric('bobbin_evictions_total', { reason: 'booked' })).toBe(1);
});
