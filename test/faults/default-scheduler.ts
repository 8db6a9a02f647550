import { podManifest } from '../../src/demo/cluster/manifests.js';
import { amountsOf, holdsRoom, keyOf, requestsOf, type Node, type Pod } from '../../src/demo/cluster/objects.js';
import { quantities } from './manifest.js';
import type { Check } from './monitor.js';
import type { Replica } from './replica.js';
import type { World } from './world.js';

const KEY = 'services/urgent';
const PRIORITY = 2e6;
/** kube-scheduler's first backoff. */
const RETRY_AFTER = 1000;
/** A pod that Bobbin had chosen before it saw the nomination may cost one more round. */
const MOST_ROUNDS = 3;

/**
 * A second scheduler, with one pod of its own. It preempts pods of lower priority, nominates their node, and tries again
 * once they have gone. The check is that Bobbin does not keep filling the room that it clears.
 */
export function defaultScheduler(world: World, replicas: readonly Replica[]): Check {
  const { store, env, plan } = world;
  const asked = { cpu: plan.urgent?.cpu ?? 0, pods: 1 };
  let rounds = 0;

  const podsOn = ({ metadata }: Node) =>
    store.pods.all().filter((pod) => holdsRoom(pod) && pod.spec.nodeName === metadata.name);
  const fitsBeside = ({ status }: Node, pods: readonly Pod[]) =>
    Object.entries(asked).every(
      ([name, amount]) =>
        pods.reduce((sum, pod) => sum + (requestsOf(pod)[name] ?? 0), amount) <= amountsOf(status.allocatable)[name],
    );
  // Two schedulers can bind to the same room at once, and the kubelet then refuses a pod. The model leaves that out.
  const isBeingBoundTo = (name: string) =>
    replicas.some(({ bobbin: { runtime } }) =>
      store.pods.all().some(({ metadata, spec }) => {
        const view = spec.nodeName ? undefined : runtime.core.brief(metadata.uid ?? '');
        return view?.node === name && ['assumed', 'binding'].includes(view.state);
      }),
    );

  const preemptOn = (node: Node, pod: Pod): boolean => {
    const staying = podsOn(node);
    const victims = staying.filter(
      ({ metadata, spec }) => metadata.labels?.job && spec.terminationGracePeriodSeconds! < 60,
    );
    if (
      !fitsBeside(
        node,
        staying.filter((each) => !victims.includes(each)),
      )
    )
      return false;
    env.count('preemption by the default scheduler');
    store.pods.put({ ...pod, status: { ...pod.status, nominatedNodeName: node.metadata.name } as Pod['status'] });
    while (!fitsBeside(node, staying)) {
      const victim = victims.pop()!;
      staying.splice(staying.indexOf(victim), 1);
      store.deletePod(keyOf(victim.metadata));
    }
    if (replicas.some(({ isScheduling }) => isScheduling)) rounds++;
    return true;
  };

  const attempt = () => {
    const pod = store.pods.get(KEY);
    const nominated = (pod.status as { nominatedNodeName?: string }).nominatedNodeName;
    const open = store.nodes.all().filter(({ spec }) => !spec.unschedulable && !('taints' in spec));
    const free = open.find((node) => fitsBeside(node, podsOn(node)));
    if (free && !isBeingBoundTo(free.metadata.name)) return store.bind(KEY, { metadata: {}, target: free.metadata });
    const isLeaving = ({ metadata }: Pod) => metadata.deletionTimestamp && metadata.deletionGracePeriodSeconds! < 60;
    const awaitsVictims = open.some((node) => node.metadata.name === nominated && podsOn(node).some(isLeaving));
    if (!free && !awaitsVictims) open.some((node) => preemptOn(node, pod));
    env.clock.after(RETRY_AFTER, attempt);
  };

  if (plan.urgent) {
    env.clock.after(plan.urgent.at, () => {
      const metadata = { namespace: 'services', name: 'urgent' };
      store.createPod(podManifest(metadata, quantities({ cpu: asked.cpu }), { priority: PRIORITY }));
      env.clock.after(10, attempt);
    });
  }
  return {
    look() {
      if (rounds > MOST_ROUNDS) world.violated(`the default scheduler has cleared room ${rounds} times, and lost it`);
    },
  };
}
