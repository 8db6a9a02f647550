import type { SchedulerViews } from '../../core/scheduler-views.js';
import type { SavedHistory } from '../../core/values/history.js';
import type { PodSpec } from '../../core/values/pod-spec.js';
import { NOTHING } from '../../core/values/resources.js';
import type { NodeView, PodView, QueueView, Summary } from '../../core/views/view.js';
import type { WindowView } from '../../core/views/windows.js';
import { visitInSlices } from '../../telemetry/slices.js';
import { tenantAhead, tenantView } from '../../telemetry/tenant-view.js';
import type { StatusSource } from './readings.js';
import { Snapshot } from './snapshot.js';

/** A namespace's pods, and the nodes and queues of those that are bound. */
interface Presence {
  readonly pods: PodSpec[];
  readonly nodes: Set<string | undefined>;
  readonly queues: Set<string | undefined>;
}

/** The readings of the whole cluster from which each namespace's are cut. They are shared, so more tenants cost no more. */
export interface SharedReadings {
  readonly presence: Snapshot<ReadonlyMap<string, Presence>>;
  /** Of one instant, so that their totals agree. */
  readonly cluster: Snapshot<{ readonly queues: readonly QueueView[]; readonly nodes: readonly NodeView[] }>;
  readonly windows: Snapshot<readonly WindowView[]>;
  readonly summary: Snapshot<Summary>;
  readonly history: Snapshot<SavedHistory>;
}

function noPresence(): Presence {
  return { pods: [], nodes: new Set(), queues: new Set() };
}

async function presenceOf(core: SchedulerViews): Promise<Map<string, Presence>> {
  const byNamespace = new Map<string, Presence>();
  await visitInSlices(core.uids(), (uid) => {
    const spec = core.podSpec(uid);
    if (!spec) return;
    const presence = byNamespace.get(spec.namespace) ?? noPresence();
    byNamespace.set(spec.namespace, presence);
    presence.pods.push(spec);
    presence.nodes.add(spec.nodeName);
    presence.queues.add(spec.stamp?.queue);
  });
  return byNamespace;
}

export function sharedReadings(core: SchedulerViews, monotonic: () => number): SharedReadings {
  return {
    presence: new Snapshot(() => presenceOf(core), monotonic),
    cluster: new Snapshot(() => ({ queues: core.queues(), nodes: core.nodes() }), monotonic),
    windows: new Snapshot(() => core.windows(), monotonic),
    summary: new Snapshot(() => core.summary(), monotonic),
    history: new Snapshot(() => core.history(), monotonic),
  };
}

/**
 * The scheduler as one namespace may see it. Its status documents are made from this alone, and this gives no name of
 * another namespace, pod or user. So no filter, page or error can reveal one.
 */
export function namespaceSource(core: SchedulerViews, shared: SharedReadings, namespace: string): StatusSource {
  const isOwn = (pod: { readonly namespace: string } | undefined): boolean => pod?.namespace === namespace;
  const own = <View extends PodView>(pod: View | undefined): View | undefined =>
    pod && isOwn(pod) ? tenantView(pod) : undefined;
  const presence = async (): Promise<Presence> => (await shared.presence.get()).get(namespace) ?? noPresence();

  async function managedPods(): Promise<PodView[]> {
    const views: PodView[] = [];
    await visitInSlices((await presence()).pods, ({ uid }) => {
      const view = core.brief(uid);
      if (view) views.push(view);
    });
    return views;
  }

  return {
    queuePath: (name) => core.queuePath(name),
    uids: async () => (await presence()).pods.map(({ uid }) => uid),
    waiting: async () => (await presence()).pods.filter(({ nodeName }) => nodeName === undefined),
    podSpec: (uid) => (isOwn(core.podSpec(uid)) ? core.podSpec(uid) : undefined),
    brief: (uid) => own(core.brief(uid)),
    pod: (uid) => own(core.pod(uid)),

    ahead(uid) {
      const ahead = isOwn(core.podSpec(uid)) ? core.ahead(uid) : undefined;
      return ahead && tenantAhead(namespace, ahead);
    },

    explain(asked, name) {
      const pod = own(core.explain(asked, name));
      return pod && { ...pod, ahead: tenantAhead(namespace, pod.ahead) };
    },

    async queues() {
      const leaves = [...core.leavesOpenTo(namespace), ...(await presence()).queues];
      const paths = new Set(['root', ...leaves.flatMap((leaf) => lineageOf(leaf))]);
      return (await shared.cluster.get()).queues.filter(({ path }) => paths.has(path));
    },

    async nodes() {
      const { nodes } = await presence();
      return (await shared.cluster.get()).nodes
        .filter(({ name, reservedFor }) => nodes.has(name) || reservedFor.some(isOwn))
        .map((node) => ({ ...node, reservedFor: node.reservedFor.filter(isOwn) }));
    },

    async windows() {
      const { nodes } = await presence();
      return (await shared.windows.get()).map((window) => ({
        ...window,
        nodeSelector: undefined,
        nodes: window.nodes.filter((name) => nodes.has(name)),
        outstayingPods: window.outstayingPods.filter(isOwn),
      }));
    },

    async summary() {
      const [{ nodes, unmeasuredNodes }, pods] = [await shared.summary.get(), await managedPods()];
      return {
        nodes,
        unmeasuredNodes,
        pods: (await presence()).pods.length,
        waitingPods: pods.reduce((total, { refusal, unmade }) => total + (refusal ? (unmade?.pods ?? 1) : 0), 0),
        outstandingGrants: pods.filter(({ state }) => state === 'granted').length,
        overduePods: pods.filter(({ isOverdue }) => isOverdue).length,
        podsFailingToStart: pods.filter(({ startError }) => startError).length,
      };
    },

    async waitGroups() {
      return (await managedPods()).flatMap(({ queue = '', refusal, unmade }) =>
        refusal ? [{ queue, reason: refusal.kind, starved: 'starved' in refusal, pods: unmade?.pods ?? 1 }] : [],
      );
    },

    async history() {
      const { at, since, days: all } = await shared.history.get();
      const days: SavedHistory['days'][number][] = [];
      await visitInSlices(all, ({ day, rows }) => {
        // Folded use has lost its namespace. It stays, with no amount, so that a report can say that it may be partial.
        const folded = rows.filter((row) => row.namespace === '').map((row) => ({ ...row, used: NOTHING }));
        days.push({ day, rows: [...rows.filter(isOwn), ...folded] });
      });
      return { at, since, days, usages: [], estimates: [] };
    },
  };
}

/** `root.a.b` gives `root`, `root.a` and `root.a.b`. */
function lineageOf(path = 'root'): string[] {
  return path.split('.').map((_, index, names) => names.slice(0, index + 1).join('.'));
}
