import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { hostOf, onPort, percent } from '../builders.js';
import { Rig } from '../rig.js';

const MEMBERS = 250;
const [NODES, A_NODE] = [12, 50];
const LAST = NODES * A_NODE - 1;
const SETTINGS = {
  queues: [
    { name: 'borrows', capacity: percent(10) },
    { name: 'owed', capacity: percent(80) },
    { name: 'other', capacity: percent(10) },
  ],
  reclaim: { enabled: true, grace: 1000 },
  reservations: { enabled: false },
  autoscaler: { podsPerQueue: 0 },
};
const BORROWER = { queue: 'borrows' };

/** A gang waits for borrowers that fill the nodes. The newest, `b-599`, is the first victim. */
function contest(ofBorrower: (index: number) => object = () => ({}), ofMember = {}) {
  const hosts = Array.from({ length: NODES }, (_, index) => hostOf(`n${index}`, A_NODE));
  const rig = new Rig(SETTINGS, hosts);
  for (let index = 0; index <= LAST; index++)
    rig.running(`b-${index}`, 1, `n${Math.floor(index / A_NODE)}`, { ...BORROWER, ...ofBorrower(index) });
  return rig.run().addMany('g', MEMBERS, 1, { queue: 'owed', gangSize: MEMBERS, ...ofMember });
}

/** Does one thing in each pause before victims are chosen, and runs until they have been. Gives the number of pauses. */
function disturb(rig: Rig, act: (pause: number) => unknown) {
  let pauses = 0;
  rig.onPause = () => rig.seen('check-eviction').length === 0 && act(pauses++);
  rig.run(500);
  return pauses;
}

