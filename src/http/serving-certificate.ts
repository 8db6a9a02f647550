import { createHash, X509Certificate } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createSecureContext, type SecureContext, type TLSSocket } from 'node:tls';
import type { Log } from '../telemetry/log.js';

/** The kubelets give the replicas a renewed Secret at different times, up to about two minutes apart. */
const OVERLAP = 600_000;

export interface TlsFiles {
  readonly certFile: string;
  readonly keyFile: string;
  /** Milliseconds between two reads of the files. */
  readonly rereadEvery?: number;
}

export interface KeyPair {
  readonly cert: string;
  readonly key: string;
  readonly context: SecureContext;
  /** A digest of the public key, which is also a valid host name. */
  readonly id: string;
}

function idOf({ publicKey }: X509Certificate): string {
  const digest = createHash('sha256').update(publicKey.export({ type: 'spki', format: 'der' }));
  return `key-${digest.digest('hex').slice(0, 56)}`;
}

/** The ID of the key that the other end has proved to hold, if it sent a certificate. */
export function keyShownBy(socket: TLSSocket): string | undefined {
  const { raw } = socket.getPeerCertificate() ?? {};
  return raw && idOf(new X509Certificate(raw));
}

/**
 * The certificate in the files, followed as they change. A bad pair leaves the last good one in use. Emits `change`.
 *
 * Replicas know each other by its key. Its issuer and names would not do: a shared issuer signs any name for any tenant.
 */
export class ServingCertificate extends EventEmitter {
  current: KeyPair;
  #previous?: { readonly pair: KeyPair; readonly until: number };
  #lastFault?: string;
  readonly #timer: NodeJS.Timeout;

  static async read(files: TlsFiles, log: Log): Promise<ServingCertificate> {
    return new ServingCertificate(await readPair(files), files, log);
  }

  private constructor(first: KeyPair, files: TlsFiles, log: Log) {
    super();
    this.current = first;
    this.#timer = setInterval(() => void this.#reread(files, log), files.rereadEvery ?? 2000).unref();
  }

  /** The pairs that another replica may have: the current one, and for a while the one before it. */
  get recent(): KeyPair[] {
    const previous = this.#previous;
    return previous && performance.now() < previous.until ? [this.current, previous.pair] : [this.current];
  }

  /** Whether the other end has proved in the handshake that it holds a recent key. */
  isShownBy(socket: TLSSocket): boolean {
    const shown = keyShownBy(socket);
    return this.recent.some(({ id }) => id === shown);
  }

  close(): void {
    clearInterval(this.#timer);
  }

  async #reread(files: TlsFiles, log: Log): Promise<void> {
    try {
      const known = this.current;
      const pair = await readPair(files, known);
      this.#lastFault = undefined;
      if (pair === known || known !== this.current) return;
      if (pair.id !== known.id) this.#previous = { pair: known, until: performance.now() + OVERLAP };
      this.current = pair;
      this.emit('change');
      log.info({ file: files.certFile }, 'the webhook serves a new certificate');
    } catch (error) {
      const cause = (error as Error).message;
      if (cause !== this.#lastFault) log.warn({ cause }, 'the webhook keeps its last certificate');
      this.#lastFault = cause;
    }
  }
}

async function readPair({ certFile, keyFile }: TlsFiles, known?: KeyPair): Promise<KeyPair> {
  try {
    const [cert, key] = await Promise.all([readFile(certFile, 'utf8'), readFile(keyFile, 'utf8')]);
    if (cert === known?.cert && key === known.key) return known;
    // TLS takes an empty file for "none given", and would then fail every handshake.
    if (cert === '' || key === '') throw new Error('a file is empty');
    return { cert, key, context: createSecureContext({ cert, key, ca: [] }), id: idOf(new X509Certificate(cert)) };
  } catch (error) {
    const cause = (error as Error).message;
    throw new Error(`cannot use the certificate ${certFile} with the key ${keyFile}: ${cause}`, { cause: error });
  }
}
