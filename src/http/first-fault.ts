// zod's own arrays and records report every bad entry, at a kilobyte each. These stop at the first, and copy nothing.
import { z } from 'zod';

export function listOf(item: z.ZodType, most = Infinity): z.ZodType {
  return z.unknown().superRefine((list, context) => {
    if (!Array.isArray(list)) context.addIssue({ code: 'invalid_type', expected: 'array' });
    else if (list.length > most) context.addIssue(overCount(most, 'entries'));
    else list.every((value, index) => holds(item, value, index, context));
  });
}

export function mapOf(item: z.ZodType): z.ZodType {
  return z.unknown().superRefine((map, context) => {
    if (!z.util.isPlainObject(map)) context.addIssue({ code: 'invalid_type', expected: 'record' });
    else Object.keys(map).every((key) => holds(item, map[key], key, context));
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

function holds(schema: z.ZodType, value: unknown, key: PropertyKey, context: z.RefinementCtx): boolean {
  const issue = schema.safeParse(value).error?.issues[0];
  if (issue) context.addIssue({ code: 'custom', message: issue.message, path: [key, ...issue.path] });
  return !issue;
}
