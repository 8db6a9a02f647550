import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { NODE_POLICIES, QUEUE_POLICIES } from '../../../src/core/values/settings.js';
import { cpus, percent } from '../builders.js';
import { Rig } from '../rig.js';
import { RUNS, TIMEOUT } from './arbitraries.js';

const SECONDS = 60;

const story = fc.record({
  nodes: fc.array(fc.integer({ min: 4, max: 6 }), { minLength: 2, maxLength: 3 }),
  lives: fc.array(fc.integer({ min: 2, max: 5 }), { minLength: 7, maxLength: 7 }),
  policy: fc.constantFrom(...QUEUE_POLICIES),
  nodePolicy: fc.constantFrom(...NODE_POLICIES),
  queue: fc.constantFrom('small', 'other'),
  max: fc.constantFrom(undefined, cpus(8)),
  members: fc.constantFrom(1, 2),
});

type Story = typeof story extends fc.Arbitrary<infer T> ? T : never;

/** Whether pods of 4 CPUs start while pods of one never stop coming. At most one of those ends in a half second. */
function starts({ nodes, lives, policy, nodePolicy, queue, max, members }: Story, enabled: boolean) {
  // A reservation above its queue's guarantee would rightly yield to a queue within its own.
  const leaves = [
    { name: 'small', policy },
    { name: 'other', policy, capacity: percent(100) },
  ];
  const queues = [{ name: 'org', policy, max, queues: leaves }];
  const rig = new Rig({ queues, nodePolicy, reservations: { enabled } }, nodes);
  let made = 0;
  const addSmall = () => rig.add(`small-${made++}`, 1, { queue: 'small' });
  while (made < 20) addSmall();
  rig.run().addMany('big', members, 4, { queue, ...(members > 1 && { gangSize: members }) });
  while (rig.now < SECONDS * 1000 && rig.bound('big').length < members) {
    const isOver = (name: string) =>
      rig.now >= rig.pods.get(name)!.startedAt! + lives[Number(name.slice(6)) % lives.length] * 1000;
    const over = rig.bound('small').find(isOver);
    if (over) addSmall().remove(over);
    rig.run(500);
  }
  return rig.bound('big').length === members;
}

describe('under an endless stream of small pods', { timeout: TIMEOUT }, () => {
  it('a big pod or a gang starts, under every policy and at a max', () => {
    fc.assert(
      fc.property(story, (each) => starts(each, true)),
      RUNS,
    );
  });

  it('it starves without reservations', () => {
    expect(fc.sample(story, { seed: 1, numRuns: 10 }).filter((each) => starts(each, false))).toEqual([]);
  });
});
