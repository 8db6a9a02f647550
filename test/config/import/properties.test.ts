import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { importKueue } from '../../../src/config/import/kueue/import.js';
import { writeConfig } from '../../../src/config/import/output.js';
import { importVolcano } from '../../../src/config/import/volcano/import.js';
import { importYarn } from '../../../src/config/import/yarn/import.js';
import { importYuniKorn } from '../../../src/config/import/yunikorn/import.js';
import { file, fixture, opened } from './imported.js';

describe('any queues give a valid config, however their amounts contradict each other', () => {
  const amount = fc.constantFrom(0, 1, 3, 7, 1000, 9999999, 4e9);
  const amounts = fc.record(
    { cpu: amount, memory: amount.map((count) => `${count}Gi`), 'example.com/gpu': amount },
    { requiredKeys: [] },
  );
  const queue = fc.record({
    name: fc.constantFrom('q', 'a.b', 'a_b', 'no', '1e3', '-x', 'x'.repeat(70)),
    parent: fc.nat(),
    least: amounts,
    most: amounts,
    weight: fc.constantFrom(0, 1, 5, 2e9),
    flag: fc.boolean(),
  });
  /** Each queue's parent is an earlier one, or none. */
  const trees = fc.array(queue, { minLength: 1, maxLength: 8 }).map((queues) => {
    const nameOf = (at) => queues[at].name + (queues.findIndex(({ name }) => name === queues[at].name) < at ? at : '');
    return queues.map((each, at) => ({
      ...each,
      name: nameOf(at),
      parent: each.parent % (at + 1) ? nameOf((each.parent % (at + 1)) - 1) : undefined,
    }));
  });
  const nested = (queues, write, above?) =>
    queues.filter(({ parent }) => parent === above).map((each) => write(each, nested(queues, write, each.name)));

  const kueue = (queues) => {
    const object = (kind, name, spec) => ({ apiVersion: 'kueue.x-k8s.io/v1beta2', kind, metadata: { name }, spec });
    const objects = queues.map(({ name, parent, least, most, weight, flag }) => {
      const isCohort = queues.some((other) => other.parent === name);
      const resources = Object.keys(least).map((name) => ({
        name,
        nominalQuota: least[name],
        borrowingLimit: most[name],
      }));
      const resourceGroups = [{ flavors: [{ name: flag ? 'x' : 'y', resources }] }];
      return object(isCohort ? 'Cohort' : 'ClusterQueue', name, {
        [isCohort ? 'parentName' : 'cohortName']: parent,
        resourceGroups,
        fairSharing: { weight },
      });
    });
    const flavors =
      queues[0].weight > 1 ? ['x', 'y'].map((pool) => object('ResourceFlavor', pool, { nodeLabels: { pool } })) : [];
    return importKueue(file(...objects, ...flavors));
  };
  const volcano = (queues) =>
    importVolcano(
      file(
        ...queues.map(({ name, parent, least, most, weight, flag }) => ({
          apiVersion: 'scheduling.volcano.sh/v1beta1',
          kind: 'Queue',
          metadata: { name },
          spec: {
            parent,
            weight,
            capability: most,
            reclaimable: flag,
            ...(flag ? { deserved: least } : { guarantee: { resource: least } }),
          },
        })),
      ),
    );
  const yunikorn = (queues) => {
    const vcore = ({ cpu, ...others }) => ({ vcore: cpu, ...others });
    const write = ({ name, least, most, weight, flag }, queues) => ({
      name,
      maxapplications: weight,
      resources: { guaranteed: vcore(least), max: vcore(most) },
      properties: { 'preemption.policy': flag ? 'default' : 'disabled' },
      queues,
    });
    const placementrules = [
      { name: 'tag', value: 'namespace', create: queues[0].flag, parent: { name: 'fixed', value: 'q' } },
    ];
    return importYuniKorn(file({ partitions: [{ placementrules, queues: nested(queues, write) }] }));
  };
  const fair = (queues) => {
    const size = ({ cpu = 0, memory = '1Gi' }) => `${parseInt(memory)} mb, ${cpu} vcores`;
    const write = ({ name, least, most, weight, flag }, children) =>
      `<queue name="${name}"><weight>${weight}</weight><maxRunningApps>${weight}</maxRunningApps><minResources>${size(least)}</minResources>
        <maxResources>${flag ? size(most) : `${weight % 99}%`}</maxResources>${children.join('')}</queue>`;
    return importYarn(`<allocations>${nested(queues, write).join('')}</allocations>`, 'f.xml');
  };

  it.each(Object.entries({ kueue, volcano, yunikorn, fair }))('from %s', (_, convert) => {
    const isKept = (queues) => {
      expect(Object.keys(opened(convert(queues)).queues).length).toBeGreaterThanOrEqual(queues.length);
    };
    fc.assert(fc.property(trees, isKept), { seed: 1, numRuns: 60 });
  });
});

it.each([
  ['kueue.yaml', importKueue],
  ['volcano.yaml', importVolcano],
  ['yunikorn.yaml', importYuniKorn],
])('an unknown key anywhere in %s is listed', (name, convert) => {
  const documents = parseAllDocuments(fixture(name)).flatMap((document) => document.toJS().items ?? document.toJS());
  const planted: string[] = [];
  // These are bookkeeping, or are listed as a whole already.
  const isPassedOver = (key, child) =>
    ['metadata', 'status', 'affinity', 'limits', 'matchLabels'].includes(key) ||
    (key === 'guaranteed' && child.vcore === 1) ||
    ['old', 'spare', 'root.batch.etl'].includes(child.metadata?.name ?? child.value ?? child.name);
  const plant = (value) => {
    for (const [key, child] of Object.entries(value))
      if (typeof child === 'object' && !isPassedOver(key, child)) plant(child);
    if (Array.isArray(value)) return;
    planted.push(`novel${planted.length}x`);
    value[planted.at(-1)!] = 1;
  };
  plant(documents);
  const { yaml } = convert(file(...documents));
  expect(planted.length).toBeGreaterThan(15);
  expect(planted.filter((key) => !yaml.slice(yaml.indexOf('# Not carried')).includes(key))).toEqual([]);
});

it('keeps notes that would overfill a ConfigMap out of the config', () => {
  const notes = Array.from({ length: 20_000 }, (_, line) => ({ line, name: 'key', why: 'x'.repeat(100) }));
  const { yaml, overflow } = writeConfig('import', ['f'], { queues: [{ name: 'a' }] }, notes);
  expect(yaml).not.toContain('key');
  expect(overflow).toContain('line 19999: key');
});
