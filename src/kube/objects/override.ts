import { z } from 'zod';
import type { Restamp } from '../../core/values/pod-spec.js';
import {
  MAX_APP_PRIORITY,
  type OverrideKind,
  OVERRIDE_KINDS,
  type OverrideRequests,
  type Override,
} from '../../core/values/override.js';
import { memoize } from '../memo.js';
import { APP_PRIORITY, APP_PRIORITY_ANSWER, CHARGED_OVERRIDE, MOVE_TO, MOVE_TO_ANSWER } from '../names.js';
import { parseJson } from './json-annotation.js';
import { stampAnnotations } from './stamp.js';

type Annotations = Readonly<Record<string, string>>;

/** The annotations that hold a move or priority request, and the leader's answer to it. */
export const OVERRIDE_KEYS = {
  move: { request: MOVE_TO, answer: MOVE_TO_ANSWER },
  prioritize: { request: APP_PRIORITY, answer: APP_PRIORITY_ANSWER },
} as const satisfies Record<OverrideKind, object>;

const overrideSchema = z.object({
  app: z.string(),
  isNamed: z.boolean(),
  serial: z.int(),
  queue: z.string().optional(),
  priority: z.int().min(-MAX_APP_PRIORITY).max(MAX_APP_PRIORITY).optional(),
});
const replySchema = z.object({ asked: z.string(), granted: z.boolean(), message: z.string() });

/** An answer as it is written. */
export type Reply = z.output<typeof replySchema>;

const overrideIn = memoize(256, (text: string) => overrideSchema.safeParse(parseJson(text)).data);

export function readOverride({ [CHARGED_OVERRIDE]: text }: Annotations): Override | undefined {
  return text === undefined ? undefined : overrideIn(text);
}

export function readOverrideRequests({
  [MOVE_TO]: move,
  [APP_PRIORITY]: prioritize,
}: Annotations): OverrideRequests | undefined {
  return move === undefined && prioritize === undefined ? undefined : { move, prioritize };
}

export function readReply(annotations: Annotations, overrideKind: OverrideKind): Reply | undefined {
  return replySchema.safeParse(parseJson(annotations[OVERRIDE_KEYS[overrideKind].answer] ?? '')).data;
}

/** One patch, in which each reply takes the place of its request. */
export function restampAnnotations(
  { override, stamp }: Restamp,
  replies: Partial<Record<OverrideKind, Reply>>,
): Record<string, string | null> {
  const patch: Record<string, string | null> = stamp ? stampAnnotations(stamp) : {};
  if (override) patch[CHARGED_OVERRIDE] = JSON.stringify(override);
  for (const overrideKind of OVERRIDE_KINDS) {
    const { request, answer } = OVERRIDE_KEYS[overrideKind];
    if (replies[overrideKind])
      Object.assign(patch, { [request]: null, [answer]: JSON.stringify(replies[overrideKind]) });
  }
  return patch;
}
