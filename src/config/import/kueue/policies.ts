import { parseQuantity } from '../../../kube/quantity.js';
import type { Draft } from '../draft.js';
import type { Field } from '../field.js';
import type { Tree } from './tree.js';

/** Carries order, weights and stops. Returns whether any ClusterQueue reclaims from its cohort. */
export function carryPolicies({ root, leaves }: Tree): boolean {
  for (const queue of root.subtree) carryWeight(queue, queue.settings.get('fairSharing').get('weight'));
  const reclaims = [...leaves.values()].flatMap((leaf) => {
    const spec = leaf.settings;
    carryOrder(leaf, spec);
    const field = spec.get('preemption').get('reclaimWithinCohort');
    const policy = field.oneOf('Never', 'LowerPriority', 'Any') ?? 'Never';
    return leaf.parent?.parent ? [{ field: field.isSet ? field : leaf.field, policy }] : [];
  });
  const isOn = reclaims.some(({ policy }) => policy !== 'Never');
  for (const leaf of leaves.values()) notePriorities(leaf.settings.get('preemption').get('withinClusterQueue'), isOn);
  if (!isOn) return false;
  for (const { field, policy } of reclaims) {
    if (policy === 'Never')
      field.note('reclaim is on for another queue, and one switch serves all, so this one reclaims too');
    if (policy === 'LowerPriority')
      field.note('reclaim takes the lowest priorities first, but spares no borrower for its priority');
  }
  return true;
}

/** One switch turns on both kinds of eviction: for a guarantee, and for a higher priority in the same leaf. */
function notePriorities(field: Field, reclaims: boolean): void {
  const policy = field.oneOf('Never', 'LowerPriority', 'LowerOrNewerEqualPriority');
  if (policy === 'Never' && reclaims) field.note('reclaim is on, so a pod also evicts lower priorities in its queue');
  if (policy === undefined || policy === 'Never') return;
  if (!reclaims) field.note('set reclaim.enabled, which also takes back what a queue has lent');
  if (policy === 'LowerOrNewerEqualPriority') field.note('no pod evicts one of its own priority');
}

function carryWeight(queue: Draft, field: Field): void {
  const text = field.text();
  if (text === undefined) return;
  const thousandths = parseQuantity('cpu', text) ?? -1;
  if (thousandths < 0) field.refuse('a number such as 2, 0.5 or 500m');
  if (!queue.parent?.parent) return thousandths === 1000 ? undefined : field.note('it has no cohort to share with');
  queue.parent.keys.policy = 'fair';
  queue.weigh(field, thousandths / 1000);
}

function carryOrder(leaf: Draft, spec: Field): void {
  const unless = (field: Field, usual: RegExp, why: string): void => {
    if (!usual.test(field.text() ?? '') && field.isSet) field.note(why);
  };
  unless(
    spec.get('queueingStrategy'),
    /^BestEffortFIFO$/,
    'a job that cannot start is passed over; a reservation keeps it from starving',
  );
  const [preemption, fungibility] = [spec.get('preemption'), spec.get('flavorFungibility')];
  unless(preemption.get('borrowWithinCohort').get('policy'), /^Never$/, 'a queue that borrows evicts nobody');
  const anyFlavor = 'a pod takes the first flavor that has room, by borrowing if need be, and evicts only if none has';
  unless(fungibility.get('whenCanBorrow'), /^(Borrow|MayStopSearch)$/, anyFlavor);
  unless(fungibility.get('whenCanPreempt'), /^TryNextFlavor$/, anyFlavor);
  unless(fungibility.get('preference'), /^BorrowingOverPreemption$/, anyFlavor);
  unless(
    spec.get('admissionScope').get('admissionMode'),
    /^NoAdmissionFairSharing$/,
    'LocalQueues have no shares; make a leaf of each, under a fair parent',
  );

  const stop = spec.get('stopPolicy');
  if ((stop.oneOf('None', 'Hold', 'HoldAndDrain') ?? 'None') === 'None') return;
  leaf.keys.state = 'paused';
  if (stop.text() === 'HoldAndDrain') stop.note('a paused queue evicts nothing');
}
