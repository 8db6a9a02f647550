import { expect, it } from 'vitest';
import { importKueue } from '../../../src/config/import/kueue/import.js';
import { importVolcano } from '../../../src/config/import/volcano/import.js';
import { importYarn } from '../../../src/config/import/yarn/import.js';
import { importYuniKorn } from '../../../src/config/import/yunikorn/import.js';
import { parseConfig } from '../../../src/config/load.js';
import { isReclaiming } from '../../../src/core/values/settings.js';
import { Rig } from '../../core/rig.js';
import { file, fixture } from './imported.js';

const source = (name) => [{ file: name, text: fixture(name) }];

it.each([
  ['Kueue', importKueue(source('kueue.yaml')), /reclaimWithinCohort/],
  ['Volcano', importVolcano(source('volcano.yaml')), /minMember.*volcano.sh.preemptable/s],
  ['YuniKorn', importYuniKorn(source('yunikorn.yaml')), /no guarantee.*clusterSize/s],
  ['the Capacity Scheduler', importYarn(fixture('capacity-scheduler.xml'), 'c.xml'), /intra-queue.*yarn-site.xml/s],
  ['the Fair Scheduler', importYarn(fixture('fair-scheduler.xml'), 'f.xml'), /PreemptionTimeout.*yarn-site.xml/s],
])('an import from %s evicts nobody, and says how reclaim would differ', (_, { yaml }, difference) => {
  expect(isReclaiming(parseConfig(yaml, 'out.yaml').settings)).toBe(false);
  expect(yaml.split('# Evictions:')[1]).toMatch(difference);
});

it.each([
  ['within its guarantee, on a cluster that has yet to grow', { resources: { guaranteed: { vcore: 8 } } }, 8],
  ['for a queue with no guarantee', {}, 2],
])("YuniKorn's queue keeps its pods %s, until observeOnly is removed", (_, other, vcore) => {
  const queues = [
    { name: 'a', resources: { guaranteed: { vcore } } },
    { name: 'b', ...other },
  ];
  const { yaml } = importYuniKorn(file({ partitions: [{ queues }] }));
  const survivors = (text) => {
    const rig = new Rig(parseConfig(text, 'out.yaml').settings, [8]);
    for (let index = 0; index < 8; index++) rig.add(`a-${index}`, 1, { queue: 'a' });
    rig.run(1000);
    rig.add('b-0', 1, { queue: 'b' });
    rig.run(120_000);
    return rig.bound('a-').length;
  };
  expect([survivors(yaml), survivors(yaml.replace(/^ *observeOnly:.*\n/m, ''))]).toEqual([8, 7]);
});

it("spares the Fair Scheduler's leaves for users, where root allows no preemption", () => {
  const text = `<allocations><queue name="root"><allowPreemptionFrom>false</allowPreemptionFrom></queue>
    <queuePlacementPolicy><rule name="user"/></queuePlacementPolicy></allocations>`;
  const { settings } = parseConfig(importYarn(text, 'f.xml', { usersAsNamespaces: true }).yaml, 'out.yaml');
  expect(settings.placement[0].perNamespace?.template).toMatchObject({ preemptible: false });
});
