import type { Settings } from '../../src/core/values/settings.js';
import { keyOf } from '../../src/demo/cluster/objects.js';
import type { Dice } from './dice.js';
import type { LimitCheck } from './limit-check.js';
import { drawSettings, FAULTS_END } from './plan.js';
import { CHARGED } from './recount.js';
import type { Replica } from './replica.js';
import type { Tenants } from './tenants.js';
import type { World } from './world.js';

interface Targets {
  readonly world: World;
  readonly replicas: readonly Replica[];
  readonly tenants: Tenants;
  readonly limits: LimitCheck;
  readonly dice: Dice;
}

/** Mostly the leader, since that hurts most. */
function victim({ replicas, dice }: Targets): Replica {
  return (dice.chance(0.8) && replicas.find(({ bobbin }) => bobbin.runtime.leading)) || dice.pick(replicas);
}

const downtime = ({ dice }: Targets) => dice.pick([500, 2000, 12_000]);

export function reload({ world, replicas, limits }: Targets, settings: Settings): void {
  const cores = replicas.map(({ bobbin }) => bobbin.runtime.core);
  const old = world.settings;
  world.settings = settings;
  limits.supersede(
    old,
    world.store.pods
      .all()
      .filter(({ metadata }) => cores.some((core) => CHARGED.includes(core.pod(metadata.uid ?? '')?.state ?? ''))),
  );
  world.env.trace?.(JSON.stringify(settings));
  for (const { bobbin } of replicas) if (!bobbin.clock.dead) bobbin.runtime.configure(settings);
}

/** What may happen to a cluster, besides the faults of single calls and events. */
export const DISRUPTIONS: Record<string, (targets: Targets) => void> = {
  'Bobbin crashes': (targets) => victim(targets).crashBobbin(downtime(targets)),
  'kube-scheduler crashes': (targets) => victim(targets).restartScheduler(downtime(targets)),
  'kube-scheduler steps down': (targets) => victim(targets).restartScheduler(downtime(targets), true),
  'a replica crashes': (targets) => {
    const [replica, downFor] = [victim(targets), downtime(targets)];
    replica.crashBobbin(downFor);
    replica.restartScheduler(downFor);
  },
  'a replica freezes': (targets) => victim(targets).freeze(targets.dice.pick([2000, 7000, 16_000])),

  'the config is reloaded': (targets) => {
    const { schedulerName, placement, partitionLabel } = targets.world.settings;
    reload(targets, { ...drawSettings(targets.dice), schedulerName, placement, partitionLabel });
  },
  'the placement rule is dropped': (targets) => reload(targets, { ...targets.world.settings, placement: [] }),
  'the scheduler is renamed': (targets) => {
    const { settings } = targets.world;
    if (settings.schedulerName === 'default-scheduler') return;
    reload(targets, { ...settings, schedulerName: settings.schedulerName === 'bobbin' ? 'other' : 'bobbin' });
    for (const replica of targets.replicas) replica.restartScheduler(downtime(targets), true);
  },

  'the wall clock steps': ({ world, dice }) =>
    world.env.clock.step(dice.pick([-600_000, -600_000, -5000, 5000, 600_000])),
  'PreBind keeps failing': ({ world: { plan, env, preBind }, dice }) => {
    const name = dice.pick(plan.jobs).name + dice.pick(['', '-0']);
    preBind.failing.add(name);
    env.clock.after(dice.pick([10_000, 120_000]), () => preBind.failing.delete(name));
  },

  'a node goes': ({ world: { store, plan, env }, tenants, dice }) => {
    const node = dice.pick(plan.nodes);
    if (!store.nodes.find(node.name) || node.diesAt) return;
    store.nodes.remove(node.name);
    if (dice.chance(0.8)) env.clock.after(dice.pick([50, 3000, 10_000]), () => tenants.addNode(node));
  },
  'a node is cordoned': ({ world: { store, plan, env }, dice }) => {
    const { name } = dice.pick(plan.nodes);
    const cordon = (unschedulable: boolean) => {
      const node = store.nodes.find(name);
      if (node) store.nodes.put({ ...node, spec: { ...node.spec, unschedulable } });
    };
    cordon(true);
    if (dice.chance(0.8)) env.clock.after(dice.between(50, 10_000), () => cordon(false));
  },

  'pods are deleted': ({ world: { store }, dice }) => {
    for (const { metadata } of store.pods.all()) if (dice.chance(0.2)) store.deletePod(keyOf(metadata));
  },
  'pods are deleted by force': ({ world: { store }, dice }) => {
    for (const { metadata } of store.pods.all()) if (dice.chance(0.2)) store.pods.remove(keyOf(metadata));
  },
};

export function planDisruptions(targets: Targets): void {
  const { dice, world } = targets;
  const { env } = world;
  const possible = Object.keys(DISRUPTIONS).filter((name) => !world.plan.without?.some((word) => name.includes(word)));
  for (const name of dice.times(1, 9, () => dice.pick(possible))) {
    env.clock.after(dice.between(0, FAULTS_END), () => {
      env.count(name);
      env.trace?.(`DISRUPTION: ${name}`);
      DISRUPTIONS[name](targets);
    });
  }
}
