import type { V1Namespace, V1Node, V1Pod } from '@kubernetes/client-node';
import { exceeds } from '../../config/limits.js';
import { ConfigError, printable, shown } from '../../config/problem.js';
import { cleanText } from '../../config/text-file.js';
import { formatDuration } from '../../core/values/duration.js';
import type { PodSpec } from '../../core/values/pod-spec.js';
import type { Labels } from '../../core/values/relations.js';
import { DEFAULT_SETTINGS } from '../../core/values/settings.js';
import { type DeviceSettings, NO_DEVICE_SETTINGS } from '../../kube/devices/device-settings.js';
import type { AdoptSettings } from '../../kube/adoption/translation.js';
import { checkBounds, UnfitJson } from '../../kube/bounded-json.js';
import { toNodeSpec } from '../../kube/objects/node.js';
import { controllerOf } from '../../kube/objects/pod-owner.js';
import { withNamespacesNamed, withoutNamespaceLabels } from '../../kube/objects/pod-relations.js';
import { toPodSpec } from '../../kube/objects/pod.js';
import { counted } from '../../telemetry/amount-text.js';
import { SIMULATION_LIMITS } from '../limits.js';
import { randomFraction } from '../random.js';
import { describeUsage, type Task, type Usage, type Workload } from '../workload.js';
import { SnapshotAdoption } from './snapshot-adoption.js';
import { DEVICE_KINDS, SnapshotDevices } from './snapshot-devices.js';

export interface SnapshotOptions {
  readonly seed: number;
  readonly usage: Usage;
  /** Of every pod that ends by itself. */
  readonly duration: number;
  readonly devices?: DeviceSettings;
  readonly adoption?: AdoptSettings;
}

const COMMAND = 'kubectl get nodes,namespaces,pods -A -o json';

/** The start is the latest time at which a pod of the snapshot was created or started. */
export function parseSnapshot(text: string, file: string, options: SnapshotOptions): Workload {
  const devices = new SnapshotDevices(options.devices ?? NO_DEVICE_SETTINGS);
  const raws = new Map<string, V1Pod>();
  const seen = new Set<string>();
  const namespaces = new Map<string, Labels>();
  let others = 0;
  const items = itemsOf(text, file);
  const adoption = new SnapshotAdoption(items, options.adoption ?? DEFAULT_SETTINGS);
  items.forEach((item, index) => {
    const { kind, metadata } = (item ?? {}) as V1Pod | V1Node | V1Namespace;
    const fault = (cause: string): ConfigError => new ConfigError(file, printable(`items[${index}]: ${cause}`));
    if (typeof kind !== 'string' || typeof metadata?.name !== 'string') throw fault('has no kind or no metadata.name');
    const name = kind === 'Pod' || kind === 'ResourceClaim' ? `${metadata.namespace}/${metadata.name}` : metadata.name;
    if (kind === 'Namespace') return void namespaces.set(name, metadata.labels ?? {});
    if (adoption.reads(item)) return;
    if (kind !== 'Pod' && kind !== 'Node' && !DEVICE_KINDS.includes(kind)) return void others++;
    if (seen.has(`${kind} ${name}`)) throw fault(`the ${kind} ${shown(name)} is listed twice`);
    seen.add(`${kind} ${name}`);
    const flaw = kind === 'Pod' ? podFlaw(item as V1Pod) : kind === 'Node' && nodeFlaw(item as V1Node);
    if (flaw) throw fault(`the ${kind} ${shown(name)} ${flaw}`);
    try {
      if (kind === 'Node') return devices.addNode(toNodeSpec(item as V1Node));
      if (kind !== 'Pod') return devices.add(kind, name, item);
      devices.addPod(name, toPodSpec(adoption.rewrite(item as V1Pod)), item as V1Pod);
      raws.set(name, item as V1Pod);
    } catch (error) {
      throw fault(`the ${kind} ${shown(name)} is not as the API server writes one: ${(error as Error).message}`);
    }
  });
  const { nodes, pods, assumptions } = devices.count();
  if (pods.size > SIMULATION_LIMITS.pods) throw new ConfigError(file, exceeds('pods', SIMULATION_LIMITS.pods));
  if (nodes.length > SIMULATION_LIMITS.nodes) throw new ConfigError(file, exceeds('nodes', SIMULATION_LIMITS.nodes));
  if (pods.size === 0) throw new ConfigError(file, `holds no pods; make it with: ${COMMAND}`);

  const all = [...pods].map(([name, spec]) => ({ spec, raw: raws.get(name) as V1Pod }));
  const now = all.reduce((latest, { spec }) => Math.max(latest, spec.createdAt, spec.startedAt ?? 0), 0);
  const live = all.filter(({ spec }) => matters(spec));
  const duration = formatDuration(options.duration);
  let loosened = 0;
  for (const pod of live) {
    const written = pod.spec.relations;
    if (!written) continue;
    const relations = namespaces.size > 0 ? withNamespacesNamed(written, namespaces) : withoutNamespaceLabels(written);
    if (namespaces.size === 0 && relations !== written) loosened++;
    pod.spec = { ...pod.spec, relations };
  }
  return {
    nodes,
    tasks: live.map(({ spec, raw }) => taskOf(spec, raw, now, options)),
    assumptions: [
      `A snapshot records no durations. A pod whose restartPolicy is Never or OnFailure runs for ${duration}; one that is already running has a random part of that left (seed ${options.seed}). Other pods never end.`,
      'Bound pods stay on their nodes, no new pod arrives, and waits count from the moment of the snapshot.',
      `A pod uses ${describeUsage(options.usage)}.`,
      ...assumptions,
      ...adoption.assumptions,
      ...(live.length < all.length
        ? [`Left out: ${counted(all.length - live.length, 'pod')} ended or being deleted.`]
        : []),
      ...(loosened > 0
        ? [
            `Left out: the affinity by namespace labels of ${counted(loosened, 'pod')}, as the snapshot has no namespaces.`,
          ]
        : []),
      ...(others > 0 ? [`Left out: ${counted(others, 'object')} of kinds that are not simulated.`] : []),
    ],
  };
}

