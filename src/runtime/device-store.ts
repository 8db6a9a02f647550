import type { Scheduler } from '../core/scheduler.js';
import type { PodSpec } from '../core/values/pod-spec.js';
import { fits } from '../core/values/resources.js';
import type { Cancel, Clock } from '../kube/api/clock.js';
import { DeviceIndex, type PlainPod } from '../kube/devices/device-index.js';
import { compact } from './compact-spec.js';

/** How long an ended pod keeps its room while its claims are still allocated. After that only the devices stay taken. */
const LONGEST_LINGER = 10_000;

/** What the core has yet to be told of a pod that has ended. */
interface Ending {
  readonly news: (() => void)[];
  readonly cancel: Cancel;
}

/** Stands between the feeds and the core, and keeps the devices of the core's pods and nodes in step with the index. */
export class DeviceStore {
  readonly index = new DeviceIndex();
  readonly #core: Scheduler;
  readonly #clock: Clock;
  readonly #changed: () => void;
  /** The pods that were left as they were granted. */
  readonly #postponed = new Set<string>();
  readonly #endings = new Map<string, Ending>();

  constructor(core: Scheduler, clock: Clock, changed: () => void) {
    this.#core = core;
    this.#clock = clock;
    this.#changed = changed;
  }

  /** kube-scheduler allocates a pod's claims on its way to `/bind`. That must not cost the pod its grant. */
  specOf(pod: PlainPod): PodSpec {
    const spec = this.index.podSpec(pod);
    if (pod.refs.length === 0 || spec.nodeName !== undefined || !this.#core.hasGrant(spec.uid)) return spec;
    const { size, request, footprint, constraints } = this.#core.podSpec(spec.uid) as PodSpec;
    if (!fits(spec.size, size)) return spec;
    this.#postponed.add(spec.uid);
    return { ...spec, size, request, footprint, constraints };
  }

  /** The spec that was last set, without its devices. */
  plainSpec(uid: string): PodSpec | undefined {
    return this.index.pod(uid)?.spec ?? this.#core.podSpec(uid);
  }

  setPod(pod: PlainPod, listed = false): void {
    const { uid, finished } = pod.spec;
    const tell = (): void => {
      this.#postponed.delete(uid);
      this.index.putPod(uid, pod);
      this.#core.setPod(compact(this.specOf(pod)), listed);
    };
    if (finished) this.#end(uid, tell);
    else tell();
    this.flush();
  }

  /** Replaces what `plainSpec` gave. */
  amendPod(spec: PodSpec): void {
    this.setPod({ spec, refs: this.index.pod(spec.uid)?.refs ?? [] });
  }

  removePod(uid: string): void {
    this.#end(uid, () => {
      this.#forget(uid);
      this.#core.removePod(uid);
    });
    this.flush();
  }

  keepPods(uids: ReadonlySet<string>, version: number): void {
    for (const uid of this.index.keysOf('pods')) {
      if (uids.has(uid)) continue;
      // One that is newer than the list may yet come by the watch.
      if ((this.index.pod(uid)?.spec.version ?? 0) > version) this.#forget(uid);
      else this.removePod(uid);
    }
    this.#core.keepPods(new Set([...uids, ...this.#endings.keys()]), version);
    this.flush();
  }

  /** Tells the core of all that follows from changes to the index. */
  flush(): void {
    for (const uid of this.#endings.keys()) if (!this.index.holdsDevices(uid)) this.#finish(uid);
    const { nodes = [], pods = [] } = this.index.takeStale() ?? {};
    for (const name of nodes) {
      const spec = this.index.nodeSpec(name);
      if (spec) this.#core.setNode(spec);
      else this.#core.removeNode(name);
    }
    for (const uid of pods) this.#refresh(uid);
    this.#changed();
  }

  /** Brings the pods whose grants have ended up to date. */
  catchUp(): void {
    const due = [...this.#postponed].filter((uid) => !this.#core.hasGrant(uid));
    for (const uid of due) this.#refresh(uid);
    if (due.length > 0) this.#changed();
  }

  #refresh(uid: string): void {
    this.#postponed.delete(uid);
    const pod = this.index.pod(uid);
    if (pod && this.#core.podSpec(uid)) this.#core.setPod(compact(this.specOf(pod)));
  }

  /** A controller takes devices back a moment after their pod has ended. kube-scheduler refuses them until then. */
  #end(uid: string, tell: () => void): void {
    const ending = this.#endings.get(uid);
    if (ending) return void ending.news.push(tell);
    if (!this.index.holdsDevices(uid)) return tell();
    const cancel = this.#clock.after(LONGEST_LINGER, () => {
      this.#finish(uid);
      this.flush();
    });
    this.#endings.set(uid, { news: [tell], cancel });
  }

  #finish(uid: string): void {
    const { news, cancel } = this.#endings.get(uid) as Ending;
    this.#endings.delete(uid);
    cancel();
    for (const tell of news) tell();
  }

  #forget(uid: string): void {
    this.#postponed.delete(uid);
    this.index.putPod(uid, undefined);
  }
}
