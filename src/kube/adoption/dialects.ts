import type { SourcedField } from '../../core/values/pod-spec.js';
import type { DialectName } from '../../core/values/settings.js';
import { LWS_NAME } from '../objects/gang-labels.js';
import { type Kind, kind } from './kinds.js';

/** Where another system's users write one value. */
export interface Key {
  /** `spec` is that of the pod's PodGroup, and `name` is then a path in it. */
  readonly in: 'labels' | 'annotations' | 'spec';
  readonly name: string;
  /** It is read on the pod's owners too. */
  readonly onOwners?: true;
  /** The name is so common that it counts only on a pod that has one of these too, or names that scheduler. */
  readonly onlyWith?: { readonly keys: readonly Key[]; readonly schedulerName: string };
  /**
   * On a pod that has one of these keys, the value includes pods that may be created only once others run. The gang's
   * size then comes from the owner.
   */
  readonly autoWith?: readonly Key[];
  /** Default: the text as Bobbin's own annotation would take it. */
  readonly form?: 'local-queue' | 'seconds' | 'task-groups';
}

export interface Dialect {
  /** By field, in order of precedence. */
  readonly keys: Readonly<Partial<Record<SourcedField, readonly Key[]>>>;
  /** What the `gang` keys name. */
  readonly podGroup?: Kind;
  /** Its gangs lie within an application. Otherwise they are named within the namespace, and count a driver. */
  readonly hasApps?: true;
  /** That system holds a gang's minimum with placeholder pods, so that many real pods may never exist at once. */
  readonly hasPlaceholders?: true;
  /** While a pod carries one of these scheduling gates, the other system still holds it. */
  readonly gates?: readonly string[];
}

const label = (name: string, more?: Partial<Key>): Key => ({ in: 'labels', name, ...more });
const note = (name: string, more?: Partial<Key>): Key => ({ in: 'annotations', name, ...more });
const spec = (name: string): Key => ({ in: 'spec', name });
const podGroup = (apiVersion: string): Kind => kind('PodGroup', apiVersion, { isNamed: true });
const onOwners = true;

const YUNIKORN_APP = [label('yunikorn.apache.org/app-id'), note('yunikorn.apache.org/app-id'), label('applicationId')];

export const DIALECTS: Readonly<Record<DialectName, Dialect>> = {
  // kubernetes-sigs/kueue: pkg/controller/constants, pkg/controller/jobs/pod/constants and topology_types.go.
  kueue: {
    keys: {
      queue: [label('kueue.x-k8s.io/queue-name', { onOwners, form: 'local-queue' })],
      gang: [label('kueue.x-k8s.io/pod-group-name'), note('kueue.x-k8s.io/pod-group-name')],
      gangSize: [
        note('kueue.x-k8s.io/pod-group-total-count', {
          autoWith: [note('kueue.x-k8s.io/pod-group-fast-admission'), label(LWS_NAME)],
        }),
      ],
      topologyRequired: [note('kueue.x-k8s.io/podset-required-topology')],
      topologyPreferred: [note('kueue.x-k8s.io/podset-preferred-topology')],
      timeLimit: [label('kueue.x-k8s.io/max-exec-time-seconds', { onOwners, form: 'seconds' })],
    },
    gates: ['kueue.x-k8s.io/admission', 'kueue.x-k8s.io/topology', 'kueue.x-k8s.io/elastic-job'],
  },
  // apache/yunikorn-k8shim: pkg/common/constants. Only an application's first pod needs to list the task groups.
  yunikorn: {
    keys: {
      queue: [
        label('yunikorn.apache.org/queue'),
        note('yunikorn.apache.org/queue'),
        label('queue', {
          onlyWith: { keys: [...YUNIKORN_APP, label('spark-app-selector')], schedulerName: 'yunikorn' },
        }),
      ],
      app: YUNIKORN_APP,
      gang: [note('yunikorn.apache.org/task-group-name')],
      gangSize: [note('yunikorn.apache.org/task-groups', { form: 'task-groups' })],
    },
    hasApps: true,
    hasPlaceholders: true,
  },
  // volcano-sh/apis: pkg/apis/scheduling/v1beta1 and pkg/apis/batch/v1alpha1.
  volcano: {
    keys: {
      queue: [
        note('scheduling.volcano.sh/queue-name', { onOwners }),
        note('volcano.sh/queue-name'),
        label('volcano.sh/queue-name'),
        spec('queue'),
      ],
      gang: [note('scheduling.k8s.io/group-name'), note('scheduling.volcano.sh/group-name')],
      gangSize: [note('scheduling.volcano.sh/group-min-member', { onOwners }), spec('minMember')],
    },
    podGroup: podGroup('scheduling.volcano.sh/v1beta1'),
  },
  // kubernetes-sigs/scheduler-plugins: apis/scheduling/v1alpha1.
  coscheduling: {
    keys: { gang: [label('scheduling.x-k8s.io/pod-group')], gangSize: [spec('minMember')] },
    podGroup: podGroup('scheduling.x-k8s.io/v1alpha1'),
  },
  // koordinator-sh/koordinator: apis/extension. Its PodGroups are coscheduling's.
  koordinator: {
    keys: {
      queue: [label('quota.scheduling.koordinator.sh/name')],
      gang: [note('gang.scheduling.koordinator.sh/name'), label('pod-group.scheduling.sigs.k8s.io/name')],
      gangSize: [
        note('gang.scheduling.koordinator.sh/min-available'),
        label('pod-group.scheduling.sigs.k8s.io/min-available'),
      ],
    },
  },
  // KAI-Scheduler: pkg/common/constants, the pod grouper, and pkg/apis/scheduling/v2alpha2.
  kai: {
    keys: {
      queue: [label('kai.scheduler/queue', { onOwners }), spec('queue')],
      gang: [note('pod-group-name')],
      gangSize: [note('kai.scheduler/batch-min-member', { onOwners }), spec('minMember')],
      topologyRequired: [
        note('kai.scheduler/topology-required-placement', { onOwners }),
        spec('topologyConstraint.requiredTopologyLevel'),
      ],
      topologyPreferred: [
        note('kai.scheduler/topology-preferred-placement', { onOwners }),
        spec('topologyConstraint.preferredTopologyLevel'),
      ],
    },
    podGroup: podGroup('scheduling.run.ai/v2alpha2'),
  },
};

export function keysOf({ keys }: Dialect): Key[] {
  return Object.values(keys)
    .flat()
    .flatMap((key) => [key, ...(key.autoWith ?? [])]);
}
