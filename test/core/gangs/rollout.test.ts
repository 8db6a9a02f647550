import { expect, it } from 'vitest';
import { Rig } from '../rig.js';
import { OWED } from './setups.js';

it('does not take the old pods of a rollout for a surplus, when they are members too', () => {
  const member = { app: 'g', gangSize: 3, gangDone: 2, service: 'replica', queue: 'a' } as const;
  const rig = new Rig(OWED, [1, 1, 1]);
  for (const index of [0, 1, 2]) rig.running(`g-${index}`, 1, `n${index}`, member);
  rig.add('owed', 1).run(120_000);
  expect(rig.names('evict').sort()).toEqual(['g-0', 'g-1', 'g-2']);
});
