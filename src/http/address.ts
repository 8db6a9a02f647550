import { BlockList, isIP, isIPv6 } from 'node:net';

export interface Address {
  /** Absent for every address of this host. */
  readonly host?: string;
  /** 0 for any free port. */
  readonly port: number;
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** Reads `HOST:PORT`, `[IP]:PORT` or `:PORT`. The chart brackets the pod's address, not knowing its family. */
export function parseAddress(text: string): Address | undefined {
  const [, bracketed, plain, port] = /^(?:\[([^\]]+)\]|([\w.-]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535 || (bracketed && !isIP(bracketed))) return undefined;
  return { host: bracketed ?? (plain || undefined), port: Number(port) };
}

export function formatAddress({ host = '', port }: Address): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

export function isLoopback({ host = '' }: Address): boolean {
  return host === 'localhost' || (isIP(host) !== 0 && LOOPBACK.check(host, isIPv6(host) ? 'ipv6' : 'ipv4'));
}
