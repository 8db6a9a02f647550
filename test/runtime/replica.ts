import { expect, onTestFinished } from 'vitest';
import { parseConfig } from '../../src/config/load.js';
import { Runtime } from '../../src/runtime/runtime.js';
import { Metrics } from '../../src/telemetry/metrics.js';
import { StateGauges } from '../../src/telemetry/state-gauges.js';
import { ProcessClock, VirtualClock } from '../faults/virtual-clock.js';
import { ScriptedCluster } from './scripted-cluster.js';

export const configOf = (queues = '{ name: a, max: { cpu: 4 } }') => `apiVersion: bobbin.io/v1\nqueues: [${queues}]`;
export const settingsOf = (queues?) => parseConfig(configOf(queues), 'test.yaml').settings;

export const node = (name, more = {}, labels = {}) => ({
  metadata: { name, labels },
  status: {
    allocatable: { cpu: '8', memory: '32Gi', pods: '110', ...more },
    conditions: [{ type: 'Ready', status: 'True' }],
  },
});

export const pod = (name, { uid = `uid-${name}`, requests = { cpu: '1' }, queue = 'a', ...spec }: any = {}) => ({
  metadata: {
    namespace: 'ns',
    name,
    uid,
    creationTimestamp: '2030-01-01T00:00:00Z',
    annotations: queue ? { 'bobbin.io/queue': queue } : {},
  },
  spec: {
    schedulerName: queue ? 'bobbin' : 'default-scheduler',
    schedulingGates: queue ? [{ name: 'bobbin.io/turn' }] : undefined,
    containers: [{ name: 'main', resources: { requests } }],
    ...spec,
  },
});

/** The value of the first series with that name and those labels. */
export function valueIn(text, name, labels = {}) {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}="${value}"`);
  const matches = (line) => /^\w+/.exec(line)?.[0] === name && pairs.every((pair) => line.includes(pair));
  const line = text.split('\n').find(matches);
  return line === undefined ? undefined : Number(line.split(' ').at(-1));
}

/** A runtime with the real core, not yet started, on a scripted cluster of one node and under a virtual clock. */
export function replica({ queues = undefined, lease = undefined, history = undefined, records, prepare }: any = {}) {
  const time = new VirtualClock();
  const clock = new ProcessClock(time);
  const cluster = new ScriptedCluster(clock);
  cluster.put('nodes', node('n1'));
  prepare?.(cluster);
  const logs: any[] = [];
  const logAt = (level) => (fields, message) => logs.push({ level, message, ...fields });
  const log = { debug() {}, info: logAt('info'), warn: logAt('warn'), error: logAt('error') };
  const metrics = new Metrics();
  const runtime = new Runtime({
    settings: settingsOf(queues),
    lease,
    history,
    records,
    cluster,
    clock,
    random: () => 0.5,
    log,
    metrics,
  });
  const gauges = new StateGauges(metrics, runtime);
  onTestFinished(() => {
    runtime.stop();
    expect(logs.filter(({ level }) => level === 'error')).toEqual([]);
    expect(runtime.core.audit()).toEqual([]);
  });

  const scrape = async () => (await gauges.scrape()).join('');
  const metric = async (name, labels?) => valueIn(await scrape(), name, labels);
  const filter = (name, offered = ['n1']) => runtime.verbs.filter(cluster.get('pods', name), offered);
  /** Does as kube-scheduler does. `reply` is set when /bind answers: '' for success. */
  const schedule = (name, on = 'n1') => {
    expect(filter(name, [on])).toEqual({ kind: 'nodes', nodes: [on] });
    const call: { reply?: string } = {};
    void runtime.verbs.bind(cluster.get('pods', name).metadata, on).then((error) => (call.reply = error ?? ''));
    return call;
  };
  const allocated = (resource = 'cpu') =>
    metric('bobbin_queue_allocated', { queue: 'root.a', resource, class: 'guaranteed' });
  return { time, clock, cluster, runtime, logs, scrape, metric, filter, schedule, allocated };
}

export async function started(options?) {
  const parts = replica(options);
  parts.runtime.start();
  await parts.time.advance(10);
  return parts;
}
