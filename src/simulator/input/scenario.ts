import { exceeds } from '../../config/limits.js';
import { shown } from '../../config/problem.js';
import { constraintsOf } from '../../core/values/constraints.js';
import type { NodeSpec } from '../../core/values/node-spec.js';
import { SIMULATION_LIMITS } from '../limits.js';
import { DEFAULT_SEED, randomStream } from '../random.js';
import {
  describeUsage,
  plainNode,
  plainPod,
  type ScalingGroup,
  type Task,
  type Usage,
  type Workload,
} from '../workload.js';
import { JobRelations } from './job-relations.js';
import { gangSizeOf, type Job, type NodeGroup, scenarioSchema } from './scenario-schema.js';
import { parseYamlFile } from './yaml-file.js';

/** `options.seed` overrides the file's, and `options.usage` holds for jobs that state none. */
export function parseScenario(text: string, file: string, options: { seed?: number; usage: Usage }): Workload {
  const { value, faultAt } = parseYamlFile(text, file, scenarioSchema);
  const { nodes, jobs } = value;
  for (const key of ['nodes', 'jobs'] as const) {
    const names = new Set<string>();
    value[key].forEach(({ name }, index) => {
      if (names.has(name)) throw faultAt([key, index, 'name'], `two ${key} are named ${shown(name)}`);
      names.add(name);
    });
  }
  if (nodes.reduce((total, { count, autoscale }) => total + (autoscale?.max ?? count), 0) > SIMULATION_LIMITS.nodes) {
    throw faultAt(['nodes'], exceeds('nodes', SIMULATION_LIMITS.nodes));
  }
  if (
    jobs.reduce((total, { count, pods, driver }) => total + count * (driver ? pods + 1 : pods), 0) >
    SIMULATION_LIMITS.pods
  ) {
    throw faultAt(['jobs'], exceeds('pods', SIMULATION_LIMITS.pods));
  }

  const relations = new JobRelations(jobs, faultAt);
  const seed = options.seed ?? value.seed ?? DEFAULT_SEED;
  const assumptions = [`Random arrivals and durations are drawn with seed ${seed}.`];
  if (jobs.some(({ usage }) => !usage)) {
    assumptions.push(`A pod whose job states no usage uses ${describeUsage(options.usage)}.`);
  }
  return {
    nodes: nodes.flatMap(nodesOf),
    scalingGroups: nodes.flatMap(scalingGroupOf),
    tasks: jobs.flatMap((job) => tasksOf(job, relations, randomStream(seed, job.name), job.usage ?? options.usage)),
    assumptions,
  };
}

export function nodesOf({ name, count, resources, labels, domains = {}, softTaints: keys }: NodeGroup): NodeSpec[] {
  const softTaints = keys?.map((key) => ({ key, value: '', effect: 'PreferNoSchedule' }));
  const domainsOf = (index: number): NodeSpec['labels'] =>
    Object.fromEntries(Object.entries(domains).map(([key, width]) => [key, `${name}-${Math.floor(index / width)}`]));
  return Array.from({ length: count }, (_, index) => ({
    ...plainNode(`${name}-${index}`, resources, { ...labels, ...domainsOf(index) }),
    softTaints,
  }));
}

function scalingGroupOf(group: NodeGroup): ScalingGroup[] {
  if (!group.autoscale) return [];
  const { max, delay, gap } = group.autoscale;
  return [{ nodes: nodesOf({ ...group, count: max }).slice(group.count), delay, gap }];
}

function tasksOf(job: Job, relations: JobRelations, random: () => number, usage: Usage): Task[] {
  const { queue, priority, namespace, user, nodePolicy, preferNodes } = job;
  const term = Object.entries(job.nodeSelector ?? {}).map(([key, value]) => ({
    key,
    operator: 'In' as const,
    values: [value],
  }));
  const tolerations = job.tolerations.map((key) => ({ key, effect: '' }));
  const constraints = constraintsOf(term.length > 0 ? [[term]] : [], tolerations);
  const shared = { queue, class: job.class, priority, namespace, user, nodePolicy, preferNodes, constraints };
  const { gangName: gang, topologyRequired, topologyPreferred } = job;
  const gangSize = gangSizeOf(job);
  const member = { gangSize, gang, topologyRequired, topologyPreferred, role: job.driver && ('worker' as const) };

  const service = job.duration === Infinity ? ('kept' as const) : undefined;

  const tasks: Task[] = [];
  let arrival = job.start;
  for (let run = 0; run < job.count; run++) {
    const [name, app] = [`${job.name}-${run}`, `${job.app ?? job.name}-${run}`];
    const given = { ...shared, app, timeLimit: job.timeLimit, service, ...member, ...relations.of(job, app) };
    let driver: Task | undefined;
    if (job.driver) {
      const { resources, appMinimum } = job.driver;
      const pod = plainPod(`${name}-driver`, resources, {
        ...shared,
        app,
        class: 'guaranteed',
        role: 'driver',
        appMinimum,
      });
      tasks.push((driver = { pod, group: job.name, arrival, duration: Infinity, usage }));
    }
    let duration = draw(job.duration, random);
    for (let index = 0; index < job.pods; index++) {
      if (index > 0 && gangSize === undefined) duration = draw(job.duration, random);
      const pod = plainPod(job.pods > 1 ? `${name}-${index}` : name, job.resources, {
        ...given,
        rank: gangSize && index,
      });
      tasks.push({ pod, group: job.name, arrival, duration, usage, driver });
    }
    arrival += draw(job.every, random);
  }
  return tasks;
}

function draw(time: Job['duration'], random: () => number): number {
  if (typeof time === 'number') return time;
  const { min = 0, max = SIMULATION_LIMITS.time, mean } = time;
  const drawn = mean === undefined ? min + random() * (max - min) : -mean * Math.log(1 - random());
  return Math.round(Math.min(max, Math.max(min, drawn)));
}
