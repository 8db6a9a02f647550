import { FREE_GRACE } from '../core/rules/time-limits.js';
import type { Fragmented, NodeSurvey, Refusal, Shortfall, Starvation, Starved } from '../core/values/refusal.js';
import { counted } from './amount-text.js';
import { holdRemedy } from './budget-text.js';
import { cut, durationText, holderText, quantity, shieldsText } from './refusal-phrases.js';
import { windowRemedy } from './window-text.js';

const AGAINST_STARVATION: Record<Starvation, string> = {
  'reclaim-off': 'set reclaim.enabled: true to take borrowed room back',
  'observe-only': 'set reclaim.observeOnly: false and reclaim.enabled: true to take borrowed room back',
  'never-preempts': 'give the pod a PriorityClass that may preempt',
  unproven: "fix what kube-scheduler reports in the pod's Events",
  'no-victims': 'add nodes: what is borrowed would not make room on any that the pod may use',
};

function orReclaim(wait: string, { starved, shields, movable }: Starved & Fragmented, otherwise: string): string {
  if (movable) return `${wait}, or set defragment.enabled: true to have pods moved`;
  if (shields) return `${wait}, or check the borrowers' ${shieldsText(shields)}`;
  return `${wait}, or ${starved ? AGAINST_STARVATION[starved] : otherwise}`;
}

function excess({ resource, asked, used, limit }: Shortfall): string {
  return `${resource} ${quantity(resource, Math.max(0, used + asked - limit))}`;
}

function askLess({ resource, asked, limit }: Shortfall, setting: string): string {
  const raise = `raise ${setting} to ${resource} ${quantity(resource, asked)} or more`;
  return limit > 0 ? `ask for at most ${resource} ${quantity(resource, limit)}, or ${raise}` : raise;
}

function addOrLoosen(ties: NodeSurvey['ties']): string {
  const kind = ties?.[0]?.kind;
  if (!kind || kind === 'repelled') return 'add nodes';
  return `${kind === 'host-port' ? 'use another host port' : `loosen its ${kind}`}, or add nodes`;
}

function keyOf({ isTotal }: Shortfall, key: string): string {
  return isTotal ? 'totalMax' : key;
}

function forNoNode(survey: NodeSurvey): string {
  const small = Object.keys(survey.tooSmall).filter((resource) => survey.tooSmall[resource] !== 0);
  const ways = [
    small.length > 0 && `ask for less ${cut(small.sort().join(' and '))}`,
    survey.selector > 0 && 'loosen its nodeSelector or node affinity',
    survey.taint > 0 && 'tolerate the taints',
    survey.partition !== undefined && "add a partition to its queue's partitionOrder",
    survey.ties !== undefined && 'label the nodes with its topologyKey',
  ].filter((way) => way !== false);
  return ways.length > 0 ? `${ways.join(', ')}, or add a node that suits it` : 'add a node that suits it';
}

const AFTER_FAILED_PODS = 'see why the failed pods did not start; their nodes are tried again after a back-off';

function forNoRoom(survey: NodeSurvey, starved: Starved & Fragmented): string {
  if (survey.unmeasured > 0) return 'check that metrics.k8s.io reports every node, or wait for pods to finish';
  if (survey.busy > 0) return 'wait for use to fall, raise opportunistic.admitBelow, or run the pod as guaranteed';
  return orReclaim('wait for pods to finish', starved, addOrLoosen(survey.ties));
}

