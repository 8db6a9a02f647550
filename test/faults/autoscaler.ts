// A world whose GPU nodes are all bought by an autoscaler, and the check that it buys none for a pod that a max holds.
import type { QueueSettings } from '../../src/core/values/settings.js';
import { holdsRoom, isFinished, type Pod, requestsOf } from '../../src/demo/cluster/objects.js';
import { purchasesFor } from '../../src/kube-scheduler/autoscaler.js';
import { toNodeSpec } from '../../src/kube/objects/node.js';
import { toPodSpec } from '../../src/kube/objects/pod.js';
import { nodeOf } from '../core/builders.js';
import { Dice } from './dice.js';
import { cpus, GI, GPU, type Job, type NodePlan, type Plan } from './plan.js';
import { CHARGED } from './recount.js';
import type { Tenants } from './tenants.js';
import type { World } from './world.js';

const SCAN_EVERY = 3000;
const MOST_NODES = 40;
const NODE = { cpu: 8000, memory: 32 * GI, pods: 110, [GPU]: 2 };

/** Gangs and single pods that each need a whole GPU node, under a max on every queue. */
export function autoscaled(seed: number, plan: Plan): Plan {
  const dice = new Dice(seed, 'autoscaled');
  const capped = ({ name, capacity, policy, queues }: QueueSettings): QueueSettings => ({
    ...{ name, capacity, policy, queues: queues?.map(capped) },
    max: { amounts: { [GPU]: NODE[GPU] * dice.between(3, 5) } },
  });
  const jobs = plan.jobs.map((job): Job => {
    const pods = dice.between(1, 3);
    const gang = pods > 1 && dice.chance(0.5);
    const kind = gang ? ({ kind: 'gang', gangSize: pods } as const) : ({ kind: 'plain', gangSize: undefined } as const);
    const size = { ...cpus(dice.pick([1, 2, 4])), [GPU]: NODE[GPU] };
    return { ...job, ...kind, pods, size, priority: 0, zone: undefined, preferNode: undefined };
  });
  return {
    ...plan,
    jobs,
    nodes: plan.nodes.slice(0, 1).map((node) => ({ ...node, size: { ...node.size, [GPU]: 0 } })),
    settings: {
      ...plan.settings,
      queues: plan.settings.queues.map(capped),
      reservations: { ...plan.settings.reservations, enabled: true },
    },
    webhook: true,
    // A gate cannot be put back, so a max that is lowered holds pods that have been shown.
    without: ['reloaded'],
    variants: ['autoscaled'],
  };
}

/** The lifting of a gate, to start the pod or to show it: after how many others and how many nodes, and by whom. */
interface Lift {
  readonly order: number;
  readonly came: number;
  readonly by: unknown;
  readonly isStart: boolean;
}

export function runAutoscaler(world: World, tenants: Tenants): void {
  const { store, env } = world;
  const ordered = new Map<string, NodePlan>();
  let bought = 0;
  // A pod that the webhook has missed, or whose grant has lapsed, has no gate whatever Bobbin decides.
  const lifted = new Map<string | undefined, Lift>();
  let [lifts, came] = [0, 0];
  world.listeners.push((effect, by) => {
    const { uid } = effect.pod;
    if (effect.kind === 'lapsed') lifted.delete(uid);
    if (effect.kind !== 'release' || !effect.gated || lifted.has(uid)) return;
    lifted.set(uid, { order: lifts++, came, by, isStart: CHARGED.includes(by.core.pod(uid)?.state ?? '') });
  });
  const isUnschedulable = (pod: Pod) =>
    !pod.spec.nodeName &&
    !isFinished(pod) &&
    !pod.metadata.deletionTimestamp &&
    (pod.status.conditions ?? []).some(({ reason }) => reason === 'Unschedulable');

  const check = (name: string, queue: string, own: Lift) => {
    // A shown pod has no right to its quota before a node has come, and a new leader does not know that one has.
    const mayPass = ({ isStart, order, came, by }: Lift) =>
      isStart && order > own.order && (came === own.came || by !== own.by);
    const counted = store.pods.all().filter((pod) => {
      const lift = lifted.get(pod.metadata.uid);
      return lift && !mayPass(lift) && (holdsRoom(pod) || isUnschedulable(pod));
    });
    let [path, level] = ['root', world.settings.queues];
    for (const part of queue.split('.').slice(1)) {
      const { max, queues = [] } = level.find((each) => each.name === part)!;
      [path, level] = [`${path}.${part}`, queues];
      const limit = max && 'amounts' in max ? max.amounts[GPU] : Infinity;
      const below = counted.filter((pod) => `${tenants.jobOf(pod)?.queue}.`.startsWith(`${path}.`));
      const total = below.reduce((sum, pod) => sum + (requestsOf(pod)[GPU] ?? 0), 0);
      if (total > limit) world.violated(`a node is bought for ${name}, though ${path} has ${total} of ${limit} GPUs`);
    }
    env.count('purchase: judged');
  };

  const scan = () => {
    const pods = store.pods.all();
    const specOf = (pod: Pod) => toPodSpec(pod as any);
    const sight = {
      nodes: [...store.nodes.all().map((node) => toNodeSpec(node as any)), ...[...ordered.keys()].map(gpuNode)],
      placed: pods.filter(holdsRoom).map((pod) => ({ spec: specOf(pod), node: pod.spec.nodeName! })),
      unschedulable: pods.filter(isUnschedulable).map(specOf),
    };
    const group = (index: number) => (index < MOST_NODES ? gpuNode(`gpu${index}`) : undefined);
    for (const { node, pod } of purchasesFor(sight, [group], [bought])) {
      const plan = { name: node.name, zone: 'z0', size: NODE, daemonCpu: 0 };
      const job = tenants.jobOf(pods.find(({ metadata }) => metadata.uid === pod.uid)!);
      env.trace?.(`BOUGHT: ${node.name} for ${pod.name}`);
      const lift = lifted.get(pod.uid);
      const members = pods.filter((each) => tenants.jobOf(each) === job && !isFinished(each)).length;
      if (!job || !lift || lift.isStart) env.count('purchase: excused by a pod that was never shown');
      else if (members < (job.gangSize ?? 0)) env.count('purchase: excused by a gang that has since lost a member');
      else check(pod.name, job.queue, lift);
      bought += 1;
      ordered.set(node.name, plan);
      env.clock.after(env.dice.pick([500, 4000, 20_000]), () => {
        ordered.delete(node.name);
        came += 1;
        tenants.addNode(plan);
      });
    }
    env.clock.after(SCAN_EVERY, scan);
  };
  scan();
}

function gpuNode(name: string) {
  return nodeOf(name, NODE);
}
