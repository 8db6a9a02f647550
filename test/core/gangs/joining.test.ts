import { describe, expect, it } from 'vitest';
import { Rig } from '../rig.js';

describe('the pods that join a running gang', () => {
  const G = { app: 'g', gangSize: 2 };
  const rigOf = () =>
    new Rig({}, [9])
      .addMany('g', 2, 0.01, G)
      .running('busy', 8, 'n0')
      .run(1000)
      .add('older', 8, { priority: 10 })
      .run(5000);

  describe.each([false, true])('after a restart: %s', (restarts) => {
    it.each<[string, (rig: Rig) => Rig]>([
      ['raise its size', (rig) => rig.addMany('large', 2, 4, { ...G, gangSize: 4 })],
      ['are larger than the member they replace', (rig) => rig.remove('g-1').add('large', 8, G)],
      [
        'are a small one and then a large one',
        (rig) =>
          rig
            .remove('g-1')
            .add('small', 0.01, { ...G, gangSize: 3 })
            .add('large', 8, { ...G, gangSize: 3 }),
      ],
    ])('wait their turn if they %s', (_, join) => {
      const rig = join(rigOf()).run(5000);
      if (restarts) rig.restart().run(5000);
      rig.remove('busy').run(1000);
      expect([rig.bound('older'), rig.bound('large')]).toEqual([['older'], []]);
    });
  });

  it('go first if they replace a member that was larger than the survivors', () => {
    const rig = new Rig({}, [9]).add('launcher', 1, G).add('worker', 8, G).run(1000);
    rig.remove('worker').running('busy', 8, 'n0').run(120_000).add('older', 8, { priority: 10 }).run(5000);
    expect(rig.add('new', 8, G).run(5000).remove('busy').run(1000).bound()).toEqual(['launcher', 'new']);
  });
});