describe("the search for a large gang's victims", { timeout: 60_000 }, () => {
  it('lets a pod of another queue start meanwhile', () => {
    const rig = contest();
    rig.setNode(hostOf('small', { cpu: 100 }));
    disturb(rig, (pause) => pause === 0 && rig.add('quick', { cpu: 100 }, { queue: 'other' }));
    expect(rig.effects[0]).toMatchObject({ kind: 'release', pod: { name: 'quick' } });
    expect(rig.seen('check-eviction')).toHaveLength(MEMBERS);
  });

  it.each<[string, (rig: Rig) => unknown, number]>([
    ['a victim ends', (rig) => rig.remove(`b-${LAST}`), MEMBERS - 1],
    ['a victim is deleted', (rig) => rig.patch(`b-${LAST}`, { terminatesAt: 30_000 }), MEMBERS - 1],
    [
      "another pod takes a victim's place",
      (rig) => rig.remove(`b-${LAST}`).running('new', 1, 'n11', BORROWER),
      MEMBERS,
    ],
    ['a chosen node goes', (rig) => rig.removeNode('n11'), MEMBERS],
    [
      'a chosen node is tainted',
      (rig) => rig.setNode(hostOf('n11', A_NODE, {}, { taints: [{ key: 'down', value: '', effect: 'NoSchedule' }] })),
      MEMBERS,
    ],
  ])('chooses no more than it needs, in one search, though %s', (_, act, victims) => {
    const rig = contest();
    expect(disturb(rig, (pause) => pause === 0 && act(rig))).toBeGreaterThan(0);
    expect(rig.seen('check-eviction')).toHaveLength(victims);
    rig.run(1000).remove(`b-${LAST}`).run(1000);
    expect([rig.bound('g').length, rig.seen('evict').length, rig.seen('spare').length]).toEqual([MEMBERS, victims, 0]);
  });

  it('takes a gang of victims as it is at the end, not as it was when chosen', () => {
    const rig = contest((index) => (index > LAST - 10 ? { app: 'v', gangSize: 10, priority: -1 } : {}));
    expect(disturb(rig, (pause) => pause === 2 && rig.remove(`b-${LAST}`))).toBeGreaterThan(2);
    const left = rig.run(3000).bound();
    expect(rig.seen('evict')).toHaveLength(MEMBERS - 1);
    expect([rig.bound('g').length, left.filter((name) => rig.pods.get(name)!.app === 'v')]).toEqual([MEMBERS, []]);
  });

  it.each([0, 2, 3])('leaves a gang its minimum, though it loses a member in pause %i', (when) => {
    // One member has no stamp, so the gang cannot go whole.
    const member = (index: number) => ({ app: 'v', gangSize: 10, ...(index === 1 && { stamp: undefined }) });
    const rig = contest((index) => (index < 2 || index > LAST - 10 ? member(index) : {}));
    expect(disturb(rig, (pause) => pause === when && rig.remove('b-0'))).toBeGreaterThan(when);
    expect(rig.names('check-eviction').filter((name) => rig.pods.get(name)!.app === 'v')).toHaveLength(1);
    expect(rig.run(3000).bound('g')).toHaveLength(MEMBERS);
  });

  it('chooses nobody of a queue that has fallen to its guarantee meanwhile', () => {
    const rig = contest();
    // Unmanaged pods take the place of all but 260 borrowers, of which the guarantee covers 26.
    const replace = () => {
      for (let index = 0; index < 340; index++) {
        const { name, nodeName } = rig.pods.get(`b-${index}`)!;
        rig.remove(name).add(`u-${index}`, 1, { queue: undefined, schedulerName: 'other', gated: false, nodeName });
      }
    };
    disturb(rig, (pause) => pause === 1 && replace());
    expect(rig.seen('check-eviction')).toEqual([]);
  });

  it('keeps to one domain, though a chosen node is labelled anew', () => {
    const chosenAfter = (act: (rig: Rig) => unknown) => {
      const rig = contest(undefined, { topologyRequired: 'rack' });
      for (const { name } of [...rig.nodes.values()]) rig.setNode(hostOf(name, A_NODE, { rack: 'a' }));
      disturb(rig, (pause) => pause === 1 && act(rig));
      return rig.names('check-eviction').map(rig.nodeOf);
    };
    const [node] = chosenAfter(() => {});
    const chosen = chosenAfter((rig) => rig.setNode(hostOf(node!, A_NODE, { rack: 'b' })));
    expect([chosen.length, chosen.includes(node)]).toEqual([MEMBERS, false]);
  });

  it('begins no preemption past a limit that was reached meanwhile', () => {
    const queues = SETTINGS.queues.map((queue) => (queue.name === 'owed' ? { ...queue, maxRunningApps: 1 } : queue));
    const rig = contest();
    rig.core.configure({ ...rig.core.settings, queues });
    rig.setNode(hostOf('small', { cpu: 100 }));
    disturb(rig, (pause) => pause === 0 && rig.add('quick', { cpu: 100 }, { queue: 'owed' }));
    expect([rig.bound('quick'), rig.seen('check-eviction').length]).toEqual([['quick'], 0]);
  });

  it.each<[string, (rig: Rig) => unknown]>([
    ['loses a member', (rig) => rig.remove('g-0')],
    [
      'may no longer reclaim',
      (rig) => rig.core.configure({ ...rig.core.settings, reclaim: { ...rig.core.settings.reclaim, enabled: false } }),
    ],
  ])('evicts nobody if the gang %s', (_, act) => {
    const rig = contest();
    expect(disturb(rig, (pause) => pause === 0 && act(rig))).toBeGreaterThan(0);
    expect(rig.run(5000).seen('check-eviction')).toEqual([]);
  });

  it('comes to an end though a member is replaced in every pause', () => {
    const rig = contest();
    disturb(rig, (pause) => {
      expect(pause).toBeLessThan(10);
      rig.remove(`g-${pause}`).add(`g-new-${pause}`, 1, { app: 'g', queue: 'owed', gangSize: MEMBERS });
    });
    expect(rig.run(3000).bound('g')).toHaveLength(MEMBERS);
  });

  it('places the gang whatever happens to the borrowers while the search pauses', () => {
    const change = fc.record({ kind: fc.nat(3), victim: fc.nat(MEMBERS) });
    fc.assert(
      fc.property(fc.array(fc.array(change, { maxLength: 20 }), { minLength: 3, maxLength: 3 }), (changes) => {
        const rig = contest((index) => (index % A_NODE === 7 ? { relations: onPort(80) } : {}));
        disturb(rig, (pause) => {
          for (const { kind, victim } of changes[pause] ?? []) {
            const pod = rig.pods.get(`b-${LAST - victim}`);
            if (!pod) continue;
            if (kind === 0) rig.patch(pod.name, { priority: 1 });
            else rig.remove(pod.name);
            if (kind === 2) rig.recreate(pod);
            if (kind === 3) rig.running(`${pod.name}-next`, 1, pod.nodeName!, BORROWER);
          }
        });
        expect(rig.run(3000).bound('g')).toHaveLength(MEMBERS);
        expect(rig.seen('evict').length).toBeLessThanOrEqual(MEMBERS);
      }),
      { seed: 1, numRuns: 6 },
    );
  });
});
