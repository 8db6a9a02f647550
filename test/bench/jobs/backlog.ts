import { setTimeout as sleep } from 'node:timers/promises';
import { type Cluster, until } from '../../e2e/harness/index.js';
import { job } from '../../e2e/scheduling/workloads.js';
import { checkBooks } from '../cluster/soundness.js';
import { cpuTime } from '../process-use.js';
import type { Run } from '../run.js';
import { install, JobPods, MAX, onNewCluster } from './sweep.js';

const GANG = 16;
const RUNNING = MAX / GANG;
const OTHER_PODS = 4;
/** As on managed clusters. kube-controller-manager's own default is 20. */
const CONTROLLER_QPS = 100;
/** More than the gangs whose pods exist at first, so that Jobs that were held are among them. */
const HAND_OFFS = 24;
/** The Job controller is taken to be done once it has made no pod for this long. */
const QUIET = 3000;
const PATIENCE = { timeout: 600_000, interval: 20 };

/** One Job more than can run. */
export const FEWEST_JOBS = RUNNING + 1;

export interface Backlog {
  readonly pods: number;
  /** Seconds. The CPU time is from the first Job's creation until no more pods are made. */
  readonly otherQueue: number;
  readonly apiServerCpu: number;
  /** Milliseconds. */
  readonly handOffs: number[];
}

/** Submits gangs of 16 to a queue at its max, and right after them one small Job to another queue. */
export function backlog(run: Run, hold: boolean): Promise<Backlog> {
  return onNewCluster(run, CONTROLLER_QPS, async (cluster) => {
    const bobbin = await install(cluster, run, hold);
    await cluster.runKubelet();
    const pods = run.own(await JobPods.watch(cluster));
    const gang = (_, index) => job(`sweep-${index}`, GANG, { queue: 'sweep', gangSize: GANG });
    const cpuBefore = cpuTime(cluster.plane.apiServer.pid);
    await cluster.createAtOnce(Array.from({ length: run.options.jobs }, gang));
    const submitted = performance.now();
    await cluster.create(job('other', OTHER_PODS, { queue: 'other' }));
    const isBound = () => pods.bound.get('other')?.pods.length === OTHER_PODS;
    await until("the other queue's Job to be bound", isBound, PATIENCE);
    const otherQueue = (pods.bound.get('other')!.at - submitted) / 1000;
    const isQuiet = () => gangsOf(pods).length === RUNNING && performance.now() - pods.lastCreation > QUIET;
    await until('the Job controller to be done', isQuiet, PATIENCE);
    const [count, apiServerCpu] = [pods.count, (cpuTime(cluster.plane.apiServer.pid) - cpuBefore) / 1000];
    const handOffs = await handOffsOf(cluster, pods, Math.min(HAND_OFFS, run.options.jobs - RUNNING));
    await checkBooks(bobbin, MAX + OTHER_PODS);
    pods.checkMax();
    pods.stop();
    await bobbin.replica.stop();
    return { pods: count, otherQueue, apiServerCpu, handOffs };
  });
}

function gangsOf({ bound }: JobPods) {
  return [...bound.values()].filter(({ pods }) => pods.length === GANG);
}

/** Ends one gang a second. Each time is from the first write that ends a member to the next gang's last binding. */
async function handOffsOf(cluster: Cluster, pods: JobPods, count: number): Promise<number[]> {
  const times: number[] = [];
  for (let ended = 0; ended < count; ended++) {
    const began = performance.now();
    await Promise.all(gangsOf(pods)[ended].pods.map((each) => cluster.finish(each)));
    const next = await until('the next gang to be bound', () => gangsOf(pods)[RUNNING + ended], PATIENCE);
    times.push(next.at - began);
    await sleep(Math.max(0, began + 1000 - performance.now()));
  }
  return times;
}
