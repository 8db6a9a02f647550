import { describe, expect, it } from 'vitest';
import { nodes, run, scenario } from './scenarios.js';

const job = { name: 'j', pods: 4, duration: '10m', resources: { cpu: 1 } };

describe('a simulated gang', () => {
  it('starts at its minimum, and the surplus when there is room', () => {
    const group = (gang) => run({ nodes: nodes(1, 3), jobs: [{ ...job, ...gang }] }).group('j');
    expect(group({ gang: true }).finished).toBe(0);
    expect(group({ gangSize: 2 })).toMatchObject({ finished: 4, wait: { max: 600 } });
  });

  it.each([
    [undefined, 60],
    ['own', 0],
  ])('of two jobs with the gangName %s makes the earlier wait %i s', (gangName, max) => {
    const part = { ...job, app: 'both', gangSize: gangName ? 2 : 4, pods: 2 };
    const jobs = [part, { ...part, name: 'later', start: '1m', gangName }];
    expect(run({ nodes: nodes(1, 4), jobs }).group('j')).toMatchObject({ finished: 2, wait: { max } });
  });

  it.each([
    [{}, 0],
    [{ topologyPreferred: 'rack' }, 60],
    [{ topologyRequired: 'rack' }, 3600],
  ])('with %j, where no rack has room for an hour, waits %i s', (topology, max) => {
    const racks = [{ name: 'n', count: 4, resources: { cpu: 2 }, domains: { rack: 2 } }];
    const holder = { ...job, name: 'holder', pods: 2, duration: '61m', antiAffinity: [{ topologyKey: 'rack' }] };
    const jobs = [holder, { ...job, start: '1m', gang: true, ...topology }];
    expect(run({ nodes: racks, jobs }).group('j').wait.max).toBe(max);
  });

  it('is refused a topology unless it is one', () => {
    expect(() => scenario({ jobs: [{ ...job, topologyRequired: 'rack' }] })).toThrow('needs gang or gangSize');
  });
});

describe('simulated drivers', () => {
  const spark = (appMinimum?) => ({
    nodes: nodes(1, 64),
    jobs: [{ ...job, count: 4, pods: 5, gang: true, driver: { resources: { cpu: 1 }, appMinimum } }],
  });
  const config = (enabled) => ({ reclaim: { enabled }, queues: [{ name: 'a', max: { cpu: 8 } }] });

  it('block their workers if they state no minimum, until reclaim breaks that', () => {
    expect(run(spark(), config(false)).group('j').finished).toBe(0);
    expect(run(spark(), config(true)).group('j').finished).toBe(24);
  });

  it('run in turn if they state one', () => {
    expect(run(spark({ cpu: 5 }), config(false)).group('j').finished).toBe(24);
  });
});

it('keeps a gang with a minimum of one in the domain that it requires', () => {
  const racks = [{ name: 'n', count: 2, resources: { cpu: 2 }, domains: { rack: 1 } }];
  const jobs = [{ ...job, gangSize: 1, topologyRequired: 'rack' }];
  expect(run({ nodes: racks, jobs }).group('j')).toMatchObject({ finished: 4, wait: { max: 600 } });
});
