// zod's own arrays and records report every bad entry, at a kilobyte each. These stop at the first.
import { z } from 'zod';

export function listOf<Item>(item: z.ZodType<Item>, most = Infinity): z.ZodType<Item[]> {
  return z.unknown().transform((list, context) => {
    const items: Item[] = [];
    if (!Array.isArray(list)) context.addIssue({ code: 'invalid_type', expected: 'array' });
    else if (list.length > most) context.addIssue(overCount(most, 'entries'));
    else {
      for (const [index, value] of list.entries()) {
        const result = check(item, value, index, context);
        if (!result.success) break;
        items.push(result.data);
      }
    }
    return items;
  });
}

export function mapOf(item: z.ZodType): z.ZodType {
  return z.unknown().superRefine((map, context) => {
    if (!z.util.isPlainObject(map)) context.addIssue({ code: 'invalid_type', expected: 'record' });
    else Object.keys(map).every((key) => check(item, map[key], key, context).success);
  });
}

export function overCount(most: number, what: string): string {
  return `has more than ${most.toLocaleString('en-US')} ${what}, which is the limit`;
}

/** Names the field at fault, below `at`. */
export function describeFault({ issues: [issue] }: z.ZodError, at: readonly PropertyKey[]): string {
  const path = [...at, ...(issue?.path ?? [])].join('.').slice(0, 200);
  return `${path || 'the body'}: ${issue?.message}`;
}

function check<Value>(
  schema: z.ZodType<Value>,
  value: unknown,
  key: PropertyKey,
  context: z.RefinementCtx,
): z.ZodSafeParseResult<Value> {
  const result = schema.safeParse(value);
  const issue = result.error?.issues[0];
  if (issue) context.addIssue({ code: 'custom', message: issue.message, path: [key, ...issue.path] });
  return result;
}
