import { CLASS, GANG_SIZE, TOPOLOGY_REQUIRED } from '../kube/names.js';
import { nodeManifest } from './cluster/manifests.js';
import type { Node, Strings } from './cluster/objects.js';

/** Pods keep off its rack from half a minute before, so this leaves the first minute to the other features. */
const WINDOW_AFTER = 90_000;

/**
 * The config file of a demo that starts `now`. Its delays are far shorter than the defaults, so that there is
 * something to see at once. Eight nodes allow one reservation, which the queues of small pods leave to the rollup.
 * The budget lasts some minutes.
 */
export function sampleConfig(now: number): string {
  return `
apiVersion: bobbin.io/v1
metricsInterval: 1s
reservations: { after: 500ms }
reclaim: { enabled: true, grace: 1s }
opportunistic: { warmUp: 1s }
topology: { levels: [example.com/rack] }
windows:
  - name: firmware
    nodeSelector: { example.com/rack: rack-2 }
    start: ${new Date(now + WINDOW_AFTER).toISOString()}
    duration: 15s
    every: 3m
    drain: 20s
queues:
  - name: prod
    capacity: 50%
    queues:
      - { name: web, capacity: 50% }
      - { name: etl, capacity: 50%, reservations: false }
  - name: research
    capacity: 50%
    queues:
      - { name: training, capacity: 62.5% }
      - { name: reports, capacity: 12.5% }
      - { name: adhoc, capacity: 25%, max: { cpu: 16 }, reservations: false, budget: { hours: { cpu: 1 } } }
`;
}

export const SAMPLE_NODES: readonly Node[] = Array.from({ length: 8 }, (_, index) =>
  nodeManifest(
    `node-${index + 1}`,
    { cpu: '8', memory: '32Gi' },
    { 'topology.kubernetes.io/zone': `zone-${index % 2}`, 'example.com/rack': `rack-${1 + (index % 2)}` },
  ),
);

/** A job that is submitted again and again. Times are seconds; each pod has 2Gi of memory for each CPU. */
export interface SampleJob {
  readonly name: string;
  readonly queue: string;
  readonly shows: string;
  readonly first: number;
  readonly every: number;
  readonly pods: number;
  readonly cpu: number;
  /** The least and the most that a pod runs. */
  readonly runs: readonly [number, number];
  /** The fraction of its requests that a pod really uses. */
  readonly busy: number;
  readonly annotations?: Strings;
}

export const SAMPLE_JOBS: readonly SampleJob[] = [
  // More than its queue's max allows at once.
  {
    name: 'notebook',
    queue: 'adhoc',
    shows: 'a limit, a budget',
    first: 0,
    every: 31,
    pods: 20,
    cpu: 1,
    runs: [9, 16],
    busy: 0.2,
  },
  // Takes all that is left of the cluster.
  {
    name: 'ingest',
    queue: 'etl',
    shows: 'borrowing',
    first: 0.5,
    every: 23,
    pods: 36,
    cpu: 2,
    runs: [7, 17],
    busy: 0.4,
  },
  // Needs a whole node, which is more than its queue is guaranteed, so it evicts nobody.
  {
    name: 'rollup',
    queue: 'reports',
    shows: 'a reservation',
    first: 1.5,
    every: 37,
    pods: 1,
    cpu: 8,
    runs: [10, 10],
    busy: 0.7,
  },
  // Runs in room that is requested but idle.
  {
    name: 'sweep',
    queue: 'training',
    shows: 'opportunistic',
    first: 2,
    every: 19,
    pods: 8,
    cpu: 1,
    runs: [8, 14],
    busy: 0.8,
    annotations: { [CLASS]: 'opportunistic' },
  },
  // These two are within their guarantees, and take borrowed room back.
  {
    name: 'train',
    queue: 'training',
    shows: 'a gang in one rack',
    first: 3.5,
    every: 29,
    pods: 4,
    cpu: 4,
    runs: [12, 12],
    busy: 0.6,
    annotations: { [GANG_SIZE]: '4', [TOPOLOGY_REQUIRED]: 'example.com/rack' },
  },
  { name: 'frontend', queue: 'web', shows: 'reclaim', first: 6, every: 26, pods: 5, cpu: 2, runs: [12, 20], busy: 0.3 },
];
