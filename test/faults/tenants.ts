import { mapAmounts } from '../../src/core/values/resources.js';
import { Kubelet, type Conduct } from '../../src/demo/cluster/kubelet.js';
import { nodeManifest, podManifest } from '../../src/demo/cluster/manifests.js';
import { holdsRoom, isFinished, keyOf, type Node, type Pod } from '../../src/demo/cluster/objects.js';
import { CHARGED_OVERRIDE, CHARGED_QUEUE, MOVE_TO } from '../../src/kube/names.js';
import { FailingKubelets } from './failing-kubelets.js';
import { manifestOf, quantities } from './manifest.js';
import { BY_RULE, DEDICATED, REGION, type Job, type NodePlan, ZONE } from './plan.js';
import { isDead, queueOf } from './recount.js';
import type { Replica } from './replica.js';
import type { World } from './world.js';

const MEASURE_EVERY = 5000;

/** Brings the plan's nodes and jobs into the cluster, and runs their pods. */
export class Tenants {
  readonly failingKubelets: FailingKubelets;
  readonly #world: World;
  readonly #replicas: readonly Replica[];
  readonly #askedToMove = new Set<Job>();
  #windingDown = false;
  #creating = 0;

  constructor(world: World, replicas: readonly Replica[]) {
    const { store, env, plan } = world;
    const { clock, dice } = env;
    this.#world = world;
    this.#replicas = replicas;
    this.failingKubelets = new FailingKubelets(world, this.ownerOf);
    const kubelet = new Kubelet(store, clock, (pod) => this.#conductOf(pod));
    const measure = () => {
      if (!env.inject(['metrics gap'])) kubelet.measure(MEASURE_EVERY);
      clock.after(MEASURE_EVERY, measure);
    };
    for (const name of new Set(plan.jobs.map(({ namespace }) => namespace)))
      store.namespaces.put({ metadata: { name } });
    for (const node of plan.nodes) {
      this.addNode(node);
      if (node.diesAt) this.#later(node.diesAt, () => this.#cutOff(node.name));
      if (node.daemonCpu === 0) continue;
      const metadata = { name: `daemon-${node.name}`, namespace: 'kube-system' };
      store.createPod(podManifest(metadata, quantities({ cpu: node.daemonCpu }), { nodeName: node.name }));
    }
    measure();
    for (const job of plan.jobs) {
      if (job.driver) this.#followDriver(job, job.driver);
      if (!job.driver?.makesThem) this.#submit(job, job.at);
      for (const at of job.losesAt ?? []) this.#later(at, () => this.#loseOne(job));
      if (job.deletesAt) this.#later(job.deletesAt, () => this.#deleteOne(job));
      if (job.movesTo) this.#later(job.movesTo.at, () => this.#askToMove(job));
      if (job.shielded && plan.hasBudgets) store.poddisruptionbudgets.put(budgetOf(job));
    }
    store.pods.subscribe(({ type, object }) => {
      const job = this.ownerOf(object);
      if (type !== 'DELETED' || !job || this.#windingDown) return;
      const isSteady = plan.steady && job.kind !== 'opportunistic';
      if (isSteady || (job.recreated && env.isFaulty)) this.#create(job, object.metadata.name, dice.pick([0, 1000]));
    });
  }

  /** Some pod is yet to be created, or lost. */
  get creating(): boolean {
    return this.#creating > 0;
  }

  get windingDown(): boolean {
    return this.#windingDown;
  }

  /** Whether or not Bobbin still manages the pod. */
  readonly ownerOf = ({ metadata }: Pod): Job | undefined =>
    this.#world.plan.jobs.find(({ name }) => name === metadata.labels?.job);

  /** Undefined for a pod that Bobbin does not manage, which includes those that a reload has left behind. */
  readonly jobOf = (pod: Pod): Job | undefined => {
    const { placement, schedulerName } = this.#world.settings;
    const { metadata, spec } = pod;
    const hasQueue =
      metadata.namespace !== BY_RULE.namespace || placement.length > 0 || metadata.annotations?.[CHARGED_OVERRIDE];
    const isCovered = hasQueue && (spec.nodeName !== undefined || spec.schedulerName === schedulerName);
    return isCovered || metadata.annotations?.[CHARGED_QUEUE] ? this.ownerOf(pod) : undefined;
  };

  /** An operator has asked to move the pod, which may have been granted and not yet written on it. */
  isBeingMoved(pod: Pod): boolean {
    const job = this.ownerOf(pod);
    return job !== undefined && this.#askedToMove.has(job) && queueOf(pod, job) !== job.movesTo?.queue;
  }

  /** Whether the pod would hold its room until the wind-down. */
  isLasting(pod: Pod): boolean {
    const { runsFor, stopsIn } = this.#conductOf(pod);
    return (pod.metadata.deletionTimestamp ? stopsIn : runsFor) === Infinity;
  }

  addNode({ name, size, zone, isTainted }: NodePlan): void {
    const node = nodeManifest(name, quantities(size), { [ZONE]: zone, [REGION]: 'r0' });
    const spec = isTainted ? { taints: [{ key: DEDICATED, effect: 'NoSchedule' }] } : {};
    this.#world.store.nodes.put({ ...node, spec: spec as Node['spec'] });
  }

  /** Deletes the pods that would run for ever, by force if need be. Those that start from now on end by themselves. */
  windDown(): void {
    const { store } = this.#world;
    this.#windingDown = true;
    for (const pod of store.pods.all()) if (this.ownerOf(pod) && holdsRoom(pod)) store.deletePod(keyOf(pod.metadata));
    const force = (pod: Pod) => {
      if (pod.metadata.deletionTimestamp && this.isLasting(pod)) store.pods.remove(keyOf(pod.metadata));
    };
    store.pods.all().forEach(force);
    store.pods.subscribe(({ type, object }) => type !== 'DELETED' && force(object));
  }

  #submit(job: Job, delay: number): void {
    const gap = this.#world.env.dice.pick([0, 5, 700]);
    for (let index = 0; index < job.pods; index++) this.#create(job, `${job.name}-${index}`, delay + index * gap);
  }

  #followDriver(workers: Job, { name, makesThem }: NonNullable<Job['driver']>): void {
    const { store } = this.#world;
    let areMade = !makesThem;
    store.pods.subscribe(({ object: pod }) => {
      const job = this.ownerOf(pod);
      if (job?.name === name && pod.status.phase === 'Running' && !areMade) {
        areMade = true;
        this.#submit(workers, 100);
      } else if (job === workers && isFinished(pod)) {
        this.#later(100, () => {
          const driver = store.pods.find(`${workers.namespace}/${name}-0`);
          const done = store.pods.all().filter((each) => this.ownerOf(each) === workers && isFinished(each));
          if (driver?.status.phase !== 'Running' || done.length < workers.pods) return;
          store.pods.put({ ...driver, status: { ...driver.status, phase: 'Succeeded' } });
        });
      }
    });
  }

  #loseOne(job: Job): void {
    const { store, env } = this.#world;
    const running = store.pods.all().filter((pod) => this.ownerOf(pod) === job && holdsRoom(pod));
    if (running.length === 0) return;
    env.count('lost member');
    const { metadata, spec } = env.dice.pick(running);
    if (job.losesNode && store.nodes.find(spec.nodeName!)) store.nodes.remove(spec.nodeName!);
    store.pods.remove(keyOf(metadata));
  }

  #deleteOne(job: Job): void {
    const { store } = this.#world;
    const pod = store.pods.all().find((each) => this.ownerOf(each) === job && holdsRoom(each));
    if (pod) store.deletePod(keyOf(pod.metadata));
  }

  #askToMove(job: Job): void {
    const { store, env } = this.#world;
    const pod = store.pods.all().find((each) => this.jobOf(each) === job && !isFinished(each));
    if (!pod) return;
    env.count('move request');
    this.#askedToMove.add(job);
    store.patchPod(keyOf(pod.metadata), { metadata: { annotations: { [MOVE_TO]: job.movesTo!.queue } } });
  }

  /** As the node controller does: it taints the node, and deletes each pod that is on it or comes to it. */
  #cutOff(name: string): void {
    const { store, env } = this.#world;
    const node = store.nodes.get(name);
    const taints = ['NoSchedule', 'NoExecute'].map((effect) => ({ key: 'node.kubernetes.io/unreachable', effect }));
    const status = { ...node.status, conditions: [{ type: 'Ready', status: 'Unknown' }] };
    env.count('dead node');
    store.nodes.put({ ...node, spec: { ...node.spec, taints } as Node['spec'], status });
    const evict = (pod: Pod) => pod.spec.nodeName === name && holdsRoom(pod) && store.deletePod(keyOf(pod.metadata));
    store.pods.all().forEach(evict);
    store.pods.subscribe(({ type, object }) => type !== 'DELETED' && evict(object));
  }

  #later(delay: number, action: () => void): void {
    this.#creating++;
    this.#world.env.clock.after(delay, () => {
      this.#creating--;
      action();
    });
  }

  /** With no webhook to answer, creation fails and the controller tries again. */
  #create(job: Job, name: string, delay: number): void {
    const { store, claims, env, plan } = this.#world;
    this.#later(delay, () => {
      const webhooks = this.#replicas.map(({ bobbin }) => bobbin).filter(({ responsive }) => responsive);
      if (plan.webhook && webhooks.length === 0) return this.#create(job, name, 1000);
      const manifest = manifestOf(job, name, plan.webhook ? undefined : this.#world.settings.schedulerName);
      const pod = claims?.claiming(manifest) ?? manifest;
      if (job.shielded) store.shielded.add(keyOf(pod.metadata));
      store.createPod(plan.webhook ? env.dice.pick(webhooks).admit(pod) : pod);
    });
  }

  #conductOf(pod: Pod): Conduct {
    const job = this.ownerOf(pod);
    if (!job) return { startsIn: 100, runsFor: Infinity, stopsIn: 100, usage: {} };
    const runsFor = this.#windingDown ? 1000 : job.runsFor;
    const usage = mapAmounts(job.size, (amount) => amount * job.busy);
    const node = this.#world.store.nodes.find(pod.spec.nodeName ?? '');
    // The pods of a node that is gone are collected, and so are those whose grace was cut short.
    const isForced = !node || pod.metadata.deletionGracePeriodSeconds! < job.grace!;
    const stopsIn = isDead(node) ? Infinity : Math.min(job.stopsIn, isForced ? 12_000 : Infinity);
    const startsIn = pod.spec.nodeName && this.failingKubelets.fails(pod) ? Infinity : job.startsIn;
    return { startsIn, runsFor, stopsIn, fails: job.fails, usage };
  }
}

function budgetOf({ name, namespace }: Job) {
  const spec = { selector: { matchLabels: { job: name } } };
  return { metadata: { name, namespace, uid: `budget-${name}` }, spec, status: { disruptionsAllowed: 0 } };
}
