import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/config/load.js';
import { ApiStore } from '../../src/demo/cluster/api-store.js';
import { KubeScheduler } from '../../src/demo/cluster/kube-scheduler.js';
import { holdsRoom } from '../../src/demo/cluster/objects.js';
import { SAMPLE_JOBS, SAMPLE_NODES, sampleConfig } from '../../src/demo/sample.js';
import { Workload } from '../../src/demo/workload.js';
import { BobbinProcess } from '../faults/bobbin-process.js';
import { Dice } from '../faults/dice.js';
import { VirtualClock } from '../faults/virtual-clock.js';
import { Environment } from '../faults/environment.js';

/** The demo without HTTP, under a virtual clock. */
async function startSample() {
  const clock = new VirtualClock();
  const store = new ApiStore(clock);
  for (const node of SAMPLE_NODES) store.nodes.put(node);
  const { settings } = parseConfig(sampleConfig(clock.now()), 'sample');
  const errors: string[] = [];
  const env = new Environment(clock, new Dice(1, 'sample'), 0);
  const world: any = {
    plan: { replicas: 1 },
    store,
    env,
    settings,
    listeners: [],
    violated: (message) => errors.push(message),
  };
  const bobbin = new BobbinProcess(world, 'demo');
  while (!bobbin.runtime.leading) await clock.advance(100);
  new KubeScheduler(store, clock, bobbin.extenderFor(clock), settings.schedulerName);
  const workload = new Workload(store, clock, async (pod) => bobbin.admit(pod));
  void workload.run(SAMPLE_JOBS);
  return { clock, store, workload, errors, core: bobbin.runtime.core };
}

describe("the demo's sample", () => {
  it('has a config with no warnings', () => {
    expect(parseConfig(sampleConfig(Date.now()), 'sample').warnings).toEqual([]);
  });

  it('shows every feature within ten seconds', async () => {
    const { clock, store, workload, core, errors } = await startSample();
    const seen = new Set<string>();
    const running = (job) => store.pods.all().filter((pod) => pod.metadata.labels?.job === job && holdsRoom(pod));
    const rackOf = ({ spec }) =>
      SAMPLE_NODES.find(({ metadata }) => metadata.name === spec.nodeName)!.metadata.labels!['example.com/rack'];
    for (let step = 0; step < 20; step++) {
      await clock.advance(500);
      const queue = (name) => core.queues().find(({ path }) => path.endsWith(name))!;
      const signs = {
        full: queue('root').allocated.cpu === 64_000,
        borrowing: queue('etl').allocated.cpu > queue('etl').guaranteed.cpu,
        limit: [...core.waitGroups()].some(({ queue, reason }) => queue.endsWith('adhoc') && reason === 'queue-max'),
        reservation: queue('reports').reserved.cpu === 8000,
        promise: [...core.waiting()].some(({ uid }) => core.brief(uid)?.startsBy !== undefined),
        opportunistic: queue('root').opportunistic.cpu > 0,
        gang: running('train').length === 4 && new Set(running('train').map(rackOf)).size === 1,
        budget: queue('adhoc').budget!.used.cpu > 0,
        reclaim: running('frontend').length > 0 && SAMPLE_JOBS.some((job) => workload.evictionsOf(job) > 0),
      };
      for (const [sign, shown] of Object.entries(signs)) if (shown) seen.add(sign);
    }
    expect([...seen].sort()).toEqual([
      'borrowing',
      'budget',
      'full',
      'gang',
      'limit',
      'opportunistic',
      'promise',
      'reclaim',
      'reservation',
    ]);
    expect(errors).toEqual([]);
  });

  it('keeps every job starting, with a bounded number of pods, and empties a rack for its window', async () => {
    const { clock, store, core, errors } = await startSample();
    const started = new Set<string | undefined>();
    let mostPods = 0;
    store.pods.subscribe(({ object }) => {
      mostPods = Math.max(mostPods, store.pods.size);
      if (object.status.phase === 'Running') started.add(object.metadata.labels?.job);
    });
    for (let period = 0; period < 5; period++) {
      started.clear();
      await clock.advance(95_000);
      const busy = core.nodes().filter(({ requested }) => requested.cpu > 0);
      expect([...new Set(busy.map(({ domains }) => domains![0].name))]).toEqual(['rack-1']);
      await clock.advance(85_000);
      expect([...started].sort()).toEqual(SAMPLE_JOBS.map(({ name }) => name).sort());
    }
    expect(core.queues().find(({ budget }) => budget)!.budget!.state).toBe('spent');
    expect(mostPods).toBeLessThan(200);
    expect(store.events.size).toBeLessThanOrEqual(500);
    expect([...errors, ...core.audit()]).toEqual([]);
  });
});
