import { type Constraints, constraintsOf, type Selector } from '../../core/values/constraints.js';
import type { PodSpec } from '../../core/values/pod-spec.js';
import { type Labels, relationsOf, type Term } from '../../core/values/relations.js';
import { equal, keyOf, larger, MAX_AMOUNT, NOTHING, plus, type Resources } from '../../core/values/resources.js';
import { Memo } from '../memo.js';
import type { ClaimRef, DeviceClaim } from './claim.js';
import { both, type Cost, estimate, FREE, smaller, takenWhole } from './cost.js';
import { isBound } from './payers.js';
import { avoiding, needing, type Supply } from './supply.js';

/** One of a pod's claims, as it stands to that pod. */
export interface Use {
  readonly ref: ClaimRef;
  readonly claim: DeviceClaim | undefined;
  readonly isShared: boolean;
  /** Another pod is charged for it. */
  readonly rides: boolean;
}

const HOSTNAME = 'kubernetes.io/hostname';
const NO_DEVICES = 'cannot allocate all claims';

const sharedAmounts = new Memo<Resources>(4096);
const sharedConstraints = new Memo<Constraints>(4096);

/**
 * The spec with its devices: in its size and footprint, and in the nodes that it may use. `extended` is the claim that
 * kube-scheduler has made for its containers' requests.
 */
export function claimingSpec(plain: PodSpec, uses: readonly Use[], supply: Supply, extended?: DeviceClaim): PodSpec {
  const { catalog } = supply;
  const names = Object.keys(plain.size).filter((name) => catalog.isBacked(name) || catalog.resources.has(name));
  if (uses.length === 0 && names.length === 0) return plain;

  const costs = uses.map((use) => costOf(use, plain, supply));
  const { most, least } = costs.filter((_, index) => !uses[index]?.rides).reduce(both, FREE);
  const given = isBound(plain) && extended?.allocation ? catalog.amountsIn(extended.allocation) : NOTHING;
  const own = (amounts: Resources): Resources => larger(catalog.renamed(amounts, 'least'), given);
  const onNode = (amounts: Resources): Resources => share(plus(own(amounts), least));
  const size = share(plus(isBound(plain) ? own(plain.size) : catalog.renamed(plain.size, 'most'), most));
  const footprint = onNode(plain.size);
  const held = Object.keys(footprint).filter((name) => catalog.resources.has(name));
  const spec = {
    ...plain,
    size,
    request: onNode(plain.request),
    ...(!equal(size, footprint) && { footprint }),
    ...(held.length > 0 && { labels: marked(plain.labels, held.map(holderKey)) }),
  };

  const counted = costs.map((cost) => Object.keys(share(cost.least)));
  const isInNode = (resource: string): boolean => !supply.attached.includes(resource);
  const shared = uses.flatMap(({ claim, isShared }, index) =>
    claim && isShared && counted[index]?.some(isInNode) ? claim : [],
  );
  if (isBound(plain)) return together(spec, shared);
  const selectors = [
    ...uses.flatMap(({ claim }) => (claim?.allocation?.selector ? [claim.allocation.selector] : [])),
    ...[...new Set(counted.flat())].map((resource) => avoiding(resource, 'plugin')),
    ...names.filter((name) => !catalog.isBacked(name)).map((resource) => avoiding(resource, 'slices')),
    ...names.flatMap((name) => catalog.backerOf(name) ?? []).map((backer) => needing([backer])),
    ...uses
      .flatMap(({ claim }) => claim?.requests ?? [])
      .map((options) => needing(options.map(({ deviceClass }) => deviceClass))),
  ];
  const whole = uses.flatMap(({ claim, isShared }) => (claim && !isShared ? takenWhole(claim, supply) : []));
  const varying = held.filter((name) => whole.includes(name) && size[name] !== footprint[name]);
  const missing = uses.find(({ claim }) => !claim || claim.isLeaving)?.ref;
  const isCounted = held.length > 0 || counted.flat().length > 0;
  return {
    ...together(alone(spec, varying), shared),
    constraints: narrowed(plain.constraints, selectors),
    ...(missing && { awaitsClaim: { name: missing.name, isTemplate: missing.isTemplate } }),
    ...(isCounted && plain.cause?.text.includes(NO_DEVICES) && { cause: { ...plain.cause, lacksRoom: true } }),
  };
}

function costOf({ claim }: Use, pod: PodSpec, supply: Supply): Cost {
  if (!claim?.allocation) return claim ? estimate(claim, pod.constraints, supply) : FREE;
  const held = supply.catalog.amountsIn(claim.allocation);
  // kube-scheduler allocates just before it binds, and a pod that grew then would lose its turn each time.
  const amounts = isBound(pod) ? held : smaller(held, estimate(claim, pod.constraints, supply).most);
  return { most: amounts, least: amounts };
}

/**
 * Pods that share a node's devices must share the node, which is an affinity to each other. A peer has to meet all of a
 * pod's terms at once, so a pod has one such term at most, and none beside terms of its own.
 */
function together(pod: PodSpec, shared: readonly DeviceClaim[]): PodSpec {
  const keys = shared.map(({ name }) => `ResourceClaim:${name}`);
  const [key] = keys;
  if (key === undefined) return pod;
  const labels = marked(pod.labels, keys);
  if (isBound(pod)) return { ...pod, labels, sharesClaim: true };
  if (pod.relations?.affinity.length) return { ...pod, labels };
  const peers = { labels: [{ key, operator: 'Exists', values: [] } as const], namespaces: [pod.namespace] };
  const affinity = [{ peers, topologyKey: HOSTNAME }];
  return { ...pod, labels, relations: relationsOf({ ...pod.relations, affinity }) };
}

/**
 * For a pod that takes all of a node's devices. Where nodes differ, no one amount says that, so the pod gets an
 * anti-affinity to every other pod that uses the resource.
 */
function alone(pod: PodSpec, resources: readonly string[]): PodSpec {
  if (resources.length === 0) return pod;
  const terms = resources.map((resource): Term => {
    const labels = [{ key: holderKey(resource), operator: 'Exists', values: [] } as const];
    return { peers: { labels, namespaces: [], namespaceSelector: [] }, topologyKey: HOSTNAME };
  });
  const antiAffinity = [...(pod.relations?.antiAffinity ?? []), ...terms];
  return { ...pod, relations: relationsOf({ ...pod.relations, antiAffinity }) };
}

function holderKey(resource: string): string {
  return `holders-of:${resource}`;
}

/** With further labels, which only the core sees. */
function marked(labels: Labels | undefined, keys: readonly string[]): Labels {
  return { ...labels, ...Object.fromEntries(keys.map((key) => [key, ''])) };
}

function narrowed(constraints: Constraints, more: readonly Selector[]): Constraints {
  if (more.length === 0) return constraints;
  const { key, selectors, tolerations, volumes = [] } = constraints;
  const make = (): Constraints => constraintsOf(selectors, tolerations, [...volumes, ...more]);
  return sharedConstraints.get(JSON.stringify(more) + key, make);
}

/** One object for equal amounts, with no zeros. */
function share(amounts: Resources): Resources {
  const kept = Object.entries(amounts).filter(([, amount]) => amount > 0);
  const resources = Object.fromEntries(kept.map(([name, amount]) => [name, Math.min(amount, MAX_AMOUNT)]));
  return sharedAmounts.get(keyOf(resources), () => Object.freeze(resources));
}
