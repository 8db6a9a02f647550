import type { V1Job, V1LimitRange, V1Pod, V1ResourceQuota } from '@kubernetes/client-node';
import type { PodSpec } from '../core/values/pod-spec.js';
import type { Refusal } from '../core/values/refusal.js';
import { type AdmissionAnswer, Scheduler } from '../core/scheduler.js';
import type { Settings } from '../core/values/settings.js';
import { readsAlike, type Translation } from '../kube/adoption/translation.js';
import { sleep } from '../kube/api/clock.js';
import type { ObjectName } from '../kube/api/cluster.js';
import { Mirror } from '../kube/api/mirror.js';
import { WriteQueue } from '../kube/api/write-queue.js';
import type { HistoryStorage } from '../telemetry/usage-documents.js';
import { keepAuditing } from './audit.js';
import { StoppableClock } from './clock.js';
import { Feeds, mirrorContext } from './feeds.js';
import { HistoryKeeper } from './history/keeper.js';
import { lastProcessSettled } from './last-process.js';
import { LeaderFinder } from './leader-finder.js';
import { LeaseFollower } from './lease.js';
import { Records } from './records/records.js';
import { isReport, publish } from './reports.js';
import { supervise } from './supervision.js';
import type { Surroundings } from './surroundings.js';
import { Leadership } from './leadership.js';
import { UsagePoll } from './usage-poll.js';
import { Verbs } from './verbs.js';
import { watchVersionSkew } from './version-skew.js';
import { countedWrites } from './writes.js';

export interface RuntimeOptions extends Surroundings {
  readonly settings: Settings;
  /** Bobbin's own, which placement rules skip. */
  readonly namespace?: string;
  /** kube-scheduler's Lease, and this host's name. Without it, this is the only replica and always leads. */
  readonly lease?: ObjectName & { readonly identity: string };
  /** The ConfigMap that keeps the history. Without it, the history ends with the process. */
  readonly history?: ObjectName;
  /** The same for the records of what has ended. */
  readonly records?: ObjectName;
}

/** A healthy Lease changes every 2 s or sooner, and a stall must be mended well within the renew deadline. */
const LEASE_WATCH = { stallAfter: 4000, longestBackoff: 1000 };

/** A leader's first grants should follow the history, but a slow read must not hold them up. */
const HISTORY_WAIT = 2000;

