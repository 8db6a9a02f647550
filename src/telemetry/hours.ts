import { isDevice, mapAmounts, type Resources } from '../core/values/resources.js';
import { type Hours, isGpu } from './usage-documents.js';

/** From amounts times seconds, in the core's units. */
export function hoursOf(used: Resources): Hours {
  const hours = (seconds: number): number => Number((seconds / 3600).toFixed(6));
  const devices = Object.entries(used).filter(([name]) => isDevice(name));
  return {
    cpuHours: hours((used.cpu ?? 0) / 1000),
    gpuHours: hours(devices.reduce((sum, [name, seconds]) => sum + (isGpu(name) ? seconds : 0), 0)),
    memoryGibHours: hours((used.memory ?? 0) / 2 ** 30),
    deviceHours: mapAmounts(Object.fromEntries(devices), hours),
  };
}
