import { Command, InvalidArgumentError } from 'commander';
import type { Source } from '../config/import/field.js';
import { importKueue } from '../config/import/kueue/import.js';
import type { Imported } from '../config/import/output.js';
import { importVolcano } from '../config/import/volcano/import.js';
import { DEFAULT_PARTITION_LABEL, type ImportOptions, importYarn } from '../config/import/yarn/import.js';
import { importYuniKorn } from '../config/import/yunikorn/import.js';
import type { YuniKornOptions } from '../config/import/yunikorn/queues.js';
import { IMPORT_LIMITS, LIMITS } from '../config/limits.js';
import { ConfigError } from '../config/problem.js';
import { readText } from '../config/text-file.js';
import { LABEL_KEY } from '../kube/name-forms.js';

const FILES = 'YAML or JSON files; - is standard input';
const USERS = 'read each user or group of a rule or ACL as the namespace of that name';

export function importKueueCommand(): Command {
  return new Command('import-kueue')
    .description("Print a config made from Kueue's ClusterQueues, Cohorts, LocalQueues and Configuration")
    .argument('<files...>', FILES)
    .addHelpText(
      'after',
      example('kubectl get clusterqueues,cohorts,localqueues,resourceflavors -A -o yaml | bobbin import-kueue -'),
    )
    .action((files: string[]) => print(() => importKueue(read(files))));
}

export function importVolcanoCommand(): Command {
  return new Command('import-volcano')
    .description("Print a config made from Volcano's Queues and, if given, its scheduler's ConfigMap")
    .argument('<files...>', FILES)
    .addHelpText('after', example('kubectl get queues.scheduling.volcano.sh -o yaml | bobbin import-volcano -'))
    .action((files: string[]) => print(() => importVolcano(read(files))));
}

export function importYuniKornCommand(): Command {
  return new Command('import-yunikorn')
    .description(
      "Print a config made from YuniKorn's queues.yaml, or the ConfigMap or Helm values that hold it, and Namespaces",
    )
    .argument('<files...>', FILES)
    .option('--users-as-namespaces', USERS)
    .option('--old-units', 'read bare numbers as YuniKorn did before 1.0: memory in megabytes, vcore in thousandths')
    .addHelpText('after', example('kubectl get configmaps,namespaces -n yunikorn -o yaml | bobbin import-yunikorn -'))
    .action((files: string[], options: YuniKornOptions) => print(() => importYuniKorn(read(files), options)));
}

export function importYarnCommand(): Command {
  return new Command('import-yarn')
    .description("Print a config made from YARN's capacity-scheduler.xml or fair-scheduler.xml")
    .argument('<file>', 'either file')
    .option(
      '--partition-label <key>',
      "the node label whose values are YARN's node labels",
      labelKey,
      DEFAULT_PARTITION_LABEL,
    )
    .option('--users-as-namespaces', USERS)
    .addHelpText('after', example('bobbin import-yarn capacity-scheduler.xml'))
    .action((file: string, options: ImportOptions) =>
      print(() => importYarn(readText(file, LIMITS.xmlBytes), file, options)),
    );
}

function example(command: string): string {
  return `\nThe output ends with all that was not carried over.\n\nExample:\n  ${command} > bobbin.yaml`;
}

function read(files: readonly string[]): Source[] {
  return files.map((file) =>
    file === '-'
      ? { file: 'stdin', text: readText('stdin', IMPORT_LIMITS.bytes, 0) }
      : { file, text: readText(file, IMPORT_LIMITS.bytes) },
  );
}

function print(convert: () => Imported): void {
  try {
    const { yaml, notes, overflow, unseen = [] } = convert();
    process.stdout.write(yaml);
    const keys = new Set(notes.map(({ name }) => name)).size;
    const where = overflow
      ? `They would not fit a ConfigMap, so here is why.${overflow}`
      : 'The end of the output says why.';
    if (keys > 0) console.error(`Keys not carried over, or not whole: ${keys}. ${where}`);
    if (unseen.length > 0)
      console.error(
        'The end of the output lists what the input did not hold, and whom reclaim would evict that is spared today.',
      );
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    console.error(error.message);
    process.exitCode = 1;
  }
}

function labelKey(text: string): string {
  if (!LABEL_KEY.test(text)) throw new InvalidArgumentError('Expected a label key such as example.com/pool.');
  return text;
}
