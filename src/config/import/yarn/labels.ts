import { LABEL_VALUE } from '../../../kube/name-forms.js';
import { exceeds, LIMITS } from '../../limits.js';
import { Remarked } from '../output.js';
import { percentText, readCeiling, readSiblings, totalOf } from './capacity.js';
import type { YarnQueue } from './hierarchy.js';
import { splitList, type YarnKeys } from './keys.js';

const ACCESS = 'accessible-node-labels';

/** Turns node labels into `partitions`, once each queue has its own `max`. Returns the labels. */
export function carryLabels(keys: YarnKeys, queues: readonly YarnQueue[]): string[] {
  const labels = labelsIn(keys, queues);
  const access = new Map<YarnQueue | undefined, string[]>();
  for (const queue of queues) {
    const own = keys.takeRaw(`${queue.path}.${ACCESS}`);
    // Root reaches every label, whatever it says.
    access.set(queue, !queue.parent ? ['*'] : own === undefined ? (access.get(queue.parent) ?? []) : splitList(own));
  }
  for (const label of labels) {
    const keyOf = (queue: YarnQueue, key: string): string => `${queue.path}.${ACCESS}.${label}.${key}`;
    const reaches = (queue: YarnQueue): boolean =>
      access.get(queue)?.some((name) => name === '*' || name === label) ?? false;
    const set = ({ out }: YarnQueue, quota: object): void => {
      out.partitions = ((out.partitions as Map<string, object> | undefined) ?? new Map<string, object>()).set(
        label,
        quota,
      );
    };
    for (const { children } of queues) {
      for (const child of children.filter((child) => !reaches(child))) {
        set(child, { capacity: '0%', max: new Remarked('0%', 'it has no access to this label') });
        for (const key of ['capacity', 'maximum-capacity'])
          keys.note(keyOf(child, key), 'the queue has no access to this label');
      }
      const open = children.filter(reaches);
      const capacities = readSiblings(
        keys,
        open.map((child) => keyOf(child, 'capacity')),
      );
      // A queue has one weight for all partitions, so a label's weights become the percentages that they come to.
      const perWeight = (100 - totalOf(capacities, 'percent')) / totalOf(capacities, 'weight');
      open.forEach((child, index) => {
        const own = capacities[index] ?? { percent: 0 };
        const capacity =
          'amounts' in own ? own.amounts : percentText('percent' in own ? own.percent : own.weight * perWeight);
        const unbounded = child.out.max === undefined ? undefined : '100%';
        set(child, { capacity, max: readCeiling(keys, keyOf(child, 'maximum-capacity')) ?? unbounded });
      });
    }
  }
  return labels;
}

function labelsIn(keys: YarnKeys, queues: readonly YarnQueue[]): string[] {
  const paths = new Set(queues.map(({ path }) => path));
  const labels = new Set<string>();
  for (const key of keys.all()) {
    const [path = '', rest] = key.split(`.${ACCESS}`);
    if (rest === undefined || !paths.has(path)) continue;
    const named =
      rest === '' ? splitList(keys.peek(key)) : (/^\.([^.]+)\.(?:maximum-)?capacity$/.exec(rest)?.slice(1) ?? []);
    for (const label of named.filter((name) => name !== '*' && !labels.has(name))) {
      if (!LABEL_VALUE.test(label)) keys.note(key, `${label} is not a valid value for a Kubernetes label`);
      else if (labels.size === LIMITS.partitions) keys.fail(key, exceeds('labels', LIMITS.partitions));
      else labels.add(label);
    }
  }
  return [...labels].sort();
}
