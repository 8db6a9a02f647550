import { isDevice } from '../../core/values/resources.js';
import type { DeviceMapping } from '../../core/values/settings.js';
import type { Problem } from '../problem.js';

const WHY = {
  deviceClass: 'a claim is charged before its driver is known',
  driver: 'give a class an extendedResourceName to count some of its devices apart',
};

/** Each class and each driver stands for one extended resource. */
export function* checkDevices(devices: readonly DeviceMapping[]): Generator<Problem> {
  for (const [index, { resource }] of devices.entries()) {
    const cause = `${resource} is Kubernetes' own; give devices a name in another domain, such as nvidia.com/gpu`;
    if (!isDevice(resource)) yield { path: ['devices', index, 'resource'], cause };
  }
  for (const key of ['deviceClass', 'driver'] as const) {
    const resources = new Map<string, string>();
    for (const [index, { [key]: name, resource }] of devices.entries()) {
      const first = resources.get(name) ?? resource;
      resources.set(name, first);
      if (first === resource) continue;
      const cause = `the ${key} ${name} already counts as ${first}, and can count as one resource only: ${WHY[key]}`;
      yield { path: ['devices', index, 'resource'], cause };
    }
  }
}