function itemsOf(text: string, file: string): unknown[] {
  let list: { items?: unknown } | null;
  const { snapshotBytes: bytes, snapshotValues: values, snapshotEntries: entries } = SIMULATION_LIMITS;
  const clean = cleanText(text, file, bytes);
  try {
    checkBounds(clean, { bytes, values, entries }, 'the file');
    list = JSON.parse(clean) as typeof list;
  } catch (error) {
    if (error instanceof UnfitJson) throw new ConfigError(file, printable(error.message));
    throw new ConfigError(file, `is not JSON (${printable((error as Error).message)}); make it with: ${COMMAND}`);
  }
  if (!Array.isArray(list?.items)) throw new ConfigError(file, `has no list of items; make it with: ${COMMAND}`);
  return list.items;
}

function podFlaw({ spec }: V1Pod): string | undefined {
  if (!Number.isInteger(spec?.priority ?? 0)) return 'has a spec.priority that is not a whole number';
  return Array.isArray(spec?.containers) ? undefined : 'has no spec.containers';
}

function nodeFlaw({ status }: V1Node): string | undefined {
  return typeof status === 'object' && status !== null ? undefined : 'has no status';
}

/** A succeeded member still counts towards its gang, and a terminating pod still holds its room. */
function matters({ finished, gangSize, nodeName, terminatesAt }: PodSpec): boolean {
  if (finished) return finished === 'succeeded' && gangSize !== undefined && nodeName !== undefined;
  return nodeName !== undefined || terminatesAt === undefined;
}

function taskOf(spec: PodSpec, raw: V1Pod, now: number, { seed, usage, duration }: SnapshotOptions): Task {
  const relative = (time?: number): number | undefined => (time === undefined ? undefined : time - now);
  const ends = raw.spec?.restartPolicy === 'Never' || raw.spec?.restartPolicy === 'OnFailure';
  const pod = {
    ...spec,
    createdAt: relative(spec.createdAt),
    startedAt: relative(spec.startedAt),
    acceptedAt: relative(spec.acceptedAt),
    terminatesAt: relative(spec.terminatesAt),
  };
  // A gang's members end together.
  const stream = `${spec.namespace}/${spec.gangSize === undefined ? spec.name : spec.app}`;
  const left = ends && spec.nodeName !== undefined ? Math.ceil(duration * randomFraction(seed, stream)) : undefined;
  return {
    pod,
    group: spec.namespace,
    arrival: 0,
    duration: ends ? duration : Infinity,
    remaining: pod.terminatesAt === undefined ? left : Math.max(0, pod.terminatesAt),
    usage,
    bare: !controllerOf(raw.metadata ?? {}),
  };
}
