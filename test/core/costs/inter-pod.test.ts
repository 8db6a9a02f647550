import { describe, expect, it } from 'vitest';
import { InterPodIndex } from '../../../src/core/model/inter-pod-index.js';
import { type Labels, relationsOf, type Term } from '../../../src/core/values/relations.js';
import { exclusiveTo, hostOf, ZONE } from '../builders.js';
import { Rig } from '../rig.js';
import { callsOf } from './work.js';

const exclusive = (job: string) => ({ labels: { exclusive: job }, relations: exclusiveTo(job, ZONE) });
const zoned = (zones: string) => [...zones].map((zone, index) => hostOf(`n${index}`, 4, { [ZONE]: zone }));

describe('jobs that each keep all the others out of their domain', () => {
  it('cost the same to take in, however many there are', () => {
    const workFor = (jobs: number) =>
      callsOf(InterPodIndex.prototype, 'rulesOf', () => {
        const rig = new Rig();
        for (let job = 0; job < jobs; job++) rig.addMany(`j${job}`, 4, 1, exclusive(`j${job}`));
      }) / jobs;
    expect(workFor(100)).toBeLessThan(2 * workFor(10));
  });

  it('take a domain each, and the next gets the one that empties', () => {
    const rig = new Rig({}, zoned('aabb'));
    for (const job of 'xyz') rig.addMany(job, 2, 1, exclusive(job));
    expect(rig.run(5000).bound()).toEqual(['x-0', 'x-1', 'y-0', 'y-1']);
    expect(JSON.stringify(rig.reason('z-1'))).toContain('exclusive,exclusive!=z');
    expect(rig.remove('x-0').run(5000).bound('z')).toEqual([]);
    expect(rig.remove('x-1').run(5000).bound('z')).toEqual(['z-0', 'z-1']);
  });

  const allBut = (job: string): Term => exclusiveTo(job, ZONE)!.antiAffinity[0];

  it.each<[string, string[], Labels, boolean]>([
    ['its own job', ['x'], { exclusive: 'x' }, true],
    ['no such job', ['x'], {}, true],
    ['another job', ['x'], { exclusive: 'y' }, false],
    ['a job that only one of two terms spares', ['x', 'y'], { exclusive: 'x' }, false],
  ])('judge a pod with no rule of its own, from %s', (_, spared, labels, starts) => {
    const rig = new Rig({}, zoned('a'));
    rig.running('first', 1, 'n0', { relations: relationsOf({ antiAffinity: spared.map(allBut) }) });
    expect(rig.add('late', 1, { labels }).run().bound('late')).toEqual(starts ? ['late'] : []);
  });
});
