import { extname } from 'node:path';
import { exceeds, LIMITS } from '../../config/limits.js';
import { ConfigError } from '../../config/problem.js';
import { readText } from '../../config/text-file.js';
import { formatDuration } from '../../core/values/duration.js';
import type { DeviceSettings } from '../../kube/devices/device-settings.js';
import type { AdoptSettings } from '../../kube/adoption/translation.js';
import { counted } from '../../telemetry/amount-text.js';
import { SIMULATION_LIMITS } from '../limits.js';
import { DEFAULT_SEED } from '../random.js';
import type { Task, Usage, Workload } from '../workload.js';
import { type Mapping, parseMapping } from './mapping.js';
import { parseNodeTable } from './node-table.js';
import type { NodeGroup } from './scenario-schema.js';
import { nodesOf, parseScenario } from './scenario.js';
import { parseSnapshot } from './snapshot.js';
import { jobsOf, type SwfSelection } from './swf-jobs.js';
import { readSwfLog } from './swf-log.js';
import { type JobForm, swfWorkload } from './swf-workload.js';
import { parseTrace } from './trace.js';

export const WORKLOAD_KINDS = ['scenario', 'trace', 'snapshot', 'swf'] as const;
type WorkloadKind = (typeof WORKLOAD_KINDS)[number];

/** As the flags of `bobbin simulate` give them. */
export interface WorkloadOptions extends SwfSelection {
  readonly kind?: WorkloadKind;
  readonly seed?: number;
  readonly mapping?: string;
  readonly nodes?: string;
  readonly nodesWhere?: readonly (readonly [string, string])[];
  readonly node?: readonly NodeGroup[];
  readonly maxNodes?: number;
  readonly compress?: number;
  readonly maxDuration?: number;
  readonly duration?: number;
  readonly jobsAs?: JobForm;
  readonly cpuUsage?: number;
  readonly memoryUsage?: number;
  /** From the configs. */
  readonly devices?: DeviceSettings;
  readonly adoption?: AdoptSettings;
}

export const DEFAULT_USAGE: Usage = { cpu: 50, memory: 50 };
export const DEFAULT_DURATION = 3_600_000;

const KIND_BY_EXTENSION = new Map<string, WorkloadKind>([
  ['.yaml', 'scenario'],
  ['.yml', 'scenario'],
  ['.csv', 'trace'],
  ['.tsv', 'trace'],
  ['.txt', 'trace'],
  ['.json', 'snapshot'],
  ['.swf', 'swf'],
]);

export function kindOf(file: string, options: WorkloadOptions): WorkloadKind {
  const kind = options.kind ?? KIND_BY_EXTENSION.get(extname(file.toLowerCase().replace(/\.swf\.gz$/, '.swf')));
  if (kind) return kind;
  throw new ConfigError(file, `is not named .yaml, .csv, .json or .swf; give --kind ${WORKLOAD_KINDS.join('|')}`);
}

