import { expect, it } from 'vitest';
import { EvictionEvents } from '../../../src/runtime/events/eviction-events.js';
import { VirtualClock } from '../../faults/virtual-clock.js';

const ref = (name) => ({ namespace: 'ns', name, uid: name });
const grounds = { node: 'n1', isOnAssignedNode: true, priority: 0, age: 90_000, together: 1, preemptorQueue: 'root.b' };
const victim = (name, more = {}) => ({
  ...{ pod: ref(name), queue: 'root.a', reason: 'guarantee', preemptor: ref('etl'), grounds },
  ...{ owner: { kind: 'Job', name: 'train', uid: 'j' }, ...more },
});

async function notesOnOwners(...victims) {
  const [clock, events] = [new VirtualClock(), [] as any[]];
  const evictions = new EvictionEvents({ record: (event) => events.push(event) }, clock);
  for (const each of victims) evictions.add(each);
  await clock.advance(5000);
  expect(events.filter(({ owner }) => !owner)).toHaveLength(victims.length);
  return events.filter(({ owner }) => owner).map(({ note }) => note);
}

it('tells the owner who needed the room, and why this pod went', async () => {
  expect(await notesOnOwners(victim('train-7'))).toEqual([
    'Evicted train-7: queue root.a is over its guarantee, and pod ns/etl of queue root.b needs the borrowed room back. ' +
      'Why this pod: it ran on node n1, where the room is needed, with priority 0 and an age of 1m30s; ' +
      'of the pods that would make room, the lowest priority goes first, then the newest',
  ]);
});

it("gives only the queue of another namespace's pod", async () => {
  const [note] = await notesOnOwners(victim('train-7', { preemptor: { ...ref('secret'), namespace: 'rival' } }));
  expect(note).toContain("and another namespace's pod of queue root.b needs the borrowed room back");
  expect(note).not.toMatch(/rival|secret/);
});

it('tells the owner of a gang once', async () => {
  const members = Array.from({ length: 50 }, (_, rank) =>
    victim(`r${rank}`, { grounds: { ...grounds, together: 50 } }),
  );
  expect(await notesOnOwners(...members)).toEqual([
    expect.stringMatching(/^Evicted r0, r1, r2 and 47 more: .* Why r0: .* all 50 go together$/),
  ]);
});

it('keeps causes apart, and has nobody to tell of a bare pod', async () => {
  const hot = victim('b', { reason: 'node-hot', preemptor: undefined });
  expect(await notesOnOwners(victim('a'), hot, victim('bare', { owner: undefined }))).toEqual([
    expect.stringMatching(/^Evicted a: queue/),
    expect.stringMatching(/^Evicted b: it is opportunistic.* newest opportunistic pods go first$/),
  ]);
});
