import { expect, it } from 'vitest';
import { nodes, pod, pods } from '../harness/index.js';
import { bobbinMain, run } from '../harness/programs.js';
import { eventually, on, useStage } from './stage.js';

const stage = await useStage();
const { cluster } = stage;

const GRACE = 30_000;
const HOUR = 3_600_000;
const config = { reservations: { after: '200ms' }, queues: [{ name: 'a' }] };
const gang = pods('gang', 2, { queue: 'a', app: 'gang', gangSize: 2, cpu: 4 });

/** Two nodes of 4 CPUs, each with a pod of 3, and a gang that has reserved both whole. Gives the two pods. */
async function reserveBehind(annotations: Record<string, string>): Promise<any[]> {
  await stage.open({ nodes: nodes('node', 2, { cpu: 4 }), config });
  for (const index of [0, 1]) {
    await stage.place(pod(`holder-${index}`, { queue: 'a', cpu: 3, annotations, ...on(`node-${index}`) }));
  }
  await eventually(async () => (await cluster.pods('holder')).map(({ status }) => status.phase)).toEqual([
    'Running',
    'Running',
  ]);
  await cluster.create(gang);
  await eventually(() => stage.gauge('reserved', 'root.a')).toBe(8);
  return cluster.pods('holder');
}

const status = () => stage.bobbin.status('/pods/default/gang-0');
const explain = () =>
  run(process.execPath, [bobbinMain(), 'explain', 'default/gang-0', '--server', stage.bobbin.replica.statusUrl]);
const notes = async () => (await cluster.events(gang[0])).map(({ message }) => message).join('\n');

it("lends a gang's reserved room only to a pod that ends in time, and says when the gang starts", async () => {
  const holders = await reserveBehind({ 'bobbin.io/time-limit': '1h' });
  const lastEnd = Math.max(...holders.map(({ status }) => Date.parse(status.startTime))) + HOUR + GRACE;
  const { startsBy } = await status();
  expect(Date.parse(startsBy)).toBeGreaterThanOrEqual(lastEnd);
  expect(Date.parse(startsBy)).toBeLessThan(lastEnd + 120_000);

  const [endless] = await cluster.create(pod('endless', { queue: 'a' }));
  await cluster.create(pod('long', { queue: 'a', annotations: { 'bobbin.io/time-limit': '2h' } }));
  const brief = await stage.place(pod('brief', { queue: 'a', spec: { activeDeadlineSeconds: 30 } }));
  await eventually(notes).toContain(`Starts by ${startsBy.replace('.000', '')}`);
  expect(await explain()).toContain(`Starts by:     ${startsBy}`);
  expect(await stage.running()).toEqual(['brief', 'holder-0', 'holder-1']);
  await stage.waitsFor(endless, 'no-room');

  for (const each of [brief, ...holders]) await cluster.finish(each);
  await stage.settlesAt('gang', 2);
  expect(await stage.running()).toEqual(['gang-0', 'gang-1']);
});

it('names the pods in the way, and guesses a start but promises none, where those have no limit', async () => {
  await reserveBehind({});
  const { startsBy, expectedStart, blockedBy } = await status();
  expect(startsBy).toBeUndefined();
  expect(Math.abs(Date.parse(expectedStart) - Date.now())).toBeLessThan(11 * 60_000);
  expect(await explain()).toMatch(/Expected start: .* \(a guess, from past run times\)/);
  expect(blockedBy).toEqual(
    expect.arrayContaining(
      [0, 1].map((index) => ({ pod: `default/holder-${index}`, node: `node-${index}`, queue: 'root.a' })),
    ),
  );
  expect(await stage.bobbin.metric('bobbin_reserved_idle', { resource: 'cpu' })).toBe(2);
  await eventually(notes).toMatch(/Blocked by default\/holder-\d on node-\d \(no known end\)/);
});