/** One replica: the core, what feeds it and, while it leads, what acts for it. */
export class Runtime {
  readonly core: Scheduler;
  readonly verbs: Verbs;
  readonly records: Records;
  readonly #surroundings: Surroundings;
  readonly #clock: StoppableClock;
  readonly #queue = new WriteQueue();
  readonly #feeds: Feeds;
  readonly #usage: UsagePoll;
  readonly #history?: HistoryKeeper;
  readonly #lease?: {
    readonly follower: LeaseFollower;
    readonly mirror: Mirror<'leases'>;
    readonly finder: LeaderFinder;
  };
  /** This replica's pod, where it runs beside a kube-scheduler. */
  readonly #own?: ObjectName;
  #listed?: Promise<void>;
  #term?: Leadership;
  #ready = false;
  #stopped = false;

  constructor({ settings, namespace, lease, history, records, ...outer }: RuntimeOptions) {
    const clock = (this.#clock = new StoppableClock(outer.clock));
    const surroundings = (this.#surroundings = { ...outer, clock });
    const core = new Scheduler(settings, clock, namespace ? ['kube-system', namespace] : ['kube-system']);
    this.core = core;
    this.records = new Records(core, surroundings, records);
    this.#feeds = new Feeds(core, surroundings, () => this.#changed(), this.records.endings);
    this.#usage = new UsagePoll(core, surroundings, () => this.#changed());
    this.#history = history && new HistoryKeeper(history, core, surroundings, () => this.#changed());
    this.verbs = new Verbs({
      core,
      pods: this.#feeds.pods,
      writes: countedWrites(surroundings, this.#queue, () => !this.#stopped),
      metrics: outer.metrics,
      term: () => (this.leading ? this.#term : undefined),
    });
    if (lease) {
      const own = (this.#own = { namespace: lease.namespace, name: lease.identity });
      const follower = new LeaseFollower(lease.identity, clock, {
        won: (held, unsettledFor) => void this.#takeOver(own, held, unsettledFor),
        lost: (why) => this.#standDown(why),
      });
      const options = { only: { namespace: lease.namespace, name: lease.name }, ...LEASE_WATCH };
      const mirror = new Mirror('leases', follower, mirrorContext(surroundings), options);
      this.#lease = { follower, mirror, finder: new LeaderFinder(lease, surroundings) };
    }
  }

  /** The first full lists are in. A standby is ready too. */
  get ready(): boolean {
    return this.#ready && !this.#stopped;
  }

  /** The cluster's ResourceClaims can be read. */
  get countsClaims(): boolean {
    return this.#feeds.countsClaims;
  }

  get leading(): boolean {
    return this.#term?.held ?? false;
  }

  get historyStorage(): HistoryStorage {
    return this.#history?.storage ?? 'off';
  }

  /** The IP address of the replica that leads, if it is another. Rejects with why there is none. */
  async leaderAddress(): Promise<string> {
    if (!this.#lease) throw new Error('there is no other replica');
    return this.#lease.finder.addressOf(this.#lease.follower.holder);
  }

  start(): void {
    this.#listed = this.#warmUp();
    void this.#lease?.mirror.sync();
  }

  /** Saves the history and the records now, if this replica leads. Never rejects. */
  async saveHistory(): Promise<void> {
    await Promise.all([this.#history?.flush(), this.records.flush()]);
  }

  /** Starts no write from now on, and answers the `/bind` calls that wait. */
  stop(): void {
    this.#stopped = true;
    this.#endTerm();
    this.#feeds.stop();
    this.#lease?.mirror.close();
    this.#clock.stop();
  }

  configure(settings: Settings): void {
    const { metricsInterval } = this.core.settings;
    if (!readsAlike(this.core.settings, settings)) void this.#listed?.then(() => this.#feeds.readAnew());
    this.core.configure(settings);
    void this.#feeds.configure();
    this.#changed();
    if (settings.metricsInterval !== metricsInterval) this.#usage.reschedule();
  }

  admit(spec: PodSpec, dryRun: boolean): AdmissionAnswer {
    const answer = this.core.admit(spec, dryRun);
    this.#changed();
    return answer;
  }

  admitResize(spec: PodSpec, dryRun: boolean): Refusal | undefined {
    const refusal = this.core.admitResize(spec, dryRun);
    this.#changed();
    return refusal;
  }

  /** A Job is held only by a replica that would see it again. */
  holdsJob(job: V1Job): boolean {
    const holds = this.ready && this.#feeds.followsJobs && this.#feeds.jobs.holds(job);
    this.#changed();
    return holds;
  }

  translate(pod: V1Pod): Promise<Translation | undefined> {
    return this.#feeds.adopter.translateNew(pod);
  }

  limitRanges(namespace: string): V1LimitRange[] {
    return this.#feeds.limitRanges.in(namespace);
  }

  /** Undefined while they are not known. */
  resourceQuotas(namespace: string): V1ResourceQuota[] | undefined {
    return this.ready ? this.#feeds.resourceQuotas(namespace) : undefined;
  }

  async #warmUp(): Promise<void> {
    const { clock, log } = this.#surroundings;
    const began = clock.monotonic();
    await this.#feeds.start(this.#lease ? undefined : lastProcessSettled(this.#surroundings));
    // The first placements should see measured use, but a hung metrics server must not hold up the start.
    await Promise.race([this.#usage.poll(), sleep(clock, 1000)]);
    if (!this.#lease) await this.#leadHistory(() => true);
    if (this.#stopped) return;
    this.#ready = true;
    const { nodes, pods } = this.core.summary();
    log.info({ nodes, pods, seconds: Math.round(clock.monotonic() - began) / 1000 }, 'ready');
    void supervise('the audit', () => keepAuditing(this.core, this.#surroundings), this.#surroundings);
    const own = this.#own;
    if (own) void supervise('the version check', () => watchVersionSkew(own, this.#surroundings), this.#surroundings);
    if (!this.#lease) this.#beginTerm(() => true);
  }

  /** Catching up shows all the last leader's writes only once they have settled. */
  async #takeOver(own: ObjectName, held: () => boolean, unsettledFor: number): Promise<void> {
    const { log } = this.#surroundings;
    log.info({ waitSeconds: unsettledFor / 1000 }, "this host's kube-scheduler holds the Lease; taking over");
    await Promise.all([this.#listed, sleep(this.#clock, unsettledFor)]);
    if (held()) await this.#feeds.catchUp(own);
    if (held()) await this.#leadHistory(held);
    if (held()) this.#beginTerm(held);
  }

  async #leadHistory(held: () => boolean): Promise<void> {
    if (!this.#history || this.#stopped) return;
    await Promise.race([this.#history.lead(() => !this.#stopped && held()), sleep(this.#clock, HISTORY_WAIT)]);
  }

  #beginTerm(held: () => boolean): void {
    if (this.#stopped) return;
    this.core.resetUsedSeconds();
    const { pods, jobs, protections } = this.#feeds;
    const parts = { core: this.core, pods, jobs, protections, records: this.records, queue: this.#queue, held };
    this.#term = new Leadership({ ...parts, history: this.#history?.name }, this.#surroundings);
    this.#surroundings.log.info({}, 'leading');
  }

  #standDown(why: string): void {
    this.#surroundings.log.warn({ why }, 'standing by');
    // The core took some of the term's writes as made, and no event will tell it of those that were not.
    if (this.#term) this.#listed = this.#feeds.relistPods();
    this.#endTerm();
  }

  #endTerm(): void {
    this.#term?.end();
    this.#term = undefined;
  }

  #changed(): void {
    if (this.#term) return this.#term.changed();
    for (const effect of this.core.takeEffects()) if (isReport(effect)) publish(effect, this.#surroundings);
  }
}