/** Throws a ConfigError that names the file at fault. */
export function loadWorkload(file: string, options: WorkloadOptions): Workload {
  const { mapping: mappingFile, compress = 1, maxDuration = Infinity } = options;
  const kind = kindOf(file, options);
  const idleFlag = flagWithoutEffect(kind, options);
  if (idleFlag) throw new ConfigError(file, `is a ${kind === 'swf' ? 'log' : kind}, and ${idleFlag}`);

  const mapping = mappingFile === undefined ? {} : parseMapping(readText(mappingFile, LIMITS.bytes), mappingFile);
  const own = read(file, kind, mapping, options);
  const listed =
    options.nodes === undefined
      ? undefined
      : parseNodeTable(
          readText(options.nodes, SIMULATION_LIMITS.csvBytes),
          options.nodes,
          mapping.nodes ?? {},
          options.nodesWhere ?? [],
        );
  const base = (listed ?? own).nodes;
  const kept = base.slice(0, options.maxNodes);
  const nodes = [...kept, ...(options.node ?? []).flatMap(nodesOf)];
  const scalingGroups = listed ? undefined : own.scalingGroups;
  if (nodes.length === 0 && !scalingGroups?.length) {
    throw new ConfigError(file, 'has no nodes; give --nodes FILE, or a flag such as --node 8:cpu=96,memory=384Gi');
  }
  if (nodes.length > SIMULATION_LIMITS.nodes) throw new ConfigError(file, exceeds('nodes', SIMULATION_LIMITS.nodes));
  if (own.tasks.length === 0) throw new ConfigError(file, 'has no pods to simulate');

  const cut = own.tasks.filter(({ duration }) => duration > maxDuration).length;
  return {
    nodes,
    scalingGroups,
    tasks: retimed(own.tasks, compress, maxDuration),
    assumptions: [
      ...own.assumptions,
      ...(listed?.assumptions ?? []),
      kept.length < base.length && `Only the first ${kept.length} of ${base.length} nodes are used.`,
      compress !== 1 && `Pods arrive ${compress} times as fast as the input says; their durations stay.`,
      cut > 0 && `Cut to ${formatDuration(maxDuration)}: the duration of ${counted(cut, 'pod')}.`,
    ].filter((sentence) => sentence !== false),
  };
}

/** Workers follow their drivers to the new tasks. */
function retimed(tasks: readonly Task[], compress: number, maxDuration: number): Task[] {
  const drivers = new Map<Task, Task>();
  return tasks.map((task) => {
    const { pod, group, usage, bare } = task;
    const [arrival, duration] = [Math.round(task.arrival / compress), Math.min(task.duration, maxDuration)];
    const remaining = task.remaining && Math.min(task.remaining, maxDuration);
    const driver = task.driver && drivers.get(task.driver);
    const changed = { pod, group, arrival, duration, remaining, usage, driver, bare };
    if (pod.role === 'driver') drivers.set(task, changed);
    return changed;
  });
}

function flagWithoutEffect(kind: WorkloadKind, options: WorkloadOptions): string | undefined {
  if (options.nodesWhere && !options.nodes) return '--nodes-where picks from the file given by --nodes';
  if (options.mapping && !options.nodes && kind !== 'trace') return '--mapping is for CSV files';
  if (options.duration !== undefined && kind !== 'snapshot') return '--duration is for snapshots';
  const { jobsAs, processors, skipJobs, maxJobs } = options;
  if ((jobsAs ?? processors ?? skipJobs ?? maxJobs) !== undefined && kind !== 'swf') {
    return '--jobs-as, --processors, --skip-jobs and --max-jobs are for SWF logs';
  }
  if (options.nodes && kind === 'snapshot') return 'its pods are on its own nodes; --node adds more';
  if (options.maxNodes && kind === 'snapshot') return 'its pods are on its own nodes, so --max-nodes cannot take any';
  return undefined;
}

function read(file: string, kind: WorkloadKind, mapping: Mapping, options: WorkloadOptions): Workload {
  const { seed, duration = DEFAULT_DURATION } = options;
  const usage = { cpu: options.cpuUsage ?? DEFAULT_USAGE.cpu, memory: options.memoryUsage ?? DEFAULT_USAGE.memory };
  switch (kind) {
    case 'scenario':
      return parseScenario(readText(file, LIMITS.bytes), file, { seed, usage });
    case 'trace':
      return { ...parseTrace(readText(file, SIMULATION_LIMITS.csvBytes), file, mapping.pods ?? {}, usage), nodes: [] };
    case 'swf':
      return swfWorkload(jobsOf(readSwfLog(file), file, options), file, options.jobsAs ?? 'pods', usage);
    case 'snapshot':
      return parseSnapshot(readText(file, SIMULATION_LIMITS.snapshotBytes), file, {
        seed: seed ?? DEFAULT_SEED,
        usage,
        duration,
        devices: options.devices,
        adoption: options.adoption,
      });
  }
}
