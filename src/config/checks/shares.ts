import { inBaseUnits, type Resources, sum } from '../../core/values/resources.js';
import type { Portion, Quota } from '../../core/values/settings.js';
import type { Path, Problem } from '../problem.js';
import type { QueueEntry, QueueTree } from '../queue-tree.js';

/** Stands for every partition that no queue overrides. */
const ELSEWHERE = undefined;
type Partition = string | typeof ELSEWHERE;
/** Lets 33.33, 33.33 and 33.34 pass, whatever their sum is in binary. */
const EPSILON = 1e-6;

const percentOf = (portion?: Portion): number | undefined =>
  portion && 'percent' in portion ? portion.percent : undefined;
const amountsOf = (portion?: Portion): Resources => (portion && 'amounts' in portion ? portion.amounts : {});
const rounded = (percent: number): string => `${Number(percent.toFixed(6))}%`;

function overrideOf({ settings }: QueueEntry, partition: Partition): Quota | undefined {
  const { partitions = {} } = settings;
  return partition !== ELSEWHERE && Object.hasOwn(partitions, partition) ? partitions[partition] : undefined;
}

function quotaOf(entry: QueueEntry, partition: Partition): Quota {
  const override = overrideOf(entry, partition);
  return { capacity: override?.capacity ?? entry.settings.capacity, max: override?.max ?? entry.settings.max };
}

function pathOf(entry: QueueEntry, partition: Partition, key: keyof Quota): Path {
  return overrideOf(entry, partition)?.[key]
    ? [...entry.path, 'partitions', partition ?? '', key]
    : [...entry.path, key];
}

/** Guarantees that cannot all be kept, or that pass a ceiling, as far as that is known without a cluster. */
export function* checkShares(tree: QueueTree, partitions: readonly string[]): Generator<Problem> {
  const everywhere = new Set<string>();
  for (const partition of [ELSEWHERE, ...partitions]) {
    for (const problem of checkPartition(tree, partition)) {
      if (partition === ELSEWHERE) everywhere.add(problem.cause);
      else if (everywhere.has(problem.cause)) continue;
      yield partition === ELSEWHERE ? problem : { ...problem, cause: `in partition "${partition}", ${problem.cause}` };
    }
  }
}

function* checkPartition(tree: QueueTree, partition: Partition): Generator<Problem> {
  // Each queue's guarantee and ceiling as percentages of the partition, while only percentages lead to it.
  const absolute = new Map<QueueEntry, { guarantee: number; ceiling: number }>();
  for (const parent of tree.entries) {
    if (tree.isLeaf(parent)) continue;
    const quotas = parent.children.map((child) => quotaOf(child, partition));
    const above = parent.parent ? absolute.get(parent) : { guarantee: 100, ceiling: 100 };
    const onlyPercentages = quotas.every(({ capacity }) => !capacity || 'percent' in capacity);
    for (const child of parent.children) {
      const { capacity, max = { percent: 100 } } = quotaOf(child, partition);
      const path = pathOf(child, partition, 'max');
      for (const excess of excesses(amountsOf(capacity), amountsOf(max))) {
        yield { path, cause: `the capacity of ${child.fullName} is over its max: ${excess}` };
      }
      if (!above || !onlyPercentages || !capacity || !('percent' in capacity) || !('percent' in max)) continue;
      const guarantee = (above.guarantee * capacity.percent) / 100;
      const ceiling = (above.ceiling * max.percent) / 100;
      absolute.set(child, { guarantee: Math.min(guarantee, ceiling), ceiling });
      if (guarantee > ceiling + EPSILON) {
        yield {
          path,
          cause: `the capacity of ${child.fullName} is over its max: ${rounded(guarantee)} of the cluster against ${rounded(ceiling)}`,
        };
      }
    }
    yield* checkSiblings(tree, parent, quotas, partition);
  }
}

function* checkSiblings(
  tree: QueueTree,
  parent: QueueEntry,
  quotas: Quota[],
  partition: Partition,
): Generator<Problem> {
  const total = quotas.reduce((total, { capacity }) => total + (percentOf(capacity) ?? 0), 0);
  const last = parent.children[quotas.findLastIndex(({ capacity }) => percentOf(capacity))];
  if (last && total > 100 + EPSILON) {
    yield {
      path: pathOf(last, partition, 'capacity'),
      cause: `the capacities under ${parent.fullName} add up to ${rounded(total)}, over 100%`,
    };
  } else if (total > 100 - EPSILON && parent.settings.policy !== 'fair') {
    const cause = (who: string): string =>
      `${who} guaranteed nothing, and can only borrow: the capacities under ${parent.fullName} take 100%`;
    for (const child of parent.children.filter((_, index) => !quotas[index]?.capacity)) {
      yield { path: child.path, cause: cause(`${child.fullName} is`), warning: true };
    }
    if (tree.makesLeaves(parent))
      yield { path: parent.path, cause: cause('leaves made per namespace are'), warning: true };
  }
  const promised = sum(quotas.map(({ capacity }) => amountsOf(capacity)));
  for (const key of ['capacity', 'max'] as const) {
    for (const excess of excesses(promised, amountsOf(quotaOf(parent, partition)[key]))) {
      yield {
        path: pathOf(parent, partition, key),
        cause: `the capacities under ${parent.fullName} add up to more than its ${key}: ${excess}`,
      };
    }
  }
}

function excesses(amounts: Resources, bound: Resources): string[] {
  const show = (name: string, amount = 0): string => {
    const power = [4, 3, 2].find((power) => name !== 'cpu' && amount > 0 && amount % 1024 ** power === 0);
    return power ? `${amount / 1024 ** power}${'MGT'[power - 2]}i` : String(inBaseUnits({ [name]: amount })[name]);
  };
  return Object.keys(bound)
    .filter((name) => (amounts[name] ?? 0) > (bound[name] ?? 0))
    .map((name) => `${name} ${show(name, amounts[name])} against ${show(name, bound[name])}`);
}

/** Weights that change nothing. */
export function* checkWeights(tree: QueueTree): Generator<Problem> {
  for (const { settings, parent, path, fullName } of tree.entries) {
    if (!parent || settings.weight === undefined) continue;
    const idle = (why: string): Problem => ({
      path: [...path, 'weight'],
      cause: `the weight of ${fullName} has no effect: ${why}`,
      warning: true,
    });
    if (parent.children.length === 1 && !tree.makesLeaves(parent)) yield idle('it has no sibling');
    else if (settings.capacity && parent.settings.policy !== 'fair')
      yield idle(`it has a capacity, and the policy of ${parent.fullName} is not fair`);
  }
}
