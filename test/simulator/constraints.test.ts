import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { nodes, run } from './scenarios.js';

const job = { name: 'j', pods: 4, duration: '10m', resources: { cpu: 1 } };
const topologyKey = 'kubernetes.io/hostname';

describe('a simulated job', () => {
  it.each([
    [{}, 0],
    [{ antiAffinity: [{ topologyKey }] }, 600],
    [{ hostPorts: [80] }, 600],
    [{ spread: [{ topologyKey, minDomains: 3 }] }, 600],
    [{ affinity: [{ topologyKey }] }, 600],
  ])('of four pods with %j, on two nodes of two CPUs, waits %i s', (constraint, max) => {
    const result = run({ nodes: nodes(2, 2), jobs: [{ ...job, ...constraint }] });
    expect(result.group('j')).toMatchObject({ finished: 4, wait: { max } });
    expect(result.counts.lapsedGrants).toBe(0);
  });

  it.each([
    [[], 0],
    [['leaving'], 540],
  ])('with the tolerations %j delays a pod that needs a softly tainted node whole by %i s', (tolerations, max) => {
    const leaving = { name: 'leaving', resources: { cpu: 64 }, softTaints: ['leaving'] };
    const whole = { name: 'whole', start: '1m', duration: '1m', resources: { cpu: 64 } };
    const result = run({ nodes: [...nodes(1, 4), leaving], jobs: [{ ...job, tolerations }, whole] });
    expect(result.group('whole').wait.max).toBe(max);
  });
});

it.each([false, true])('runs every pod of the example with constraints, with no lapse (reclaim: %s)', (enabled) => {
  const example = (name) => parse(readFileSync(`manifests/examples/simulator/${name}`, 'utf8'));
  const result = run(example('constraints.yaml'), { ...example('queues.yaml'), reclaim: { enabled } });
  expect(result.groups.filter(({ pods, finished }) => finished < pods)).toEqual([]);
  expect(result.counts.lapsedGrants).toBe(0);
});
