import type { V1Pod } from '@kubernetes/client-node';
import { fits } from '../../core/values/resources.js';
import { toPodSpec } from '../../kube/objects/pod.js';
import type { Admitter, Decision } from './admission.js';

/** Refuses a resize that would pass a queue's max. */
export function decideResize(pod: V1Pod, old: V1Pod, dryRun: boolean, admitter: Admitter): Decision {
  const before = toPodSpec(old);
  // Resizing a bound opportunistic pod is a promotion, which the leader has already charged (a standby has not).
  // It needs no check, since an admission policy lets only Bobbin ask for it.
  if (before.class === 'opportunistic' && before.nodeName) return { result: 'resized' };
  // The kubelet's verdict on an earlier resize would hide this one's requests. The pod's metadata cannot change here.
  const conditions = old.status?.conditions?.filter(({ type }) => type !== 'PodResizePending');
  const after = toPodSpec({ metadata: old.metadata, spec: pod.spec, status: { ...old.status, conditions } });
  if (fits(after.size, before.size)) return { result: 'resized' };
  if (!admitter.ready()) {
    const managed = before.stamp !== undefined || admitter.scheduler.manages(before);
    return managed ? { result: 'resize-refused', refusal: { kind: 'not-ready' } } : { result: 'unmanaged' };
  }
  const refusal = admitter.scheduler.admitResize(after, dryRun);
  return refusal ? { result: 'resize-refused', refusal } : { result: 'resized' };
}
