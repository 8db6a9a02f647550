import type { V1Pod } from '@kubernetes/client-node';
import type { SchedulerViews } from '../../core/scheduler-views.js';
import type { Owner, PodClass, PodRef, PodSpec } from '../../core/values/pod-spec.js';
import { RecentSet } from '../../core/values/recent-set.js';
import type { Resources } from '../../core/values/resources.js';
import { boundAt, howEnded, type HowEnded, isOver, lastChangeOf } from '../../kube/objects/pod-end.js';
import { toPodSpec } from '../../kube/objects/pod.js';
import { readStamp } from '../../kube/objects/stamp.js';
import type { PodEnd } from '../../telemetry/record-documents.js';
import { cut } from '../../telemetry/refusal-phrases.js';
import type { Clock } from '../clock.js';

/** A managed pod that has ended. Times are milliseconds since the epoch. */
export interface EndedPod extends PodRef {
  readonly queue?: string;
  readonly app: string;
  readonly user: string;
  readonly owner?: Owner;
  readonly class: PodClass;
  readonly priority: number;
  readonly size: Resources;
  readonly createdAt: number;
  /** Both absent if it was never bound. */
  readonly node?: string;
  readonly boundAt?: number;
  readonly endedAt: number;
  readonly end: PodEnd;
}

export interface Ending {
  readonly pod: EndedPod;
  /** The resourceVersion at which it was seen. All replicas see endings in this order. */
  readonly version: number;
  /** `alone`: it has no controller, and is an application by itself. `held`: it is no pod, but a held Job. */
  readonly part?: 'driver' | 'service' | 'alone' | 'held';
}

export const MAX_CAUSE = 300;
/** An owner's kind and UID are whatever the pod's author wrote. */
const MAX_NAME = 253;
/** A pod that was over before this process began is of interest only if it ended since the last leader's last save. */
const LOOK_BACK = 24 * 3_600_000;
const UNSEEN: HowEnded = { outcome: 'deleted', cause: 'it went while the watch of pods was broken' };
const WHILE_HELD: HowEnded = { outcome: 'deleted', cause: 'it was deleted while it was held' };

type Source = Pick<SchedulerViews, 'podSpec' | 'membership' | 'uids'>;

/** Turns what the watch of pods shows into one ending for each managed pod. It must hear of a pod before the core does. */
export class Endings {
  readonly #core: Source;
  readonly #clock: Clock;
  readonly #onEnding: (ending: Ending) => void;
  /** The core is told late of the end of a pod that holds devices. */
  readonly #told = new RecentSet(10_000);

  constructor(core: Source, clock: Clock, onEnding: (ending: Ending) => void) {
    this.#core = core;
    this.#clock = clock;
    this.#onEnding = onEnding;
  }

  set(pod: V1Pod, listed: boolean): void {
    if (!isOver(pod)) return;
    const now = this.#clock.now();
    const at = listed ? Math.min(now, lastChangeOf(pod)) : now;
    if (at > now - LOOK_BACK || this.#core.podSpec(pod.metadata?.uid ?? '')) this.#see(pod, at);
  }

  remove(pod: V1Pod): void {
    this.#see(pod, this.#clock.now());
  }

  /** A Job that is deleted while it is held has no pod whose end would tell of it. */
  removeJob(uid: string, version: number): void {
    const spec = this.#core.podSpec(uid);
    if (spec?.expected?.isHeld) this.#tell(spec, undefined, this.#clock.now(), version);
  }

  /** After a full list taken at `version`. */
  keep(uids: ReadonlySet<string>, version: number): void {
    for (const uid of this.#core.uids()) {
      const spec = uids.has(uid) ? undefined : this.#core.podSpec(uid);
      if (spec && !spec.expected && spec.version <= version && this.#isNews(spec))
        this.#tell(spec, undefined, this.#clock.now(), version);
    }
  }

  #see(pod: V1Pod, at: number): void {
    const { metadata = {} } = pod;
    const known = this.#core.podSpec(metadata.uid ?? '');
    const isNews = known ? this.#isNews(known) : !this.#told.has(metadata.uid ?? '') && readStamp(metadata);
    if (isNews) this.#tell(known ?? toPodSpec(pod), pod, at, Number(metadata.resourceVersion) || 0);
  }

  #isNews({ uid, finished, terminatesAt, nodeName }: PodSpec): boolean {
    return !finished && (terminatesAt === undefined || nodeName !== undefined) && !this.#told.has(uid);
  }

  #tell(spec: PodSpec, pod: V1Pod | undefined, endedAt: number, version: number): void {
    const { uid, namespace, name, owner, priority, size, createdAt } = spec;
    const { queue, app, user } = this.#core.membership(uid) ?? spec.stamp ?? {};
    if (app === undefined || user === undefined) return;
    this.#told.add(uid);
    const { outcome, cause } = pod ? howEnded(pod) : spec.expected ? WHILE_HELD : UNSEEN;
    const node = pod?.spec?.nodeName || spec.nodeName;
    const ended: EndedPod = {
      ...{ uid, namespace, name, queue, app: cut(app, 2 * MAX_NAME), user: cut(user, 2 * MAX_NAME) },
      ...{ owner: owner && bounded(owner), class: spec.class, priority, size, createdAt, node, endedAt },
      boundAt: node === undefined ? undefined : Math.min(endedAt, (pod && boundAt(pod)) ?? spec.startedAt ?? createdAt),
      end: { outcome, at: new Date(endedAt).toISOString(), cause: cause && cut(cause, MAX_CAUSE) },
    };
    this.#onEnding({ pod: ended, version, part: partOf(spec, app) });
  }
}

function partOf({ name, owner, role, service, expected }: PodSpec, app: string): Ending['part'] {
  if (expected) return 'held';
  if (!owner && app === `pod/${name}`) return 'alone';
  return service ? 'service' : role === 'driver' ? role : undefined;
}

function bounded({ apiVersion, kind, name, uid }: Owner): Owner {
  const short = (text: string): string => cut(text, MAX_NAME);
  return { apiVersion: short(apiVersion), kind: short(kind), name: short(name), uid: short(uid) };
}
