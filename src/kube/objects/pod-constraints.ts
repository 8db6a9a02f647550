import type { V1PodSpec } from '@kubernetes/client-node';
import {
  type Constraints,
  constraintsOf,
  type Preference,
  type Selector,
  toToleration,
} from '../../core/values/constraints.js';
import { Memo } from '../memo.js';
import { labelsToSelector, toSelector } from './selector.js';

const shared = new Memo<Constraints>(4096);
/** Few are kept, as each may name every node that has a local volume free. */
const withVolumes = new Memo<Constraints>(128);
const serials = new WeakMap<Selector, number>();
let lastSerial = 0;

/** Pods that are written alike share one object. */
export function toConstraints(spec: V1PodSpec | undefined, ofVolumes: readonly Selector[]): Constraints {
  const own = ownConstraints(spec);
  if (ofVolumes.length === 0) return own;
  const key = ofVolumes.map(serialOf).join() + own.key;
  return withVolumes.get(key, () => constraintsOf(own.selectors, own.tolerations, ofVolumes));
}

function serialOf(selector: Selector): number | undefined {
  if (!serials.has(selector)) serials.set(selector, ++lastSerial);
  return serials.get(selector);
}

function ownConstraints(spec: V1PodSpec | undefined): Constraints {
  const { nodeSelector, tolerations, affinity } = spec ?? {};
  const required = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return shared.get(JSON.stringify([nodeSelector, required, tolerations]), () => {
    const selectors: Selector[] = [];
    if (nodeSelector && Object.keys(nodeSelector).length > 0) selectors.push(labelsToSelector(nodeSelector));
    if (required) selectors.push(toSelector(required));
    return constraintsOf(selectors, (tolerations ?? []).map(toToleration));
  });
}

const sharedPreferences = new Memo<readonly Preference[]>(1024);

/** Pods that are written alike share one list. */
export function toPreferences(spec: V1PodSpec | undefined): readonly Preference[] | undefined {
  const terms = spec?.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution;
  if (!terms?.length) return undefined;
  return sharedPreferences.get(JSON.stringify(terms), () =>
    terms.map(({ weight, preference }) => ({
      weight,
      selector: toSelector({ nodeSelectorTerms: [preference ?? {}] }),
    })),
  );
}

/** Whether the pod has wishes that only kube-scheduler's scoring can weigh. */
export function hasSoftPreferences(spec: V1PodSpec | undefined): boolean {
  const { nodeAffinity, podAffinity, podAntiAffinity } = spec?.affinity ?? {};
  return Boolean(
    nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution?.length ||
    podAffinity?.preferredDuringSchedulingIgnoredDuringExecution?.length ||
    podAntiAffinity?.preferredDuringSchedulingIgnoredDuringExecution?.length ||
    spec?.topologySpreadConstraints?.some(({ whenUnsatisfiable }) => whenUnsatisfiable === 'ScheduleAnyway'),
  );
}
