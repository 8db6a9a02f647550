import { updateApp } from '../ledger/backlog.js';
import { Application } from '../model/application.js';
import type { PendingAsk } from '../model/ask.js';
import type { Pod } from '../model/pod.js';
import type { Queue } from '../model/queue.js';
import { type Read, writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { appIdOf, departureKeyOf, type Destination, ruleFor } from '../rules/placement.js';
import { removeIfOver } from './leftovers.js';
import { syncDriver, syncMember } from './members.js';

/**
 * How long an application keeps its `maxRunningApps` slot with no pod. A controller makes the next within a second or
 * so, but backs off after a failure.
 */
const SLOT_KEPT = 5000;
const SLOT_KEPT_AT_MOST = 300_000;
/** How long an application is remembered after its last pod. A Job's longest back-off is six minutes. */
export const REMEMBERED_FOR = 420_000;

/** The leaf of a destination, made now if it is on demand. */
export function leafOf(state: State, destination: Destination, namespace: string): Queue | undefined {
  if (destination.kind === 'leaf') return writable<Queue>(destination.queue);
  if (destination.kind !== 'on-demand') return undefined;
  return state.tree.leafOnDemand(writable<Queue>(destination.parent), namespace, destination.rule);
}

/** The queue at a path that a pod is already charged to. It is revived if it is no longer configured. */
export function queueAt(state: State, path: string, namespace: string): Queue {
  const rule = ruleFor(state, namespace);
  const parent = rule?.perNamespace && path === `${rule.queue}.${namespace}` && state.tree.get(rule.queue);
  return parent ? state.tree.leafOnDemand(parent, namespace, rule) : state.tree.revive(path);
}

export function userIn(queue: Read<Queue>, { user, statedUser }: Pod['spec']): string {
  return queue.trustsUsers ? (statedUser ?? user) : user;
}

/** Adds the pod to its application in the queue. The pod must not be in one already. */
export function join(state: State, pod: Pod, queue: Queue, name: string, user: string): void {
  const id = appIdOf(pod.spec.namespace, name);
  let app = queue.apps.get(id);
  if (!app) queue.apps.set(id, (app = new Application(queue, id)));
  app.pods.add(pod);
  pod.app = app;
  pod.user = user;
  if (pod.spec.role === 'driver' && (!app.driver || pod.spec.terminatesAt === undefined))
    state.drivers.set(id, (app.driver = pod));
  // The first worker shows where workers may run, which decides whether the driver holds up others. So wake those.
  if (app.pods.size === 2) app.driver?.charge?.account?.lineage.at(-1)?.freed.fire();
  if (queue.madeBy) state.timers.clear(queue);
}

/** Takes the pod out of its application. The pod must be idle, with no charge. */
export function leave(state: State, pod: Pod): void {
  const { app } = pod;
  if (!app) return;
  pod.app = undefined;
  if (app.driver === pod) app.driver = undefined;
  if (state.drivers.get(app.id) === pod) state.drivers.delete(app.id);
  app.pods.delete(pod);
  syncMember(state, pod);
  syncDriver(state, app);
  if (app.pods.size > 0) return;
  if (pod.spec.controller !== undefined) noteDeparture(state, app.queue.path, app.id);
  removeIfOver(state, app);
  const { gangs } = app;
  if (!gangs) return;
  state.timers.set(gangs, state.now + REMEMBERED_FOR, () => {
    if (app.pods.size === 0 && app.gangs === gangs) app.gangs = undefined;
    removeIfOver(state, app);
  });
}

/** Notes that the application's last pod has left, so that a stopped queue still takes its next pod for a while. */
export function noteDeparture({ departed, now }: State, queue: string, appId: string): void {
  const key = departureKeyOf(queue, appId);
  departed.delete(key);
  departed.set(key, now + REMEMBERED_FOR);
  for (const [each, until] of departed) {
    if (until > now) return;
    departed.delete(each);
  }
}

/** Called for a bound pod, so that its application keeps its `maxRunningApps` slot between this pod and the next. */
export function keepSlot(state: State, { app, spec }: Pod): void {
  if (!app || spec.controller === undefined || app.queue.settings.maxRunningApps === undefined) return;
  app.keepsSlot = true;
  state.timers.clear(app);
}

/**
 * Called when a pod has ended. If it was the application's last running pod, the application keeps its slot briefly, or
 * for longer if another pod comes and waits through no fault of its own.
 */
export function linger(state: State, app: Application, from = state.now): void {
  if (!app.keepsSlot) return;
  for (const { phase } of app.pods) if (phase === 'bound') return;
  state.timers.set(app, state.now + SLOT_KEPT, () => {
    const couldStart = (ask: PendingAsk): boolean => ask.count >= ask.quorum && !app.backoffOf(ask.head.spec);
    const isComing =
      app.restart || app.migrations || app.placed > 0 || [...(app.asks?.values() ?? [])].some(couldStart);
    if (isComing && state.now < from + SLOT_KEPT_AT_MOST) linger(state, app, from);
    else endLinger(state, app);
  });
}

function endLinger(state: State, app: Application): void {
  const wasRunning = app.isRunning;
  app.keepsSlot = false;
  if (wasRunning && !app.isRunning) {
    for (const queue of app.queue.lineage) queue.runningApps -= 1;
    app.queue.eased.fire();
    updateApp(app);
    state.changed();
  }
  removeIfOver(state, app);
}
