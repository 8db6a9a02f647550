import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { PodSpec } from '../../src/core/values/pod-spec.js';
import { cpus, nodeOf, type Overrides } from './builders.js';
import { JobController } from './job-controller.js';
import { Rig } from './rig.js';

const [SECOND, MINUTE] = [1000, 60_000];

interface Job {
  count: number;
  /** One of two users, applications or the like. */
  side: number;
}

interface Setting {
  readonly overrides?: Overrides;
  readonly pods?: (job: Job, index: number) => Partial<PodSpec>;
  /** Called once every Job is submitted. */
  readonly then?: Overrides;
}

const leaf = (settings: object): Overrides => ({ queues: [{ name: 'q', ...settings }] });
const byUser = ({ side }: Job) => ({ user: `ns/user-${side}` });
const byApp = ({ side }: Job) => ({ app: `app-${side}` });
const ON_DEMAND = { namespace: '*', queue: 'root.teams', perNamespace: { limit: 5, idleAfter: MINUTE, template: {} } };

const SETTINGS: Record<string, Setting> = {
  'the policy fair': { overrides: leaf({ policy: 'fair' }), pods: byApp },
  'the policy shortest': {
    overrides: leaf({ policy: 'shortest' }),
    pods: ({ side }) => ({ timeLimit: (60 - 30 * side) * MINUTE }),
  },
  'a user limit': { overrides: leaf({ maxPerUser: cpus(2) }), pods: byUser },
  'an application limit': { overrides: leaf({ maxPerApp: cpus(2) }), pods: byApp },
  maxRunningApps: { overrides: leaf({ maxRunningApps: 1 }) },
  'several Jobs in one application': { pods: byApp },
  'two Jobs in each gang': { pods: (_, index) => ({ app: `app-${index >> 1}`, gangSize: 2 }) },
  'the opportunistic class': {
    overrides: leaf({ opportunisticMax: cpus(2) }),
    pods: ({ side }) => ({ class: side ? 'opportunistic' : 'guaranteed' }),
  },
  partitions: { overrides: { partitionLabel: 'pool', ...leaf({ partitionOrder: ['b', 'a'] }) } },
  'leaves made on demand': {
    overrides: { queues: [{ name: 'q' }, { name: 'teams' }], placement: [ON_DEMAND] },
    pods: ({ side }) => ({ namespace: `team-${side}`, queue: undefined }),
  },
  'a queue that is stopped': { then: leaf({ state: 'stopped' }) },
};

/** Submits the Jobs to a full cluster, and gives the Job of each pod that runs, in each round. */
function roundsOf({ overrides, pods, then }: Setting, list: Job[], hold: boolean) {
  const common = { autoscaler: { podsPerQueue: 0 }, jobs: { hold, podsAhead: 2 }, ...overrides };
  const nodes = ['a', 'b'].map((pool) => nodeOf(pool, { cpu: 2000, memory: 1e9 }, { labels: { pool } }));
  const rig = new Rig(common, nodes);
  const jobs = new JobController(rig);
  rig.running('old-a', 2, 'a').running('old-b', 2, 'b');
  list.forEach((job, index) => jobs.submit(`j${index}`, job.count, 1, pods?.(job, index)).run(250));
  const held = jobs.held().length;
  if (then) rig.configure({ ...common, ...then });
  const rounds: string[][] = [];
  while (rig.bound().length > 0) {
    rig.remove(...rig.bound());
    for (let step = 0; step < 4; step++) {
      rig.sample('a', 0).sample('b', 0);
      jobs.run(2 * SECOND, SECOND);
    }
    rounds.push(
      rig
        .bound()
        .map((name) => name.split('-')[0])
        .sort(),
    );
  }
  return { rounds, held };
}

describe('held Jobs start as their pods would', () => {
  it.each(Object.entries(SETTINGS))('with %s', (_, setting) => {
    const job = fc.record({ count: fc.integer({ min: 1, max: 3 }), side: fc.nat(1) });
    let held = 0;
    fc.assert(
      fc.property(fc.array(job, { minLength: 4, maxLength: 8 }), (list) => {
        const holding = roundsOf(setting, list, true);
        held += holding.held;
        expect(holding.rounds).toEqual(roundsOf(setting, list, false).rounds);
      }),
      { seed: 1, numRuns: 6 },
    );
    expect(held).toBeGreaterThan(10);
  });
});
