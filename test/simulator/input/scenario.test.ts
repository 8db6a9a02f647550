import { describe, expect, it } from 'vitest';
import { parseScenario } from '../../../src/simulator/input/scenario.js';

const parse = (jobs: string, seed?: number) =>
  parseScenario(`nodes: [{ name: n, count: 2, resources: { cpu: 8 } }]\njobs:\n${jobs}`, 's.yaml', {
    seed,
    usage: { cpu: 50, memory: 50 },
  });
const job = (keys: string, name = 'j') => `  - { name: ${name}, resources: { cpu: 500m }, ${keys} }\n`;
const random = job('count: 2000, every: { mean: 10s }, duration: { min: 1m, max: 2m }');

describe('a scenario', () => {
  it('makes a pod for each member of each job', () => {
    const { nodes, tasks } = parse(
      job('count: 2, pods: 2, gang: true, start: 1m, every: 30d, duration: 5m, usage: 20'),
    );
    expect(nodes.map(({ name, allocatable }) => [name, allocatable])[1]).toEqual(['n-1', { cpu: 8000, pods: 110 }]);
    expect(tasks.map(({ arrival }) => arrival / 60_000)).toEqual([1, 1, 43_201, 43_201]);
    expect(tasks[3]).toMatchObject({
      pod: { name: 'j-1-1', app: 'j-1', gangSize: 2, size: { cpu: 500, pods: 1 } },
      duration: 300_000,
      usage: { cpu: 20, memory: 20 },
    });
  });

  it('draws times from the stated distributions', () => {
    const { tasks } = parse(random);
    expect(tasks.at(-1).arrival / 1999 / 10_000).toBeCloseTo(1, 1);
    const durations = tasks.map(({ duration }) => duration);
    expect(Math.min(...durations) / 60_000).toBeCloseTo(1, 1);
    expect(Math.max(...durations) / 60_000).toBeCloseTo(2, 1);
  });

  it('draws the same for a seed, whatever other jobs there are', () => {
    const times = (jobs, seed) =>
      parse(jobs, seed)
        .tasks.slice(-50)
        .map(({ arrival }) => arrival);
    expect(times(job('duration: { mean: 1m }', 'other') + random, 7)).toEqual(times(random, 7));
    expect(times(random, 8)).not.toEqual(times(random, 7));
  });

  it('gives a job terms that count its own submission, or every pod of a job', () => {
    const terms = 'affinity: [{ topologyKey: zone }], antiAffinity: [{ topologyKey: rack, job: db }]';
    const { tasks } = parse(
      job('duration: 1m, namespace: data, spread: [{ topologyKey: zone, job: db, maxSkew: 2 }]', 'db') +
        job(`duration: 1m, count: 2, hostPorts: [80], ${terms}`) +
        job('duration: 1m', 'plain'),
    );
    const [db, , second, plain] = tasks.map(({ pod }) => pod);
    const peers = (key, value, namespace) => ({
      labels: [{ key, operator: 'In', values: [value] }],
      namespaces: [namespace],
    });
    expect([db.labels, second.labels, plain.labels, plain.relations]).toEqual([
      { job: 'db' },
      { app: 'j-1' },
      undefined,
      undefined,
    ]);
    expect(db.relations.spread).toMatchObject([{ peers: peers('job', 'db', 'data'), maxSkew: 2, minDomains: 1 }]);
    expect(second.relations).toMatchObject({
      ports: [{ port: 80 }],
      affinity: [{ topologyKey: 'zone', peers: peers('app', 'j-1', 'default') }],
      antiAffinity: [{ topologyKey: 'rack', peers: peers('job', 'db', 'data') }],
    });
  });

  it.each([
    [job('duration: 1m, affinity: [{ topologyKey: zone, job: db }]'), /^s.yaml:3:\d+: .*no job is named "db"/],
    [
      job('duration: 1m, spread: [{ topologyKey: zone, job: db }]') + job('duration: 1m, namespace: data', 'db'),
      /"db" is in another/,
    ],
    [job('duration: 1m, hostPorts: [70000]'), /from 1 to 65535/],
    [job('duration: 60'), /^s.yaml:3:\d+: duration: 60 is ambiguous without a unit/],
    [job('duraton: 1m'), /unknown key "duraton"; did you mean "duration"/],
    [job('duration: { min: 2m, max: 1m }'), /min is more than max/],
    [job('duration: { min: 2m }'), /give min and max/],
    [job('duration: 1m') + job('duration: 1m'), /^s.yaml:4:\d+: two jobs are named "j"/],
    [job('duration: 1m, count: 500000, pods: 500000'), /more than 500,000 pods/],
    ['  - { name: j, duration: 1m, resources: { memory: 512 } }', /is only 512 bytes; give a unit/],
  ])('names the cause and the line of %j', (jobs, message) => {
    expect(() => parse(jobs)).toThrow(message);
  });
});
