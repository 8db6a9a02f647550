import type { PodSpec } from '../core/values/pod-spec.js';

/**
 * The same spec in half the memory, if it sets only the fields that most pods do. An undefined field takes as much room
 * as any other. Leaving out each on its own would give specs many layouts, and slow all code that reads them.
 */
export function compact(spec: PodSpec): PodSpec {
  const common: PodSpec = {
    uid: spec.uid,
    namespace: spec.namespace,
    name: spec.name,
    version: spec.version,
    createdAt: spec.createdAt,
    size: spec.size,
    request: spec.request,
    class: spec.class,
    priority: spec.priority,
    constraints: spec.constraints,
    labels: spec.labels,
    schedulerName: spec.schedulerName,
    daemon: spec.daemon,
    queue: spec.queue,
    app: spec.app,
    role: spec.role,
    user: spec.user,
    gangSize: spec.gangSize,
    gang: spec.gang,
    gangDone: spec.gangDone,
    rank: spec.rank,
    grace: spec.grace,
    service: spec.service,
    controller: spec.controller,
    owner: spec.owner,
    controllerUid: spec.controllerUid,
    sources: spec.sources,
    stub: spec.stub,
    gated: spec.gated,
    nodeName: spec.nodeName,
    stamp: spec.stamp,
    startedAt: spec.startedAt,
  };
  const { expected } = spec;
  if (expected) Object.assign(common, { expected });
  for (const field in spec) if (spec[field as keyof PodSpec] !== undefined && !(field in common)) return spec;
  return common;
}
