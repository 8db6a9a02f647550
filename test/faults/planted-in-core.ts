import { readFile, rm } from 'node:fs/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import type * as BudgetRun from './budget-run.js';
import type * as Run from './run.js';

/** Stands in for a function of the core. It is given the real one, and then the arguments. */
export type Replacement = (real: (...args: any[]) => any, ...args: any[]) => unknown;

export interface PlantedCore extends Pick<typeof Run, 'planOf' | 'runSeed'>, Pick<typeof BudgetRun, 'runBudgetSeed'> {
  /** By the function's name. */
  readonly replacements: Map<string, Replacement>;
}

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

/** Builds a copy of the fault runs in which those functions of the core can be replaced. The source is not touched. */
export async function buildWithReplaceable(names: readonly string[]): Promise<PlantedCore> {
  const outfile = pathOf(`../../node_modules/.cache/planted-${process.pid}-${names[0]}.mjs`);
  const missing = new Set(names);
  const declaration = new RegExp(`^(export )?function (${names.join('|')})\\(`, 'gm');
  const wrap = (source: string) =>
    source.replace(declaration, (_, exported = '', name: string) => {
      missing.delete(name);
      const call = `const fault = REPLACEMENTS.get('${name}'); return fault ? fault(real_${name}, ...args) : real_${name}(...args);`;
      return `${exported}function ${name}(...args) { ${call} }\nfunction real_${name}(`;
    });
  await build({
    stdin: { contents: `export * from './run.js'; export * from './budget-run.js';`, resolveDir: pathOf('.') },
    banner: { js: 'const REPLACEMENTS = new Map(); export { REPLACEMENTS as replacements };' },
    ...{ outfile, bundle: true, platform: 'node', format: 'esm', packages: 'external' },
    plugins: [
      {
        name: 'replaceable',
        setup: (bundler) =>
          bundler.onLoad({ filter: /src[\\/]core[\\/]/ }, async ({ path }) => ({
            contents: wrap(await readFile(path, 'utf8')),
            loader: 'ts',
          })),
      },
    ],
  });
  try {
    if (missing.size > 0) throw new Error(`the core has no function ${[...missing].join(' or ')} to plant a fault in`);
    return await import(pathToFileURL(outfile).href);
  } finally {
    await rm(outfile);
  }
}
