import type { V1ObjectMeta, V1Pod } from '@kubernetes/client-node';
import { printable } from '../../config/problem.js';
import type { Refusal } from '../../core/values/refusal.js';
import { type Lookup, toOwner } from '../../kube/adoption/owner.js';
import { translate } from '../../kube/adoption/translation.js';
import { QUEUE_REFUSALS } from '../../telemetry/refusal-kinds.js';
import { describeRefusal } from '../../telemetry/refusal-text.js';
import { faultOfNewPod } from '../pod-schema.js';
import type { Admitter } from './admission.js';
import { awaitsQueue, newSpecOf, waitsInForeignQueue } from './adoption.js';
import type { AdmissionRequest } from './review.js';
import { fieldsOf, type Site, templatesIn } from './typos.js';

/**
 * What a Job's author is told of, beside `QUEUE_REFUSALS`. Other workloads are not, since an operator may change its pods.
 * Each kind in both lists follows from the template and the config, so none can name another tenant's pod or user.
 */
const OF_JOB: readonly Refusal['kind'][] = ['no-queue', 'bad-annotation', 'too-large', 'max-time-limit'];
const MOST_TEMPLATES = 20;

type Scheduler = Admitter['scheduler'];

/** A warning for each pod template in a workload whose pods the webhook would refuse. Nothing is changed. */
export function templateRefusals(request: AdmissionRequest, scheduler: Scheduler): string[] {
  const { object, oldObject, namespace } = request;
  const refusalsIn = (workload: unknown): { path: string; refusal: Refusal }[] =>
    templatesIn(workload)
      .slice(0, MOST_TEMPLATES)
      .flatMap((template) => {
        const refusal = refusalOf(template, workload, namespace, scheduler);
        return refusal ? { path: template.path.slice(0, -1), refusal } : [];
      });
  // A stopped queue goes on taking the pods of applications that it has accepted, so an edit of one is no news.
  const wasThere = (queue: string): boolean =>
    refusalsIn(oldObject).some(({ refusal }) => refusal.kind === 'stopped-queue' && refusal.queue === queue);
  return refusalsIn(object)
    .filter(({ refusal }) => refusal.kind !== 'stopped-queue' || !wasThere(refusal.queue))
    .map(({ path, refusal }) => printable(`Bobbin will refuse the pods of ${path}: ${describeRefusal(refusal)}`));
}

/** Judges the template as a pod of a Job that has the workload's own keys, since adopted keys may be on an owner. */
function refusalOf(
  template: Site,
  workload: unknown,
  namespace: string | undefined,
  scheduler: Scheduler,
): Refusal | undefined {
  const { apiVersion, metadata, spec } = fieldsOf(workload);
  const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name: '', uid: '', controller: true }];
  const given = { metadata: { ...template.metadata, namespace, ownerReferences }, spec: template.spec };
  // The API server says what is wrong with a template that is not a pod's.
  if (faultOfNewPod(given, [])) return undefined;
  const pod = given as unknown as V1Pod;
  const keys = keysOf(metadata, fieldsOf(fieldsOf(spec).jobTemplate).metadata);
  const lookup: Lookup = ({ kind }) => (kind.name === 'Job' ? toOwner(kind, { metadata: keys }) : 'unseen');
  const translation = translate(pod, scheduler.settings, lookup);
  if (pod.spec?.nodeName || awaitsQueue(translation)) return undefined;

  const isJob = apiVersion === 'batch/v1';
  const podSpec = newSpecOf(pod, translation, scheduler.settings.schedulerName);
  if (!isJob && podSpec.queue === undefined) return undefined;
  const answer = scheduler.admit(isJob ? podSpec : { ...podSpec, flaw: undefined }, true);
  if (answer.kind !== 'refused' || waitsInForeignQueue(translation, answer.refusal)) return undefined;
  const { kind } = answer.refusal;
  return QUEUE_REFUSALS.includes(kind) || (isJob && OF_JOB.includes(kind)) ? answer.refusal : undefined;
}

/** The labels and annotations of both. The inner ones win. */
function keysOf(outer: unknown, inner: unknown): V1ObjectMeta {
  const merged = (map: string): object => ({ ...fieldsOf(fieldsOf(outer)[map]), ...fieldsOf(fieldsOf(inner)[map]) });
  return { labels: merged('labels'), annotations: merged('annotations') } as V1ObjectMeta;
}
