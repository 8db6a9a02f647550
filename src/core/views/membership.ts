import type { Pod, State } from '../model/read-only.js';
import { appIdOf } from '../rules/placement.js';

export interface Membership {
  /** Absent when the pod resolves to no queue. */
  readonly queue?: string;
  readonly app: string;
  readonly user: string;
}

export interface PodsSought {
  readonly namespace: string;
  readonly app: string;
  /** Where to look first. */
  readonly queue?: string;
  /** Only the pods of the controller with this UID. */
  readonly owner?: string;
}

/** Undefined unless the pod is managed, and waits or runs. */
export function membershipOf({ phase, app, user, spec }: Pod): Membership | undefined {
  if (phase === 'idle' || (phase === 'bound' && !app)) return undefined;
  return app ? { queue: app.queue.path, app: app.name, user } : { app: spec.app, user: spec.user };
}

/** Whether the application has a real pod that waits or runs. It may have been moved, so any queue counts. */
export function hasPods({ tree }: State, { namespace, app, queue = '', owner }: PodsSought): boolean {
  const id = appIdOf(namespace, app);
  const isAmong = (pods: Iterable<Pod> = []): boolean => {
    for (const { phase, spec } of pods)
      if (phase !== 'idle' && !spec.expected && (!owner || spec.owner?.uid === owner)) return true;
    return false;
  };
  return isAmong(tree.get(queue)?.apps.get(id)?.pods) || tree.all().some(({ apps }) => isAmong(apps.get(id)?.pods));
}
