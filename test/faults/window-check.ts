// Windows in the fault runs. The arithmetic here is written apart from the core's.
import type { Effect } from '../../src/core/values/effect.js';
import { holdsRoom, keyOf } from '../../src/demo/cluster/objects.js';
import type { QueuedPod } from '../oracle/queues.js';
import type { Check } from './monitor.js';
import { FAULTS_END, LEAVES, ZONE } from './plan.js';
import { isAbandoned, queueOf, type JobOf } from './recount.js';
import type { Variant } from './variants.js';
import { EPOCH } from './virtual-clock.js';
import type { World } from './world.js';

type Window = NonNullable<World['settings']['windows']>[number];
type Labels = Readonly<Record<string, string>>;

/** A stalled watch is noticed within this time. */
const REPORTED_WITHIN = 100_000;
/** Bobbin evicts for no pod that might not be bound in time, which it judges with this much to spare, at most. */
const SLACK = 30_000;

/** One or two windows, closed or booked, that start around the end of the faults. A reload would draw a config without them. */
export const windows: Variant = (dice, plan) => {
  const drawn = dice.times(1, 2, (index): Window => ({
    name: `w${index}`,
    nodeSelector: dice.pick<Labels>([{ [ZONE]: 'z0' }, { [ZONE]: 'z1' }, { [ZONE]: 'z0' }, {}]),
    start: EPOCH + FAULTS_END + dice.between(-20_000, 50_000),
    duration: dice.pick([10_000, 30_000, 30_000, 130_000]),
    every: dice.chance(0.3) ? 400_000 : undefined,
    drain: dice.pick([0, 10_000, 30_000]),
    queue: dice.chance(0.5) ? dice.pick([...LEAVES, 'root.org']) : undefined,
  }));
  return { ...plan, settings: { ...plan.settings, windows: drawn }, without: [...(plan.without ?? []), 'reloaded'] };
};

/** The start of the occurrence that overlaps the dates from `from` to `to`, if one does. */
function meeting({ start, duration, every = Infinity }: Window, from: number, to: number): number | undefined {
  for (let each = start; each <= to; each += every) if (from < each + duration) return each;
  return undefined;
}

const isFor = ({ queue }: Window, leaf: string) => queue !== undefined && `${leaf}.`.startsWith(`${queue}.`);

function windowsOn({ settings }: World, labels: Labels = {}): Window[] {
  const selects = ({ nodeSelector }: Window) =>
    Object.keys(nodeSelector).every((key) => labels[key] === nodeSelector[key]);
  return settings.windows?.filter(selects) ?? [];
}

/** Whether the pod's termination grace would be cut short, and a window would come to its node before even that is over. */
export function isOvertaken(world: World, { grace = 0, nodeName }: QueuedPod): boolean {
  const [now, longest] = [world.env.clock.now(), world.settings.reclaim.maxTerminationGrace];
  const comes = (window: Window) => meeting(window, now, now + longest + (window.drain ?? 0) + SLACK) !== undefined;
  return grace > longest && windowsOn(world, world.store.nodes.find(nodeName!)?.metadata.labels).some(comes);
}

export function isInMaintenance(world: World, labels: Labels): boolean {
  const now = world.env.clock.now();
  return windowsOn(world, labels).some((window) => !window.queue && meeting(window, now, now) !== undefined);
}

/** Whether a window may be why the pod is not on a node with those labels. */
export function mayKeepOff(world: World, labels: Labels, { leaf = '', timeLimit, grace = 0 }: QueuedPod): boolean {
  const stay = timeLimit && timeLimit + grace;
  const now = world.env.clock.now();
  return windowsOn(world, labels).some(
    (window) => !isFor(window, leaf) && meeting(window, now, now + (stay ?? window.drain) + SLACK) !== undefined,
  );
}

/**
 * Checks that no pod is bound to a node in another's window, or with a time limit that reaches into one; that a pod
 * which outstays one is reported; and that only such a pod is evicted for a booking.
 */
export class WindowCheck implements Check {
  readonly #world: World;
  readonly #jobOf: JobOf;
  /** By UID. */
  readonly #reported = new Set<string | undefined>();

  constructor(world: World, jobOf: JobOf) {
    this.#world = world;
    this.#jobOf = jobOf;
    if (world.settings.windows) world.listeners.push((effect) => this.#follow(effect));
  }

  /** Whether the run should go on, to see a first occurrence end. The wall clock may have stepped far from it. */
  get isAwaited(): boolean {
    const now = this.#world.env.clock.now();
    return (
      this.#world.settings.windows?.some(({ start, duration }) => now > start - 100_000 && now < start + duration) ??
      false
    );
  }

  look(note: (what: string, limit: number) => void): void {
    const { store, env, settings } = this.#world;
    const now = env.clock.now();
    for (const pod of settings.windows ? store.pods.all() : []) {
      const job = this.#jobOf(pod);
      if (!job || !holdsRoom(pod) || isAbandoned(store, pod) || this.#reported.has(pod.metadata.uid)) continue;
      const window = this.#on(pod.spec.nodeName).find(
        (each) => !isFor(each, queueOf(pod, job)) && meeting(each, now, now) !== undefined,
      );
      if (window) note(`${pod.metadata.name} outstays ${window.name} unreported`, REPORTED_WITHIN);
    }
  }

  #on(name?: string): Window[] {
    const node = this.#world.plan.nodes.find((each) => each.name === name);
    return node ? windowsOn(this.#world, { [ZONE]: node.zone }) : [];
  }

  #follow(effect: Effect): void {
    const { store, env, violated } = this.#world;
    const { name, uid } = effect.pod;
    const now = env.clock.now();
    if (effect.kind === 'outstays-window') {
      this.#reported.add(uid);
      env.count('pod that outstays a window');
    } else if (effect.kind === 'bind') {
      const pod = store.pods.find(keyOf(effect.pod));
      const job = pod?.metadata.uid === uid ? this.#jobOf(pod) : undefined;
      const stay = job?.deadline === undefined ? 0 : (job.deadline + (job.grace ?? 2)) * 1000;
      for (const window of this.#on(effect.node)) {
        env.judge('window', name);
        const start = meeting(window, now, now + stay);
        if (start === undefined) continue;
        if (isFor(window, effect.stamp.queue)) env.count('bind in its own booking');
        else
          violated(
            `${name} is bound to ${effect.node} for ${stay / 1000} s, ${(start - now) / 1000} s before window ${window.name}`,
          );
      }
    } else if (effect.kind === 'evict' && effect.reason === 'booked') {
      env.count('eviction for a booking');
      const isOutstayed = (window: Window) =>
        window.queue !== undefined && !isFor(window, effect.queue) && meeting(window, now, now) !== undefined;
      const isAlone = effect.grounds.together === 1;
      if (isAlone && !this.#on(effect.grounds.node).some(isOutstayed))
        violated(`${name} is evicted for a booking that it does not outstay`);
    }
  }
}
