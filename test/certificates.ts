import { generate } from 'selfsigned';

export interface Pair {
  readonly cert: string;
  readonly key: string;
}

async function make(name: string, extensions: any[], ca?: Pair): Promise<Pair> {
  const notBeforeDate = new Date(Date.now() - 3_600_000);
  const options: any = { keyType: 'ec', algorithm: 'sha256', notBeforeDate, extensions, ca };
  const made = await generate([{ name: 'commonName', value: name }], options);
  return { cert: made.cert, key: made.private };
}

/** Self-signed, or with a `parent` an intermediate authority. */
export function authority(name: string, parent?: Pair): Promise<Pair> {
  const extensions = [
    { name: 'basicConstraints', cA: true, critical: true },
    { name: 'keyUsage', keyCertSign: true, digitalSignature: true, critical: true },
  ];
  return make(name, extensions, parent);
}

export function clientPair(name: string, ca: Pair): Promise<Pair> {
  return make(name, [{ name: 'extKeyUsage', clientAuth: true }], ca);
}

/** Valid only for a server, as many issuers make them. Self-signed without a `ca`. */
export function serverPair(host: string, ca?: Pair): Promise<Pair> {
  const extensions = [
    { name: 'extKeyUsage', serverAuth: true },
    { name: 'subjectAltName', altNames: [{ type: 2, value: host }] },
  ];
  return make(host, extensions, ca);
}
