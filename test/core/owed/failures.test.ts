import { expect, it } from 'vitest';
import { A, B, HOUR, MINUTE, reclaiming } from './setups.js';

/** The pod's grant is never taken up, so it lapses, and a borrower takes the room. */
function lapsed() {
  const rig = reclaiming([4]).addMany('a', 3, 1, A).run(1000);
  rig.intercept = ({ kind, pod }) => {
    if (kind === 'release') rig.patch(pod.name, { gated: false }).core.released(pod.uid, 'done');
    return kind === 'release';
  };
  rig.add('b', 1, B);
  while (rig.names('lapsed').length === 0) rig.run(1000);
  return rig.running('late', 1, 'n0', A);
}

it('a pod that lost its turn while kube-scheduler was away reclaims within minutes', () => {
  const rig = lapsed();
  rig.intercept = () => false;
  expect(rig.run(5 * MINUTE).bound('b')).toEqual(['b']);
});

it('but evicts little if kube-scheduler stays away', () => {
  const rig = lapsed();
  rig.onEvicted = () => {};
  for (let minute = 0; minute < HOUR / MINUTE; minute++) {
    rig.run(MINUTE);
    if (rig.bound().length < 4 && rig.stateOf('b') !== 'granted') rig.running(`again-${minute}`, 1, 'n0', A);
  }
  expect(rig.names('evict').length).toBeLessThanOrEqual(2);
});
