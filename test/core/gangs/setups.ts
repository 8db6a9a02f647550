import { describeRefusal } from '../../../src/telemetry/refusal-text.js';
import { cpus, GPU, hostOf, percent } from '../builders.js';

export const why = (rig, name) => (rig.reason(name) ? describeRefusal(rig.reason(name)) : rig.stateOf(name));

export const OWED = {
  queues: [
    { name: 'a', capacity: cpus(0) },
    { name: 'q', capacity: percent(100) },
  ],
  reclaim: { enabled: true },
};

export const HALVES = {
  queues: [
    { name: 'a', capacity: percent(50) },
    { name: 'q', capacity: percent(50) },
  ],
  reclaim: { enabled: true },
};

export const racks = (count, each, size = 1) =>
  Array.from({ length: count * each }, (_, i) => hostOf(`n${i}`, size, { rack: `r${Math.floor(i / each)}` }));

export const rackOf = (rig, name) => rig.nodes.get(rig.nodeOf(name))?.labels.rack;

export const RACK = { topologyRequired: 'rack' };

export const G = { app: 'g', gangSize: 2 };

export const gpus = (count, cpu = count) => ({ cpu: cpu * 1000, [GPU]: count });

export const pools = (cpu, gpu) => [
  ...cpu.map((s, i) => hostOf(`c${i}`, s, { pool: 'cpu' })),
  ...gpu.map((s, i) => hostOf(`g${i}`, s, { pool: 'gpu' })),
];
