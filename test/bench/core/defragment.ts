import { join } from 'node:path';
import type { Fate } from '../../../src/simulator/engine/history.js';
import { replay } from '../backfill/replay.js';
import type { Figure } from '../figures.js';
import { GPU } from '../objects.js';
import type { Run } from '../run.js';
import { built } from './driver.js';

const { loadWorkload } = await built('simulator/input/workload-file');
const { parseConfig } = await built('config/load');

const HOUR = 3_600_000;
/** The trace never fills its own cluster, so it is replayed on the first few of its 8-GPU nodes. */
const SETUPS = [
  { nodes: 8, devicePolicy: 'pack' },
  { nodes: 7, devicePolicy: 'pack' },
  { nodes: 8, devicePolicy: 'none' },
];

const gpusOf = ({ task }: Fate) => task.pod.size[GPU] ?? 0;
const isLarge = (fate: Fate) => gpusOf(fate) >= 4;
const total = (fates: readonly Fate[], of: (fate: Fate) => number) => fates.reduce((sum, fate) => sum + of(fate), 0);
const meanWait = (fates: readonly Fate[]) => total(fates, ({ waited }) => waited) / fates.length;

/** Replays the openb trace, whose pods end, without and with defragmentation. The figures do not vary between rounds. */
export function defragment(run: Run): Figure[] {
  const { openb } = run.options;
  if (openb === undefined) throw new Error('give --openb, the folder of the trace; see docs/performance.md');
  return SETUPS.flatMap(({ nodes, devicePolicy }) => {
    const workload = loadWorkload(join(openb, 'openb_pod_list_default.csv'), {
      nodes: join(openb, 'openb_node_list_all_node.csv'),
      nodesWhere: [['gpu', '8']],
      maxNodes: nodes,
    });
    return [false, true].flatMap((enabled) => {
      const config = { apiVersion: 'bobbin.io/v1', queues: [{ name: 'all' }], defaultQueue: 'all', devicePolicy };
      const { settings } = parseConfig(JSON.stringify({ ...config, defragment: { enabled } }), 'the benchmark');
      const { history, seconds } = replay(run, settings, workload);
      const { fates } = history;
      const [large, small] = [fates.filter(isLarge), fates.filter((fate) => !isLarge(fate))];
      const setup = `${nodes} nodes, ${devicePolicy}, ${enabled ? 'on' : 'off'}`;
      const [lost, done] = [(fate: Fate) => fate.lostTime, (fate: Fate) => fate.ran ?? 0].map((time) =>
        total(fates, (fate) => (gpusOf(fate) * time(fate)) / HOUR),
      );
      run.note(`${setup}: ${seconds.toFixed(1)} s of CPU`);
      const measures = {
        [`mean wait of the ${large.length} pods of 4 GPUs or more, h`]: meanWait(large) / HOUR,
        'their longest wait, h': Math.max(...large.map(({ waited }) => waited)) / HOUR,
        'mean wait of the others, s': meanWait(small) / 1000,
        'pods that never finish': fates.filter(({ state }) => state !== 'finished').length,
        ...(enabled && {
          moves: total(fates, ({ evictions }) => evictions.length),
          'GPU-hours lost': lost,
          'lost, % of the GPU-hours of finished pods': (100 * lost) / done,
        }),
      };
      return Object.entries(measures).map(([measure, value]) => ({ measure: `${setup}: ${measure}`, values: [value] }));
    });
  });
}
