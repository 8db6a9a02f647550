import { KubeConfig } from '@kubernetes/client-node';
import { expect, onTestFinished } from 'vitest';
import { parseConfig } from '../../../src/config/load.js';
import { Scheduler } from '../../../src/core/scheduler.js';
import { KubeCluster } from '../../../src/kube/api/kube-cluster.js';
import { systemClock } from '../../../src/runtime/clock.js';
import { Feeds } from '../../../src/runtime/feeds.js';
import { Metrics } from '../../../src/telemetry/metrics.js';

/** The core, fed by watches as in the service until the test ends. It runs no cycle. */
export async function watchingCore(kubeconfig: string) {
  const config = new KubeConfig();
  config.loadFromFile(kubeconfig);
  const { settings } = parseConfig('apiVersion: bobbin.io/v1\nqueues: [{ name: a }]', 'test.yaml');
  const core = new Scheduler(settings, Date.now);
  const [messages, faults]: [string[], unknown[]] = [[], []];
  const note = (_, message) => messages.push(message);
  const log = { debug() {}, info: note, warn: note, error: (fields) => faults.push(fields) };
  const surroundings = { cluster: new KubeCluster(() => config), clock: systemClock, random: Math.random, log };
  const feeds = new Feeds(core, { ...surroundings, metrics: new Metrics() }, () => {});
  onTestFinished(() => {
    feeds.stop();
    expect([...faults, ...core.audit()]).toEqual([]);
  });
  await feeds.start();
  return { core, messages, specOf: (pod) => feeds.pods.specOf(pod) };
}
