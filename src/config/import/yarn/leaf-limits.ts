import { Remarked } from '../output.js';
import { percentText } from './capacity.js';
import type { YarnQueue } from './hierarchy.js';
import type { YarnKeys } from './keys.js';

export interface LeafSource {
  /** Where its keys are, best first: a queue's path, or the templates of a parent. */
  readonly prefixes: readonly string[];
  readonly parent?: YarnQueue;
  /** A user limit is a multiple of the guarantee, so YARN has none without one. */
  readonly guaranteed: boolean;
  /** Made by `auto-queue-creation-v2`, which has defaults of its own. */
  readonly flexible?: boolean;
}

/** A leaf's policy and limits. YARN's defaults are written out where Bobbin's differ. */
export function leafLimits(
  keys: YarnKeys,
  { prefixes, parent, guaranteed, flexible }: LeafSource,
): Record<string, unknown> {
  const own = (key: string): string | undefined => keys.firstSet(...prefixes.map((prefix) => `${prefix}.${key}`));
  const ownOrGlobal = (key: string): string | undefined => own(key) ?? keys.firstSet(key);
  const out: Record<string, unknown> = {};

  const policyKey = own('ordering-policy');
  const policy = policyKey && keys.take(policyKey)?.toLowerCase();
  if (policy === 'fair' || policy === 'fifo') out.policy = policy;
  else if (policyKey) keys.note(policyKey, 'a leaf is ordered by fifo or fair; this one has fifo');

  const percent = keys.number(ownOrGlobal('minimum-user-limit-percent'), 100) ?? 100;
  if (percent >= 0 && percent < 100) out.minUserLimitPercent = percent;

  const factorKey = flexible ? own('user-limit-factor') : ownOrGlobal('user-limit-factor');
  const factor = keys.number(factorKey, 1e6);
  if (factor === undefined) {
    if (guaranteed && !flexible)
      out.userLimitFactor = new Remarked(1, "YARN's default; remove it to let a lone user borrow");
  } else if (factor === 0) keys.note(factorKey ?? '', 'the factor must be above 0; to close a queue, stop it');
  else if (factor > 0 && guaranteed) out.userLimitFactor = factor;
  else if (factor > 0) keys.note(factorKey ?? '', 'it has no effect on a queue with no guarantee');

  const amKey = 'maximum-am-resource-percent';
  const share = keys.number(flexible ? own(amKey) : ownOrGlobal(amKey), 100) ?? -1;
  const ofCeiling = "of the queue's ceiling";
  if (share >= 0) out.maxDriverShare = new Remarked(percentText(Math.min(share, 1) * 100), ofCeiling);
  else out.maxDriverShare = new Remarked(flexible ? '100%' : '10%', `YARN's default; ${ofCeiling}`);

  const caps = [keys.number(ownOrGlobal('max-parallel-apps'))];
  for (let above = parent; above; above = above.parent) {
    const key = `${above.path}.max-parallel-apps`;
    caps.push(keys.number(key));
    keys.note(key, 'only leaves have maxRunningApps, so each leaf below got this limit, and they do not share it');
  }
  const least = Math.min(...caps.map((cap) => (cap === undefined || cap < 0 ? Infinity : cap)));
  if (least <= 1e9) out.maxRunningApps = Math.floor(least);
  return out;
}
