import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { ApiError } from '../../../src/kube/api/api-error.js';
import { decodeHistory, encodeHistory } from '../../../src/runtime/history/format.js';
import { HistoryKeeper } from '../../../src/runtime/history/keeper.js';
import { Metrics } from '../../../src/telemetry/metrics.js';
import { Rig } from '../../core/rig.js';
import { VirtualClock } from '../../faults/virtual-clock.js';
import { pod, replica } from '../replica.js';

const NAME = { namespace: 'bobbin', name: 'history' };
const usersOf = ({ days }) => days.flatMap(({ rows }) => rows.map(({ user }) => user));
const pastOf = (user) => encodeHistory(new Rig({}, [8]).running('p', 1, 'n0', { user }).run(1000).core.history());

function setUp(data) {
  const [rig, clock, warnings] = [new Rig({}, [8]).run(5000), new VirtualClock(), [] as string[]];
  const map: any = { data, reads: 0 };
  const cluster: any = {
    async binaryData() {
      map.reads++;
      if (map.readFault) throw map.readFault;
      return map.data;
    },
    async applyBinaryData(_, data) {
      if (map.writeFault) throw map.writeFault;
      map.data = data;
    },
  };
  const log: any = { info() {}, warn: ({ cause }) => warnings.push(cause) };
  const surroundings = { cluster, clock, log, random: () => 0.5, metrics: new Metrics() };
  const keeper = new HistoryKeeper(NAME, rig.core, surroundings, () => {});
  const saved = async () => usersOf(((await decodeHistory(map.data)) as any).saved);
  // Compression takes real time, so the virtual clock goes in steps.
  const eventually = (read) => expect.poll(() => clock.advance(5000).then(read), { interval: 5, timeout: 20_000 });
  return { rig, map, keeper, warnings, saved, eventually };
}

it('writes nothing over a history that it cannot read yet, and says so once', async () => {
  const { rig, map, keeper, warnings, saved, eventually } = setUp(await pastOf('ann'));
  const before = map.data;
  map.readFault = new ApiError(403, '403 forbidden');
  await keeper.lead(() => true);
  await eventually(() => map.reads).toBeGreaterThan(5);
  await keeper.flush();
  expect([map.data, keeper.storage, warnings]).toEqual([before, 'unread', ['403 forbidden']]);

  map.readFault = undefined;
  rig.running('p', 1, 'n0', { user: 'bob' }).run(1000);
  await eventually(saved).toEqual(['ann', 'bob']);
});

it('leaves a history of a later version alone, until it is deleted', async () => {
  const later = { 'usage.json.gz': gzipSync('{"version":2}').toString('base64') };
  const { map, keeper, warnings, eventually } = setUp(later);
  await keeper.lead(() => true);
  await keeper.flush();
  expect([map.data, warnings]).toEqual([later, [expect.stringMatching(/version 2.*delete the ConfigMap/)]]);
  map.readFault = new ApiError(404, '404 not found');
  await eventually(() => map.data).toHaveProperty(['averages.json.gz']);
});

it('keeps unsaved use when it leads again, unless another has saved since', async () => {
  const { rig, map, keeper } = setUp(await pastOf('ann'));
  let term = 0;
  const lead = (own = ++term) => keeper.lead(() => term === own).then(() => keeper.flush());
  map.writeFault = new ApiError(422, '422 immutable');
  await lead();
  rig.running('p', 1, 'n0', { user: 'bob' }).run(1000).remove('p');
  await lead();
  expect([keeper.storage, usersOf(rig.core.history())]).toEqual(['unsaved', ['ann', 'bob']]);

  map.data = await encodeHistory(new Rig({}, [8]).running('p', 1, 'n0', { user: 'cy' }).run(2000).core.history());
  await lead();
  expect(usersOf(rig.core.history())).toEqual(['cy']);
});

it('sends nothing once it has stopped leading, though it had begun to save', async () => {
  const { map, keeper } = setUp({});
  let isHeld = true;
  await keeper.lead(() => isHeld);
  await Promise.resolve();
  isHeld = false;
  await keeper.flush();
  expect(map.data).toEqual({});
});

it('holds up the first grant by 2 s at most when the read hangs', async () => {
  const { time, cluster, runtime } = replica({ history: NAME });
  Object.assign(cluster, { binaryData: () => new Promise(() => {}) }).put('pods', pod('p'));
  runtime.start();
  await time.advance(1900);
  expect(cluster.writes).toEqual([]);
  await time.advance(200);
  expect(cluster.writes).toMatchObject([{ kind: 'ungate', name: 'p' }]);
});
