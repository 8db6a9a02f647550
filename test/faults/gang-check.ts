import { holdsRoom, type Pod } from '../../src/demo/cluster/objects.js';
import { CHARGED_QUEUE } from '../../src/kube/names.js';
import type { Job } from './plan.js';
import type { Tenants } from './tenants.js';
import { LONGEST_UNTRACKED, type Check } from './monitor.js';
import type { World } from './world.js';

const runs = (pod: Pod) => holdsRoom(pod) && !pod.metadata.deletionTimestamp;
const isStamped = ({ metadata }: Pod) => metadata.annotations?.[CHARGED_QUEUE] !== undefined;

/**
 * Checks, as each binding lands, that it splits no required domain; and once the faults have stopped, that no gang runs
 * on below its minimum unreported or, with reclaim on or a controller, and a replacement waiting, unevicted.
 */
export class GangCheck implements Check {
  readonly #world: World;
  readonly #tenants: Tenants;
  readonly #gangs: readonly Job[];
  readonly #bound = new Set<string | undefined>();
  /** By UID. They count towards the minimum, even once they are deleted. */
  readonly #succeeded = new Map<string | undefined, Job>();
  /** Since they were last seen whole, or not running. */
  readonly #reported = new Set<string>();

  constructor(world: World, tenants: Tenants) {
    this.#world = world;
    this.#tenants = tenants;
    this.#gangs = world.plan.jobs.filter(({ gangSize }) => gangSize);
    world.store.pods.subscribe(({ object: pod }) => {
      const job = isStamped(pod) ? tenants.jobOf(pod) : undefined;
      if (!job?.gangSize) return;
      if (pod.status.phase === 'Succeeded') this.#succeeded.set(pod.metadata.uid, job);
      if (job.domain?.is === 'required' && !this.#bound.has(pod.metadata.uid)) this.#checkDomain(job, job.domain.label);
      this.#bound.add(pod.metadata.uid);
    });
    world.listeners.push((effect) => {
      if (effect.kind === 'evict' && effect.reason === 'broken-gang') world.env.count('broken gang');
      if (effect.kind !== 'gang-short') return;
      world.env.count('short gang');
      this.#reported.add(effect.pod.name.split('-')[0]);
    });
  }

  look(note: (what: string, limit: number) => void): void {
    const { gangs, reclaim } = this.#world.settings;
    for (const job of this.#gangs) {
      const pods = this.#podsOf(job);
      const running = pods.filter(runs);
      const succeeded = [...this.#succeeded.values()].filter((each) => each === job);
      if (!running.some(isStamped) || running.length + succeeded.length >= (job.gangSize ?? 0)) {
        this.#reported.delete(job.name);
        continue;
      }
      const [what, limit] = [`${job.name} runs below its minimum and is not`, gangs.timeout + LONGEST_UNTRACKED];
      if (!this.#reported.has(job.name)) note(`${what} reported`, limit);
      if ((reclaim.enabled || job.recreated) && !job.shielded && pods.some(({ spec }) => !spec.nodeName))
        note(`${what} evicted`, limit);
    }
  }

  #podsOf(job: Job): Pod[] {
    return this.#world.store.pods.all().filter((pod) => this.#tenants.jobOf(pod) === job);
  }

  #checkDomain(job: Job, label: string): void {
    const { store, env } = this.#world;
    const members = this.#podsOf(job).filter((pod) => runs(pod) && isStamped(pod));
    const nodes = members.flatMap(({ spec }) => store.nodes.find(spec.nodeName ?? '') ?? []);
    const domains = new Set(nodes.map(({ metadata }) => metadata.labels?.[label]));
    env.count('bind in a domain');
    if (domains.size > 1) this.#world.violated(`${job.name} is split across ${[...domains].join(' and ')}`);
  }
}
