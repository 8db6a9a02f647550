import type { Effect } from '../../src/core/values/effect.js';
import { isFinished, keyOf } from '../../src/demo/cluster/objects.js';
import { CHARGED_QUEUE } from '../../src/kube/names.js';
import type { Runtime } from '../../src/runtime/runtime.js';
import type { Job } from './plan.js';
import type { Tenants } from './tenants.js';
import type { Check } from './monitor.js';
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
}

/**
 * Checks, once the faults have stopped, that each preemption that evicts a pod leads to a start in the preemptor's job.
 * A preemption is excused if its leader is deposed, a pod that it counts on is passed over or stuck, PreBind fails, an
 * unmanaged pod takes the room, or the preemptor's driver or a pod that its affinity counts on ends.
 */
export class PreemptionCheck implements Check {
  readonly #world: World;
  readonly #tenants: Tenants;
  /** By the UID of each victim. */
  readonly #byVictim = new Map<string, Preemption>();
  readonly #open = new Set<Preemption>();
  readonly #vain: Preemption[] = [];
  #last?: Preemption;

  constructor(world: World, tenants: Tenants) {
    this.#world = world;
    this.#tenants = tenants;
    world.listeners.push((effect, from) => this.#follow(effect, from));
    const bound = new Set(world.store.pods.all().flatMap(({ metadata, spec }) => (spec.nodeName ? metadata.uid : [])));
    world.store.pods.subscribe(({ type, object: pod }) => {
      const { metadata, spec } = pod;
      const ended = spec.nodeName && (type === 'DELETED' || isFinished(pod)) && !this.#byVictim.has(metadata.uid!);
      for (const preemption of ended ? this.#open : []) {
        const { rule, driver } = preemption.job;
        const needed = [rule?.kind === 'affinity' && rule.peer, driver?.name];
        if (needed.includes(tenants.ownerOf(pod)?.name ?? '')) this.#open.delete(preemption);
      }
      if (!spec.nodeName || bound.has(metadata.uid)) return;
      bound.add(metadata.uid);
      if (metadata.annotations?.[CHARGED_QUEUE]) return;
      for (const preemption of this.#open) if (preemption.nodes.has(spec.nodeName)) this.#open.delete(preemption);
    });
  }

  look(note: (what: string, limit: number) => void): void {
    const { env, failingPreBind } = this.#world;
    for (const preemption of this.#open) {
      const { job, preemptor, evicted } = preemption;
      const failsToBind = preemption.isPassedOn
        ? failingPreBind.size > 0
        : [job.name, `${job.name}-0`].some((name) => failingPreBind.has(name));
      if (!preemption.leader.leading || failsToBind || this.#isStuck(preemption)) {
        this.#open.delete(preemption);
      } else if (env.clock.monotonic() > preemption.madeAt + LONGEST_WAIT) {
        this.#open.delete(preemption);
        if (evicted.length > 0) this.#noteVain(preemption);
      } else if (evicted.length > 0) note(`${preemptor} has not started since ${evicted} went`, Infinity);
    }
  }

  /** A pod that was leaving anyway has outstayed its grace. No effect tells of that. */
  #isStuck({ nodes }: Preemption): boolean {
    const { store, env, settings } = this.#world;
    const since = env.clock.now() - settings.reclaim.stuckAfter;
    return store.pods
      .all()
      .some(
        ({ metadata, spec }) =>
          nodes.has(spec.nodeName) && new Date(metadata.deletionTimestamp ?? NaN).getTime() <= since,
      );
  }

  #noteVain(preemption: Preemption): void {
    this.#vain.push(preemption);
    const preemptions = this.#vain.filter(({ preemptor }) => preemptor === preemption.preemptor);
    if (preemptions.length <= (preemption.job.refusedOn ? UNSEEN_PREEMPTIONS : 0)) return;
    const victims = preemptions.map(({ evicted, madeAt }) => `${evicted} (chosen at ${madeAt / 1000} s)`);
    this.#world.violated(`evicted in vain for ${preemption.preemptor}: ${victims.join(', then ')}`);
  }

  #follow(effect: Effect, leader: Runtime): void {
    const { store, env } = this.#world;
    const preemption = this.#byVictim.get(effect.pod.uid);
    const nodeOfVictim = () => store.pods.find(keyOf(effect.pod))?.spec.nodeName;
    if (effect.kind === 'evict') preemption?.evicted.push(effect.pod.name);
    else if (effect.kind === 'passed-over') {
      const isStuckIn = ({ nodes }: Preemption) => effect.cause === 'stuck' && nodes.has(nodeOfVictim());
      for (const each of this.#open) if (each === preemption || isStuckIn(each)) this.#open.delete(each);
    } else if (effect.kind === 'started') this.#noteStart(effect.pod.name, effect.sincePreemption !== undefined);
    else if (effect.kind === 'check-eviction') {
      // A pod that was spared may be chosen again, for another preemption or for none.
      this.#byVictim.delete(effect.pod.uid);
      if (!effect.preemptor) return;

      const pod = store.pods.find(keyOf(effect.preemptor));
      const job = pod?.metadata.uid === effect.preemptor.uid && !pod.spec.nodeName && this.#tenants.jobOf(pod);
      if (!job) return;
      const [preemptor, madeAt] = [effect.preemptor.name, env.clock.monotonic()];
      if (this.#last?.preemptor !== preemptor || this.#last.madeAt !== madeAt) {
        this.#open.add((this.#last = { job, preemptor, leader, madeAt, evicted: [], nodes: new Set() }));
      }
      this.#last.nodes.add(nodeOfVictim());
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
