import { z } from 'zod';
import type { Restamp } from '../../core/values/pod-spec.js';
import { MAX_APP_PRIORITY, type Petition, PETITIONS, type Petitions, type Ruling } from '../../core/values/ruling.js';
import { memoize } from '../memo.js';
import { APP_PRIORITY, APP_PRIORITY_ANSWER, CHARGED_RULING, MOVE_TO, MOVE_TO_ANSWER } from '../names.js';
import { parseJson } from './json-annotation.js';
import { stampAnnotations } from './stamp.js';

type Annotations = Readonly<Record<string, string>>;

/** The annotations that hold a move or priority request, and the leader's answer to it. */
export const PETITION_KEYS = {
  move: { request: MOVE_TO, answer: MOVE_TO_ANSWER },
  prioritize: { request: APP_PRIORITY, answer: APP_PRIORITY_ANSWER },
} as const satisfies Record<Petition, object>;

const rulingSchema = z.object({
  app: z.string(),
  isNamed: z.boolean(),
  serial: z.int(),
  queue: z.string().optional(),
  priority: z.int().min(-MAX_APP_PRIORITY).max(MAX_APP_PRIORITY).optional(),
});
const replySchema = z.object({ asked: z.string(), granted: z.boolean(), message: z.string() });

/** An answer as it is written. */
export type Reply = z.output<typeof replySchema>;

const rulingIn = memoize(256, (text: string) => rulingSchema.safeParse(parseJson(text)).data);

export function readRuling({ [CHARGED_RULING]: text }: Annotations): Ruling | undefined {
  return text === undefined ? undefined : rulingIn(text);
}

export function readPetitions({ [MOVE_TO]: move, [APP_PRIORITY]: prioritize }: Annotations): Petitions | undefined {
  return move === undefined && prioritize === undefined ? undefined : { move, prioritize };
}

export function readReply(annotations: Annotations, petition: Petition): Reply | undefined {
  return replySchema.safeParse(parseJson(annotations[PETITION_KEYS[petition].answer] ?? '')).data;
}

/** One patch, in which each reply takes the place of its request. */
export function restampAnnotations(
  { ruling, stamp }: Restamp,
  replies: Partial<Record<Petition, Reply>>,
): Record<string, string | null> {
  const patch: Record<string, string | null> = stamp ? stampAnnotations(stamp) : {};
  if (ruling) patch[CHARGED_RULING] = JSON.stringify(ruling);
  for (const petition of PETITIONS) {
    const { request, answer } = PETITION_KEYS[petition];
    if (replies[petition]) Object.assign(patch, { [request]: null, [answer]: JSON.stringify(replies[petition]) });
  }
  return patch;
}
