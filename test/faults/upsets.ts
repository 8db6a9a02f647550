import type { Settings } from '../../src/core/values/settings.js';
import { keyOf } from '../../src/demo/cluster/objects.js';
import type { Dice } from './dice.js';
import type { LimitWatch } from './limit-watch.js';
import { drawSettings, STORM } from './plan.js';
import type { Replica } from './replica.js';
import type { Tenants } from './tenants.js';
import type { World } from './world.js';

interface Scene {
  readonly world: World;
  readonly replicas: readonly Replica[];
  readonly tenants: Tenants;
  readonly limits: LimitWatch;
  readonly dice: Dice;
}

/** Mostly the leader, since that hurts most. */
function victim({ replicas, dice }: Scene): Replica {
  return (dice.chance(0.8) && replicas.find(({ bobbin }) => bobbin.runtime.leading)) || dice.pick(replicas);
}

const downtime = ({ dice }: Scene) => dice.pick([500, 2000, 12_000]);

function reload({ world, replicas, limits }: Scene, settings: Settings): void {
  const cores = replicas.map(({ bobbin }) => bobbin.runtime.core);
  const undecided = [undefined, 'pending', 'reserved'];
  const old = world.settings;
  world.settings = settings;
  limits.supersede(
    old,
    world.store.pods
      .all()
      .filter(({ metadata }) => cores.some((core) => !undecided.includes(core.pod(metadata.uid ?? '')?.state))),
  );
  world.weather.trace?.(JSON.stringify(settings));
  for (const { bobbin } of replicas) if (!bobbin.clock.dead) bobbin.runtime.configure(settings);
}

/** What may happen to a cluster, besides the faults of single calls and events. */
export const UPSETS: Record<string, (scene: Scene) => void> = {
  'Bobbin crashes': (scene) => victim(scene).crashBobbin(downtime(scene)),
  'kube-scheduler crashes': (scene) => victim(scene).restartScheduler(downtime(scene)),
  'kube-scheduler steps down': (scene) => victim(scene).restartScheduler(downtime(scene), true),
  'a replica crashes': (scene) => {
    const [replica, downFor] = [victim(scene), downtime(scene)];
    replica.crashBobbin(downFor);
    replica.restartScheduler(downFor);
  },
  'a replica freezes': (scene) => victim(scene).freeze(scene.dice.pick([2000, 7000, 16_000])),

  'the config is reloaded': (scene) => {
    const { schedulerName, placement } = scene.world.settings;
    reload(scene, { ...drawSettings(scene.dice), schedulerName, placement });
  },
  'the placement rule is dropped': (scene) => reload(scene, { ...scene.world.settings, placement: [] }),
  'the scheduler is renamed': (scene) => {
    const { settings } = scene.world;
    if (settings.schedulerName === 'default-scheduler') return;
    reload(scene, { ...settings, schedulerName: settings.schedulerName === 'bobbin' ? 'other' : 'bobbin' });
    for (const replica of scene.replicas) replica.restartScheduler(downtime(scene), true);
  },

  'the wall clock steps': ({ world, dice }) =>
    world.weather.clock.step(dice.pick([-600_000, -600_000, -5000, 5000, 600_000])),
  'PreBind keeps failing': ({ world: { plan, weather, failingPreBind }, dice }) => {
    const name = dice.pick(plan.jobs).name + dice.pick(['', '-0']);
    failingPreBind.add(name);
    weather.clock.after(dice.pick([10_000, 120_000]), () => failingPreBind.delete(name));
  },

  'a node goes': ({ world: { store, plan, weather }, tenants, dice }) => {
    const node = dice.pick(plan.nodes);
    if (!store.nodes.find(node.name)) return;
    store.nodes.remove(node.name);
    if (dice.chance(0.8)) weather.clock.after(dice.pick([50, 3000, 10_000]), () => tenants.addNode(node));
  },
  'a node is cordoned': ({ world: { store, plan, weather }, dice }) => {
    const { name } = dice.pick(plan.nodes);
    const cordon = (unschedulable: boolean) => {
      const node = store.nodes.find(name);
      if (node) store.nodes.put({ ...node, spec: { unschedulable } });
    };
    cordon(true);
    if (dice.chance(0.8)) weather.clock.after(dice.between(50, 10_000), () => cordon(false));
  },

  'pods are deleted': ({ world: { store }, dice }) => {
    for (const { metadata } of store.pods.all()) if (dice.chance(0.2)) store.deletePod(keyOf(metadata));
  },
  'pods are deleted by force': ({ world: { store }, dice }) => {
    for (const { metadata } of store.pods.all()) if (dice.chance(0.2)) store.pods.remove(keyOf(metadata));
  },
};

export function planUpsets(scene: Scene): void {
  const { dice, world } = scene;
  const { weather } = world;
  for (const name of dice.times(1, 9, () => dice.pick(Object.keys(UPSETS)))) {
    weather.clock.after(dice.between(0, STORM), () => {
      weather.count(name);
      weather.trace?.(`UPSET: ${name}`);
      UPSETS[name](scene);
    });
  }
}
