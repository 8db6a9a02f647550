import { describe, expect, it } from 'vitest';
import { audit } from '../../src/core/ledger/audit.js';
import { charge } from '../../src/core/ledger/ledger.js';
import { configure } from '../../src/core/lifecycle/configure.js';
import { setNode } from '../../src/core/lifecycle/nodes.js';
import { setPod } from '../../src/core/lifecycle/pods.js';
import { State } from '../../src/core/model/state.js';
import { review } from '../../src/core/steps/review.js';
import { refreshShares } from '../../src/core/ledger/entitlements.js';
import { nodeOf, podOf, settingsOf } from './builders.js';

const ONE_CPU = { cpu: 1000 };
const breaches = (state: State) => [...audit(state)].flat();

/** A node of 4 CPUs, on which `small` runs and `big` has reserved. */
function books() {
  const state = new State(settingsOf({}), []);
  configure(state, state.settings);
  setNode(state, nodeOf('n', 4));
  const stamp = { queue: 'root.q', app: 'small', user: 'ann', class: 'guaranteed' } as const;
  const small = setPod(state, podOf('small', 1, { nodeName: 'n', stamp, gated: false }), 'watch')!;
  const big = setPod(state, podOf('big', 4), 'watch')!;
  state.now = 10_000;
  refreshShares(state);
  Array.from(review(state));
  return { state, small, big, node: state.nodes.get('n')!, leaf: small.charge!.account! };
}

type Books = ReturnType<typeof books>;

describe('the audit', () => {
  it.each<[string, (books: Books) => unknown]>([
    ['pod ns/big is reserved, but node n disagrees', ({ node, big }) => node.reservations.delete(big)],
    ['node n holds pod ns/big, which disagrees', ({ big }) => (big.charge = undefined)],
    [
      'node n holds reservations that may not share a node',
      ({ state, node }) => charge(state, setPod(state, podOf('next', 4), 'watch')!, node, 'preemption'),
    ],
    ['node n: requested is cpu=2000,pods=1, but', ({ node }) => node.requested.add(ONE_CPU, 1)],
    ['queue root.q: allocated is pods=1, but', ({ leaf }) => leaf.allocated.add(ONE_CPU, -1)],
    ['queue root: reserved is cpu=5000,pods=1, but', ({ leaf }) => leaf.parent!.reserved.add(ONE_CPU, 1)],
    ['queue root.q: pending is', ({ leaf }) => leaf.pending.add(ONE_CPU, 1)],
    ['queue root.q: user ann is nothing, but', ({ leaf }) => leaf.users.delete('ann')],
    ['application ns/small: allocated is', ({ small }) => small.app!.allocated.add(ONE_CPU, 1)],
    ['1 grants are counted as outstanding, but 0 are', ({ state }) => state.outstandingGrants++],
  ])('finds that %s', (breach, spoil) => {
    const sound = books();
    expect([sound.big.phase, breaches(sound.state)]).toEqual(['reserved', []]);
    spoil(sound);
    expect(breaches(sound.state)).toContainEqual(expect.stringContaining(breach));
  });
});
