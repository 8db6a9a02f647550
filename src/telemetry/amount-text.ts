const BINARY_UNITS = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'] as const;

function isBytes(resource: string): boolean {
  return resource === 'memory' || resource === 'ephemeral-storage' || resource.startsWith('hugepages-');
}

/** An amount in base units as people write it: `1.5` cores, `64Gi` of memory, `8` of anything else. */
export function amountText(resource: string, amount: number): string {
  if (!isBytes(resource)) return String(Number(amount.toFixed(3)));
  let scaled = amount;
  let unit = 0;
  for (; Math.abs(scaled) >= 1024 && unit < BINARY_UNITS.length - 1; unit++) scaled /= 1024;
  return `${Number(scaled.toFixed(2))}${BINARY_UNITS[unit]}`;
}

/** `cpu 2, memory 4Gi`, from base units. Pod slots and zeros are left out. */
export function resourcesText(resources: Readonly<Record<string, number>>): string {
  const parts = inReadingOrder(Object.keys(resources))
    .filter((name) => name !== 'pods' && resources[name] !== 0)
    .map((name) => `${name} ${amountText(name, resources[name] ?? 0)}`);
  return parts.join(', ') || 'none';
}

/** Each name once: CPU, memory, the others by name, and pod slots last. */
export function inReadingOrder(resources: Iterable<string>): string[] {
  const rank = (name: string): number => (name === 'cpu' ? 0 : name === 'memory' ? 1 : name === 'pods' ? 3 : 2);
  return [...new Set(resources)].sort().sort((a, b) => rank(a) - rank(b));
}

/** `1 node`, `2 nodes`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** The first few of `total` names, and how many are left out. */
export function firstOf(names: readonly string[], total: number): string {
  const rest = total - names.length;
  return names.join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}
