import type { Node, Pod, Shape, State } from '../model/read-only.js';
import type { Assignment } from '../rules/change.js';
import { mayUse } from '../rules/eligibility.js';
import type { Outlook, Plan } from '../rules/plan.js';
import { isOwnPeer } from '../rules/inter-pod.js';
import { memoize } from '../values/memoize.js';
import { dominantShare, type Resources } from '../values/resources.js';

/** How often a search may take a member off a node again. Packing is NP-hard, and the cycle must stay short. */
const MAX_BACKTRACKS = 2000;

/** The candidate nodes for a gang's members. */
export interface CandidateNodes {
  /** The nodes to try for a shape, the best first. */
  readonly nodesFor: (shape: Shape) => readonly Node[];
  /** Picks the nodes to try round-robin first, before falling back on filling node after node. */
  readonly dealsOver?: ((shape: Shape, nodes: readonly Node[]) => readonly Node[]) | undefined;
  /** Called for a member that fits on no node, with the plan as it then stands. */
  readonly onStuck?: ((pod: Pod, plan: Outlook) => void) | undefined;
}

/** Largest first, and members of one shape by rank. A member with affinity to other members comes after them. */
export function largestFirst(members: readonly Pod[], total: Resources): Pod[] {
  const share = (pod: Pod): number => dominantShare(pod.spec.size, total);
  const follows = ({ interPod }: Pod): number => Number(interPod !== undefined && !isOwnPeer(interPod));
  const isFree = ({ excluded }: Pod): number => Number(excluded === undefined);
  return members.toSorted((a, b) =>
    a.shape === b.shape
      ? (a.spec.rank ?? 0) - (b.spec.rank ?? 0)
      : follows(a) - follows(b) ||
        isFree(a) - isFree(b) ||
        share(b) - share(a) ||
        (a.shape?.id ?? 0) - (b.shape?.id ?? 0),
  );
}

/**
 * The one way to place several pods in existing room: to start, to reserve, or to explain why not. Each pod sees those
 * placed before it. Assigns every member in the plan or none, and returns how many it could place.
 */
export function assign(state: State, plan: Plan, members: readonly Pod[], candidates: CandidateNodes): number {
  const nodesFor = memoize(candidates.nodesFor);
  const listOf = ({ shape }: Pod): readonly Node[] => nodesFor(shape as Shape);
  const attempt = { state, plan, members, candidates, listOf };
  let most = 0;
  for (const way of candidates.dealsOver ? [deal, fill] : [fill]) {
    most = Math.max(most, way(attempt));
    if (most === members.length) break;
    for (const pod of members) plan.unassign(pod);
  }
  return most;
}

export function assignmentsOf(plan: Outlook, kind: Assignment['kind']): Assignment[] {
  return [...plan.assignments].map(([pod, node]) => ({ pod, node, kind }));
}

interface Attempt {
  readonly state: State;
  readonly plan: Plan;
  readonly members: readonly Pod[];
  readonly candidates: CandidateNodes;
  readonly listOf: (pod: Pod) => readonly Node[];
}

/** Whether each pod, in order, may still use its node. The pods before the first failure stay in the plan. */
export function assignmentsHold(state: State, plan: Plan, assignments: Iterable<readonly [Pod, Node]>): boolean {
  for (const [pod, node] of assignments) {
    if (!mayUse(state, pod, node, plan)) return false;
    plan.assign(pod, node);
  }
  return true;
}

function deal({ state, plan, members, candidates, listOf }: Attempt): number {
  let [nodes, cursor]: [readonly Node[], number] = [[], 0];
  for (const [seated, pod] of members.entries()) {
    if (pod.shape !== members[seated - 1]?.shape)
      [nodes, cursor] = [candidates.dealsOver?.(pod.shape as Shape, listOf(pod)) ?? [], 0];
    for (let tried = 0; tried < nodes.length && !plan.assignments.has(pod); tried++) {
      const node = nodes[cursor++ % nodes.length] as Node;
      if (mayUse(state, pod, node, plan)) plan.assign(pod, node);
    }
    if (!plan.assignments.has(pod)) return seated;
  }
  return members.length;
}

/** Fills node after node, and backtracks where members differ. */
function fill({ state, plan, members, candidates, listOf }: Attempt): number {
  const choices: number[] = [];
  let stuckAt = -1;
  let [from, most, backtracks] = [0, 0, members[0]?.shape !== members.at(-1)?.shape ? MAX_BACKTRACKS : 0];
  while (choices.length < members.length) {
    const pod = members[choices.length] as Pod;
    const nodes = listOf(pod);
    while (from < nodes.length && !mayUse(state, pod, nodes[from] as Node, plan)) from++;
    const node = nodes[from];
    if (node) {
      plan.assign(pod, node);
      most = Math.max(most, choices.push(from));
      // Members of one shape are interchangeable, so the next skips the earlier nodes, unless spread may reopen them.
      if (members[choices.length]?.shape !== pod.shape || pod.interPod?.spreads.length) from = 0;
      continue;
    }
    if (choices.length > stuckAt) candidates.onStuck?.(pod, plan);
    stuckAt = most;
    const last = choices.pop();
    if (last === undefined || backtracks-- === 0) break;
    plan.unassign(members[choices.length] as Pod);
    from = last + 1;
  }
  return most;
}
