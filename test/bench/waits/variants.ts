import { isDevice, type Resources } from '../../../src/core/values/resources.js';
import { randomStream } from '../../../src/simulator/random.js';
import { gangKeyOf, type Task, type Workload } from '../../../src/simulator/workload.js';

/** A trace as it is replayed, with the names of its queues. */
export interface Setup extends Workload {
  readonly queues: readonly string[];
}

const TEAMS = 4;
const CPUS_A_GPU = 12_000;

/** Ways to vary a trace that has one queue. One that does not apply to a trace gives undefined. */
export const VARIANTS = {
  plain: (trace: Workload): Setup => inQueues(trace, () => 'q'),

  /** Users are dealt into teams of equal weight as they first appear. */
  teams: (trace: Workload): Setup => {
    const users = [...new Set(trace.tasks.map(({ pod }) => pod.user))];
    return inQueues(trace, ({ pod }) => `team-${users.indexOf(pod.user) % TEAMS}`);
  },

  /** GPU pods ask for CPUs too, and one job in four is followed by a like one that wants only CPUs. */
  mixed: (trace: Workload): Setup | undefined => {
    const gpu = Object.keys(trace.nodes[0].allocatable).find(isDevice);
    if (!gpu) return undefined;
    const withCpus = (size: Resources, share: number) => ({ ...size, cpu: size[gpu] * CPUS_A_GPU * share });
    const tasks = trace.tasks.flatMap((task, index) => {
      const { pod } = task;
      const own = { ...task, pod: { ...pod, size: withCpus(pod.size, 2 / 3) } };
      if (index % 4 > 0 || pod.gangSize) return [own];
      const [name, size] = [`${pod.name}-cpu`, { cpu: own.pod.size.cpu, pods: 1 }];
      return [own, { ...task, pod: { ...pod, name, app: name, size } }];
    });
    const nodes = trace.nodes.map((node) => ({ ...node, allocatable: withCpus(node.allocatable, 1) }));
    return VARIANTS.plain({ ...trace, nodes, tasks });
  },

  /** A third of the jobs have a time limit, of one to five times what they need. */
  limits: (trace: Workload): Setup => {
    const tasks = trace.tasks.map((task) => {
      const random = randomStream(1, gangKeyOf(task.pod) ?? task.pod.name);
      if (random() > 1 / 3) return task;
      const timeLimit = Math.ceil((task.duration * (1 + 4 * random())) / 60_000 + 1) * 60_000;
      return { ...task, pod: { ...task.pod, timeLimit } };
    });
    return VARIANTS.plain({ ...trace, tasks });
  },
};

export type Variant = keyof typeof VARIANTS;

function inQueues(trace: Workload, queueOf: (task: Task) => string): Setup {
  const tasks = trace.tasks.map((task) => ({ ...task, pod: { ...task.pod, queue: queueOf(task) } }));
  return { ...trace, tasks, queues: [...new Set(tasks.map(({ pod }) => pod.queue))] };
}
