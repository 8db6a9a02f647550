import { type Figure, shown } from '../figures.js';
import type { Run } from '../run.js';
import { burst, coresOf, emptyCluster, installForBursts, podOf, processesOf, sweep } from './burst.js';
import { checkBooks } from './soundness.js';

const SIZES = [2, 8, 100];

/** Gangs started a second, from the creation of the first pod of a burst to the binding of the last. */
export async function gangRate(run: Run): Promise<Figure[]> {
  const { pods, rounds } = run.options;
  const cluster = await emptyCluster(run);
  const { bobbin, bindings } = await installForBursts(cluster, run);
  const podRate = async (gangSize: number) => {
    const all = Array.from({ length: Math.ceil(pods / gangSize) * gangSize }, (_, index) => podOf(index, { gangSize }));
    const { rate } = await burst(cluster, bindings, all, processesOf(bobbin));
    await checkBooks(bobbin, coresOf(all));
    await sweep(cluster);
    await checkBooks(bobbin, 0);
    run.note(`gangs of ${gangSize}: ${shown(rate / gangSize)} a second`);
    return rate;
  };

  await podRate(SIZES[0]);
  const rates = SIZES.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, size] of SIZES.entries()) rates[index].push(await podRate(size));
  }
  return [
    ...SIZES.flatMap((size, index) => [
      { measure: `gangs of ${size} started a second`, values: rates[index].map((rate) => rate / size) },
      { measure: '  their pods', values: rates[index] },
    ]),
    { measure: 'grants that lapsed', values: [await bobbin.metric('bobbin_grants_lapsed_total')] },
  ];
}
