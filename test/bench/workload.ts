import { randomFraction } from '../../src/simulator/random.js';
import { type App, nodeName, zoneOf } from './objects.js';

export const PODS_AN_APP = 20;
/** Pods that wait and pods that run are numbered apart, as are their applications. */
const RUNNING = 100_000_000;
const RULES = ['anti-affinity', 'spread'] as const;
const MILLICORES = [250, 500, 1000, 1000, 2000, 2000, 3000, 4000, 4000, 8000];

export interface Placed {
  readonly app: App;
  readonly number: number;
  readonly node?: string;
}

/** A cluster's queues and pods, in proportion to its nodes: 5,000 nodes have 1,000 leaves, three levels deep. */
export class Workload {
  readonly nodes: number;
  readonly leaves: number;
  /** 20 a node, which ask for about 60% of the cluster. */
  readonly backlog: number;
  readonly #hasRules: boolean;

  /** `hasRules`: one waiting application in 10 has anti-affinity, and one in 10 has spread. */
  constructor(nodes: number, hasRules = false) {
    this.#hasRules = hasRules;
    this.nodes = Math.ceil(nodes / 50) * 50;
    this.leaves = this.nodes / 5;
    this.backlog = this.nodes * 20;
  }

  /** Every leaf has an equal guarantee, a max and a user limit. Reservations and reclaim are on. */
  get config(): string {
    const [teams, ten] = [this.leaves / 10, [...Array(10).keys()]];
    const leaf = (index: number) => ({ name: `q${index}`, max: '50%', minUserLimitPercent: 25 });
    const team = (index: number) => ({
      name: `t${index}`,
      policy: index % 2 ? 'fair' : 'capacity',
      queues: ten.map(leaf),
    });
    const queues = ten.slice(0, teams).map((group) => ({
      name: `g${group}`,
      queues: [...Array(teams).keys()].filter((index) => index % 10 === group).map(team),
    }));
    return JSON.stringify({ apiVersion: 'bobbin.io/v1', reclaim: { enabled: true }, queues });
  }

  /** One of 32 sizes. One application in 40 needs a GPU a pod, and one in 10 names a zone. */
  app(number: number): App {
    const draw = (what: string, choices: number) => Math.floor(randomFraction(number, what) * choices);
    const millicores = MILLICORES[draw('cpu', MILLICORES.length)];
    return {
      number,
      queue: this.#leaf(number),
      millicores,
      mebibytes: millicores * (1 + draw('memory', 4)),
      gpus: draw('gpu', 40) === 0 ? 1 : undefined,
      zone: draw('zone', 10) === 0 ? zoneOf(number) : undefined,
      rule: this.#hasRules ? RULES[draw('rule', 10)] : undefined,
    };
  }

  waiting(number: number): Placed {
    return { app: this.app(Math.floor(number / PODS_AN_APP)), number };
  }

  /**
   * Each run of `nodes × aNode` numbers fills the cluster, leaving each node too little for any waiting pod and each
   * leaf a little under its guarantee. So nothing can be placed, and nothing reclaimed.
   */
  filler(index: number, aNode: number): Placed {
    const slot = Math.floor(index / aNode);
    const node = slot % this.nodes;
    const app = { number: RUNNING + slot, queue: this.#leaf(node), mebibytes: 1024 + 256 * (slot % 16) };
    return { app: { ...app, millicores: Math.floor(95_900 / aNode) }, number: RUNNING + index, node: nodeName(node) };
  }

  /** A running pod that fits beside the fillers, and whose end makes room for nobody. */
  crumb(index: number): Placed {
    const node = (index * 37) % this.nodes;
    const app = { number: 2 * RUNNING + index, queue: this.#leaf(node), millicores: 50, mebibytes: 64 };
    return { app, number: 2 * RUNNING + index, node: nodeName(node) };
  }

  #leaf(number: number): string {
    const team = Math.floor((number % this.leaves) / 10);
    return `root.g${team % 10}.t${team}.q${number % 10}`;
  }
}
