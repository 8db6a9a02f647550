import type { Resources } from '../../src/core/values/resources.js';
import { ApiStore } from '../../src/demo/cluster/api-store.js';
import { Collection } from '../../src/demo/cluster/collection.js';
import { isFinished, keyOf, requestsOf, type Pod } from '../../src/demo/cluster/objects.js';
import { ApiError } from '../../src/kube/api/api-error.js';
import type { Clock } from '../../src/kube/api/clock.js';
import type { ObjectName } from '../../src/kube/api/cluster.js';
import { claim, deviceClass, slice, some } from '../e2e/harness/devices.js';
import { GPU, type NodePlan } from './plan.js';

const DRIVER = 'gpu.nvidia.com';

const claimNameOf = ({ spec }: Pod): string | undefined => (spec as any).resourceClaims?.[0].resourceClaimName;
const nodeOf = (each: any): string | undefined =>
  each?.status?.allocation?.nodeSelector.nodeSelectorTerms[0].matchFields[0].values[0];

/** What the pod takes of its node. A claim is for one GPU. */
export function footprintOf(pod: Pod): Resources {
  return claimNameOf(pod) ? { ...requestsOf(pod), [GPU]: 1 } : requestsOf(pod);
}

/** An API server whose pods take their GPUs through ResourceClaims, with what kube-scheduler does to those. */
export class StoreWithClaims extends ApiStore {
  readonly deviceclasses = new Collection<any>('deviceclasses', this.revision);
  readonly resourceslices = new Collection<any>('resourceslices', this.revision);
  readonly resourceclaims = new Collection<any>('resourceclaims', this.revision);
  readonly #nodes: readonly NodePlan[];
  #claims = 0;

  constructor(clock: Clock, nodes: readonly NodePlan[]) {
    super(clock);
    this.#nodes = nodes;
    this.deviceclasses.put(deviceClass(DRIVER));
    for (const { name, size } of nodes)
      if (size[GPU]) this.resourceslices.put(slice(name, size[GPU], { driver: DRIVER }));
    this.pods.subscribe(({ type, object: pod }) => {
      const key = this.#claimKeyOf(pod);
      if (key && (type === 'DELETED' || isFinished(pod))) clock.after(100, () => this.resourceclaims.remove(key));
    });
  }

  /** Makes a claim for a new pod's GPU, and gives the pod with that in place of its request. */
  claiming(pod: Pod): Pod {
    const [container] = pod.spec.containers;
    const { [GPU]: gpus, ...requests } = container.resources.requests ?? {};
    if (!gpus) return pod;
    const name = `claim-${++this.#claims}`;
    const metadata = { name, namespace: pod.metadata.namespace, uid: name };
    this.resourceclaims.put({ ...claim(name, some(1, DRIVER)), metadata });
    const resourceClaims = [{ name: 'gpu', resourceClaimName: name }];
    const spec = { ...pod.spec, containers: [{ ...container, resources: { requests } }], resourceClaims };
    return { ...pod, spec };
  }

  /** kube-scheduler's filter. An allocation that pins the pod to a node that it cannot use is cleared. */
  nodesWithDevicesFor(name: ObjectName, nodes: string[]): string[] {
    const pod = this.pods.find(keyOf(name));
    const own = pod && this.resourceclaims.find(this.#claimKeyOf(pod) ?? '');
    if (!own) return nodes;
    if (nodes.includes(nodeOf(own)!)) return [nodeOf(own)!];
    if (nodeOf(own)) this.resourceclaims.put({ ...own, status: {} });
    const taken = this.resourceclaims.all().map(nodeOf);
    const devicesOn = (node: string) => this.#nodes.find((each) => each.name === node)?.size[GPU] ?? 0;
    return nodes.filter((node) => taken.filter((each) => each === node).length < devicesOn(node));
  }

  /** kube-scheduler's PreBind. The allocation stays if the binding fails. */
  allocate(pod: Pod, node: string): void {
    const own = this.resourceclaims.find(this.#claimKeyOf(pod) ?? '');
    if (!own) return;
    const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }];
    const allocation = {
      devices: { results: [{ driver: DRIVER, request: 'main' }] },
      nodeSelector: { nodeSelectorTerms },
    };
    this.resourceclaims.put({
      ...own,
      metadata: { ...own.metadata, finalizers: ['resource.kubernetes.io/delete-protection'] },
      status: { allocation, reservedFor: [{ uid: pod.metadata.uid }] },
    });
  }

  deallocate(name: ObjectName & { readonly version: string }): void {
    const own = this.resourceclaims.get(keyOf(name));
    if (own.metadata.resourceVersion !== name.version) throw new ApiError(409, 'the object has been modified');
    this.resourceclaims.put({ ...own, status: {} });
  }

  /** A pod that a reload took from Bobbin has no scheduler in this model. A real one would use its devices, or free them. */
  deallocateFor(isLeftBehind: (pod: Pod) => boolean): void {
    for (const pod of this.pods.all().filter(isLeftBehind)) {
      const own = this.resourceclaims.find(this.#claimKeyOf(pod) ?? '');
      if (nodeOf(own)) this.resourceclaims.put({ ...own, status: {} });
    }
  }

  #claimKeyOf(pod: Pod): string | undefined {
    const name = claimNameOf(pod);
    return name && keyOf({ name, namespace: pod.metadata.namespace });
  }
}
