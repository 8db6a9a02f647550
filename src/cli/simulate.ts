import { writeFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { Command, InvalidArgumentError, Option } from 'commander';
import { loadConfig } from '../config/load.js';
import { ConfigError } from '../config/problem.js';
import { factor, integer, percent } from '../config/schema/scalars.js';
import { date } from '../config/schema/windows.js';
import { formatDuration } from '../core/values/duration.js';
import { QUEUE_POLICIES, type QueuePolicy, type Settings } from '../core/values/settings.js';
import { type DeviceSettings, deviceSettingsOf } from '../kube/devices/device-settings.js';
import type { History } from '../simulator/engine/history.js';
import { simulate, SimulationBreach } from '../simulator/engine/simulation.js';
import { firstDrainOf, startingOn } from '../simulator/engine/windows.js';
import { addCondition, addNodeGroup, flagOf } from '../simulator/input/flags.js';
import { JOB_FORMS } from '../simulator/input/swf-workload.js';
import { span } from '../simulator/input/values.js';
import {
  DEFAULT_DURATION,
  DEFAULT_USAGE,
  kindOf,
  loadWorkload,
  WORKLOAD_KINDS,
  type WorkloadOptions,
} from '../simulator/input/workload-file.js';
import { plainSettings } from '../simulator/plain-config.js';
import { htmlReport } from '../simulator/report/html-report.js';
import { reportOf } from '../simulator/report/result.js';
import { textReport } from '../simulator/report/text-report.js';
import type { Workload } from '../simulator/workload.js';
import { timeText } from '../telemetry/refusal-phrases.js';
import { progressOf } from './simulation-progress.js';
import { jsonText } from './status/terminal.js';

interface SimulateOptions extends WorkloadOptions {
  readonly config?: readonly string[];
  readonly policy?: readonly QueuePolicy[];
  readonly output: 'table' | 'json';
  readonly html?: string;
  readonly until?: number;
  readonly start?: number;
}

const EXAMPLES = `
Examples:
  bobbin simulate scenario.yaml --config today.yaml --config proposed.yaml --html report.html
  bobbin simulate pods.csv --nodes nodes.csv --nodes-where gpu=8 --max-nodes 8 --config queues.yaml
  bobbin simulate log.swf.gz --policy fifo --policy shortest
  kubectl get nodes,namespaces,pods -A -o json > cluster.json && bobbin simulate cluster.json --config queues.yaml

Exits with 1 if an input cannot be used, and with 70 if the scheduler breaks one of its invariants.`;

export function simulateCommand(): Command {
  const usage = (resource: string, value: number): string =>
    `how much of its ${resource} request a pod uses, where the input does not say (default: ${value}%)`;
  return new Command('simulate')
    .description('Run a workload through one config, or compare two, under a virtual clock')
    .argument(
      '<workload>',
      'a scenario (.yaml), a trace (.csv), a snapshot of a cluster (.json) or a log (.swf, .swf.gz)',
    )
    .option(
      '-c, --config <file>',
      'the config file, which only a log can do without; give it twice to compare',
      addConfig,
    )
    .addOption(new Option('-o, --output <format>', 'what to print').choices(['table', 'json']).default('table'))
    .option('--html <file>', 'also write a report with charts')
    .option('--seed <number>', "for what is random (default: the scenario's, or 1)", flagOf(integer(0)))
    .option('--until <duration>', 'stop this long after the start (default: when the last pod ends)', flagOf(span))
    .option(
      '--start <date>',
      'for windows: the date of the start (default: when the first begins to drain)',
      flagOf(date),
    )
    .optionsGroup('Workload:')
    .addOption(new Option('--kind <kind>', 'what the workload is, if its name does not say').choices(WORKLOAD_KINDS))
    .option('--mapping <file>', 'which columns of the CSV files hold what')
    .option('--compress <factor>', 'let pods arrive this many times as fast', flagOf(factor))
    .option('--max-duration <duration>', 'cut longer pods to this', flagOf(span))
    .option(
      '--duration <duration>',
      `how long a snapshot's batch pods run (default: ${formatDuration(DEFAULT_DURATION)})`,
      flagOf(span),
    )
    .option('--cpu-usage <percent>', usage('CPU', DEFAULT_USAGE.cpu), flagOf(percent))
    .option('--memory-usage <percent>', usage('memory', DEFAULT_USAGE.memory), flagOf(percent))
    .optionsGroup('Logs in the Standard Workload Format:')
    .addOption(
      new Option(
        '--jobs-as <form>',
        'one pod each on one node (default), or gangs on a node for each processor',
      ).choices(JOB_FORMS),
    )
    .addOption(
      new Option('--policy <policy>', `in place of a config: ${QUEUE_POLICIES.join(', ')}; give it twice to compare`)
        .argParser(addPolicy)
        .conflicts('config'),
    )
    .option('--processors <count>', "the size of the machine (default: the header's)", flagOf(integer(1)))
    .option('--skip-jobs <count>', 'leave out the first jobs', flagOf(integer(0)))
    .option('--max-jobs <count>', 'keep only this many jobs', flagOf(integer(1)))
    .optionsGroup('Nodes:')
    .option('--nodes <file>', "a CSV file of nodes, in place of the workload's own")
    .option('--nodes-where <column=value>', 'keep only such rows of it; may be repeated', addCondition)
    .option('--max-nodes <count>', 'keep only the first nodes', flagOf(integer(1)))
    .option('--node <count:resources>', 'add nodes, as in 8:cpu=96,memory=384Gi; may be repeated', addNodeGroup)
    .addHelpText('after', EXAMPLES)
    .action((file: string, options: SimulateOptions) => {
      try {
        run(file, options);
      } catch (error) {
        if (!(error instanceof ConfigError || error instanceof SimulationBreach)) throw error;
        console.error(error.message);
        process.exitCode = error instanceof ConfigError ? 1 : 70;
      }
    });
}

function addConfig(file: string, earlier: readonly string[] = []): string[] {
  if (earlier.length === 2) throw new InvalidArgumentError('at most two configs are compared');
  return [...earlier, file];
}

function addPolicy(typed: string, earlier: readonly QueuePolicy[] = []): QueuePolicy[] {
  const policy = QUEUE_POLICIES.find((name) => name === typed);
  if (!policy) throw new InvalidArgumentError(`Allowed choices are ${QUEUE_POLICIES.join(', ')}.`);
  if (earlier.length === 2) throw new InvalidArgumentError('at most two policies are compared');
  return [...earlier, policy];
}

/** `config` is what the report calls it. */
function configsOf(file: string, options: SimulateOptions): { config: string; settings: Settings }[] {
  if (options.config) {
    const configs = options.config.map((config) => ({ config, ...loadConfig(config) }));
    for (const warning of configs.flatMap(({ warnings }) => warnings)) console.error(warning);
    return configs;
  }
  if (kindOf(file, options) !== 'swf') throw new ConfigError(file, 'needs a config to run through; give --config FILE');
  return (options.policy ?? [undefined]).map((policy) => ({
    config: `one queue with default settings${policy ? ` and policy ${policy}` : ''}`,
    settings: plainSettings(policy),
  }));
}

/** Both runs are of one cluster, so a config that maps no devices takes the other's. */
function devicesOf(file: string, options: SimulateOptions, configs: { settings: Settings }[]): DeviceSettings {
  const all = configs.map(({ settings }) => deviceSettingsOf(settings));
  const [first = [], second = first] = all.map(({ mappings }) => mappings).filter((each) => each.length > 0);
  if (kindOf(file, options) !== 'snapshot' || isDeepStrictEqual(new Set(first), new Set(second)))
    return { mappings: first, limited: [...new Set(all.flatMap(({ limited }) => limited))] };
  throw new ConfigError(
    file,
    'is one cluster, but the two configs map its devices differently; give both the same devices',
  );
}

/** Both runs are of the same pods, so a config that adopts nothing takes the other's `adopt`. */
function adoptionOf(file: string, options: SimulateOptions, configs: { settings: Settings }[]): Settings | undefined {
  const all = configs.map(({ settings }) => settings);
  const [first = all[0], second = first] = all.filter(
    ({ adopt }) => adopt.from.length + adopt.schedulerNames.length > 0,
  );
  if (kindOf(file, options) !== 'snapshot' || isDeepStrictEqual(first?.adopt, second?.adopt)) return first;
  throw new ConfigError(
    file,
    'has one set of pods, but the two configs read them differently; give both the same adopt',
  );
}

function run(file: string, options: SimulateOptions): void {
  const configs = configsOf(file, options);
  const [devices, adoption] = [devicesOf(file, options, configs), adoptionOf(file, options, configs)];
  const workload = loadWorkload(file, { ...options, devices, adoption });
  const start = options.start ?? firstDrainOf(configs.map(({ settings }) => settings));
  if (options.start === undefined && start < Infinity)
    console.error(
      `The run starts at ${timeText(start)}, as the first window begins to drain. --start sets another date.`,
    );
  const runs = configs.map(({ config, settings }) => ({
    config,
    history: simulateWithProgress(startingOn(settings, start), workload, options.until),
  }));
  const report = reportOf(file, workload, runs);
  console.log(options.output === 'json' ? jsonText(report) : textReport(report));
  if (options.html === undefined) return;
  const page = htmlReport(report);
  try {
    writeFileSync(options.html, page);
  } catch (error) {
    throw new ConfigError(options.html, `cannot be written: ${(error as Error).message}`);
  }
}

function simulateWithProgress(settings: Settings, workload: Workload, until?: number): History {
  const progress = progressOf(workload.tasks.length);
  try {
    return simulate(settings, workload, { until, onProgress: (pods) => progress.update(pods) });
  } finally {
    progress.stop();
  }
}
