import { CLASS_RESOURCE } from '../../core/values/resources.js';
import type { DeviceClass } from './device-class.js';
import type { DeviceSettings } from './device-settings.js';
import { hasKnownDriver, isAuxiliary, knownResourceOf, namesakeOf } from './known-drivers.js';

/** All that decides what devices count as. */
export interface Sources extends DeviceSettings {
  readonly classes: ReadonlyMap<string, DeviceClass>;
  /** The drivers that publish devices. */
  readonly drivers: readonly string[];
  /** The resources that some node's device plugin offers. */
  readonly plugins: readonly string[];
}

export interface DriverResources {
  /** What each driver's devices count as, unless their class has a resource of its own. */
  readonly ofDriver: ReadonlyMap<string, readonly string[]>;
  /** The drivers that nothing identifies. */
  readonly unidentified: readonly string[];
}

/**
 * A driver that nothing identifies counts as every limited resource that nothing else supplies: such a limit is
 * probably meant for it, and would otherwise hold nobody.
 */
export function driverResources(sources: Sources): DriverResources {
  const { mappings, limited, classes, plugins } = sources;
  const named = [...classes.values(), ...mappings].flatMap(({ driver }) => driver ?? []);
  const ofDriver = new Map<string, readonly string[]>();
  const unidentified: string[] = [];
  for (const driver of new Set([...sources.drivers, ...named])) {
    const own = [...classes.values()].filter((each) => each.driver === driver);
    const [first, second] = new Set(own.flatMap(({ extendedName }) => extendedName ?? []));
    const main = classes.get(driver);
    const resource =
      mappings.find((each) => each.driver === driver)?.resource ??
      ((main?.driver ?? driver) === driver ? main?.extendedName : undefined) ??
      knownResourceOf(driver) ??
      (second === undefined ? first : undefined) ??
      limited.find((name) => name === namesakeOf(driver));
    if (resource !== undefined) ofDriver.set(driver, [resource]);
    else if (first === undefined && !isAuxiliary(driver)) unidentified.push(driver);
  }
  const backed = [...classes.values()].map(({ extendedName }) => extendedName);
  const supplied = new Set([...plugins, ...backed, ...[...ofDriver.values()].flat()]);
  const unsupplied = limited.filter(
    (name) => !supplied.has(name) && !hasKnownDriver(name) && !name.startsWith(CLASS_RESOURCE),
  );
  for (const driver of unidentified) ofDriver.set(driver, unsupplied);
  return { ofDriver, unidentified };
}
