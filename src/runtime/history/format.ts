// The history as a ConfigMap's `binaryData`: three files of gzipped JSON. Each has a size of its own to keep to, so
// that none can crowd out another.
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { z } from 'zod';
import {
  byWorth,
  type DailyUsage,
  fold,
  HISTORY_LIMITS,
  type Holder,
  keyOfHolder,
  type SavedHistory,
  type SavedUsage,
} from '../../core/values/history.js';
import { mapAmounts, type Resources } from '../../core/values/resources.js';
import type { BinaryData } from '../../kube/api/cluster.js';
import { listOf } from '../../kube/first-fault.js';
import { dayText } from '../../telemetry/usage-period.js';

const VERSION = 1;

/** Together they stay under the 1 MiB that a ConfigMap may hold. */
const USAGE = { key: 'usage.json.gz', bytes: 640 * 1024 };
const AVERAGES = { key: 'averages.json.gz', bytes: 256 * 1024 };
/** A history may lack this file, and then has no estimates. */
const ESTIMATES = { key: 'estimates.json.gz', bytes: 96 * 1024 };
const MOST_UNZIPPED = 8 * 2 ** 20;

// zod's own records report every bad entry, at a kilobyte each. This reports one.
const amounts = z.custom<Resources>(
  (map) => z.util.isPlainObject(map) && Object.values(map).every((n) => typeof n === 'number' && n >= 0 && n <= 1e30),
  'expected amounts by resource',
);

const date = z.iso.datetime().transform(Date.parse);
const podClass = z.enum(['guaranteed', 'opportunistic']);
const versioned = z.object({ version: z.int().min(1) });

const usageFile = z.object({
  at: date,
  since: date,
  holders: listOf(z.tuple([z.string(), z.string(), z.string(), podClass])),
  /** A row names its holder by its place in that list. */
  days: listOf(z.object({ day: z.iso.date().transform(Date.parse), rows: listOf(z.tuple([z.int(), amounts])) })),
});

const averagesFile = z.object({
  averages: listOf(
    z.object({
      partition: z.string(),
      class: podClass,
      queue: z.string(),
      user: z.string().optional(),
      halfLife: z.number().min(1),
      average: amounts,
    }),
  ),
});

const estimatesFile = z.object({
  estimates: listOf(
    z.object({
      user: z.string(),
      size: z.string().optional(),
      jobs: z.int().min(1),
      runTime: z.int().min(1),
    }),
  ),
});

export type Decoded =
  | { readonly kind: 'restored'; readonly history: SavedHistory }
  | { readonly kind: 'missing' }
  | { readonly kind: 'damaged' | 'newer'; readonly cause: string };

/**
 * What does not fit loses detail: the smallest users are folded into their queues, and the faintest averages and the
 * oldest estimates go.
 */
export async function encodeHistory({ at, since, days, usages, estimates }: SavedHistory): Promise<BinaryData> {
  const [folded, worthiest] = [[...days], byWorth(usages)];
  const usage = await fit(USAGE.bytes, HISTORY_LIMITS.rowsOfToday, (limit) => {
    for (const [index, { day, rows }] of folded.entries()) folded[index] = { day, rows: fold(rows, limit) };
    return { at: new Date(at).toISOString(), since: new Date(since).toISOString(), ...tabulate(folded) };
  });
  const averages = await fit(AVERAGES.bytes, usages.length, (limit) => ({
    averages: worthiest.slice(0, limit).map((each) => ({ ...each, average: rounded(each.average) })),
  }));
  const runTimes = await fit(ESTIMATES.bytes, estimates.length, (limit) => ({ estimates: estimates.slice(0, limit) }));
  return {
    [USAGE.key]: usage.toString('base64'),
    [AVERAGES.key]: averages.toString('base64'),
    [ESTIMATES.key]: runTimes.toString('base64'),
  };
}

async function fit(bytes: number, most: number, fileOf: (limit: number) => object): Promise<Buffer> {
  for (let limit = most; ; limit = Math.floor(limit / 2)) {
    const text = Buffer.from(JSON.stringify({ version: VERSION, ...fileOf(limit) }));
    const zipped = text.length <= MOST_UNZIPPED ? await promisify(gzip)(text) : undefined;
    if (zipped && zipped.length <= bytes) return zipped;
    if (limit === 0) throw new Error(`the history does not fit in ${bytes} bytes`);
  }
}

function tabulate(days: readonly DailyUsage[]): { holders: string[][]; days: object[] } {
  const holders: string[][] = [];
  const places = new Map<string, number>();
  const placeOf = (holder: Holder): number => {
    const key = keyOfHolder(holder);
    const place = places.get(key) ?? holders.push([holder.queue, holder.namespace, holder.user, holder.class]) - 1;
    places.set(key, place);
    return place;
  };
  return {
    holders,
    days: days.map(({ day, rows }) => ({
      day: dayText(day),
      rows: rows.map((row) => [placeOf(row), rounded(row.used)]),
    })),
  };
}

/** Further digits are noise, which does not compress. */
function rounded(resources: Resources): Resources {
  return mapAmounts(resources, (amount) => Number(amount.toPrecision(7)));
}

class NewerVersion extends Error {}

export async function decodeHistory(data: BinaryData): Promise<Decoded> {
  if (data[USAGE.key] === undefined && data[AVERAGES.key] === undefined) return { kind: 'missing' };
  try {
    const { at, since, holders, days } = await read(data, USAGE.key, usageFile);
    const usages: SavedUsage[] = (await read(data, AVERAGES.key, averagesFile)).averages;
    const estimates = ESTIMATES.key in data ? (await read(data, ESTIMATES.key, estimatesFile)).estimates : [];
    const holderAt = (place: number): Holder => {
      const holder = holders[place];
      if (!holder) throw new Error(`${USAGE.key}: there is no holder ${place}`);
      return { queue: holder[0], namespace: holder[1], user: holder[2], class: holder[3] };
    };
    const usage = days.map(({ day, rows }) => ({
      day,
      rows: rows.map(([place, used]) => ({ ...holderAt(place), used })),
    }));
    return { kind: 'restored', history: { at, since, days: usage, usages, estimates } };
  } catch (error) {
    return { kind: error instanceof NewerVersion ? 'newer' : 'damaged', cause: (error as Error).message };
  }
}

async function read<File>(data: BinaryData, key: string, schema: z.ZodType<File>): Promise<File> {
  const stored = data[key];
  if (stored === undefined) throw new Error(`${key} is missing`);
  try {
    const text = await promisify(gunzip)(Buffer.from(stored, 'base64'), { maxOutputLength: MOST_UNZIPPED });
    const file: unknown = JSON.parse(text.toString());
    const { version } = versioned.parse(file);
    if (version > VERSION) throw new NewerVersion(`${key} is of version ${version}, and this Bobbin reads ${VERSION}`);
    return schema.parse(file);
  } catch (error) {
    if (error instanceof NewerVersion) throw error;
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    throw new Error(`${key}: ${cause.slice(0, 200)}`, { cause: error });
  }
}
