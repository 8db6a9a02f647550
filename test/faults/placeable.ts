import { minus, plus, type Resources } from '../../src/core/values/resources.js';
import { amountsOf, holdsRoom, type Pod } from '../../src/demo/cluster/objects.js';
import { type Job, ZONE } from './plan.js';
import { lineOf, maxOf, queueSettings, Recount, type JobOf } from './recount.js';
import { canAssign } from './assignments.js';
import type { World } from './world.js';

/**
 * The waiting jobs that Bobbin has no excuse not to start. With no managed pod running, that is every one that fits.
 * Otherwise room may be held for a job that fits only once others end, and a job may wait on a limit within its leaf,
 * or for idle room; nothing is claimed in those cases.
 */
export function placeable(world: World, jobOf: JobOf): Job[] {
  const pods = world.store.pods.all();
  const { settings } = world;
  const now = new Recount(pods, jobOf);
  const emptied = new Recount(
    pods.filter((pod) => !jobOf(pod)),
    jobOf,
  );
  const asks = world.plan.jobs
    .map((job) => ({
      job,
      count: startsTogether(
        job,
        pods.filter((pod) => jobOf(pod) === job),
      ),
    }))
    .filter(({ job, count }) => count > 0 && fits(world, job, count, emptied));
  const awaitsDriver = ({ driver }: Job) =>
    pods.some((pod) => driver && jobOf(pod)?.name === driver.name && !pod.spec.nodeName);
  const isAllowed = ({ job, count }: (typeof asks)[number]) => !awaitsDriver(job) && canAssign(world, job, count);
  if (!pods.some((pod) => jobOf(pod) && holdsRoom(pod))) return asks.filter(isAllowed).map(({ job }) => job);

  const guaranteed = asks.filter(({ job }) => job.kind !== 'opportunistic');
  const clear = guaranteed.filter(({ job, count }) => {
    const { maxRunningApps, minUserLimitPercent } = queueSettings(settings, job.queue) ?? {};
    const isUnlimited = maxRunningApps === undefined && minUserLimitPercent === undefined && !job.drives;
    return isUnlimited && fits(world, job, count, now) && isAllowed({ job, count });
  });
  const mayHoldRoom = settings.reservations.enabled || settings.reclaim.enabled;
  return mayHoldRoom && clear.length < guaranteed.length ? [] : clear.map(({ job }) => job);
}

/** How many of the job's pods must start at once for any to start; 0 if none can. */
export function startsTogether(job: Job, pods: readonly Pod[]): number {
  const waiting = pods.filter(({ spec }) => !spec.nodeName).length;
  if (!job.gangSize || waiting === 0) return Math.min(waiting, 1);
  const counted = pods.filter(
    (pod) => pod.status.phase === 'Succeeded' || (holdsRoom(pod) && !pod.metadata.deletionTimestamp),
  ).length;
  return counted + waiting >= job.gangSize ? Math.max(1, job.gangSize - counted) : 0;
}

export function fits({ store, settings }: World, job: Job, count: number, recount: Recount): boolean {
  const withinMax = lineOf(job.queue).every((path) => {
    const after = plus(recount.againstMax('guaranteed', path), job.size, count);
    return Object.entries(maxOf(settings, path)).every(([name, max]) => !job.size[name] || after[name] <= max);
  });
  let assignments = 0;
  for (const { metadata, spec, status } of store.nodes.all()) {
    if (spec.unschedulable || (job.zone && metadata.labels?.[ZONE] !== job.zone)) continue;
    assignments += assignmentsIn(
      minus(amountsOf(status.allocatable), recount.of('requested', metadata.name)),
      job.size,
    );
  }
  return withinMax && assignments >= count;
}

function assignmentsIn(room: Resources, size: Resources): number {
  return Math.max(0, Math.min(...Object.keys(size).map((name) => Math.floor((room[name] ?? 0) / size[name]))));
}
