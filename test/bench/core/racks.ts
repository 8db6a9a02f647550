import { GPU } from '../objects.js';

export const [HALL, BLOCK, RACK] = ['hall', 'block', 'rack'].map((level) => `example.com/${level}`);
export const NODES_A_RACK = 20;

/** A scenario's group of 8-GPU nodes. `widths` are the nodes in one domain of each level above the rack. */
export function gpuNodes(count: number, widths: Record<string, number>): object {
  const resources = { cpu: 96, memory: '768Gi', [GPU]: 8 };
  return { name: 'gpu', count, resources, domains: { ...widths, [RACK]: NODES_A_RACK } };
}

export const gpus = (count: number) => ({ cpu: 8 * count, memory: `${64 * count}Gi`, [GPU]: count });
