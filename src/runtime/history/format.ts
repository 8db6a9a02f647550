// The history as a ConfigMap's `binaryData`: three files of gzipped JSON. Each has a size of its own to keep to, so
// that none can crowd out another.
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
import { amounts, type Decoded, decoded, readFile, writeFile } from '../saved-files.js';

/** Together they stay under the 1 MiB that a ConfigMap may hold. */
const USAGE = { key: 'usage.json.gz', version: 1, bytes: 640 * 1024 };
const AVERAGES = { key: 'averages.json.gz', version: 1, bytes: 256 * 1024 };
/** A history may lack this file, and then has no estimates. */
const ESTIMATES = { key: 'estimates.json.gz', version: 1, bytes: 96 * 1024 };

const date = z.iso.datetime().transform(Date.parse);
const podClass = z.enum(['guaranteed', 'opportunistic']);

const usageFile = z.object({
  at: date,
  since: date,
  holders: listOf(z.tuple([z.string(), z.string(), z.string(), podClass])),
  /** Each holder's partition. It is a list of its own, so that a Bobbin that knows of none still reads the file. */
  partitions: listOf(z.string()).optional(),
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

/**
 * What does not fit loses detail: the smallest users are folded into their queues, and the faintest averages and the
 * oldest estimates go.
 */
export async function encodeHistory({ at, since, days, usages, estimates }: SavedHistory): Promise<BinaryData> {
  const [folded, worthiest] = [[...days], byWorth(usages)];
  const usage = await writeFile(USAGE, HISTORY_LIMITS.rowsOfToday, (limit) => {
    for (const [index, { day, rows }] of folded.entries()) folded[index] = { day, rows: fold(rows, limit) };
    return { at: new Date(at).toISOString(), since: new Date(since).toISOString(), ...tabulate(folded) };
  });
  const averages = await writeFile(AVERAGES, usages.length, (limit) => ({
    averages: worthiest.slice(0, limit).map((each) => ({ ...each, average: rounded(each.average) })),
  }));
  const runTimes = await writeFile(ESTIMATES, estimates.length, (limit) => ({ estimates: estimates.slice(0, limit) }));
  return { ...usage, ...averages, ...runTimes };
}

function tabulate(days: readonly DailyUsage[]): { holders: string[][]; partitions: string[]; days: object[] } {
  const [holders, partitions]: [string[][], string[]] = [[], []];
  const places = new Map<string, number>();
  const placeOf = (holder: Holder): number => {
    const key = keyOfHolder(holder);
    const place = places.get(key) ?? holders.push([holder.queue, holder.namespace, holder.user, holder.class]) - 1;
    places.set(key, place);
    partitions[place] = holder.partition ?? '';
    return place;
  };
  return {
    holders,
    partitions,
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

export async function decodeHistory(data: BinaryData): Promise<Decoded<SavedHistory>> {
  if (data[USAGE.key] === undefined && data[AVERAGES.key] === undefined) return { kind: 'missing' };
  return decoded(async () => {
    const { at, since, holders, partitions, days } = await readFile(data, USAGE, usageFile);
    const usages: SavedUsage[] = (await readFile(data, AVERAGES, averagesFile)).averages;
    const estimates = ESTIMATES.key in data ? (await readFile(data, ESTIMATES, estimatesFile)).estimates : [];
    const holderAt = (place: number): Holder => {
      const holder = holders[place];
      if (!holder) throw new Error(`${USAGE.key}: there is no holder ${place}`);
      const partition = partitions?.[place];
      return {
        queue: holder[0],
        namespace: holder[1],
        user: holder[2],
        class: holder[3],
        ...(partition && { partition }),
      };
    };
    const usage = days.map(({ day, rows }) => ({
      day,
      rows: rows.map(([place, used]) => ({ ...holderAt(place), used })),
    }));
    return { at, since, days: usage, usages, estimates };
  });
}
