import { ApiError } from '../../src/kube/api/api-error.js';

/**
 * A cluster that does only what a test tells it. It can hold a list, lose a watch's events and fail a write, each at a
 * chosen moment, where the fault runs leave those to chance.
 */
export class ScriptedCluster {
  readonly writes: { kind: string; name: string; at: number }[] = [];
  readonly events: any[] = [];
  /** Lists of pods, in the order they were begun. While `holdLists`, each waits for its `finish`. */
  readonly podLists: { at: number; finish: () => void }[] = [];
  holdLists = false;
  /** Runs in place of a write. `apply` makes it. */
  intercept?: (kind: string, apply: () => void) => void;
  usage?: object[];
  readonly #clock;
  readonly #objects = new Map<string, Map<string, any>>();
  readonly #history: { resource: string; version: number; event: any }[] = [];
  readonly #watchers = new Set<any>();

  constructor(clock) {
    this.#clock = clock;
  }

  get(resource, name) {
    return this.#of(resource).get(name);
  }

  put(resource, object) {
    const stored = { ...object, metadata: { ...object.metadata, resourceVersion: `${this.#history.length + 1}` } };
    this.#of(resource).set(object.metadata.name, stored);
    this.#emit(resource, { type: 'MODIFIED', object: stored });
    return stored;
  }

  delete(resource, name) {
    const { metadata, ...rest } = this.get(resource, name);
    this.#of(resource).delete(name);
    const object = { ...rest, metadata: { ...metadata, resourceVersion: `${this.#history.length + 1}` } };
    this.#emit(resource, { type: 'DELETED', object });
  }

  /** The open watches of that resource miss whatever `changes` does, and then learn that it is too late. */
  whileWatchIsDown(resource, changes) {
    const down = [...this.#watchers].filter((each) => each.resource === resource);
    for (const each of down) this.#watchers.delete(each);
    changes();
    for (const { watcher } of down) watcher.end(new ApiError(410, 'too old resource version'));
  }

  /** Ends the lists that are held, and holds no more. */
  releaseLists() {
    this.holdLists = false;
    for (const { finish } of this.podLists) finish();
  }

  /** The open watches of that resource fall silent. */
  stallWatch(resource) {
    for (const each of this.#watchers) if (each.resource === resource) this.#watchers.delete(each);
  }

  async list(resource) {
    const page = { items: [...this.#of(resource).values()], version: `${this.#history.length}` };
    if (resource !== 'pods') return page;
    await new Promise<void>((finish) => {
      this.podLists.push({ at: this.#clock.monotonic(), finish });
      if (!this.holdLists) finish();
    });
    return page;
  }

  watch(resource, { version }, watcher) {
    const entry = { resource, watcher };
    this.#watchers.add(entry);
    for (const past of this.#history.slice(Number(version))) {
      if (past.resource === resource) this.#deliver(entry, past.event);
    }
    return () => void this.#watchers.delete(entry);
  }

  async getPod({ name }) {
    return this.#pod({ name });
  }

  serverVersion = async () => 'v1.34.3';

  async nodeMetrics() {
    if (!this.usage) throw new ApiError(404, '404 the server could not find the requested resource');
    return this.usage;
  }

  removeGate = (ref) => this.#write('ungate', ref, (pod) => delete pod.spec.schedulingGates);
  annotate = (ref, values) => this.#write('annotate', ref, (pod) => Object.assign(pod.metadata.annotations, values));
  limit = (ref, version, seconds, values) =>
    this.#write('limit', ref, (pod) => {
      if (pod.metadata.resourceVersion !== version) throw new ApiError(409, '409 the object has been modified');
      pod.spec.activeDeadlineSeconds = seconds;
      Object.assign(pod.metadata.annotations, values);
    });
  bind = (ref, node, stamps) =>
    this.#write('bind', ref, (pod) => {
      if (pod.spec.nodeName) throw new ApiError(409, '409 the pod is already assigned');
      pod.spec.nodeName = node;
      Object.assign(pod.metadata.annotations, stamps);
    });

  async deallocate({ name, version }) {
    this.writes.push({ kind: 'deallocate', name, at: this.#clock.monotonic() });
    const claim = this.get('resourceclaims', name);
    if (claim.metadata.resourceVersion !== version) throw new ApiError(409, '409 the object has been modified');
    this.put('resourceclaims', { ...claim, status: {} });
  }

  async annotateNode(name, version, values) {
    this.writes.push({ kind: 'annotate-node', name, at: this.#clock.monotonic() });
    const apply = () => {
      const node = structuredClone(this.get('nodes', name));
      if (node.metadata.resourceVersion !== version) throw new ApiError(409, '409 the object has been modified');
      const merged = Object.entries({ ...node.metadata.annotations, ...values });
      node.metadata.annotations = Object.fromEntries(merged.filter(([, value]) => value !== null));
      this.put('nodes', node);
    };
    if (this.intercept) this.intercept('annotate-node', apply);
    else apply();
  }

  async createEvent(event) {
    this.events.push({ ...event, at: this.#clock.monotonic() });
  }

  async #write(kind, ref, change) {
    this.writes.push({ kind, name: ref.name, at: this.#clock.monotonic() });
    const apply = () => {
      const pod = structuredClone(this.#pod(ref));
      if (pod.metadata.uid !== ref.uid) throw new ApiError(409, '409 the UID precondition failed');
      change(pod);
      this.put('pods', pod);
    };
    if (this.intercept) this.intercept(kind, apply);
    else apply();
  }

  #pod({ name }) {
    const pod = this.get('pods', name);
    if (!pod) throw new ApiError(404, '404 not found');
    return pod;
  }

  #of(resource) {
    if (!this.#objects.has(resource)) this.#objects.set(resource, new Map());
    return this.#objects.get(resource)!;
  }

  #emit(resource, event) {
    this.#history.push({ resource, version: this.#history.length + 1, event });
    for (const entry of this.#watchers) if (entry.resource === resource) this.#deliver(entry, event);
  }

  #deliver(entry, event) {
    this.#clock.after(1, () => this.#watchers.has(entry) && entry.watcher.event(event));
  }
}
