import fc from 'fast-check';
import { expect, it } from 'vitest';
import { ANY_NODE } from '../../../src/core/values/constraints.js';
import { NODE_SCORES } from '../../../src/core/model/node-policies.js';
import { Node } from '../../../src/core/model/node.js';
import { Partition } from '../../../src/core/model/partition.js';
import { SortedNodes } from '../../../src/core/model/sorted-nodes.js';
import { fits } from '../../../src/core/values/resources.js';
import { nodeOf, selecting } from '../builders.js';

const CONSTRAINTS = [ANY_NODE, selecting('load', 'low'), selecting('load', 'high')];
const step = fc.record({
  index: fc.nat(299),
  used: fc.option(fc.nat(16)),
  asked: fc.nat(17),
  which: fc.nat(2),
  odd: fc.nat(99),
});

it('the order of nodes finds what sorting and trying them all would', () => {
  const score = NODE_SCORES['least-allocated'];
  fc.assert(
    fc.property(fc.noBias(fc.array(step, { minLength: 600, maxLength: 900 })), (steps) => {
      const [sorted, nodes] = [new SortedNodes(score), new Map<number, Node>()];
      for (const { index, used, asked, which, odd } of steps) {
        const node = nodes.get(index) ?? new Node(`n${index}`, new Partition(''));
        if (used === null) {
          sorted.remove(node);
          nodes.delete(index);
        } else {
          // Labels mostly follow the order, so that whole blocks fail a selector.
          node.spec = nodeOf(node.name, 16, { labels: { load: used < 8 === odd > 1 ? 'low' : 'high' } });
          node.requested.add({ cpu: used * 1000 - node.requested.of('cpu') }, 1);
          node.refresh();
          sorted.put(node);
          nodes.set(index, node);
        }
        const search = { size: { cpu: asked * 1000 }, constraints: CONSTRAINTS[which] };
        const [expected] = [...nodes.values()]
          .filter((each) => fits(search.size, each.room) && each.accepts(search.constraints))
          .sort((a, b) => score(a) - score(b) || (a.name < b.name ? -1 : 1));
        expect(sorted.find(search, () => true)?.name).toBe(expected?.name);
      }
    }),
    { seed: 1, numRuns: 10, endOnFailure: true },
  );
});
