import type { Effect } from '../../src/core/values/effect.js';
import { isFinished, keyOf } from '../../src/demo/cluster/objects.js';
import { CHARGED_QUEUE } from '../../src/kube/names.js';
import type { Runtime } from '../../src/runtime/runtime.js';
import type { Job } from './plan.js';
import type { Tenants } from './tenants.js';
import type { Lookout } from './vigil.js';
import type { World } from './world.js';

/** Long enough for the victims' grace, their slowest exit, and one backoff in kube-scheduler. */
const LONGEST_WAIT = 45_000;
/** How many preemptions a pod may cause, if kube-scheduler refuses it for a cause that Bobbin cannot see. */
const UNSEEN_LIENS = 2;

/** The victims that were chosen at one time for one pod or gang. */
interface Lien {
  readonly job: Job;
  readonly beneficiary: string;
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
export class LienWatch implements Lookout {
  readonly #world: World;
  readonly #tenants: Tenants;
  /** By the UID of each victim. */
  readonly #byVictim = new Map<string, Lien>();
  readonly #unpaid = new Set<Lien>();
  readonly #vain: Lien[] = [];
  #last?: Lien;

  constructor(world: World, tenants: Tenants) {
    this.#world = world;
    this.#tenants = tenants;
    world.listeners.push((effect, from) => this.#hear(effect, from));
    const bound = new Set(world.store.pods.all().flatMap(({ metadata, spec }) => (spec.nodeName ? metadata.uid : [])));
    world.store.pods.subscribe(({ type, object: pod }) => {
      const { metadata, spec } = pod;
      const ended = spec.nodeName && (type === 'DELETED' || isFinished(pod)) && !this.#byVictim.has(metadata.uid!);
      for (const lien of ended ? this.#unpaid : []) {
        const { tie, driver } = lien.job;
        const needed = [tie?.kind === 'affinity' && tie.peer, driver?.name];
        if (needed.includes(tenants.ownerOf(pod)?.name ?? '')) this.#unpaid.delete(lien);
      }
      if (!spec.nodeName || bound.has(metadata.uid)) return;
      bound.add(metadata.uid);
      if (metadata.annotations?.[CHARGED_QUEUE]) return;
      for (const lien of this.#unpaid) if (lien.nodes.has(spec.nodeName)) this.#unpaid.delete(lien);
    });
  }

  look(note: (what: string, limit: number) => void): void {
    const { weather, failingPreBind } = this.#world;
    for (const lien of this.#unpaid) {
      const { job, beneficiary, evicted } = lien;
      const failsToBind = lien.isPassedOn
        ? failingPreBind.size > 0
        : [job.name, `${job.name}-0`].some((name) => failingPreBind.has(name));
      if (!lien.leader.leading || failsToBind || this.#isStuck(lien)) {
        this.#unpaid.delete(lien);
      } else if (weather.clock.monotonic() > lien.madeAt + LONGEST_WAIT) {
        this.#unpaid.delete(lien);
        if (evicted.length > 0) this.#noteVain(lien);
      } else if (evicted.length > 0) note(`${beneficiary} has not started since ${evicted} went`, Infinity);
    }
  }

  /** A pod that was leaving anyway has outstayed its grace. No effect tells of that. */
  #isStuck({ nodes }: Lien): boolean {
    const { store, weather, settings } = this.#world;
    const since = weather.clock.now() - settings.reclaim.stuckAfter;
    return store.pods
      .all()
      .some(
        ({ metadata, spec }) =>
          nodes.has(spec.nodeName) && new Date(metadata.deletionTimestamp ?? NaN).getTime() <= since,
      );
  }

  #noteVain(lien: Lien): void {
    this.#vain.push(lien);
    const liens = this.#vain.filter(({ beneficiary }) => beneficiary === lien.beneficiary);
    if (liens.length <= (lien.job.refusedOn ? UNSEEN_LIENS : 0)) return;
    const victims = liens.map(({ evicted, madeAt }) => `${evicted} (chosen at ${madeAt / 1000} s)`);
    this.#world.violated(`evicted in vain for ${lien.beneficiary}: ${victims.join(', then ')}`);
  }

  #hear(effect: Effect, leader: Runtime): void {
    const { store, weather } = this.#world;
    const lien = this.#byVictim.get(effect.pod.uid);
    const nodeOfVictim = () => store.pods.find(keyOf(effect.pod))?.spec.nodeName;
    if (effect.kind === 'evict') lien?.evicted.push(effect.pod.name);
    else if (effect.kind === 'passed-over') {
      const isStuckIn = ({ nodes }: Lien) => effect.cause === 'stuck' && nodes.has(nodeOfVictim());
      for (const each of this.#unpaid) if (each === lien || isStuckIn(each)) this.#unpaid.delete(each);
    } else if (effect.kind === 'started') this.#pay(effect.pod.name, effect.sinceLien !== undefined);
    else if (effect.kind === 'check-eviction') {
      // A pod that was spared may be chosen again, for another preemption or for none.
      this.#byVictim.delete(effect.pod.uid);
      if (!effect.beneficiary) return;

      const pod = store.pods.find(keyOf(effect.beneficiary));
      const job = pod?.metadata.uid === effect.beneficiary.uid && !pod.spec.nodeName && this.#tenants.jobOf(pod);
      if (!job) return;
      const [beneficiary, madeAt] = [effect.beneficiary.name, weather.clock.monotonic()];
      if (this.#last?.beneficiary !== beneficiary || this.#last.madeAt !== madeAt) {
        this.#unpaid.add((this.#last = { job, beneficiary, leader, madeAt, evicted: [], nodes: new Set() }));
      }
      this.#last.nodes.add(nodeOfVictim());
      this.#byVictim.set(effect.pod.uid, this.#last);
    }
  }

  /** Like pods may take each other's place, so any of the job's will do. */
  #pay(started: string, hadLien: boolean): void {
    for (const lien of hadLien ? this.#unpaid : []) {
      if (lien.evicted.length === 0) lien.isPassedOn ||= lien.beneficiary === started;
      else if (lien.isPassedOn) this.#unpaid.delete(lien);
    }
    const liens = [...this.#unpaid].filter(
      ({ job, evicted }) => evicted.length > 0 && started.startsWith(`${job.name}-`),
    );
    const lien = liens.findLast(({ beneficiary }) => beneficiary === started) ?? liens.at(-1);
    if (lien && this.#unpaid.delete(lien)) this.#world.weather.count('lien that paid');
  }
}
