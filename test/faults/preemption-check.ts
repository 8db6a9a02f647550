import type { Effect } from '../../src/core/values/effect.js';
import { isFinished, keyOf, type Pod } from '../../src/demo/cluster/objects.js';
import { CHARGED_QUEUE } from '../../src/kube/names.js';
import type { Runtime } from '../../src/runtime/runtime.js';
import type { Check } from './monitor.js';
import type { Job } from './plan.js';
import { outstays, queueOf, shareMax } from './recount.js';
import { isLeaderBehind, type Replica } from './replica.js';
import type { Tenants } from './tenants.js';
import type { World } from './world.js';

/** Long enough for the victims' grace, their slowest exit, and one backoff in kube-scheduler. */
const LONGEST_WAIT = 45_000;
/** How many preemptions a pod may cause, if kube-scheduler refuses it for a cause that Bobbin cannot see. */
const UNSEEN_PREEMPTIONS = 2;

/** The victims that were chosen at one time for one pod or gang. */
interface Preemption {
  readonly job: Job;
  readonly preemptor: string;
  readonly leader: Runtime;
  readonly madeAt: number;
  readonly evicted: string[];
  /** The preemptor started elsewhere before any victim went, so they may go only if another preemption needs them. */
  isPassedOn?: boolean;
  /** The victims' nodes. The preemption counts on every pod that is leaving them. */
  readonly nodes: Set<string | undefined>;
  /** What has happened since, to its own job, victims or nodes, that may waste it. */
  readonly excuses: Record<string, boolean>;
}

/** Checks, once the faults have stopped, that each preemption that evicts a pod leads to a start in the preemptor's job. */
export class PreemptionCheck implements Check {
  readonly #world: World;
  readonly #replicas: readonly Replica[];
  readonly #tenants: Tenants;
  /** By the UID of each victim. */
  readonly #byVictim = new Map<string, Preemption>();
  readonly #open = new Set<Preemption>();
  readonly #vain: Preemption[] = [];
  #last?: Preemption;

  constructor(world: World, replicas: readonly Replica[], tenants: Tenants) {
    this.#world = world;
    this.#replicas = replicas;
    this.#tenants = tenants;
    world.listeners.push((effect, from) => this.#follow(effect, from));
    const bound = new Set(world.store.pods.all().flatMap(({ metadata, spec }) => (spec.nodeName ? metadata.uid : [])));
    world.store.pods.subscribe(({ type, object: pod }) => {
      const { metadata, spec } = pod;
      if (!spec.nodeName) return;
      if ((type === 'DELETED' || isFinished(pod)) && !this.#byVictim.has(metadata.uid!)) {
        const name = tenants.ownerOf(pod)?.name ?? '';
        this.#note('losing a member', ({ job }) => job.name === name && isIncomplete(world, tenants, job));
        this.#note('losing its driver', ({ job }) => job.driver?.name === name);
        this.#note(
          'losing a pod that it must be near',
          ({ job: { rule } }) => rule?.kind === 'affinity' && rule.peer === name,
        );
      }
      if (!bound.has(metadata.uid) && !metadata.annotations?.[CHARGED_QUEUE])
        this.#note('an unmanaged pod on its node', ({ nodes }) => nodes.has(spec.nodeName));
      bound.add(metadata.uid);
    });
  }

