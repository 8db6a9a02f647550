import { ANY_NODE, constraintsOf, type Requirement } from '../../src/core/values/constraints.js';
import type { NodeSpec } from '../../src/core/values/node-spec.js';
import type { PodSpec } from '../../src/core/values/pod-spec.js';
import { relationsOf, type Spread, type Term } from '../../src/core/values/relations.js';
import type { Resources } from '../../src/core/values/resources.js';
import { DEFAULT_SETTINGS, type Settings } from '../../src/core/values/settings.js';

export const GPU = 'nvidia.com/gpu';

export type Overrides = { [K in keyof Settings]?: Partial<Settings[K]> };

/** A number stands for that many CPUs. */
export type Size = number | Resources;

export const amounts = (size: Size): Resources => (typeof size === 'number' ? { cpu: size * 1000 } : size);
export const cpus = (count: number) => ({ amounts: { cpu: count * 1000 } });
export const percent = (value: number) => ({ percent: value });

export function settingsOf(overrides: Overrides): Settings {
  const settings = { ...DEFAULT_SETTINGS, queues: [{ name: 'q' }], ...overrides };
  for (const key of [
    'grants',
    'autoscaler',
    'reservations',
    'gangs',
    'jobs',
    'topology',
    'locality',
    'opportunistic',
    'reclaim',
    'defragment',
  ]) {
    settings[key] = { ...DEFAULT_SETTINGS[key], ...overrides[key] };
  }
  return settings as Settings;
}

export function nodeOf(name: string, size: Size, rest: Partial<NodeSpec> = {}): NodeSpec {
  return { name, allocatable: { pods: 110, ...amounts(size) }, labels: {}, taints: [], closed: false, ...rest };
}

export function podOf(name: string, size: Size, rest: Partial<PodSpec> = {}): PodSpec {
  const full = { ...amounts(size), pods: 1 };
  return {
    uid: name,
    namespace: 'ns',
    name,
    version: 1,
    createdAt: 0,
    size: full,
    request: rest.class === 'opportunistic' ? { ...full, cpu: 0, memory: 0 } : full,
    class: 'guaranteed',
    priority: 0,
    constraints: ANY_NODE,
    schedulerName: 'bobbin',
    queue: 'q',
    app: name,
    user: 'ns/default',
    gated: true,
    ...rest,
  };
}

export const selecting = (key: string, value: string) =>
  constraintsOf([[[{ key, operator: 'In', values: [value] }]]], []);

export const HOST = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';

/** A node that has its name as a label, as a kubelet gives it. */
export const hostOf = (name: string, size: Size, labels = {}, rest: Partial<NodeSpec> = {}) =>
  nodeOf(name, size, { labels: { [HOST]: name, ...labels }, ...rest });

/** The pods of `ns` with the label `job=<job>`, by that domain. */
export const termOf = (job: string, topologyKey = HOST): Term => ({
  peers: { labels: [{ key: 'job', operator: 'In', values: [job] }], namespaces: ['ns'] },
  topologyKey,
});

export const avoiding = (job: string, key = HOST) => relationsOf({ antiAffinity: [termOf(job, key)] });
export const near = (job: string, key = HOST) => relationsOf({ affinity: [termOf(job, key)] });
/** JobSet's exclusive topology, for pods with the label `exclusive=<job>`: together, and apart from other such jobs. */
export function exclusiveTo(job: string, topologyKey: string) {
  const key = 'exclusive';
  const term = (...labels: Requirement[]): Term => ({ peers: { labels, namespaces: ['ns'] }, topologyKey });
  return relationsOf({
    affinity: [term({ key, operator: 'In', values: [job] })],
    antiAffinity: [term({ key, operator: 'Exists', values: [] }, { key, operator: 'NotIn', values: [job] })],
  });
}
export const onPort = (port: number, ip = '') => relationsOf({ ports: [{ protocol: 'TCP', ip, port }] });
export const spreading = (job: string, key = HOST, rest: Partial<Spread> = {}) =>
  relationsOf({
    spread: [{ ...termOf(job, key), maxSkew: 1, minDomains: 1, honorsSelectors: true, honorsTaints: false, ...rest }],
  });
