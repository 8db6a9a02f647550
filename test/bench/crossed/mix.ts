import { ANY_NODE } from '../../../src/core/values/constraints.js';
import type { NodeSpec } from '../../../src/core/values/node-spec.js';
import type { PodSpec } from '../../../src/core/values/pod-spec.js';
import { randomFraction } from '../../../src/simulator/random.js';
import { avoiding, exclusiveTo, HOST, hostOf, selecting, spreading, ZONE } from '../../core/builders.js';
import { NODES_A_RACK, RACK } from '../core/racks.js';

export const FEATURES = [
  ...(['gangs', 'topology', 'constraints', 'limits', 'time-limits', 'estimates', 'reclaim', 'min-run-time'] as const),
  ...(['fair', 'pools', 'held-jobs', 'churn', 'lost-zone'] as const),
];
export type Feature = (typeof FEATURES)[number];

export const NODES = 1000;
export const PODS_A_JOB = 4;
export const QUIET = 'quiet';
const ZONES = 5;
const POOL = 'example.com/pool';
const [GIB, HOUR] = [2 ** 30, 3_600_000];

/** What one seed draws: the features that are on, the sizes, and from those the config, the nodes and the jobs. */
export class Mix {
  readonly seed: number;
  readonly features: readonly Feature[];
  readonly leaves: number;
  /** How many jobs wait. */
  readonly backlog: number;
  /** How many sizes of pod there are. */
  readonly sizes: number;
  readonly #groups: number;
  /** Jobs go to this many of the leaves. At ten times the queues the same jobs are spread over more of them. */
  readonly #busy: number;

  /** `only` replaces the draw of features. */
  constructor(seed: number, times: { backlog: number; queues: number }, only?: readonly Feature[]) {
    this.seed = seed;
    this.features = only ?? FEATURES.filter((name) => randomFraction(seed, name) < 0.5);
    this.leaves = this.#pick('leaves', [20, 50, 100]) * times.queues;
    this.backlog = this.#pick('backlog', [100, 200, 500]) * times.backlog;
    this.sizes = this.#pick('sizes', [4, 32, 1000]);
    this.#groups = this.#pick('groups', [1, 5, 10]);
    this.#busy = this.leaves / this.#pick('busy', [2, 10]);
  }

  has(feature: Feature): boolean {
    return this.features.includes(feature);
  }

  get config(): string {
    const policy = this.has('fair') ? 'fair' : 'capacity';
    const limits = this.has('limits') && { max: '60%', minUserLimitPercent: 25 };
    const leaves = [...Array(this.leaves).keys()];
    const groups = [...Array(this.#groups).keys()].map((group) => ({
      name: `g${group}`,
      policy,
      ...(this.has('min-run-time') && { minRunTime: '2h' }),
      queues: leaves.filter((leaf) => leaf % this.#groups === group).map((leaf) => ({ name: `q${leaf}`, ...limits })),
    }));
    return JSON.stringify({
      apiVersion: 'bobbin.io/v1',
      policy,
      reclaim: { enabled: this.has('reclaim') },
      topology: { levels: [ZONE, RACK] },
      ...(this.has('pools') && { partitionLabel: POOL }),
      queues: [...groups, { name: QUIET }],
    });
  }

  /** Jobs ask for 4 to 8 CPUs a pod, so a full node still has half a CPU for the quiet queue and for unmanaged pods. */
  node(index: number): NodeSpec {
    const rack = Math.floor(index / NODES_A_RACK);
    const labels = { [RACK]: `rack-${rack}`, [ZONE]: `zone-${rack % ZONES}`, [POOL]: `pool-${rack % 3}` };
    return hostOf(`node-${index}`, { cpu: 32_500, memory: 256 * GIB }, labels);
  }

  /** The pods of a job that runs from the start. Half of the busy leaves have all of these, so the rest are owed room. */
  holder(index: number): Partial<PodSpec> & Pick<PodSpec, 'size'> {
    const size = { cpu: 8000, memory: 16 * GIB };
    return { ...this.#common(`holder-${index}`, index % Math.ceil(this.#busy / 2)), size };
  }

  /** The pods of a job that is submitted. */
  job(number: number): Partial<PodSpec> & Pick<PodSpec, 'size'> {
    const app = `job-${number}`;
    const draw = (what: string, choices: number) => this.#draw(`${app} ${what}`, choices);
    const size = draw('size', this.sizes);
    const rules = [avoiding(app, HOST), spreading(app, ZONE), exclusiveTo(app, RACK)];
    const rule = this.has('constraints') ? draw('rule', 10) : Infinity;
    const level = draw('level', 4) === 0 ? { topologyRequired: RACK } : { topologyPreferred: RACK };
    return {
      ...this.#common(app, draw('leaf', this.#busy)),
      size: { cpu: 4000 * (1 + (size % 2)), memory: 8 * GIB + size * 2 ** 24 },
      ...((this.has('topology') || (this.has('gangs') && draw('gang', 2) === 0)) && { gangSize: PODS_A_JOB }),
      ...(this.has('topology') && level),
      labels: rules[rule] === rules[2] ? { job: app, exclusive: app } : { job: app },
      relations: rules[rule],
      constraints: rule === rules.length ? IN_ZONE[draw('zone', ZONES)] : ANY_NODE,
    };
  }

  #common(app: string, leaf: number): Partial<PodSpec> {
    const hasLimit = this.has('time-limits') && this.#draw(`${app} timed`, 4) > 0;
    return {
      app,
      queue: `root.g${leaf % this.#groups}.q${leaf}`,
      user: `ns/user-${this.#draw(`${app} user`, 3)}`,
      ...(hasLimit && { timeLimit: HOUR * (1 + this.#draw(`${app} limit`, 8)) }),
    };
  }

  #draw(what: string, choices: number): number {
    return Math.floor(randomFraction(this.seed, what) * choices);
  }

  #pick(what: string, values: readonly number[]): number {
    return values[this.#draw(what, values.length)];
  }
}

const IN_ZONE = Array.from({ length: ZONES }, (_, zone) => selecting(ZONE, `zone-${zone}`));
