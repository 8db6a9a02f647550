import { mapAmounts } from '../core/values/resources.js';
import { type Clock, sleep } from '../kube/api/clock.js';
import { APP, QUEUE, TIME_LIMIT } from '../kube/names.js';
import type { ApiStore } from './cluster/api-store.js';
import type { Change } from './cluster/collection.js';
import { Kubelet, type Conduct } from './cluster/kubelet.js';
import { podManifest } from './cluster/manifests.js';
import { amountsOf, isFinished, keyOf, type Pod } from './cluster/objects.js';
import type { SampleJob } from './sample.js';

const MEASURE_EVERY = 1000;
const KEEP_FINISHED = 5000;
/** How far a pod's time limit is above its longest run. Pods have limits so that reservations get promised starts. */
const SPARE_SECONDS = 3;
/** The fractional parts of this number's multiples spread evenly over 0 to 1. */
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** Submits the jobs, runs their pods and clears finished ones away, until its clock stops. */
export class Workload {
  readonly #store: ApiStore;
  readonly #clock: Clock;
  readonly #admit: (pod: Pod) => Promise<Pod>;
  readonly #kubelet: Kubelet;
  readonly #conducts = new Map<string, Conduct>();
  readonly #evictions = new Map<string | undefined, number>();
  #submitted = 0;

  /** `admit` is the admission webhook. */
  constructor(store: ApiStore, clock: Clock, admit: (pod: Pod) => Promise<Pod>) {
    this.#store = store;
    this.#clock = clock;
    this.#admit = admit;
    this.#kubelet = new Kubelet(store, clock, (pod) => this.#conductOf(pod));
    store.pods.subscribe((change) => this.#follow(change));
  }

  /** Settles only if a pod cannot be created. */
  run(jobs: readonly SampleJob[]): Promise<never> {
    return Promise.race([this.#measure(), ...jobs.map((job) => this.#repeat(job))]);
  }

  /** How many of the job's pods have been evicted, over all its runs. */
  evictionsOf(job: SampleJob): number {
    return this.#evictions.get(job.name) ?? 0;
  }

  #follow({ type, object }: Change<Pod>): void {
    const { labels, deletionTimestamp } = object.metadata;
    const key = keyOf(object.metadata);
    if (type === 'DELETED') {
      this.#conducts.delete(key);
      // Nothing but an eviction deletes a running pod here.
      if (deletionTimestamp) this.#evictions.set(labels?.job, (this.#evictions.get(labels?.job) ?? 0) + 1);
    } else if (isFinished(object)) this.#clock.after(KEEP_FINISHED, () => this.#store.deletePod(key));
  }

  async #measure(): Promise<never> {
    for (;;) {
      this.#kubelet.measure(MEASURE_EVERY);
      await sleep(this.#clock, MEASURE_EVERY);
    }
  }

  /** A job skips its turn while pods of an earlier run still wait, which bounds the backlog. */
  async #repeat(job: SampleJob): Promise<never> {
    const waits = ({ metadata, spec }: Pod): boolean => metadata.labels?.job === job.name && !spec.nodeName;
    await sleep(this.#clock, job.first * 1000);
    for (let run = 1; ; run++) {
      if (!this.#store.pods.all().some(waits)) await this.#submit(job, `${job.name}-${run}`);
      await sleep(this.#clock, job.every * 1000);
    }
  }

  async #submit(job: SampleJob, app: string): Promise<void> {
    const requests = { cpu: String(job.cpu), memory: `${2 * job.cpu}Gi` };
    const usage = mapAmounts(amountsOf(requests), (amount) => amount * job.busy);
    const [least, most] = job.runs;
    const annotations = {
      [QUEUE]: job.queue,
      [APP]: app,
      [TIME_LIMIT]: `${most + SPARE_SECONDS}s`,
      ...job.annotations,
    };
    for (let index = 0; index < job.pods; index++) {
      const metadata = { name: `${app}-${index}`, namespace: job.queue, labels: { job: job.name }, annotations };
      const pod = await this.#admit(podManifest(metadata, requests, { terminationGracePeriodSeconds: 5 }));
      const runsFor = 1000 * (least + (most - least) * ((++this.#submitted * GOLDEN_RATIO) % 1));
      this.#conducts.set(keyOf(metadata), { startsIn: 100, runsFor, stopsIn: 300, usage });
      this.#store.createPod(pod);
    }
  }

  #conductOf({ metadata }: Pod): Conduct {
    return this.#conducts.get(keyOf(metadata)) ?? { startsIn: 0, runsFor: 0, stopsIn: 0, usage: {} };
  }
}
