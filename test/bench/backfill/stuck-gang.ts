import { parseScenario } from '../../../src/simulator/input/scenario.js';
import { built } from '../core/driver.js';
import type { Figure } from '../figures.js';
import type { Run } from '../run.js';
import { replay } from './replay.js';

const { plainSettings } = await built('simulator/plain-config');

const DAY = 86_400_000;
/** The stream asks for 80 CPUs on average, of the 78 that it can use, and has a backlog from the start. */
const SMALL = { resources: { cpu: 2 }, duration: { mean: '10m' } };
const OTHERS = [
  { name: 'service', resources: { cpu: '100m' }, duration: 'forever' },
  { name: 'backlog', count: 100, start: '1s', ...SMALL },
  { name: 'stream', count: DAY / 15_000, start: '1s', every: '15s', ...SMALL },
];
const GANG = { name: 'gang', start: '10m', pods: 10, gang: true, resources: { cpu: 8 }, duration: '1h' };

/**
 * A day on ten nodes, behind a gang that needs all of each while one holds a pod that never ends. No pod has a time
 * limit. Each round has its own seed.
 */
export function stuckGang(run: Run): Figure[] {
  const allocated = (jobs: object[]): number[] =>
    Array.from({ length: run.options.rounds }, (_, round) => {
      const text = JSON.stringify({ nodes: [{ name: 'node', count: 10, resources: { cpu: 8 } }], jobs });
      const workload = parseScenario(text, 'stuck-gang.yaml', { seed: round + 1, usage: { cpu: 50, memory: 50 } });
      const { result } = replay(run, plainSettings(), workload, { until: DAY });
      if (result.groups.some(({ name, wait }) => name === GANG.name && wait)) throw new Error('the gang has started');
      return result.utilization.cpu.guaranteed;
    });
  return [
    {
      measure: '% of CPU allocated behind a gang that can never gather',
      values: allocated([...OTHERS, GANG]),
      target: { atLeast: 85 },
    },
    { measure: '  with no such gang', values: allocated(OTHERS) },
  ];
}
