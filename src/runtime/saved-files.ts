// Files of gzipped JSON in a ConfigMap's `binaryData`. Each has a format version, and a size to keep to.
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { z } from 'zod';
import type { Resources } from '../core/values/resources.js';
import type { BinaryData } from '../kube/api/cluster.js';

export interface SavedFile {
  readonly key: string;
  /** The version that is written, and the latest that can be read. */
  readonly version: number;
  readonly bytes: number;
}

export type Decoded<Saved> =
  | { readonly kind: 'restored'; readonly saved: Saved }
  | { readonly kind: 'missing' }
  | { readonly kind: 'damaged' | 'newer'; readonly cause: string };

const MOST_UNZIPPED = 8 * 2 ** 20;

// zod's own records report every bad entry, at a kilobyte each. This reports one.
export const amounts = z.custom<Resources>(
  (map) => z.util.isPlainObject(map) && Object.values(map).every((n) => typeof n === 'number' && n >= 0 && n <= 1e30),
  'expected amounts by resource',
);

const versioned = z.object({ version: z.int().min(1) });

class NewerVersion extends Error {}

/** Halves the limit, from `most`, until the contents fit. */
export async function writeFile(
  { key, version, bytes }: SavedFile,
  most: number,
  contentsOf: (limit: number) => object,
): Promise<BinaryData> {
  for (let limit = most; ; limit = Math.floor(limit / 2)) {
    const text = Buffer.from(JSON.stringify({ version, ...contentsOf(limit) }));
    const zipped = text.length <= MOST_UNZIPPED ? await promisify(gzip)(text) : undefined;
    if (zipped && zipped.length <= bytes) return { [key]: zipped.toString('base64') };
    if (limit === 0) throw new Error(`${key} does not fit in ${bytes} bytes`);
  }
}

export async function readFile<Contents>(
  data: BinaryData,
  { key, version: latest }: SavedFile,
  schema: z.ZodType<Contents>,
): Promise<Contents> {
  const stored = data[key];
  if (stored === undefined) throw new Error(`${key} is missing`);
  try {
    const text = await promisify(gunzip)(Buffer.from(stored, 'base64'), { maxOutputLength: MOST_UNZIPPED });
    const file: unknown = JSON.parse(text.toString());
    const { version } = versioned.parse(file);
    if (version > latest) throw new NewerVersion(`${key} is of version ${version}, and this Bobbin reads ${latest}`);
    return schema.parse(file);
  } catch (error) {
    if (error instanceof NewerVersion) throw error;
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    throw new Error(`${key}: ${cause.slice(0, 200)}`, { cause: error });
  }
}

/** Tells a later format, which must not be written over, from damage. */
export async function decoded<Saved>(read: () => Promise<Saved>): Promise<Decoded<Saved>> {
  try {
    return { kind: 'restored', saved: await read() };
  } catch (error) {
    return { kind: error instanceof NewerVersion ? 'newer' : 'damaged', cause: (error as Error).message };
  }
}
