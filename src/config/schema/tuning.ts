import { z } from 'zod';
import { formatDuration } from '../../core/values/duration.js';
import { DEFAULT_SETTINGS as DEFAULTS, HIDDEN_USES } from '../../core/values/settings.js';
import { LIMITS } from '../limits.js';
import { labelKey } from './names.js';
import { duration, flag, integer, percent, text } from './scalars.js';

/** A key with a default, which editors are shown as it would be typed. */
export function setting<T>(
  schema: z.ZodType<T>,
  fallback: T,
  description: string,
  typed: unknown = fallback,
): z.ZodType<T> {
  return schema
    .optional()
    .transform((value) => value ?? fallback)
    .describe(`${description} Default: ${String(typed)}.`);
}

const time = (fallback: number, description: string, least = 0): z.ZodType<number> =>
  setting(duration(least), fallback, description, formatDuration(fallback));

const share = (fallback: number, description: string): z.ZodType<number> =>
  setting(percent, fallback, description, `${fallback}%`);

/** A section may be absent, or empty because its keys are commented out. */
export function section<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const keys = z.strictObject(shape);
  return keys
    .nullish()
    .transform((value) => value ?? keys.parse({}))
    .describe(description);
}

/** Anything shorter that repeats would be a busy loop. */
const TICK = 10;
const { grants, autoscaler, reservations, gangs, jobs, topology, locality, opportunistic, reclaim } = DEFAULTS;

/** The keys that tune the scheduler as a whole. */
export const tuning = {
  sortInterval: time(DEFAULTS.sortInterval, 'How often nodes are sorted afresh.', TICK),
  metricsInterval: time(DEFAULTS.metricsInterval, 'How often metrics.k8s.io is read.', TICK),
  metricsStaleAfter: time(DEFAULTS.metricsStaleAfter, 'A usage sample older than this is not used.', TICK),
  grants: section('Pods that have their turn and are on their way through kube-scheduler.', {
    maxOutstanding: setting(
      integer(1),
      grants.maxOutstanding,
      'How many released pods may be on their way to /filter.',
    ),
    lapseAfter: time(grants.lapseAfter, 'A grant that kube-scheduler has not taken up by then is undone.', TICK),
    backoff: time(grants.backoff, "A pod's wait after its first lapse. It doubles with each.", TICK),
    maxBackoff: time(grants.maxBackoff, "The longest such wait. A gang's can always grow to 11s.", TICK),
  }),
  autoscaler: section('What node autoscalers are shown.', {
    podsPerQueue: setting(
      integer(0),
      autoscaler.podsPerQueue,
      'How many pods of a leaf that lack only node room are ungated.',
    ),
    provisioningClass: text(
      'a name such as check-capacity.autoscaling.x-k8s.io',
      /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/,
    )
      .optional()
      .describe("The class of the ProvisioningRequest that asks for each gang's nodes at once."),
    protectNodes: z
      .array(z.enum(HIDDEN_USES))
      .nullish()
      .transform((uses) => uses ?? [])
      .describe('Which nodes autoscalers are told to keep: reserved ones, and those that opportunistic pods occupy.'),
  }),
  reservations: section('Holding a node for a pod that fits nowhere yet.', {
    enabled: setting(flag, reservations.enabled, 'Whether any pod reserves.'),
    after: time(reservations.after, 'How long a pod waits before it reserves.'),
    moveAfter: time(
      reservations.moveAfter,
      'A reservation with no promise moves only to room that should free this much sooner. One whose room has been free, and unused, for this long is given up.',
      TICK,
    ),
    maxNodes: share(
      reservations.maxNodes,
      "The percentage of a partition's nodes that may be reserved. One always may.",
    ),
    maxPerQueue: setting(integer(1), reservations.maxPerQueue, 'How many reservations one leaf may hold.'),
    maxIdle: setting(
      percent.refine(
        (value) => value >= 1,
        'must be 1% or more, or large pods would starve; to reserve nothing, set enabled to false',
      ),
      reservations.maxIdle,
      'The percentage of a partition that may, on average, be left idle by a reservation that has stopped trusting estimates, or by a far-off promise. At least 1%.',
      `${reservations.maxIdle}%`,
    ),
  }),
  gangs: section('Pods that start together or not at all.', {
    timeout: time(
      gangs.timeout,
      'How long a gang may run below its minimum before it is reported and, if a replacement waits, evicted.',
      TICK,
    ),
    bindTimeout: time(
      gangs.bindTimeout,
      "How long members wait for each other at /bind. Keep it under the extender's httpTimeout.",
      TICK,
    ),
    autoSize: setting(flag, gangs.autoSize, 'Whether Jobs and other owners are read for gang-size: auto.'),
  }),
  jobs: section('Kubernetes Jobs as a whole.', {
    hold: setting(flag, jobs.hold, 'Whether a Job behind a backlog is kept suspended until its turn is near.'),
    podsAhead: setting(
      integer(0, 1_000_000),
      jobs.podsAhead,
      'How many waiting pods at the front of each leaf exist. The Jobs behind those are held.',
    ),
    startTimeout: time(
      jobs.startTimeout,
      'A pod that its kubelet has failed to start for this long is evicted, with its gang. 0 evicts none.',
    ),
  }),
  topology: section('Keeping a gang close on the network.', {
    levels: z
      .array(labelKey)
      .max(LIMITS.topologyLevels)
      .nullish()
      .transform((levels) => levels ?? [])
      .describe('Node labels, the widest first, such as a block and a rack. A label that is not listed stands alone.'),
    wait: time(topology.wait, 'A preference widens by one level each time that this passes.'),
  }),
  locality: section('Waiting for the nodes of bobbin.io/prefer-nodes.', {
    rackLabel: setting(labelKey, locality.rackLabel, 'Nodes that share a value of this label are a rack.'),
    nodeDelay: time(locality.nodeDelay, 'How long a pod waits for a preferred node.'),
    rackDelay: time(locality.rackDelay, 'How long it then waits for a node of the same rack.'),
  }),
  opportunistic: section('Running pods in room that is allocated but idle.', {
    admitBelow: share(
      opportunistic.admitBelow,
      "Opportunistic pods may fill a node's projected use up to this percentage.",
    ),
    evictAbove: share(opportunistic.evictAbove, 'Above this measured use, an over-allocated node sheds them.'),
    warmUp: time(opportunistic.warmUp, 'A pod counts at its full size until this long after it started.'),
    promote: setting(flag, opportunistic.promote, 'Whether pods are promoted in place when guaranteed room frees.'),
  }),
  reclaim: section('Evicting borrowers for a queue that is under its guarantee.', {
    enabled: setting(flag, reclaim.enabled, 'Whether reclaim evicts.'),
    observeOnly: setting(
      flag,
      reclaim.observeOnly,
      'Report whom reclaim would evict, and evict no guaranteed pod, whatever enabled says.',
    ),
    grace: time(reclaim.grace, "The time from a victim's warning to its eviction."),
    tolerance: share(reclaim.tolerance, 'A queue pays once it is over its guarantee by more than this percentage.'),
    stuckAfter: time(reclaim.stuckAfter, 'A victim still there this long after its termination grace is passed over.'),
    maxTerminationGrace: time(
      reclaim.maxTerminationGrace,
      'Pods with a longer termination grace are the last to be victims, and then get only this much.',
    ),
  }),
  defragment: section('Moving running pods to make room for one that waits although enough is free in all.', {
    enabled: setting(flag, DEFAULTS.defragment.enabled, 'Whether pods are moved. A moved pod starts again.'),
  }),
};
