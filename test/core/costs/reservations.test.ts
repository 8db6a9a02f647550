import { expect, it } from 'vitest';
import { Timeline } from '../../../src/core/model/timeline.js';
import { Rig } from '../rig.js';
import { callsOf } from './work.js';

it("a review's work for a reservation does not grow with the nodes that have not changed", () => {
  const workFor = (nodes: number) => {
    const rig = new Rig({}, Array(nodes).fill(4));
    for (const name of rig.nodes.keys()) rig.running(`on-${name}`, 3, name);
    expect(rig.add('p', 4).run(5000).stateOf('p')).toBe('reserved');
    return callsOf(Timeline.prototype, 'firstWhen', () => {
      for (let second = 0; second < 20; second++) rig.add(`too-large-${second}`, 8).run(1000);
    });
  };
  expect(workFor(200)).toBe(workFor(100));
});
