import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import express from 'express';
import { ANY_NODE } from '../../../src/core/values/constraints.js';
import type { PodSpec } from '../../../src/core/values/pod-spec.js';
import { Scheduler } from '../../../src/core/scheduler.js';
import { DEFAULT_SETTINGS, type Settings } from '../../../src/core/values/settings.js';

export const GI = 2 ** 30;
export const NOW = Date.parse('2026-03-01T12:00:00Z');

const QUEUES = [
  {
    name: 'eng',
    capacity: { percent: 50 },
    queues: [{ name: 'ml', max: { amounts: { cpu: 4000 } } }, { name: 'etl' }],
  },
  { name: 'engine', capacity: { percent: 50 }, max: { amounts: { cpu: 1000 } } },
];

export function pod(name: string, queue: string, cores: number, more: Partial<PodSpec> = {}): PodSpec {
  const size = { cpu: cores * 1000, memory: GI, pods: 1 };
  return {
    uid: `uid-${name}`,
    namespace: 'team',
    name,
    version: 1,
    createdAt: NOW - 60_000,
    size,
    request: size,
    class: 'guaranteed',
    priority: 0,
    constraints: ANY_NODE,
    schedulerName: 'bobbin',
    queue,
    app: 'train',
    user: 'team/default',
    gated: true,
    ...more,
  };
}

export function boundPod(name: string, queue: string, cores: number, nodeName: string): PodSpec {
  const stamp = { queue, class: 'guaranteed', user: 'team/default', app: 'train' } as const;
  return pod(name, queue, cores, { nodeName, stamp, gated: false, startedAt: NOW - 600_000 });
}

export function node(name: string, labels = {}) {
  return { name, allocatable: { cpu: 8000, memory: 32 * GI, pods: 110 }, labels, taints: [], closed: false };
}

/** The real core. root.eng.ml is at its max of 4 CPUs with three pods waiting, and one pod names no real queue. */
export function busyScheduler(nodes = 2, settings: Partial<Settings> = {}, clock = () => NOW): Scheduler {
  const scheduler = new Scheduler({ ...DEFAULT_SETTINGS, queues: QUEUES, ...settings }, clock);
  for (let index = 1; index <= nodes; index++) scheduler.setNode(node(`node-${index}`));
  scheduler.setPod(boundPod('running', 'root.eng.ml', 4, 'node-1'));
  scheduler.setSamples([{ node: 'node-1', usage: { cpu: 2000, memory: 8 * GI }, from: NOW - 15_000, to: NOW }]);
  for (const index of [3, 1, 2]) {
    scheduler.setPod(pod(`train-${index}`, 'ml', 1.5, { createdAt: NOW - 60_000 + index * 1000 }));
  }
  scheduler.setPod(pod('lost', 'typo', 1, { app: 'stray', createdAt: NOW - 1000 }));
  settle(scheduler);
  return scheduler;
}

/** The busy one, with a Job, an application of two users, an opportunistic pod, and two gangs that lack members. */
export function crowdedScheduler(): Scheduler {
  const scheduler = busyScheduler();
  const run = (name: string, app: string, more: Partial<PodSpec>): void => {
    const spec = { ...boundPod(name, 'root.eng.etl', 1, 'node-2'), app, ...more };
    scheduler.setPod({ ...spec, stamp: { queue: 'root.eng.etl', class: spec.class, user: spec.user, app } });
  };
  const data = { namespace: 'data', user: 'data/default' };
  run('driver', 'spark', data);
  for (const name of ['executor-1', 'executor-2']) run(name, 'spark', { ...data, user: 'data/worker' });
  run('scrap', 'scrap', { ...data, class: 'opportunistic' });
  run('rank-0', 'mpi', { gang: 'a', gangSize: 2 });
  scheduler.setPod(pod('late-0', 'etl', 2, { app: 'mpi', gang: 'b', gangSize: 3 }));
  const owner = { apiVersion: 'batch/v1', kind: 'Job', name: 'train', uid: 'j' };
  for (const name of ['running', 'train-1', 'train-2', 'train-3', 'lost'])
    scheduler.setPod({ ...scheduler.podSpec(`uid-${name}`)!, owner, version: 2 });
  settle(scheduler);
  return scheduler;
}

/** The busy one, with a partition `gpu` where root.eng.ml runs one more pod of `train`, and the application `render`. */
export function pooledScheduler(clock = () => NOW): Scheduler {
  const scheduler = busyScheduler(2, { partitionLabel: 'pool' }, clock);
  scheduler.setNode({ ...node('gpu-1', { pool: 'gpu' }), taints: [{ key: 'gpu', value: '', effect: 'NoSchedule' }] });
  scheduler.setPod(boundPod('on-gpu', 'root.eng.ml', 2, 'gpu-1'));
  const render = boundPod('frame', 'root.eng.ml', 1, 'gpu-1');
  scheduler.setPod({ ...render, app: 'render', stamp: { ...render.stamp!, app: 'render' } });
  settle(scheduler);
  return scheduler;
}

/** Three full nodes, each reserved. Two pods are promised starts, 50 and 110 minutes from NOW. */
export function promisingScheduler(queue = 'batch'): Scheduler {
  let now = NOW;
  const reservations = { ...DEFAULT_SETTINGS.reservations, after: 0, maxNodes: 100 };
  const scheduler = new Scheduler({ ...DEFAULT_SETTINGS, queues: [{ name: queue }], reservations }, () => now);
  const holders = { short: 3_600_000, long: 7_200_000, endless: undefined };
  for (const [index, [name, timeLimit]] of Object.entries(holders).entries()) {
    const spec = boundPod(name, `root.${queue}`, 8, `node-${index + 1}`);
    scheduler.setNode(node(`node-${index + 1}`));
    scheduler.setPod({ ...spec, app: name, stamp: { ...spec.stamp!, app: name }, timeLimit });
  }
  for (const [index, name] of ['soon', 'later', 'unknown'].entries()) {
    scheduler.setPod(pod(name, queue, 8, { app: name, createdAt: NOW - 60_000 + index }));
  }
  for (; now < NOW + 30_000; now += 1000) scheduler.cycle();
  return scheduler;
}

export function settle(scheduler: Scheduler): void {
  for (let cycles = 0; cycles < 1000 && scheduler.cycle() <= NOW; cycles++);
}

/** Serves on a free loopback port. */
export async function listen(...handlers: express.RequestHandler[]) {
  const server = express().use(handlers).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
