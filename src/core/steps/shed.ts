import { shed } from '../lifecycle/evictions.js';
import { heatOf } from '../lifecycle/samples.js';
import type { Node } from '../model/node.js';
import { byAge, type Pod } from '../model/pod.js';
import { writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { BudgetCheck } from '../rules/budgets.js';
import { unitOf } from '../rules/victims.js';
import { MEASURED } from '../values/resources.js';

/** How many hot samples it takes to evict for CPU, which only slows pods. Lack of memory kills them, so one will do. */
const HOT_SAMPLES = 3;

/** Evicts the newest opportunistic pods of each hot node, as many as it takes to get under `evictAbove`. */
export function shedHotNodes(state: State): void {
  for (const node of state.hotNodes) if (mayShed(node)) shedFrom(state, node);
}

/** Only a sample taken after the last victims left says whether more must go. */
function mayShed(node: Node): boolean {
  const isOverAllocated = MEASURED.some((name) => node.sized.of(name) > (node.allocatable[name] ?? 0));
  if (!isOverAllocated || node.opportunistic.pods === 0 || (node.sample?.to ?? -Infinity) <= node.shedAt) return false;
  return ![...node.pods].some(({ charge }) => charge?.kind === 'opportunistic' && charge.isLeaving);
}

function shedFrom(state: State, node: Node): void {
  const heat = {
    cpu: node.hotSamples >= HOT_SAMPLES ? heatOf(state, node, 'cpu') : 0,
    memory: heatOf(state, node, 'memory'),
  };
  const newestFirst = [...node.pods]
    .filter(({ charge }) => charge?.kind === 'opportunistic')
    .sort((a, b) => byAge(b, a));
  for (const pod of newestFirst) {
    if (heat.cpu <= 0 && heat.memory <= 0) return;
    const pods = unitOf(state, pod)?.filter(({ charge }) => charge?.kind === 'opportunistic');
    if (!pods || !new BudgetCheck(state).allows(pods)) continue;
    for (const { charge } of pods) {
      for (const name of MEASURED) if (charge?.node === node) heat[name] -= charge.size[name] ?? 0;
    }
    node.shedAt = state.now;
    shed(state, writable<Pod[]>(pods));
  }
}
