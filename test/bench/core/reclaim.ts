import { relationsOf } from '../../../src/core/values/relations.js';
import { toNodeSpec } from '../../../src/kube/objects/node.js';
import { type Figure, ratios, shown } from '../figures.js';
import { nodeName, nodeObject } from '../objects.js';
import type { Run } from '../run.js';
import { Driver, specOf } from './driver.js';

const SIZES = [200, 500, 2000];
/** Four pods fill a node. */
const SIZE = { millicores: 24_000, mebibytes: 1024 };
const KINDS = [
  { name: 'on full nodes', isCapped: false },
  { name: "under a parent's max", isCapped: true },
  { name: 'on full nodes, under a disruption budget', isCapped: false, hasBudget: true },
  { name: 'on full nodes, where victims hold its host port', isCapped: false, hasPort: true },
  { name: 'on full nodes, while a victim is replaced after each slice', isCapped: false, isBusy: true },
];

/** The time in the core to evict one borrower for each member of a gang: the search, dry runs, grace and evictions. */
export function reclaim(run: Run): Figure[] {
  return KINDS.flatMap(({ name, ...kind }) => {
    evictFor(run, SIZES[0], kind);
    const rounds = SIZES.map((members) =>
      Array.from({ length: run.options.rounds }, () => evictFor(run, members, kind)),
    );
    const [, middle, largest] = rounds.map((each) => each.map(({ total }) => total));
    return [
      ...SIZES.map((members, index) => ({
        measure: `ms to reclaim for ${shown(members)} ${name}`,
        values: rounds[index].map(({ total }) => total),
        target: index === 2 ? { atMost: 2000 } : undefined,
      })),
      { measure: '  2,000 against 500 (4 is linear)', values: ratios(largest, middle), target: { atMost: 6 } },
      { measure: '  longest slice, ms', values: rounds[2].map(({ longest }) => longest), target: { atMost: 50 } },
    ];
  });
}

/** The gang is owed half of what its sibling holds. `isCapped`: half of the nodes are empty, but past their parent's max. */
function evictFor(
  run: Run,
  members: number,
  { isCapped, hasBudget, hasPort, isBusy }: Omit<(typeof KINDS)[number], 'name'>,
): { total: number; longest: number } {
  const busy = hasPort ? members : members / 2;
  const org = { name: 'org', max: isCapped ? '50%' : '100%', queues: [{ name: 'owed' }, { name: 'borrows' }] };
  const config = JSON.stringify({ apiVersion: 'bobbin.io/v1', reclaim: { enabled: true }, queues: [org] });
  const nodes = Array.from({ length: isCapped ? 2 * busy : busy }, (_, index) =>
    toNodeSpec({ ...nodeObject(index), spec: {} }),
  );
  const driver = new Driver({ config, nodes }, run);
  const { core } = driver;
  const relations = hasPort ? relationsOf({ ports: [{ protocol: 'TCP', ip: '', port: 9000 }] }) : undefined;
  const borrower = (number: number) => {
    const app = { ...SIZE, number: number >> 4, queue: 'root.org.borrows' };
    return { ...specOf({ app, number, node: nodeName(number >> 2) }), ...(number % 4 === 0 && { relations }) };
  };
  for (let number = 0; number < 4 * busy; number++) core.setPod(borrower(number));
  const { namespace } = specOf({ app: { ...SIZE, number: 0, queue: 'root.org.borrows' }, number: 0 });
  if (hasBudget) core.setBudget({ uid: 'all', namespace, labels: [], allowed: members });
  const app = { ...SIZE, number: 4 * busy, queue: 'root.org.owed' };
  for (let index = 0; index < members; index++)
    core.setPod({ ...specOf({ app, number: 4 * busy + index }), gangSize: members, relations });

  let [longest, evicted, replaced, isMarked] = [0, 0, 0, false];
  const step = <T>(work: () => T): T => {
    const before = driver.spent;
    const result = work();
    longest = Math.max(longest, driver.spent - before);
    return result;
  };
  for (let seconds = 0; evicted < members;) {
    const { more } = step(() => driver.slice());
    for (const { kind, pod } of driver.effects()) {
      if (kind === 'check-eviction') step(() => driver.timed(() => core.evictionChecked(pod.uid, 'done')));
      if (kind === 'evict') evicted += 1;
      isMarked ||= kind === 'check-eviction';
    }
    if (isBusy && !isMarked) {
      // The newest are the first victims.
      const old = borrower(4 * busy - ++replaced);
      core.removePod(old.uid);
      core.setPod({ ...old, uid: `${old.uid}-again` });
    }
    if (more) continue;
    if (++seconds > 600) throw new Error(`${evicted} victims went for ${members} members`);
    driver.skip(1000);
  }
  driver.audit();
  if (evicted !== members) throw new Error(`${evicted} victims went for ${members} members`);
  return { total: driver.spent, longest };
}
