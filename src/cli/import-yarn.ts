import { Command, InvalidArgumentError } from 'commander';
import { LIMITS } from '../config/limits.js';
import { ConfigError } from '../config/problem.js';
import { LABEL_KEY } from '../kube/name-forms.js';
import { readText } from '../config/text-file.js';
import { DEFAULT_PARTITION_LABEL, type ImportOptions, importYarn } from '../config/yarn/import.js';

export function importYarnCommand(): Command {
  return new Command('import-yarn')
    .description("Print a config made from YARN's capacity-scheduler.xml, listing every key not carried over")
    .argument('<file>', 'a capacity-scheduler.xml')
    .option(
      '--partition-label <key>',
      "the node label whose values are YARN's node labels",
      labelKey,
      DEFAULT_PARTITION_LABEL,
    )
    .option('--users-as-namespaces', 'read each user or group of a mapping or ACL as the namespace of that name')
    .addHelpText('after', '\nExample:\n  bobbin import-yarn capacity-scheduler.xml > bobbin.yaml')
    .action((file: string, options: ImportOptions) => {
      try {
        const { yaml, notes } = importYarn(readText(file, LIMITS.xmlBytes), file, options);
        process.stdout.write(yaml);
        const keys = new Set(notes.map(({ name }) => name)).size;
        if (keys > 0) console.error(`Keys not carried over, or not whole: ${keys}. The end of the output says why.`);
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
        console.error(error.message);
        process.exitCode = 1;
      }
    });
}

function labelKey(text: string): string {
  if (!LABEL_KEY.test(text)) throw new InvalidArgumentError('Expected a label key such as example.com/pool.');
  return text;
}
