import { createHash } from 'node:crypto';
import type { Resources } from '../core/values/resources.js';
import { DEFAULT_SETTINGS, type Settings } from '../core/values/settings.js';
import { checkAdopt } from './checks/adopt.js';
import { refuseBudgets } from './checks/budgets.js';
import { checkDevices } from './checks/devices.js';
import { checkHistory } from './checks/history.js';
import { checkPlacement } from './checks/placement.js';
import { checkPools } from './checks/pools.js';
import { checkQuotas, partitionsOf, quotaSites } from './checks/quotas.js';
import { checkShares, checkWeights } from './checks/shares.js';
import { checkSize } from './checks/size.js';
import { checkStructure } from './checks/structure.js';
import { checkTimeLimits } from './checks/time-limits.js';
import { checkTuning } from './checks/tuning.js';
import { checkWindows } from './checks/windows.js';
import { LIMITS } from './limits.js';
import { ConfigError, formatProblems, type Located, type Problem } from './problem.js';
import { QueueTree } from './queue-tree.js';
import { API_VERSION, type ConfigFile, configSchema } from './schema/config.js';
import { readWith } from './schema/issues.js';
import { salvage } from './schema/salvage.js';
import { Fault } from './schema/scalars.js';
import { cleanText, readText } from './text-file.js';
import { YamlValues } from './yaml-values.js';

export interface LoadedConfig {
  readonly settings: Settings;
  /** Each is `file:line:col: warning: cause`. */
  readonly warnings: readonly string[];
  /** Set if it has a budget: why a Bobbin that saves no history must refuse it. */
  readonly needsHistory?: string;
  /** Equal for equal texts. */
  readonly digest: string;
}

/** Throws a ConfigError if the file cannot be read or used. */
export function loadConfig(file: string): LoadedConfig {
  return parseConfig(readText(file, LIMITS.bytes), file);
}

/** Throws a ConfigError that holds every fault found. `fileName` is only for messages. */
export function parseConfig(text: string, fileName: string): LoadedConfig {
  const values = new YamlValues(cleanText(text, fileName, LIMITS.bytes), fileName);
  const locate = ({ path, cause, warning }: Problem): Located =>
    values.locate(path, warning ? `warning: ${cause}` : cause);

  const refusal = checkKind(values.root) ?? checkSize(values.root);
  if (refusal) throw new ConfigError(fileName, [locate(refusal)]);

  const read = readWith(configSchema, values.root);
  const file = read.value ?? salvage(values.root, read.problems);
  const whole = file && assemble(file);
  const problems: Problem[] = [...read.problems, ...(whole?.problems ?? [])];
  const errors = [...values.errors, ...problems.filter(({ warning }) => !warning).map(locate)];
  if (!whole || errors.length > 0) throw new ConfigError(fileName, errors);
  const needsHistory = formatProblems(fileName, whole.withoutHistory.map(locate)).join('\n') || undefined;
  return {
    settings: whole.settings,
    warnings: formatProblems(fileName, problems.map(locate)),
    needsHistory,
    digest: digestOf(text),
  };
}

export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

/** A file that is something else gets one message, not one for each of its keys. */
function checkKind(root: unknown): Problem | undefined {
  if (root === null) return { path: [], cause: `the file is empty; it needs "apiVersion: ${API_VERSION}" and queues` };
  const { kind, config, queues } = root as Record<string, unknown>;
  if (queues !== undefined) return undefined;
  if (kind !== undefined)
    return { path: ['kind'], cause: 'this is a Kubernetes object; give the config file that it holds' };
  if (config !== undefined)
    return { path: ['config'], cause: 'these look like Helm values; give what is under config' };
  return undefined;
}

function assemble(file: ConfigFile): { settings: Settings; problems: Problem[]; withoutHistory: Problem[] } {
  const tree = new QueueTree(file);
  const settings = toSettings(file, tree);
  const sites = quotaSites(tree, settings);
  const problems = [
    ...checkStructure(tree),
    ...checkPlacement(file, tree),
    ...checkAdopt(file, tree),
    ...checkQuotas(sites, settings),
    ...checkShares(tree, partitionsOf(sites).slice(0, LIMITS.partitions)),
    ...checkPools(tree, settings),
    ...checkWeights(tree),
    ...checkTimeLimits(tree, settings),
    ...checkHistory(tree, settings),
    ...checkTuning(settings),
    ...checkWindows(settings.windows ?? [], tree),
    ...checkDevices(settings.devices ?? []),
  ];
  return { settings, problems, withoutHistory: [...refuseBudgets(sites)] };
}

function toSettings(file: ConfigFile, tree: QueueTree): Settings {
  const fullName = (typed: string, wanted: 'leaf' | 'parent'): string => {
    const found = tree.find(typed, wanted);
    return found instanceof Fault ? typed : found.fullName;
  };
  const { windows } = file;
  const size = file.clusterSize ?? {};
  const flat = Object.values(size).some((value) => typeof value === 'number');
  const settings: Settings & { apiVersion?: string } = {
    ...file,
    nodePolicy: file.nodePolicy ?? DEFAULT_SETTINGS.nodePolicy,
    ...(file.nodePolicy === DEFAULT_SETTINGS.nodePolicy && { isNodePolicyWritten: true }),
    ...(file.defaultQueue !== undefined && { defaultQueue: fullName(file.defaultQueue, 'leaf') }),
    placement: file.placement.map((rule) => ({
      ...rule,
      queue: fullName(rule.queue, rule.perNamespace ? 'parent' : 'leaf'),
    })),
    windows: windows?.length
      ? windows.map((each) => (each.queue === undefined ? each : { ...each, queue: fullName(each.queue, 'parent') }))
      : undefined,
    clusterSize: (flat ? { '': size } : size) as Record<string, Resources>,
  };
  delete settings.apiVersion;
  return settings;
}
