import type { V1Job, V1Pod } from '@kubernetes/client-node';
import { isLive } from '../../core/rules/overrides.js';
import { DEFAULT_SCHEDULER, type PodSpec } from '../../core/values/pod-spec.js';
import type { OverrideKind } from '../../core/values/override.js';
import { DEFAULT_SETTINGS, type Settings } from '../../core/values/settings.js';
import { DIALECTS } from '../adoption/dialects.js';
import { translate, translatedSpec } from '../adoption/translation.js';
import { isHeld } from '../objects/held-job.js';
import { jobOf, podOfJob } from '../objects/job-template.js';
import { toPodSpec } from '../objects/pod.js';
import { OVERRIDE_KEYS, readReply, type Reply } from '../objects/override.js';
import { ApiError } from './api-error.js';
import { sleep } from './clock.js';
import { emptyIfDenied, listPicked, type SweepContext } from './listing.js';

const POLL_EVERY = 200;

export interface OverrideRequest {
  readonly namespace: string;
  /** As `bobbin apps` has it. The part of an owner's UID at its end may be left out. */
  readonly app: string;
  readonly overrideKind: OverrideKind;
  readonly asked: string;
}

export type OverrideOutcome =
  | ({ readonly kind: 'answered' } & Reply)
  /** `names` are the applications that could be meant, or else all of the namespace. */
  | { readonly kind: 'unknown' | 'ambiguous'; readonly names: readonly string[] }
  | { readonly kind: 'unanswered' | 'superseded' | 'forbidden'; readonly pod: string; readonly cause?: string };

/**
 * Writes a move or priority request on one pod of the application, and on another if that pod is deleted first; or on
 * its Job, if that is held. Waits for the leader's answer.
 */
export async function requestOverride(
  context: SweepContext,
  wanted: OverrideRequest,
  timeout: number,
): Promise<OverrideOutcome> {
  const until = context.clock.monotonic() + timeout;
  for (;;) {
    const isOwn = ({ app }: PodSpec): boolean => app === wanted.app || app.replace(/\/[0-9a-f]{8}$/, '') === wanted.app;
    const pods = (await listPicked(context, 'pods', readingsOf, wanted.namespace)).flat();
    if (!pods.some(isOwn)) for (const template of await heldTemplates(context, wanted.namespace)) pods.push(template);
    const own = pods.filter(isOwn);
    const [first] = own.sort(byFitness);
    if (!first) return { kind: 'unknown', names: namesOf(pods) };
    if (namesOf(own).length > 1) return { kind: 'ambiguous', names: namesOf(own) };
    const outcome = await pleadOn(context, first, wanted, until);
    if (outcome) return outcome;
    if (context.clock.monotonic() >= until) return { kind: 'unanswered', pod: first.name, cause: 'the pod has gone' };
  }
}

/** The held Jobs of a namespace, each read as its first pod. None for an operator who may not list Jobs. */
async function heldTemplates(context: SweepContext, namespace: string): Promise<PodSpec[]> {
  const defaults = { limitRanges: [], priorityClasses: new Map(), runtimeClasses: new Map() };
  const pick = (job: V1Job): PodSpec[] => (isHeld(job) ? readingsOf(podOfJob(job, defaults)) : []);
  return (await listPicked(context, 'jobs', pick, namespace).catch(emptyIfDenied)).flat();
}

/** Undefined if the pod has gone. */
async function pleadOn(
  { cluster, clock }: SweepContext,
  pod: PodSpec,
  { overrideKind, asked }: OverrideRequest,
  until: number,
): Promise<OverrideOutcome | undefined> {
  const { request } = OVERRIDE_KEYS[overrideKind];
  const { name } = pod;
  const [job, patch] = [jobOf(pod), { annotations: { [request]: asked } }];
  let isWritten = false;
  for (;;) {
    let cause: string | undefined;
    try {
      if (!isWritten) await (job ? cluster.patchJob(job, undefined, patch) : cluster.annotate(pod, patch.annotations));
      isWritten = true;
      const { uid, annotations = {} } = (await (job ? cluster.getJob(job) : cluster.getPod(pod))).metadata ?? {};
      if (uid !== pod.uid) return undefined;
      if (annotations[request] !== asked) {
        const reply = request in annotations ? undefined : readReply(annotations, overrideKind);
        return reply?.asked === asked ? { kind: 'answered', ...reply } : { kind: 'superseded', pod: name };
      }
    } catch (thrown) {
      const error = ApiError.from(thrown);
      if (error.status === 404) return undefined;
      if (error.status === 403 && !isWritten) return { kind: 'forbidden', pod: name, cause: error.message };
      if (!error.transient) throw error;
      cause = error.message;
    }
    if (clock.monotonic() >= until) return { kind: 'unanswered', pod: name, cause };
    await sleep(clock, POLL_EVERY);
  }
}

/** Which other schedulers' keys Bobbin reads is not known here, so a pod is read with and without each. */
function readingsOf(pod: V1Pod): PodSpec[] {
  const spec = toPodSpec(pod);
  if (!isLive(spec) || spec.daemon) return [];
  const { schedulerName } = spec;
  const dialects = Object.keys(DIALECTS) as Settings['adopt']['from'][number][];
  const adopted = dialects.flatMap((name) => {
    const schedulerNames = schedulerName === DEFAULT_SCHEDULER ? [] : [schedulerName];
    const translation = translate(
      pod,
      { ...DEFAULT_SETTINGS, adopt: { ...DEFAULT_SETTINGS.adopt, from: [name], schedulerNames } },
      () => 'unseen',
    );
    return translation?.found.app ? translatedSpec(pod, translation, toPodSpec) : [];
  });
  return spec.stamp ? [adopted[0] ?? spec] : [...adopted, spec];
}

/** Pods that may only be named after the application come last. Otherwise the one that is most surely Bobbin's is first. */
function byFitness(a: PodSpec, b: PodSpec): number {
  const rankOf = ({ namesApp, ownerUid, stamp, gated }: PodSpec): number =>
    (ownerUid ? 6 : namesApp ? 3 : 0) + (stamp ? 0 : gated ? 1 : 2);
  return rankOf(a) - rankOf(b) || a.createdAt - b.createdAt;
}

function namesOf(pods: readonly PodSpec[]): string[] {
  return [...new Set(pods.map(({ app }) => app))].sort();
}
