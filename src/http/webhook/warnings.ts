import type { V1Pod } from '@kubernetes/client-node';
import type { PodSpec } from '../../core/values/pod-spec.js';
import { APP_MINIMUM, CLASS, GANG_SIZE, TIME_LIMIT } from '../../kube/names.js';

/** What the author of a managed pod may believe that is not so. kubectl prints these. */
export function warningsFor(pod: V1Pod, spec: PodSpec, countsClaims: boolean): string[] {
  const { annotations = {} } = pod.metadata ?? {};
  const warnings: string[] = [];
  if (spec.role === 'driver' && annotations[CLASS]?.trim() === 'opportunistic') {
    warnings.push('a driver is never opportunistic, so this pod is guaranteed');
  }
  if (spec.askedTimeLimit !== undefined && spec.service === 'replica') {
    warnings.push(`${TIME_LIMIT} is ignored: Kubernetes allows the pods of a ${spec.controller} no deadline`);
  } else if ((spec.askedTimeLimit ?? 0) > (spec.timeLimit ?? Infinity)) {
    warnings.push(`activeDeadlineSeconds is shorter than ${TIME_LIMIT}, and is the pod's time limit`);
  }
  if (spec.appMinimum && spec.role !== 'driver') {
    warnings.push(`${APP_MINIMUM} is heeded only on the driver of a Spark, Ray or Flink application`);
  }
  if (pod.spec?.resourceClaims?.length && !countsClaims) {
    warnings.push(
      'devices taken through ResourceClaims are not counted against any queue: Bobbin cannot read resource.k8s.io/v1',
    );
  }
  // The field is from 1.37, and newer than the client's types.
  if ((pod.spec as { schedulingGroup?: unknown } | undefined)?.schedulingGroup) {
    warnings.push(`Bobbin does not read spec.schedulingGroup; to start the pods together, give them ${GANG_SIZE}`);
  }
  return warnings;
}
