/** Each driver with the resource under which its vendor's device plugin offers the same devices. */
const RESOURCES = new Map([
  ['gpu.nvidia.com', 'nvidia.com/gpu'],
  ['gpu.amd.com', 'amd.com/gpu'],
  ['gpu.intel.com', 'gpu.intel.com/i915'],
  ['gaudi.intel.com', 'habana.ai/gaudi'],
  ['tpu.google.com', 'google.com/tpu'],
  ['neuron.aws.com', 'aws.amazon.com/neuron'],
]);

/** Drivers of NVLink channels, network interfaces and CPU cores, which no limit on accelerators is meant for. */
const AUXILIARY = new Set(['compute-domain.nvidia.com', 'dra.net', 'dra.cpu']);

/** The resource that a driver's devices count as by default. */
export function knownResourceOf(driver: string): string | undefined {
  return RESOURCES.get(driver) ?? (/^[gnt]pu\./.test(driver) ? namesakeOf(driver) : undefined);
}

/** Most vendors name the two alike: the driver `fpga.example.com` goes with the resource `example.com/fpga`. */
export function namesakeOf(driver: string): string | undefined {
  const [kind, ...domain] = driver.split('.');
  return domain.length > 1 ? `${domain.join('.')}/${kind}` : undefined;
}

/** Whether the resource's driver is known, so that no other driver's devices can be meant by it. */
export function hasKnownDriver(resource: string): boolean {
  return [...RESOURCES.values()].includes(resource);
}

export function isAuxiliary(driver: string): boolean {
  return AUXILIARY.has(driver);
}
