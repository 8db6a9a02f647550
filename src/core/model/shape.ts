import type { Constraints } from '../values/constraints.js';
import type { PodClass, PodSpec } from '../values/pod-spec.js';
import { keyOf, type Resources } from '../values/resources.js';
import { spanOf } from '../values/span.js';
import type { WindowSettings } from '../values/window.js';
import type { Queue } from './queue.js';
import type { InterPodRules } from './topology-counts.js';
import { type ScoringInputs, scoringInputsOf } from './ranking.js';

/**
 * A pod's excluded nodes: those that kube-scheduler has refused it, for a cause that Bobbin does not model, and those
 * whose kubelets have failed pods like it.
 */
export interface ExcludedNodes {
  readonly id: number;
  readonly nodes: ReadonlySet<string>;
  /** Those of the first kind, if there are any. Each kind expires by itself. */
  readonly refused?: ReadonlySet<string>;
}

/** What windows judge a pod by: whose it is, and how long it would stay. */
export interface Tenure {
  readonly queuePath: string;
  readonly user: string;
  readonly spec: PodSpec;
}

/** All that decides which nodes have room for a pod. What is learnt of one pod holds for all of its shape. */
export interface Shape {
  readonly id: number;
  readonly key: string;
  readonly size: Resources;
  readonly request: Resources;
  readonly footprint?: Resources | undefined;
  readonly class: PodClass;
  readonly constraints: Constraints;
  readonly interPod?: InterPodRules | undefined;
  /** Set with `interPod`, since a reserved pod may keep only its own leaf's pods away. */
  readonly queuePath?: string | undefined;
  readonly excluded?: ExcludedNodes | undefined;
  /** See `Queue.lender`. */
  readonly lender?: Queue | undefined;
  /** Set while windows are configured. */
  readonly tenure?: Tenure | undefined;
  readonly scoring: ScoringInputs;
  pods: number;
  /** When a pod of this shape was last granted. */
  servedAt: number;
}

const sizeKeys = new WeakMap<Resources, string>();

export function sizeKey(size: Resources): string {
  let key = sizeKeys.get(size);
  if (key === undefined) sizeKeys.set(size, (key = keyOf(size)));
  return key;
}

/** Equal for pods of one size and with the same constraints on nodes. */
export function shapeKeyOf(spec: PodSpec): string {
  const request = spec.class === 'opportunistic' || spec.footprint ? sizeKey(spec.request) : '';
  return `${sizeKey(spec.size)}|${spec.class}|${request}|${spec.constraints.key}`;
}

/** Equal for pods of one size that every window treats alike. An estimate goes by the user and the gang's size. */
export function tenureKeyOf(tenure?: Tenure, windows?: readonly WindowSettings[]): string {
  if (!tenure || !windows) return '';
  const { queuePath, user, spec } = tenure;
  const stay = spanOf(spec) < Infinity ? spanOf(spec) : spec.service ? 'service' : `${spec.gangSize}/${user}`;
  return `|${windows.some(({ queue }) => queue) ? queuePath : ''}|${stay}`;
}

/** One object for each shape that some waiting pod has. */
export class Shapes {
  readonly #byKey = new Map<string, Shape>();
  #made = 0;
  /** While there are any, pods that would stay for different times have different shapes. */
  windows: readonly WindowSettings[] | undefined;

  acquire({
    spec,
    interPod,
    excluded,
    lender,
    queuePath: path = '',
    user = '',
  }: {
    spec: PodSpec;
    user?: string;
    lender?: Queue | undefined;
    queuePath?: string;
    interPod?: InterPodRules | undefined;
    excluded?: ExcludedNodes | undefined;
  }): Shape {
    const { windows } = this;
    const tenure = windows && { queuePath: path, user, spec };
    const queuePath = interPod && path;
    const plain =
      interPod || excluded || lender
        ? `${shapeKeyOf(spec)}|${interPod?.key}|${queuePath}|${excluded?.id}|${lender?.path}`
        : shapeKeyOf(spec);
    const key = plain + tenureKeyOf(tenure, windows);
    let shape = this.#byKey.get(key);
    if (!shape) {
      const { size, request, constraints } = spec;
      shape = {
        id: this.#made++,
        key,
        size,
        request,
        footprint: spec.footprint,
        class: spec.class,
        constraints,
        interPod,
        queuePath,
        excluded,
        lender,
        tenure,
        scoring: scoringInputsOf(spec),
        pods: 0,
        servedAt: -Infinity,
      };
      this.#byKey.set(key, shape);
    }
    shape.pods += 1;
    return shape;
  }

  forget(shape: Shape): void {
    shape.pods -= 1;
    if (shape.pods === 0) this.#byKey.delete(shape.key);
  }
}
