import { describe, expect, it } from 'vitest';
import { LeaseFollower } from '../../src/runtime/lease.js';

/**
 * What host `a` is told to wait, when it sees the Lease as its own `gap` ms after the last of `earlier` holders, or
 * after its start. By then its kube-scheduler has held the Lease for `heldFor` ms.
 */
function waitAfter(earlier: string[], gap: number, { listed = false, deleted = false, heldFor = 0, passes = 0 } = {}) {
  let now = 100_000;
  let wait: number | undefined;
  const clock = { now: () => now, monotonic: () => now, after: () => () => {} };
  const follower = new LeaseFollower('a', clock, { won: (_, unsettledFor) => (wait = unsettledFor), lost: () => {} });
  const see = (host: string, inList = false, more = {}) => {
    const holder = { holderIdentity: host && `${host}_1`, leaseDurationSeconds: host ? 15 : 1 };
    follower.set({ spec: { ...holder, renewTime: new Date(now), ...more } }, inList);
  };
  for (const [index, host] of earlier.entries()) {
    now += 1000;
    see(host, index === 0);
  }
  if (deleted) follower.remove();
  now += gap;
  see('a', listed, { holderIdentity: 'a_2', acquireTime: new Date(now - heldFor), leaseTransitions: passes });
  return wait;
}

describe("a new leader's wait for the last one's writes", () => {
  it.each([
    ['is over already when the Lease has expired', waitAfter(['b', 'b'], 15_000), 0],
    ['ends one write deadline after the renew deadline', waitAfter(['b', 'b'], 11_000), 2000],
    ['ends then too when the Lease is taken early', waitAfter(['b'], 500), 12_500],
    ['ends then too when the Lease was given up, which its holder may not see', waitAfter(['b', ''], 500), 11_500],
    ['counts from the list that found the Lease given up', waitAfter([''], 500), 12_500],
    ["counts from the Lease's deletion", waitAfter(['b'], 500, { deleted: true }), 12_500],
    ['counts from the acquisition if a list skipped renewals', waitAfter(['b'], 60_000, { listed: true }), 13_000],
    ['does so too at a start', waitAfter([], 0, { listed: true, heldFor: 4000, passes: 1 }), 9000],
    ['is one write deadline at a restart', waitAfter([], 0, { listed: true, heldFor: 60_000, passes: 1 }), 3000],
    ['is one write deadline when nobody held the Lease before', waitAfter([], 0, { listed: true }), 3000],
    ["is one write deadline when this host's kube-scheduler restarts", waitAfter(['a', ''], 500), 2500],
  ])('%s', (_, wait, expected) => {
    expect(wait).toBe(expected);
  });
});
