import { isDevice } from '../../core/values/resources.js';
import type { DeviceMapping, QueueSettings, Settings } from '../../core/values/settings.js';

/** What the config says of devices. */
export interface DeviceSettings {
  readonly mappings: readonly DeviceMapping[];
  /** The devices that some ceiling names. */
  readonly limited: readonly string[];
}

export const NO_DEVICE_SETTINGS: DeviceSettings = { mappings: [], limited: [] };

export function deviceSettingsOf({ devices = [], queues, placement }: Settings): DeviceSettings {
  const templates = placement.flatMap(({ perNamespace }) => perNamespace?.template ?? []);
  const limited = new Set([...queues, ...templates].flatMap(limitedIn).filter(isDevice));
  return { mappings: devices, limited: [...limited].sort() };
}

function limitedIn(queue: Omit<QueueSettings, 'name'>): string[] {
  const quotas = [queue, ...Object.values(queue.partitions ?? {})];
  const ceilings = [queue.maxPerApp, ...quotas.flatMap(({ max, opportunisticMax }) => [max, opportunisticMax])];
  return [
    ...ceilings.flatMap((ceiling) => (ceiling && 'amounts' in ceiling ? Object.keys(ceiling.amounts) : [])),
    ...(queue.queues ?? []).flatMap(limitedIn),
  ];
}
