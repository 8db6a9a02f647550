import { holdsRoom, isFinished } from '../../src/demo/cluster/objects.js';
import { CHARGED_QUEUE } from '../../src/kube/names.js';
import { runs, type Cluster } from '../oracle/queues.js';
import { asksOf, canStart, mayBeLimited } from '../oracle/starts.js';
import { LONGEST_UNTRACKED, type Check } from './monitor.js';
import { queueOf } from './recount.js';
import { jobNamed, snapshotOf } from './snapshot.js';
import type { Tenants } from './tenants.js';
import type { World } from './world.js';

/** With reclaim on, drivers do not stay the only pods that run while one's workers would fit if the others went. */
export function deadlockCheck(world: World, { jobOf }: Tenants): Check {
  const { store, env } = world;
  world.listeners.push((effect) => effect.kind === 'evict' && effect.reason === 'deadlock' && env.count('deadlock'));
  return {
    look(note) {
      const pods = store.pods.all();
      const running = pods.filter((pod) => holdsRoom(pod) && jobOf(pod));
      const drivers = running.map((pod) => jobOf(pod)!);
      if (!world.settings.reclaim.enabled || drivers.length < 2 || !drivers.every(({ drives }) => drives)) return;
      if (running.some(({ metadata }) => metadata.deletionTimestamp)) return;
      if (new Set(running.map((pod) => queueOf(pod, jobOf(pod)!))).size > 1) return;
      // A driver with no worker that Bobbin could place may be doing its own work.
      const waiting = pods.filter((pod) => !isFinished(pod) && pod.spec.schedulerName === world.settings.schedulerName);
      if (!drivers.every(({ name }) => waiting.some((pod) => jobOf(pod)?.driver?.name === name))) return;

      const cluster = snapshotOf(world, jobOf);
      const workers = asksOf(cluster).filter(({ pods: [{ app }] }) => drivers.some(({ name }) => name === app));
      for (const ask of workers.filter(({ isIncomplete }) => !isIncomplete)) {
        const [first] = ask.pods;
        const job = jobNamed(world, first)!;
        const staying = cluster.pods.filter((pod) => !pod.leaf || !runs(pod) || pod.app === first.app);
        const alone: Cluster = { ...cluster, pods: staying };
        if (!canStart(alone, ask) || canStart(cluster, ask)) continue;
        const others = drivers.filter(({ name }) => name !== first.app);
        const excuses = {
          'a limit within its leaf': mayBeLimited(cluster, ask),
          'a driver of higher priority': others.some(({ priority }) => priority > job.priority),
          'a driver that Bobbin did not bind': running.some(
            (pod) => others.includes(jobOf(pod)!) && !pod.metadata.annotations?.[CHARGED_QUEUE],
          ),
          'a driver that is shielded': others.some(({ shielded }) => shielded),
          "another driver's workers whose PreBind fails": world.plan.jobs.some(
            (each) => others.some(({ name }) => name === each.driver?.name) && world.preBind.isFailing(each),
          ),
          'nodes that refuse it for an unseen cause': job.refusedOn,
        };
        if (env.isExcused('deadlock', first.name, excuses)) continue;
        env.judge('deadlock', first.name);
        note(`drivers leave no room for ${job.name}`, LONGEST_UNTRACKED);
      }
    },
  };
}
