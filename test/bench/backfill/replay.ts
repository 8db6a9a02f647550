import type { Settings } from '../../../src/core/values/settings.js';
import type { History } from '../../../src/simulator/engine/history.js';
import type { SimulationOptions } from '../../../src/simulator/engine/simulation.js';
import type { Result } from '../../../src/simulator/report/result.js';
import type { Workload } from '../../../src/simulator/workload.js';
import { built } from '../core/driver.js';
import type { Run } from '../run.js';

const { simulate } = await built('simulator/engine/simulation');
const { reportOf } = await built('simulator/report/result');

/** What `bobbin simulate` would report, and the CPU time that it takes. */
export function replay(run: Run, settings: Settings, workload: Workload, options: SimulationOptions = {}) {
  const before = process.cpuUsage();
  const history: History = simulate(settings, workload, { ...options, onProgress: () => run.checkTime() });
  const result: Result = reportOf('', workload, [{ config: '', history }]).runs[0];
  const { user, system } = process.cpuUsage(before);
  return { result, history, seconds: (user + system) / 1e6 };
}
