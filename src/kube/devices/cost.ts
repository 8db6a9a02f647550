import type { Constraints } from '../../core/values/constraints.js';
import { larger, mapAmounts, NOTHING, plus, type Resources } from '../../core/values/resources.js';
import { eachOf } from './catalog.js';
import type { DeviceClaim, Option } from './claim.js';
import type { Span, Supply } from './supply.js';

/** What a claim may come to: `most` is charged to queues, and no node with less than `least` free will do. */
export interface Cost {
  readonly most: Resources;
  readonly least: Resources;
}

export const FREE: Cost = { most: NOTHING, least: NOTHING };

export function both(a: Cost, b: Cost): Cost {
  return { most: plus(a.most, b.most), least: plus(a.least, b.least) };
}

/** Before it is allocated, for a pod with those constraints. */
export function estimate({ requests }: DeviceClaim, constraints: Constraints, supply: Supply): Cost {
  const costOf = ({ deviceClass, count }: Option): Cost => {
    const { most, least } = supply.catalog.ofClass(deviceClass);
    const amountsOf = (resources: readonly string[], end: keyof Span): Resources =>
      mapAmounts(
        eachOf(resources, 1),
        (_, name) => (count === 'all' ? supply.spanOf(name, constraints)[end] : count) || 1,
      );
    return { most: amountsOf(most, 'most'), least: amountsOf(least, 'fewest') };
  };
  const isPossible = ({ least }: Cost): boolean =>
    Object.entries(least).every(([name, count]) => count <= supply.spanOf(name, constraints).most);
  return requests
    .map((options) => {
      const costs = options.map(costOf);
      const possible = costs.length > 1 ? costs.filter(isPossible) : costs;
      return (possible.length > 0 ? possible : costs.slice(0, 1)).reduce(either);
    })
    .reduce(both, FREE);
}

/** The resources of which it takes all that a node has, whichever option is chosen. */
export function takenWhole({ requests }: DeviceClaim, { catalog }: Supply): string[] {
  return requests.flatMap(([option, other]) =>
    option?.count === 'all' && !other ? catalog.ofClass(option.deviceClass).least : [],
  );
}

/** Whether its estimate changes as nodes come and go. */
export function dependsOnNodes({ requests }: DeviceClaim): boolean {
  return requests.some((options) => options.length > 1 || options[0]?.count === 'all');
}

export function smaller(a: Resources, b: Resources): Resources {
  return mapAmounts(a, (amount, name) => Math.min(amount, b[name] ?? 0));
}

function either(a: Cost, b: Cost): Cost {
  return { most: larger(a.most, b.most), least: smaller(a.least, b.least) };
}