  look(note: (what: string, limit: number) => void): void {
    const { env, store, preBind, settings } = this.#world;
    if (this.#open.size === 0) return;
    const isFailing = (job: Job) => preBind.isFailing(job);
    this.#note('a failover', ({ leader }) => !leader.leading);
    this.#note("its leader's watch being behind", ({ leader }) => isLeaderBehind(this.#replicas, leader));
    this.#note('its PreBind failing', ({ job, isPassedOn }) =>
      isPassedOn ? [...this.#open].some((heir) => isFailing(heir.job)) : isFailing(job),
    );
    for (const pod of store.pods
      .all()
      .filter((each) => outstays(each, env.clock.now() - settings.reclaim.stuckAfter))) {
      const owner = this.#tenants.jobOf(pod);
      const isInTheWay = ({ nodes, job }: Preemption) =>
        nodes.has(pod.spec.nodeName) || (owner !== undefined && shareMax(settings, job.queue, queueOf(pod, owner)));
      this.#note('a pod in its way that outstays its grace', isInTheWay);
    }
    for (const preemption of this.#open) {
      const { preemptor, evicted, madeAt } = preemption;
      if (env.clock.monotonic() > madeAt + LONGEST_WAIT) {
        this.#open.delete(preemption);
        if (evicted.length > 0) this.#judge(preemption);
      } else if (evicted.length > 0) note(`${preemptor} has not started since ${evicted} went`, Infinity);
    }
  }

  #note(cause: string, applies: (preemption: Preemption) => boolean): void {
    for (const preemption of this.#open) if (applies(preemption)) preemption.excuses[cause] = true;
  }

  #judge(preemption: Preemption): void {
    const { env, violated } = this.#world;
    const { job, preemptor, excuses } = preemption;
    if (env.isExcused('preemption', preemptor, excuses)) return;
    this.#vain.push(preemption);
    const vain = this.#vain.filter((each) => each.preemptor === preemptor);
    const isUnseen = job.refusedOn && vain.length <= UNSEEN_PREEMPTIONS;
    if (env.isExcused('preemption', preemptor, { 'nodes that refuse it for an unseen cause': isUnseen })) return;
    const victims = vain.map(({ evicted, madeAt }) => `${evicted} (chosen at ${madeAt / 1000} s)`);
    violated(`evicted in vain for ${preemptor}: ${victims.join(', then ')}`);
  }

  #follow(effect: Effect, leader: Runtime): void {
    const { store, env } = this.#world;
    const preemption = this.#byVictim.get(effect.pod.uid);
    const victim = (): Pod | undefined => store.pods.find(keyOf(effect.pod));
    if (effect.kind === 'evict' && preemption) {
      const isRefused = store.shielded.has(keyOf(effect.pod)) && victim()?.status.phase === 'Running';
      if (isRefused) preemption.excuses['a budget that closed after the dry run'] = true;
      else preemption.evicted.push(effect.pod.name);
      env.judge('preemption', preemption.preemptor);
    } else if (effect.kind === 'started') this.#noteStart(effect.pod.name, effect.sincePreemption !== undefined);
    else if (effect.kind === 'check-eviction') {
      // A pod that was spared may be chosen again, for another preemption or for none.
      this.#byVictim.delete(effect.pod.uid);
      if (!effect.preemptor) return;

      const pod = store.pods.find(keyOf(effect.preemptor));
      const job = pod?.metadata.uid === effect.preemptor.uid && !pod.spec.nodeName && this.#tenants.jobOf(pod);
      if (!job) return;
      const loser = effect.reason === 'priority' && victim() && this.#tenants.jobOf(victim()!);
      this.#note(
        'its gang making way for a later job of higher priority',
        (earlier) => earlier.job === loser && loser.gangSize !== undefined && job.at > earlier.madeAt,
      );
      const [preemptor, madeAt] = [effect.preemptor.name, env.clock.monotonic()];
      if (this.#last?.preemptor !== preemptor || this.#last.madeAt !== madeAt) {
        this.#open.add((this.#last = { job, preemptor, leader, madeAt, evicted: [], nodes: new Set(), excuses: {} }));
      }
      this.#last.nodes.add(victim()?.spec.nodeName);
      this.#byVictim.set(effect.pod.uid, this.#last);
    }
  }

  /** Like pods may take each other's place, so any of the job's will do. */
  #noteStart(started: string, hadPreempted: boolean): void {
    for (const preemption of hadPreempted ? this.#open : []) {
      if (preemption.evicted.length === 0) preemption.isPassedOn ||= preemption.preemptor === started;
      else if (preemption.isPassedOn) this.#open.delete(preemption);
    }
    const preemptions = [...this.#open].filter(
      ({ job, evicted }) => evicted.length > 0 && started.startsWith(`${job.name}-`),
    );
    const preemption = preemptions.findLast(({ preemptor }) => preemptor === started) ?? preemptions.at(-1);
    if (preemption && this.#open.delete(preemption)) this.#world.env.count('preemption that led to a start');
  }
}

/** Whether the job is a gang with too few pods left to start. */
function isIncomplete({ store }: World, { ownerOf }: Tenants, job: Job): boolean {
  return store.pods.all().filter((pod) => ownerOf(pod) === job && !isFinished(pod)).length < (job.gangSize ?? 0);
}
