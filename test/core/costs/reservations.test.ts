import { describe, expect, it } from 'vitest';
import { Timeline } from '../../../src/core/model/timeline.js';
import { DomainGauge } from '../../../src/core/search/domains.js';
import { hostOf } from '../builders.js';
import { Rig } from '../rig.js';
import { callsOf } from './work.js';

const [NODES, HOUR] = [200, 3_600_000];

/** Full nodes in racks of that width, and a gang in each leaf that needs a whole rack. */
function racks(width: number, leaves: number) {
  const queues = Array.from({ length: leaves }, (_, leaf) => ({ name: `q${leaf}` }));
  const nodes = Array.from({ length: NODES }, (_, at) => hostOf(`n${at}`, 1.5, { rack: `r${Math.floor(at / width)}` }));
  const rig = new Rig({ queues: [{ name: 'q' }, ...queues], autoscaler: { podsPerQueue: 0 } }, nodes);
  for (let at = 0; at < NODES; at++) rig.running(`p${at}`, 1, `n${at}`, { timeLimit: HOUR, acceptedAt: 0 });
  return rig;
}

const submit = (rig: Rig, leaf: number, gangSize: number) =>
  rig.addMany(`g${leaf}`, gangSize, 1, { queue: `q${leaf}`, gangSize, topologyRequired: 'rack' });

/** Lets time pass, without the audit that the rig makes after each slice. */
function pass(rig: Rig, duration: number): Rig {
  rig.now += duration;
  while (rig.core.cycle() <= rig.now);
  return rig;
}

/** The searches of the racks, while small pods come and go for two seconds. */
function searchesUnderChurn(rig: Rig): number {
  return callsOf(DomainGauge.prototype, 'domains', () => {
    for (let at = 0; at < 40; at++) pass(rig.running(`s${at}`, 0.1, `n${NODES - 1 - at}`).remove(`s${at}`), 50);
  });
}

describe("in a large cluster, gangs' searches for a reservation", () => {
  it('that are to move one share a rate, however many have reserved', () => {
    const workFor = (gangs: number) => {
      const rig = racks(2, gangs);
      for (let leaf = 0; leaf < gangs; leaf++) submit(rig, leaf, 2);
      expect(pass(rig, 3000).queue('root').reserved.pods).toBe(2 * gangs);
      return searchesUnderChurn(rig);
    };
    expect(workFor(40)).toBeLessThan(2 * workFor(5));
  });

  it('that have failed are not all repeated at each review, yet the next gang reserves when it can', () => {
    const workFor = (gangs: number) => {
      const rig = racks(4, gangs);
      for (let at = 4; at < NODES; at++) rig.setNode(hostOf(`n${at}`, 1.5));
      for (let leaf = 0; leaf < gangs; leaf++) submit(rig, leaf, 4);
      const work = searchesUnderChurn(pass(rig, 3000));
      const reserver = rig.core
        .takeEffects()
        .find(({ kind }) => kind === 'reservation')!
        .pod.name.split('-')[0];
      rig.remove(...[0, 1, 2, 3].map((rank) => `${reserver}-${rank}`));
      expect(pass(rig, 1000).queue('root').reserved.pods).toBe(4);
      return work;
    };
    expect(workFor(50)).toBeLessThan(3 * workFor(5));
  });
});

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
