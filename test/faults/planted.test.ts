import { setImmediate } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import type { Settings } from '../../src/core/values/settings.js';
import { merged } from '../../src/demo/cluster/patch.js';
import { ApiError } from '../../src/kube/api/api-error.js';
import type { Cluster } from '../../src/kube/api/cluster.js';
import { CHARGED_QUEUE, TOPOLOGY_REQUIRED, WOKEN } from '../../src/kube/names.js';
import { type Job, type Plan, FAULTS_END } from './plan.js';
import { describeFailure, planOf, runSeed } from './run.js';
import type { Tamper } from './world.js';

/** Replaces some methods of the runtime's API client. */
const withClient =
  (replace: (real: Cluster) => Partial<Cluster>): Tamper =>
  ({ cluster }) => {
    const replaced = replace(cluster);
    return { cluster: new Proxy(cluster, { get: (real, name) => replaced[name] ?? real[name].bind(real) }) };
  };

const deafToDeletions = withClient((real) => ({
  watch: (resource, query, { event, end }) =>
    real.watch(resource, query, { end, event: (each) => void (each.type === 'DELETED' || event(each)) }),
}));

const doubtTakenForRefusal = withClient((real) => ({
  bind: (...args) =>
    real.bind(...args).catch((error: ApiError) => {
      throw error.inDoubt ? new ApiError(403, error.message) : error;
    }),
}));

const firstPageOnly = withClient((real) => ({
  list: async (resource, query) => {
    const page = await real.list(resource, query);
    return resource === 'pods' ? { ...page, next: undefined } : page;
  },
}));

const wakesNobody = withClient((real) => ({
  annotate: async (pod, annotations) => (WOKEN in annotations ? undefined : real.annotate(pod, annotations)),
}));

const gateNeverLifted = withClient(() => ({ removeGate: () => new Promise(() => {}) }));

/** Shows the runtime each pod as `read` gives it, or not at all. */
const misreading = (read: (pod: any) => object | undefined) =>
  withClient((real) => ({
    list: async (resource, query) => {
      const page: any = await real.list(resource, query);
      return resource === 'pods' ? { ...page, items: page.items.flatMap((pod) => read(pod) ?? []) } : page;
    },
    watch: (resource, query, { event, end }) =>
      real.watch(resource, query, {
        end,
        event: (each: any) => {
          const object = resource === 'pods' ? read(each.object) : each.object;
          if (object) event({ ...each, object });
        },
      }),
  }));

const blindToGatedPods = misreading((pod) => (pod.spec.schedulingGates?.length ? undefined : pod));

/** A queue that reclaims is then owed as much as before, and takes it from the pods that it has just started. */
const stampsMisread = misreading((pod) =>
  pod.metadata.annotations?.[CHARGED_QUEUE]
    ? merged(pod, { metadata: { annotations: { [CHARGED_QUEUE]: 'root.c' } } })
    : pod,
);

/** Bobbin then takes each for a cause that it cannot see, and learns of it only once the victims have gone. */
const blindToRules = misreading((pod) => ({
  ...pod,
  spec: { ...pod.spec, affinity: undefined, topologySpreadConstraints: undefined },
}));

const blindToDomains = misreading((pod) => merged(pod, { metadata: { annotations: { [TOPOLOGY_REQUIRED]: null } } }));

/** Pods are then backfilled that will not have ended in time. */
const limitsUnderrated = misreading((pod) =>
  pod.spec.activeDeadlineSeconds && !pod.spec.nodeName ? merged(pod, { spec: { activeDeadlineSeconds: 1 } }) : pod,
);

const tuned =
  (change: (settings: Settings) => Partial<Settings>): Tamper =>
  ({ settings }) => ({ settings: { ...settings, ...change(settings) } });

const endlessGangTimeout = tuned(({ gangs }) => ({ gangs: { ...gangs, timeout: 3_600_000 } }));
const reclaimIgnored = () => tuned(({ reclaim }) => ({ reclaim: { ...reclaim, enabled: false } }));
const [brokenGangsKept, deadlocksKept] = [reclaimIgnored(), reclaimIgnored()];

const timedByWallClock: Tamper = ({ clock }) => ({
  clock: { now: () => clock.now(), monotonic: () => clock.now(), after: (...args) => clock.after(...args) },
});

const withJob = (test: (job: Job) => unknown) => (plan: Plan) => plan.jobs.some(test);

/** By the fault: what a seed needs to be worth running. */
const NEEDS = new Map<Tamper, (plan: Plan) => unknown>([
  [doubtTakenForRefusal, ({ faultRate }) => faultRate > 0.1],
  [firstPageOnly, ({ offers }) => offers === 'careless'],
  [
    blindToRules,
    (plan) => plan.variants?.includes('contention') && plan.jobs.some(({ rule, at }) => rule && at > FAULTS_END),
  ],
  [blindToDomains, withJob(({ domain }) => domain)],
  [endlessGangTimeout, withJob(({ losesAt }) => losesAt?.length)],
  [brokenGangsKept, withJob(({ losesAt }) => losesAt?.length)],
  [deadlocksKept, withJob(({ drives }) => drives)],
  [limitsUnderrated, withJob(({ deadline }) => deadline)],
]);

/** Where to begin for the faults that few seeds show. If a change moves one, the search goes on from there. */
const FIRST_SEEDS = new Map<Tamper, number>([
  [doubtTakenForRefusal, 284],
  [firstPageOnly, 176],
  [stampsMisread, 70],
  [brokenGangsKept, 287],
  [timedByWallClock, 122],
]);

describe('the fault simulation finds a planted fault', () => {
  it.each([
    ['a watch that drops deletions', deafToDeletions, /allocated as .*; a recount gives/],
    ['a bind of unknown outcome taken as refused', doubtTakenForRefusal, /took queue \S+ past its max/],
    ['a list that ends after its first page', firstPageOnly, /took node \S+ past its allocatable/],
    ['a wake-up that is never written', wakesNobody, /could be placed and is not/],
    ['a release that never ends', gateNeverLifted, /charges .*, which does not run/],
    ['gated pods that are not read', blindToGatedPods, /does not track the gated/],
    ['stamps read as those of another queue', stampsMisread, /evicted \d+ times for/],
    ['affinity and spread that are not read', blindToRules, /evicted in vain/],
    ['a required domain that is not read', blindToDomains, /split across/],
    ['a timeout for gangs that never comes', endlessGangTimeout, /below its minimum and is not reported/],
    ['broken gangs that are left to run', brokenGangsKept, /below its minimum and is not evicted/],
    ['drivers that are left to block each other', deadlocksKept, /drivers leave no room/],
    ['limits of waiting pods read as shorter', limitsUnderrated, /after the time that it was promised/],
    ['durations timed by the wall clock', timedByWallClock, /0 replicas lead|neither evicted nor spared/],
  ])('%s', { timeout: 300_000 }, async (_, tamper, finding) => {
    let report = '';
    let seed = (FIRST_SEEDS.get(tamper) ?? 1) - 1;
    for (let runs = 0; !finding.test(report) && runs < 300;) {
      seed++;
      if (NEEDS.has(tamper) && !NEEDS.get(tamper)!(planOf(seed))) continue;
      runs++;
      report = describeFailure(await runSeed(seed, { tamper }));
      await setImmediate();
    }
    expect(report).toMatch(finding);
    expect(report).toContain(`--replay ${seed}`);
    expect((await runSeed(seed)).violations, 'the same seed without the fault').toEqual([]);
  });
});
