import fc from 'fast-check';
import { expect, it } from 'vitest';
import { audit } from '../../../src/core/ledger/audit.js';
import { commit } from '../../../src/core/ledger/commit.js';
import { charge } from '../../../src/core/ledger/ledger.js';
import { isSound } from '../../../src/core/rules/change.js';
import { configure } from '../../../src/core/lifecycle/configure.js';
import { setNode } from '../../../src/core/lifecycle/nodes.js';
import { setPod } from '../../../src/core/lifecycle/pods.js';
import { setSamples } from '../../../src/core/lifecycle/samples.js';
import { ANY_NODE } from '../../../src/core/values/constraints.js';
import { State } from '../../../src/core/model/state.js';
import { allocate } from '../../../src/core/steps/allocate.js';
import { review } from '../../../src/core/steps/review.js';
import { nodeViews, queueViews } from '../../../src/core/views/cluster.js';
import { cpus, nodeOf, podOf, selecting, settingsOf } from '../builders.js';

const ab = fc.constantFrom('a', 'b');
const cluster = fc.record({
  max: fc.integer({ min: 4, max: 30 }),
  nodes: fc.array(fc.record({ size: fc.integer({ min: 2, max: 8 }), pool: ab, zone: ab }), { minLength: 2 }),
  pods: fc.array(
    fc.record({
      size: fc.integer({ min: 1, max: 6 }),
      kind: fc.constantFrom('guaranteed', 'guaranteed', 'opportunistic'),
      zone: fc.option(ab, { freq: 2 }),
    }),
    { minLength: 2 },
  ),
  moves: fc.array(fc.tuple(fc.nat(), fc.nat()), { minLength: 5 }),
});

/** Grants what fits, and reserves for what does not. */
function granted({ max, nodes, pods }) {
  const state = new State(settingsOf({ partitionLabel: 'pool', queues: [{ name: 'q', max: cpus(max) }] }), []);
  configure(state, state.settings);
  nodes.forEach(({ size, ...labels }, index) => setNode(state, nodeOf(`n${index}`, size, { labels })));
  setSamples(
    state,
    nodes.map((_, index) => ({ node: `n${index}`, usage: {}, from: 0, to: 0 })),
  );
  pods.forEach(({ size, kind, zone }, index) => {
    const constraints = zone ? selecting('zone', zone) : ANY_NODE;
    setPod(state, podOf(`p${index}`, size, { class: kind, constraints }), 'watch');
  });
  allocate(state, Infinity);
  state.now = 4000;
  Array.from(review(state));
  return state;
}

it("a grant's quick move does what dropping and placing it would", () => {
  const outcomes = new Set();
  const ways = [
    (state, move) => commit(state, { drops: [move.pod], assignments: [move] }),
    (state, move) => {
      const isMoved = isSound(state, { drops: [move.pod], assignments: [move] });
      if (isMoved) charge(state, move.pod, move.node, move.kind);
      return isMoved;
    },
  ];
  fc.assert(
    fc.property(cluster, (given) => {
      const [quick, plain] = ways.map((way) => {
        const state = granted(given);
        const [pods, nodes] = [[...state.granted], [...state.nodes.values()]];
        const moved = given.moves.map(([which, where]) => {
          const [pod, node] = [pods[which % pods.length], nodes[where % nodes.length]];
          return pod && node !== pod.charge!.node ? way(state, { pod, node, kind: pod.spec.class }) : undefined;
        });
        for (const each of moved) outcomes.add(each);
        return { moved, nodes: nodeViews(state), queues: queueViews(state), breaches: [...audit(state)].flat() };
      });
      expect(quick).toEqual({ ...plain, breaches: [] });
    }),
    { seed: 1, numRuns: 200 },
  );
  expect([outcomes.has(true), outcomes.has(false)]).toEqual([true, true]);
});
