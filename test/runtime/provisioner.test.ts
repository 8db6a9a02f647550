import { expect, it } from 'vitest';
import { ApiError } from '../../src/kube/api/api-error.js';
import { Provisioner } from '../../src/runtime/provisioner.js';
import { settingsOf } from '../core/builders.js';
import { VirtualClock } from '../faults/virtual-clock.js';

const MINUTE = 60_000;
const members = ['a', 'b'].map((name) => ({ namespace: 'ns', name, uid: name }));

function provisioning() {
  const clock = new VirtualClock();
  const objects = new Map<string, any>();
  const world = { clock, objects, made: 0, notes: [] as string[], consumed: new Map(), faults: 0, gangs: [members] };
  const cluster = {
    list: async () => ({ items: [...objects.values()].filter(({ kind }) => kind === 'ProvisioningRequest') }),
    getPod: async () => ({ spec: { containers: [] } }),
    create: async (_, __, object) => {
      if (world.faults-- > 0) throw new ApiError(503, 'unavailable');
      object.metadata.creationTimestamp = new Date(clock.now()).toISOString();
      objects.set(object.metadata.name, object);
      world.made += Number(object.kind === 'ProvisioningRequest');
    },
    delete: async (_, { name }) => void objects.delete(name),
    annotate: async ({ name }, values) => void world.consumed.set(name, Object.values(values)[0]),
  };
  const core = {
    settings: settingsOf({ autoscaler: { provisioningClass: 'atomic' } }),
    shownGangs: () => world.gangs.map((pods) => ({ id: 'g', podSets: [pods] })),
    shownGangOf: () => (world.gangs.length > 0 ? 'g' : undefined),
  };
  const context = { cluster, clock, held: () => true, log: { warn() {} }, metrics: { writes: { inc() {} } } };
  const lead = () => new Provisioner(core, { record: ({ note }) => world.notes.push(note) }, context as any);
  const answer = (type: string) => {
    for (const object of objects.values()) object.status = { conditions: [{ type, status: 'True' }] };
  };
  return Object.assign(world, { lead, answer });
}

it.each(['Failed', 'BookingExpired', 'CapacityRevoked'])('makes a request again after %s, ever later', async (end) => {
  const world = provisioning();
  world.lead();
  await world.clock.advance(1000);
  for (const [made, wait] of [MINUTE, 2 * MINUTE].entries()) {
    world.answer(end);
    await world.clock.advance(wait);
    expect([world.made, world.objects.size]).toEqual([made + 1, 0]);
    await world.clock.advance(15_000);
    expect([world.made, world.objects.size]).toEqual([made + 2, 2]);
  }
});

it('retries a write that fails, and keeps the request under a new leader', async () => {
  const world = provisioning();
  world.faults = 3;
  world.lead();
  await world.clock.advance(MINUTE);
  world.answer('Accepted');
  world.lead();
  await world.clock.advance(10 * MINUTE);
  expect([world.made, world.notes]).toEqual([1, []]);
});

it('leaves the pods to be seen one by one if no autoscaler answers', async () => {
  const world = provisioning();
  world.lead();
  await world.clock.advance(4 * MINUTE);
  expect(world.consumed.get('a')).toMatch(/^bobbin-/);
  await world.clock.advance(10 * MINUTE);
  expect([[...world.consumed.values()], world.objects.size, world.made]).toEqual([[null, null], 0, 1]);
  expect(world.notes).toEqual([expect.stringContaining('no autoscaler has answered')]);
});

it("removes what an earlier leader has left, and nobody else's request", async () => {
  const world = provisioning();
  world.lead();
  await world.clock.advance(1000);
  world.objects.set('theirs', { kind: 'ProvisioningRequest', metadata: { name: 'theirs', namespace: 'ns' } });
  world.gangs = [];
  world.lead();
  await world.clock.advance(1000);
  expect([...world.objects.keys()]).toEqual(['theirs']);
});
