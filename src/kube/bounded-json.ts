/** Deeper than any Kubernetes object, and far from what overflows the stack of whatever walks the result. */
export const MAX_DEPTH = 100;
/** Of one list or map. */
export const MAX_ENTRIES = 100_000;
/** V8 hashes a string of 16,384 characters or more by its length alone, so a map of such keys takes quadratic time. */
export const MAX_KEY_LENGTH = 16_000;

export interface Allowance {
  readonly bytes: number;
  /** The entries of all lists and maps together. */
  readonly values: number;
}

export interface JsonLimits extends Allowance {
  /** Of one list or map, in place of `MAX_ENTRIES`. */
  readonly entries?: number;
  /** Top-level fields that share an allowance of their own, and do not count towards the other. */
  readonly bulk?: Allowance & { readonly fields: RegExp };
}

/** The message names the cause and quotes little of the text. `status` is for an HTTP reply. */
export class UnfitJson extends Error {
  readonly status = 400;
}

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = [34, 92, 44, 58, 91, 93, 123, 125];

/**
 * `JSON.parse` for a request's body. What parsing costs, and all that follows it, goes by values and not by bytes, and
 * it cannot be stopped halfway. So the values are counted first, in one pass that builds nothing. Throws `UnfitJson`.
 */
export function parseBounded(text: string, limits: JsonLimits): unknown {
  checkBounds(text, limits, 'the body');
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UnfitJson(`the body is not JSON: ${(error as Error).message}`);
  }
}

/**
 * Throws `UnfitJson`, which calls the text `whole`. Syntax is left to the parser, which stops at the first fault: up to
 * there, these counts are right.
 */
export function checkBounds(text: string, limits: JsonLimits, whole: string): void {
  const most = limits.entries ?? MAX_ENTRIES;
  /** For each open list or map: its entries so far, and where the key of the last begins (-1 in a list). */
  const [entries, keys]: [number[], number[]] = [[0], [-1]];
  const own = { limits: limits as Allowance, bytes: 0, values: 0 };
  const bulk = { limits: limits.bulk ?? limits, bytes: 0, values: 0 };
  let [used, since, depth, stringStart, stringEnd] = [own, 0, 0, 0, 0];

  const excess = (levels: number, limit: number, what: string): UnfitJson => {
    const steps = keys
      .slice(1, levels + 1)
      .map((key, level) => (key < 0 ? `[${(entries[level + 1] ?? 1) - 1}]` : `.${keyAt(text, key)}`));
    const path = steps.join('').replace(/^\./, '').slice(0, 200) || whole;
    return new UnfitJson(`${path} has more than ${limit.toLocaleString('en-US')} ${what}, which is the limit`);
  };
  const chargeBytes = (upTo: number): void => {
    used.bytes += upTo - since;
    since = upTo;
    if (used.bytes > used.limits.bytes) throw excess(1, used.limits.bytes, 'bytes');
  };

  for (let at = 0; at < text.length; at++) {
    const char = text.charCodeAt(at);
    if (char === QUOTE) {
      stringStart = at;
      at = stringEnd = endOfString(text, at);
    } else if (char === COMMA) {
      if ((entries[depth] = (entries[depth] ?? 0) + 1) > most) throw excess(depth - 1, most, 'entries');
      if (++used.values > used.limits.values) throw excess(Math.min(depth, 1), used.limits.values, 'values');
    } else if (char === OPEN_LIST || char === OPEN_MAP) {
      if (depth === MAX_DEPTH) throw excess(8, MAX_DEPTH, 'levels of nesting');
      entries[++depth] = 1;
      keys[depth] = -1;
    } else if (char === CLOSE_LIST || char === CLOSE_MAP) {
      if (depth <= 1) break;
      // Commas count all entries but the first.
      if (!isEmpty(text, at) && ++used.values > used.limits.values) throw excess(1, used.limits.values, 'values');
      depth--;
    } else if (char === COLON) {
      if (stringEnd - stringStart - 1 > MAX_KEY_LENGTH) throw excess(depth - 1, MAX_KEY_LENGTH, 'characters in a key');
      if (depth === 1 && limits.bulk && stringStart !== keys[1]) {
        chargeBytes(at);
        used = limits.bulk.fields.test(keyAt(text, stringStart)) ? bulk : own;
      }
      keys[depth] = stringStart;
    }
  }
  chargeBytes(text.length);
}

/** The index of the closing quote, or the text's length if there is none. */
function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let escapes = 0;
    while (text.charCodeAt(end - escapes - 1) === BACKSLASH) escapes++;
    if (escapes % 2 === 0) return end;
  }
  return text.length;
}

function isEmpty(text: string, close: number): boolean {
  const before = text.charCodeAt(close - 1);
  return before === OPEN_LIST || before === OPEN_MAP;
}

function keyAt(text: string, start: number): string {
  return text.slice(start + 1, Math.min(endOfString(text, start), start + 65));
}
