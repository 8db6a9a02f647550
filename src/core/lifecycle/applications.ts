import { updateApp } from '../ledger/backlog.js';
import { Application } from '../model/application.js';
import type { Pod } from '../model/pod.js';
import type { Queue } from '../model/queue.js';
import { type Read, writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { appIdOf, type Destination, ruleFor } from '../rules/placement.js';
import { include } from '../values/include.js';
import { noteEmptied } from './vacancies.js';

/** The leaf of a destination, made now if it is on demand. */
export function leafOf(state: State, destination: Destination, namespace: string): Queue | undefined {
  if (destination.kind === 'leaf') return writable<Queue>(destination.queue);
  if (destination.kind !== 'on-demand') return undefined;
  return state.tree.leafOnDemand(writable<Queue>(destination.parent), namespace, destination.rule);
}

/** The queue at a path that a pod is already charged to. It is never refused. */
export function queueAt(state: State, path: string, namespace: string): Queue {
  const rule = ruleFor(state, namespace);
  const parent = rule?.perNamespace && path === `${rule.queue}.${namespace}` && state.tree.get(rule.queue);
  return parent ? state.tree.leafOnDemand(parent, namespace, rule) : state.tree.revive(path);
}

export function userIn(queue: Read<Queue>, { user, statedUser }: Pod['spec']): string {
  return queue.trustsUsers ? (statedUser ?? user) : user;
}

/** The pod must have no application. */
export function join(state: State, pod: Pod, queue: Queue, name: string, user: string): void {
  const id = appIdOf(pod.spec.namespace, name);
  let app = queue.apps.get(id);
  if (!app) queue.apps.set(id, (app = new Application(queue, id)));
  app.pods.add(pod);
  pod.app = app;
  pod.user = user;
  if (pod.spec.role === 'driver') state.drivers.set(id, pod);
  if (queue.madeBy) state.timers.clear(queue);
}

/** The pod must be idle, with no charge. */
export function leave(state: State, pod: Pod): void {
  const { app } = pod;
  if (!app) return;
  setMember(state, pod, false);
  pod.app = undefined;
  if (state.drivers.get(app.id) === pod) state.drivers.delete(app.id);
  app.pods.delete(pod);
  if (app.pods.size > 0) return;
  app.queue.apps.delete(app.id);
  if (app.queue.apps.size === 0) noteEmptied(state, app.queue);
}

/** Keeps count of the members that a gang already has. */
export function syncMember(state: State, pod: Pod): void {
  const { gangSize, finished, terminatesAt } = pod.spec;
  if (gangSize === undefined && !pod.app?.members) return;
  const isPlaced = (pod.grant !== undefined || pod.phase === 'bound') && terminatesAt === undefined && !pod.eviction;
  setMember(state, pod, gangSize !== undefined && (finished === 'succeeded' || isPlaced));
}

function setMember(state: State, pod: Pod, isMember: boolean): void {
  const { app } = pod;
  if (!app || (app.members?.has(pod) ?? false) === isMember) return;
  include((app.members ??= new Set()), pod, isMember);
  updateApp(app);
  state.changed();
}
