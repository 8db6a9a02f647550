import { expect, it } from 'vitest';
import { parseConfig } from '../../src/config/load.js';
import { checkConfigMap } from '../../src/http/webhook/config-map.js';

const fileOf = (budget: string) => `apiVersion: bobbin.io/v1\nqueues:\n  - name: a\n    budget: ${budget}\n`;
const load = (budget: string) => parseConfig(fileOf(budget), 'f.yaml');

it('reads hours as they are typed, for a month and under last by default', () => {
  expect(load('{ hours: { nvidia.com/gpu: "0.5", cpu: 2k, memory: 1Gi } }').settings.queues[0]?.budget).toEqual({
    hours: { 'nvidia.com/gpu': 0.5, cpu: 2_000_000, memory: 2 ** 30 },
    period: 'month',
    whenSpent: 'last',
  });
});

it.each([
  ['{ hours: {} }', 'names no resource'],
  ['{ period: week }', 'hours'],
  ['{ hours: { gpu: 5 } }', 'did you mean "nvidia.com/gpu"'],
  ['{ hours: { cpu: 500h } }', 'a bare number of hours'],
  ['{ hours: { cpu: -1 } }', 'negative'],
  ['{ hours: { cpu: 1 }, period: monthly }', 'month'],
  ['{ hours: { cpu: 1 }, whenSpent: stop }', 'hold'],
])('refuses %s', (budget, cause) => {
  expect(() => load(budget)).toThrow(cause);
});

it('warns of memory-hours with no unit', () => {
  expect(load('{ hours: { memory: 5000 } }').warnings.join()).toContain('did you mean Mi or Gi');
});

it('is refused, with its line, where no history is saved', () => {
  const configMap = { data: { 'config.yaml': fileOf('{ hours: { cpu: 1 } }') } };
  expect(checkConfigMap(configMap, false).fault).toMatch(/^config.yaml:4:\d+: .*history.enabled: true/);
  expect(checkConfigMap(configMap, true)).toEqual({ warnings: [] });
});
