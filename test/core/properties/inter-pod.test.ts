import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ANY_NODE, constraintsOf } from '../../../src/core/values/constraints.js';
import { hostOf, selecting, ZONE } from '../builders.js';
import { Rig } from '../rig.js';
import { RUNS, TIMEOUT } from './arbitraries.js';
import { labels, namespace, namespaceLabels, relations, zoneLabel } from './relations.js';

const nodeName = fc.nat(4).map((index) => `n${index}`);
const taints = fc.constantFrom([], [], [], [{ key: 'special', value: '', effect: 'NoSchedule' as const }]);
const node = fc
  .tuple(nodeName, fc.constantFrom(4, 8), zoneLabel, taints)
  .map(([name, cpus, zone, own]) => hostOf(name, cpus, zone, { taints: own }));

const template = fc.record({
  namespace,
  labels,
  relations: fc.option(relations, { nil: undefined, freq: 4 }),
  constraints: fc.constantFrom(
    ANY_NODE,
    ANY_NODE,
    selecting(ZONE, 'a'),
    constraintsOf([], [{ key: 'special', effect: '' }]),
  ),
});

const event = fc.oneof(
  { weight: 4, arbitrary: fc.record({ add: template, count: fc.integer({ min: 1, max: 3 }) }) },
  { weight: 3, arbitrary: fc.record({ place: template, on: nodeName, isManaged: fc.boolean() }) },
  { weight: 2, arbitrary: fc.record({ pod: fc.nat(99), labels }) },
  { weight: 2, arbitrary: fc.record({ pod: fc.nat(99), fate: fc.constantFrom('deleted', 'ended', 'terminating') }) },
  fc.record({ node }),
  fc.record({ lose: nodeName }),
  fc.record({ namespace, labels: namespaceLabels }),
  fc.constant({ restart: true }),
);

type Event = typeof event extends fc.Arbitrary<infer T> ? T : never;

function apply(rig: Rig, happening: Event, index: number) {
  if ('add' in happening) rig.addMany(`j${index}`, happening.count, 1, happening.add);
  else if ('place' in happening) {
    const { place, on, isManaged } = happening;
    const foreign = { schedulerName: 'default-scheduler', queue: undefined, stamp: undefined };
    rig.running(`r${index}`, 1, on, { ...place, ...(!isManaged && foreign) });
  } else if ('node' in happening) rig.setNode(happening.node);
  else if ('lose' in happening) rig.removeNode(happening.lose);
  else if ('namespace' in happening) rig.setNamespace(happening.namespace, happening.labels);
  else if ('restart' in happening) rig.restart();
  else {
    const pod = [...rig.pods.values()][happening.pod % rig.pods.size];
    if (!pod) return;
    if ('labels' in happening) rig.patch(pod.uid, { labels: happening.labels });
    else if (happening.fate === 'deleted' || !pod.nodeName) rig.remove(pod.uid);
    else rig.patch(pod.uid, happening.fate === 'ended' ? { finished: 'succeeded' } : { terminatesAt: 1e9 });
  }
}

const story = fc.tuple(fc.array(node, { minLength: 3, maxLength: 7 }), fc.array(event, { maxLength: 25, size: 'max' }));
const unbound = (rig: Rig) => [...rig.pods.values()].filter(({ nodeName }) => !nodeName).map(({ uid }) => uid);

describe('with ports, affinity and spread, as pods, nodes and namespaces change', { timeout: TIMEOUT }, () => {
  it("a pod's nodes are those that kube-scheduler offers", () => {
    let narrowed = 0;
    fc.assert(
      fc.property(story, ([nodes, events]) => {
        const rig = new Rig({}, nodes);
        events.forEach((happening, index) => {
          apply(rig, happening, index);
          for (const uid of unbound(rig)) {
            const offered = rig.offered(uid);
            expect(rig.core.nodesFor(uid).sort(), uid).toEqual(offered.sort());
            narrowed += Number(offered.length > 0 && offered.length < rig.nodes.size);
          }
        });
        expect(rig.core.audit()).toEqual([]);
      }),
      RUNS,
    );
    expect(narrowed).toBeGreaterThan(RUNS.numRuns);
  });

  it('no pod that could start is left waiting, and kube-scheduler refuses no grant', () => {
    fc.assert(
      fc.property(story, ([nodes, events]) => {
        const rig = new Rig({ reservations: { enabled: false } }, nodes);
        events.forEach((happening, index) => {
          apply(rig, happening, index);
          rig.run(1000);
          expect(unbound(rig).filter((uid) => rig.offered(uid).length > 0)).toEqual([]);
        });
        expect(rig.names('lapsed')).toEqual([]);
      }),
      RUNS,
    );
  });
});
