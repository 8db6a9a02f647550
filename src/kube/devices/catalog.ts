import { CLASS_RESOURCE, NOTHING, plus, type Resources, sum } from '../../core/values/resources.js';
import type { Allocation } from './claim.js';
import { areDisjoint, type DeviceClass } from './device-class.js';
import { NO_DEVICE_SETTINGS } from './device-settings.js';
import { driverResources, type Sources } from './driver-resources.js';
import { type Device, hasAttributes } from './pools.js';

/** The resources that one device of a class counts as: those that it surely does, and all that it may. */
export interface Counting {
  readonly least: readonly string[];
  readonly most: readonly string[];
}

interface Entry extends DeviceClass {
  readonly name: string;
  /** From the config, or else its `extendedResourceName`. */
  readonly resource?: string;
  /** That, and the class's implicit resource if a ceiling names it. */
  readonly own: readonly string[];
}

const NO_SOURCES: Sources = { ...NO_DEVICE_SETTINGS, classes: new Map(), drivers: [], plugins: [] };

/** The resource names of classes, devices and extended resources. */
export class Catalog {
  readonly resources: ReadonlySet<string>;
  /** The drivers that nothing identifies, each with the resources that it is taken for. */
  readonly unidentified: ReadonlyMap<string, readonly string[]>;
  /** Equal for catalogs that count alike. */
  readonly key: string;
  readonly #ofDriver: ReadonlyMap<string, readonly string[]>;
  readonly #classes: readonly Entry[];
  readonly #ofClass: ReadonlyMap<string, Counting>;
  /** For a class that is not known yet. */
  readonly #ofAnyClass: Counting;
  /** The classes whose devices do not count as their driver's resource. */
  readonly #apart: ReadonlySet<Entry>;
  /** By extended resource, a class that backs it: a mapped one if there is any. */
  readonly #backers = new Map<string, string>();

  constructor(sources: Sources = NO_SOURCES) {
    const { ofDriver, unidentified } = driverResources(sources);
    this.#ofDriver = ofDriver;
    this.unidentified = new Map(unidentified.map((driver) => [driver, this.#driverOf(driver)]));
    this.#classes = entriesOf(sources);
    this.#apart = new Set(this.#classes.filter((entry) => this.#isApart(entry)));
    this.#ofAnyClass = { least: [], most: union(...sources.drivers.map((driver) => this.#driverOf(driver))) };
    this.#ofClass = new Map(this.#classes.map((entry) => [entry.name, this.#countingOf(entry)]));
    this.resources = new Set([...ofDriver.values(), ...this.#classes.map(({ own }) => own)].flat());
    for (const { name, extendedName, resource } of this.#classes) {
      if (extendedName && (resource !== extendedName || !this.#backers.has(extendedName)))
        this.#backers.set(extendedName, name);
    }
    this.key = JSON.stringify([[...ofDriver].sort(), this.#classes, this.#ofAnyClass.most]);
  }

  ofClass(deviceClass: string): Counting {
    return this.#ofClass.get(deviceClass) ?? this.#ofAnyClass;
  }

  /** The resources that a published device supplies. */
  ofDevice(device: Device): string[] {
    const classes = this.#classes.filter((entry) => maySelect(entry, device));
    const isApart = classes.length > 0 && classes.every((entry) => this.#apart.has(entry));
    return union(isApart ? [] : this.#driverOf(device.driver), ...classes.map(({ own }) => own));
  }

  /** The classes that select none of these devices, though their driver has some among them. */
  classesWithout(devices: readonly Device[]): string[] {
    const isWithout = (entry: Entry): boolean =>
      devices.some(({ driver }) => driver === entry.driver) && !devices.some((device) => maySelect(entry, device));
    return this.#classes.filter(isWithout).map(({ name }) => name);
  }

  /** The class that meets a request for the extended resource where no plugin does. */
  backerOf(name: string): string | undefined {
    return name.startsWith(CLASS_RESOURCE) ? name.slice(CLASS_RESOURCE.length) : this.#backers.get(name);
  }

  /** Whether kube-scheduler can meet a container's request for it with a claim of its own. */
  isBacked(name: string): boolean {
    return this.backerOf(name) !== undefined;
  }

  /** The same amounts, each under the names that it counts as. */
  renamed(amounts: Resources, bound: keyof Counting): Resources {
    return Object.entries(amounts).reduce((all, [name, amount]) => {
      const backer = this.backerOf(name);
      return plus(all, eachOf(backer === undefined ? [name] : this.ofClass(backer)[bound], amount));
    }, NOTHING);
  }

  /** An allocation names the driver of each device, which settles most of what its class left open. */
  amountsIn({ devices }: Allocation): Resources {
    const resourcesOf = ({ driver, deviceClass }: Allocation['devices'][number]): readonly string[] => {
      const entry = this.#classes.find(({ name }) => name === deviceClass);
      return entry?.driver === driver ? this.ofClass(entry.name).most : union(entry?.own ?? [], this.#driverOf(driver));
    };
    return sum(devices.map((device) => eachOf(resourcesOf(device), 1)));
  }

  #driverOf(driver: string | undefined): readonly string[] {
    return (driver === undefined ? undefined : this.#ofDriver.get(driver)) ?? [];
  }

  /**
   * A class with a resource of its own is charged its driver's too, or it would be a way round that limit. It is not
   * if its selectors rule out the devices of the classes that stand for the driver's resource.
   */
  #isApart(entry: Entry): boolean {
    const [main] = this.#driverOf(entry.driver);
    if (entry.resource === undefined || main === undefined || entry.resource === main) return false;
    const others = this.#classes.filter(
      ({ name, driver, resource }) => driver === entry.driver && (resource === main || (!resource && name === driver)),
    );
    return others.length > 0 && others.every((other) => areDisjoint(entry, other));
  }

  #countingOf(entry: Entry): Counting {
    const { driver, own, resource } = entry;
    if (driver === undefined) return { least: own, most: union(own, this.#ofAnyClass.most) };
    const least = union(own, this.#apart.has(entry) ? [] : this.#driverOf(driver));
    if (resource !== undefined || this.#ofDriver.has(driver)) return { least, most: least };
    // The driver has several resources and no main one, so this class may take a device of any.
    const rivals = this.#classes.filter((other) => other.driver === driver && !areDisjoint(entry, other));
    return { least, most: union(least, ...rivals.map((other) => (other.resource ? [other.resource] : []))) };
  }
}

/** So many of each resource. */
export function eachOf(resources: readonly string[], amount: number): Resources {
  return Object.fromEntries(resources.map((name) => [name, amount]));
}

function maySelect({ driver, attributes }: DeviceClass, device: Device): boolean {
  return (driver ?? device.driver) === device.driver && hasAttributes(device, attributes);
}

function entriesOf({ classes, mappings, limited }: Sources): Entry[] {
  const names = union(
    [...classes.keys()],
    mappings.map(({ deviceClass }) => deviceClass),
  );
  return names.map((name) => {
    const { extendedName, driver, attributes = {} } = classes.get(name) ?? {};
    const mapping = mappings.find(({ deviceClass }) => deviceClass === name);
    const resource = mapping?.resource ?? extendedName;
    const own = union(
      resource === undefined ? [] : [resource],
      limited.filter((each) => each === CLASS_RESOURCE + name),
    );
    return { name, extendedName, driver: mapping?.driver ?? driver, attributes, resource, own };
  });
}

function union(...lists: (readonly string[])[]): string[] {
  return [...new Set(lists.flat())].sort();
}
