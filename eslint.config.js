import js from '@eslint/js';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

/** The folders of src that each folder may import. Imports run cli → http → runtime → kube → core, never back. */
const layers = {
  core: [],
  kube: ['core'],
  config: ['core', 'kube'],
  telemetry: ['core'],
  runtime: ['core', 'kube', 'config', 'telemetry'],
  dashboard: ['core', 'telemetry'],
  http: ['core', 'kube', 'config', 'telemetry', 'runtime', 'dashboard'],
  'kube-scheduler': ['core'],
  simulator: ['core', 'kube', 'config', 'telemetry', 'kube-scheduler'],
  demo: ['core', 'kube', 'kube-scheduler'],
};

/** The folders of the core. Each may import only those before it. */
const coreFolders = ['values', 'model', 'rules', 'search', 'ledger', 'lifecycle', 'views', 'steps', 'verbs'];
const readOnlyFolders = ['rules', 'search', 'views'];
const writableTypes =
  'Account Application Ask Census Charge Gang Hold Node Partition PendingAsk Pod Queue Shape State Ticket Ties';
const noPackage = { regex: '^[^.]', message: 'The core imports no package and does no I/O.' };

const coreRules = coreFolders.map((folder, index) => {
  const later = [...coreFolders.slice(index + 1), 'scheduler', 'scheduler-views', '\\.\\.'].join('|');
  const patterns = [
    noPackage,
    { regex: `^\\.\\./(${later})[/.]`, message: `${folder} may import only the folders before it.` },
  ];
  if (readOnlyFolders.includes(folder)) {
    const message = `${folder} changes nothing: take its types from model/read-only.ts.`;
    patterns.push(
      { regex: '/model/(?!read-only)', importNames: writableTypes.split(' '), message },
      { regex: '/model/read-only', importNames: ['writable'], message },
    );
  }
  return { files: [`src/core/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
});

const layerRules = Object.entries(layers).map(([layer, allowed]) => {
  const barred = [...Object.keys(layers), 'cli'].filter((other) => other !== layer && !allowed.includes(other));
  const patterns = [{ regex: `^(\\.\\./)+(${barred.join('|')})/`, message: `${layer} may not import that layer.` }];
  if (layer === 'core') patterns.push(noPackage);
  return { files: [`src/${layer}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
});

export default defineConfig(
  { ignores: ['dist', '.tools', '.live'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      '@typescript-eslint/no-non-null-assertion': 'error',
      eqeqeq: 'error',
    },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  ...layerRules,
  ...coreRules,
  {
    files: ['test/oracle/{plugins,selectors}.ts'],
    rules: {
      '@typescript-eslint/no-restricted-imports': [
        'error',
        { patterns: [{ regex: '/src/', allowTypeImports: true, message: 'The oracle shares no code with src.' }] },
      ],
    },
  },
  {
    files: ['src/core/**'],
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts'],
      'import-x/resolver-next': [createNodeResolver({ extensionAlias: { '.js': ['.ts'] } })],
    },
    rules: {
      'import-x/no-cycle': 'error',
      'no-restricted-globals': ['error', 'Date', 'performance', 'setTimeout', 'setInterval', 'process', 'console'],
      'no-restricted-properties': ['error', { object: 'Math', property: 'random' }],
    },
  },
);
