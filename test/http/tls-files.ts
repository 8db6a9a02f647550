import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { ServingCertificate } from '../../src/http/serving-certificate.js';

/** A certificate that follows files of its own until the test ends. `write` replaces either file, or both. */
export async function followed(pair, log: any = { info() {}, warn() {} }) {
  const folder = mkdtempSync(join(tmpdir(), 'bobbin-tls-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const files = { certFile: join(folder, 'tls.crt'), keyFile: join(folder, 'tls.key'), rereadEvery: 10 };
  const write = ({ cert, key }: any) => {
    if (cert !== undefined) writeFileSync(files.certFile, cert);
    if (key !== undefined) writeFileSync(files.keyFile, key);
  };
  write(pair);
  const certificate = await ServingCertificate.read(files, log);
  onTestFinished(() => certificate.close());
  return { certificate, write };
}
