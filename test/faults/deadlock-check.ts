import { holdsRoom, isFinished } from '../../src/demo/cluster/objects.js';
import { fits, startsTogether } from './placeable.js';
import { queueSettings, Recount } from './recount.js';
import type { Tenants } from './tenants.js';
import { LONGEST_UNTRACKED, type Check } from './monitor.js';
import type { World } from './world.js';

/** With reclaim on, drivers do not stay the only pods that run while one's workers would fit if the others went. */
export function deadlockCheck(world: World, { jobOf }: Tenants): Check {
  const { store, plan, env } = world;
  world.listeners.push((effect) => effect.kind === 'evict' && effect.reason === 'deadlock' && env.count('deadlock'));
  const hasOtherTrouble = plan.jobs.some(
    ({ rule, refusedOn, domain, shielded }) => rule || refusedOn || domain || shielded,
  );
  const workers = hasOtherTrouble ? [] : plan.jobs.filter(({ driver }) => driver);
  return {
    look(note) {
      if (workers.length === 0 || !world.settings.reclaim.enabled) return;
      const pods = store.pods.all();
      const running = pods.flatMap((pod) => (holdsRoom(pod) && jobOf(pod)) || []);
      if (running.length < 2 || !running.every(({ drives }) => drives)) return;
      // A driver with no worker that Bobbin could place may be doing its own work.
      const isServed = (job) =>
        pods.some(
          (pod) => jobOf(pod) === job && !isFinished(pod) && pod.spec.schedulerName === world.settings.schedulerName,
        );
      if (!running.every(({ name }) => workers.some((job) => job.driver?.name === name && isServed(job)))) return;
      for (const job of workers) {
        const driver = running.find(({ name }) => name === job.driver?.name);
        if (!driver || queueSettings(world.settings, job.queue)?.minUserLimitPercent) continue;
        // Reclaim never takes from a higher priority of the same leaf.
        if (running.some(({ queue, priority }) => queue === job.queue && priority > job.priority)) continue;
        const count = startsTogether(
          job,
          pods.filter((pod) => jobOf(pod) === job),
        );
        const alone = new Recount(
          pods.filter((pod) => [undefined, driver].includes(jobOf(pod))),
          jobOf,
        );
        if (count > 0 && fits(world, job, count, alone) && !fits(world, job, count, new Recount(pods, jobOf)))
          note(`drivers leave no room for ${job.name}`, LONGEST_UNTRACKED);
      }
    },
  };
}
