import type { SchedulerViews } from '../core/scheduler-views.js';
import type { AnnotationPatch, NodeProtection } from '../kube/objects/node-protection.js';
import { type Task, type TaskResult, type WorkContext, WorkQueue } from './work-queue.js';
import { isStale, writeOnce } from './writes.js';

/** Outlasts the gap between two reservations of a node, and a new leader's making them again. */
const LINGER = 60_000;

/**
 * Keeps the autoscalers' annotations on the nodes that the core wants kept, and takes its own off the rest. `nodes` are
 * by name, as last seen. It writes one node at a time, which leaves the API server to the pods.
 */
export function nodeProtector(
  core: Pick<SchedulerViews, 'nodesToProtect' | 'settings'>,
  nodes: ReadonlyMap<string, NodeProtection>,
  context: WorkContext,
): WorkQueue {
  let failures: { node: string; cause: string }[] = [];

  function* tasks(): Generator<Task> {
    const needed = new Set(core.nodesToProtect());
    const linger = core.settings.autoscaler.protectNodes.length > 0 ? LINGER : 0;
    for (const [name, node] of nodes) {
      const [action, delay] = needed.has(name) ? (['protect', 0] as const) : (['release', linger] as const);
      const patch = node[action];
      if (patch) yield { key: `${action} ${name}`, version: node.version, delay, run: () => write(node, patch) };
    }
    // One warning for all, since a missing permission fails every node.
    if (failures.length > 0)
      context.log.warn(
        { ...failures[0], nodes: failures.length },
        "could not write the autoscalers' annotations of a node",
      );
    failures = [];
  }

  async function write({ name, version }: NodeProtection, patch: AnnotationPatch): Promise<TaskResult> {
    const error = await writeOnce('annotate-node', context.cluster.annotateNode(name, version, patch), context);
    if (error && !isStale(error)) failures.push({ node: name, cause: error.message });
    return error ? 'failed' : 'done';
  }

  const name = 'protecting nodes from autoscalers';
  return new WorkQueue({ name, interval: 2000, workers: 1, backoff: () => 30_000, tasks }, context);
}