/** What would change a refusal, on one line. Like its description, it does not vary with the time. */
export function remedyFor(r: Refusal): string {
  switch (r.kind) {
    case 'not-ready':
      return "wait; if it lasts, check Bobbin's /readyz and its log";
    case 'gone':
      return 'nothing is needed; create the pod again if it should run';
    case 'bad-annotation':
      return `correct or remove ${r.annotation}`;
    case 'too-large':
      return `ask for less ${cut(r.resource)}, and check the unit`;
    case 'no-queue':
      return 'set bobbin.io/queue on the pod, or give the config a placement rule or a defaultQueue';
    case 'unknown-queue':
      return 'set bobbin.io/queue to a valid queue, or add this one to the config';
    case 'ambiguous-queue':
      return 'set bobbin.io/queue to a full path';
    case 'parent-queue':
      return 'set bobbin.io/queue to a leaf';
    case 'stopped-queue':
      return `use another queue, or set state: running on ${r.queue} and its ancestors`;
    case 'forbidden-queue':
      return `use another queue, or add ${r.namespace} to the namespaces of ${r.queue} and its ancestors`;
    case 'too-many-queues':
      return "wait for an idle queue to be removed, or raise the placement rule's limit";
    case 'max-time-limit':
      if (r.grace !== undefined)
        return `create it with a terminationGracePeriodSeconds of at most ${FREE_GRACE / 1000} and a time limit of at most ${durationText(r.limit)}, or raise the maxTimeLimit of ${r.queue}`;
      return `lower its activeDeadlineSeconds to ${r.limit / 1000}, create it with a bobbin.io/time-limit of at most ${durationText(r.limit)}, or raise the maxTimeLimit of ${r.queue}`;
    case 'time-limit-unwritten':
      return `Bobbin writes it by itself; if this lasts, its log says why the API server refuses activeDeadlineSeconds: ${r.limit / 1000}`;
    case 'foreign-gate':
      return r.by
        ? `wait for ${r.by.system} to admit it or, if that has been removed, create the pod again`
        : "wait for the gate's owner to remove it; spec.schedulingGates names it";
    case 'no-owner':
      return r.unreadable === undefined
        ? 'create it, or set bobbin.io/queue and a number as bobbin.io/gang-size'
        : `install the CRD of ${r.unreadable}, and let Bobbin's ClusterRole list and watch it`;
    case 'no-claim':
      return `see that the ${r.isTemplate ? 'ResourceClaimTemplate' : 'ResourceClaim'} exists in the pod's namespace`;
    case 'unmanaged':
      return `restore ${r.schedulerName === undefined ? 'the placement rule' : 'schedulerName'} in the config, create the pod again, or remove bobbin.io/turn from its spec.schedulingGates`;
    case 'backoff':
      return 'fix what kube-scheduler reports, such as a volume or a ResourceClaim; the pod is tried again by itself';
    case 'start-backoff':
      return 'fix what the kubelet reports, such as the image or a missing Secret; the pod is tried again by itself';
    case 'queue-max':
      return r.asked > r.limit
        ? askLess(r, `the ${keyOf(r, 'max')} of ${r.queue}`)
        : orReclaim(`wait for ${excess(r)} to be freed in ${r.queue}`, r, `raise its ${keyOf(r, 'max')}`);
    case 'opportunistic-max':
      return r.asked > r.limit
        ? askLess(r, `the ${keyOf(r, 'opportunisticMax')} of ${r.queue}`)
        : `wait for opportunistic pods in ${r.queue} to free ${excess(r)}, or raise its ${keyOf(r, 'opportunisticMax')}`;
    case 'headroom-held':
      return `wait for ${holderText(r)} to start, or raise the ${keyOf(r, 'max')} of ${r.queue}`;
    case 'user-limit':
      return `wait for this user's pods to finish, or raise minUserLimitPercent or userLimitFactor in ${r.queue}`;
    case 'app-max':
      return r.asked > r.limit
        ? askLess(r, `the maxPerApp of ${r.queue}`)
        : `wait for the application to free ${excess(r)}, or raise the maxPerApp of ${r.queue}`;
    case 'driver-share':
      return `wait for an application to finish, or raise the maxDriverShare of ${r.queue}`;
    case 'app-minimum':
      return `wait for an application to finish, lower bobbin.io/app-minimum, or give ${r.queue} more room`;
    case 'driver-waits':
      return `wait for ${cut(r.driver, 150)} to start; its own reason says what it waits for`;
    case 'deadlock':
      if (r.workers !== undefined)
        return r.reclaims
          ? 'reclaim evicts workers for it, unless their queue or budget forbids it'
          : 'delete some workers, or set reclaim.enabled: true to have them evicted';
      return `${r.reclaims ? 'reclaim evicts the newest driver, unless its queue or budget forbids it' : 'delete a driver, or set reclaim.enabled: true to have the newest evicted'}; bobbin.io/app-minimum on drivers prevents this`;
    case 'max-running-apps':
      return `wait for ${counted(Math.max(1, r.running - r.limit + 1), 'application')} to finish, or raise the maxRunningApps of ${r.queue}`;
    case 'paused-queue':
    case 'budget-spent':
    case 'budget-short':
    case 'budget-unknown':
      return holdRemedy(r);
    case 'gang-incomplete':
      return `create ${counted(r.size - r.present, 'more pod')} in the same application, or lower bobbin.io/gang-size`;
    case 'gang-too-large':
      if (r.failing) return AFTER_FAILED_PODS;
      if (r.domain) return 'make the gang smaller, require a wider level, or use bobbin.io/topology-preferred';
      return `make the gang or its pods smaller, or ${r.queue === undefined ? addOrLoosen(r.ties) : `raise the limits of ${r.queue}`}`;
    case 'gang-no-room':
      return orReclaim(`wait for room for ${counted(r.size - r.seated, 'more pod')}`, r, addOrLoosen(r.ties));
    case 'gang-broken':
      return "the gang is tried again by itself; if this repeats, read the other members' Events or raise gangs.bindTimeout";
    case 'no-node':
      return r.survey.failing ? AFTER_FAILED_PODS : forNoNode(r.survey);
    case 'no-room':
      return forNoRoom(r.survey, r);
    case 'window':
      return windowRemedy(r);
    case 'locality':
      return `wait, and it will take ${r.level === 'node' ? 'a node in the same rack' : 'any node'}; or remove bobbin.io/prefer-nodes`;
    case 'reserved':
      return orReclaim(`wait for pods on ${r.node} to finish or for room on another node`, r, addOrLoosen(r.ties));
    case 'reclaiming':
      return 'wait; it starts once they have left';
    case 'turn':
      if (r.onTrial) return "fix what kube-scheduler reports in that pod's Events";
      return 'wait; a higher pod priority moves it up within its queue';
    case 'not-offered':
      return "the pod is tried again by itself; if this repeats, check its volumes and pod affinity, or raise kube-scheduler's percentageOfNodesToScore";
  }
}
