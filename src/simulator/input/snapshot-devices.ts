import type { ResourceV1ResourceClaim, V1DeviceClass, V1Pod, V1ResourceSlice } from '@kubernetes/client-node';
import type { NodeSpec } from '../../core/values/node-spec.js';
import type { PodSpec } from '../../core/values/pod-spec.js';
import { claimRefsOf, type DeviceClaim, deviceClaimKey, toDeviceClaim } from '../../kube/devices/claim.js';
import { toDeviceClass } from '../../kube/devices/device-class.js';
import { DeviceIndex, type PlainPod } from '../../kube/devices/device-index.js';
import type { DeviceSettings } from '../../kube/devices/device-settings.js';
import { counted } from '../../telemetry/amount-text.js';

export const DEVICE_KINDS = ['ResourceClaim', 'ResourceSlice', 'DeviceClass'];

const COMMAND = 'kubectl get nodes,namespaces,pods,resourceclaims,resourceslices,deviceclasses -A -o json';

/** The devices of a snapshot, counted as the scheduler counts them at that moment. */
export class SnapshotDevices {
  readonly #index = new DeviceIndex();
  readonly #settings: DeviceSettings;
  /** By namespace and name. */
  readonly #pods = new Map<string, PlainPod>();
  readonly #kinds = new Set<string>();

  constructor(settings: DeviceSettings) {
    this.#settings = settings;
  }

  /** An object of one of `DEVICE_KINDS`. Throws if it is malformed. */
  add(kind: string, name: string, object: unknown): void {
    const version = (object as V1DeviceClass).apiVersion;
    if (version !== 'resource.k8s.io/v1') throw new Error('its apiVersion is not resource.k8s.io/v1');
    this.#kinds.add(kind);
    if (kind === 'ResourceSlice') return this.#index.putSlice(name, object as V1ResourceSlice);
    if (kind === 'DeviceClass') return this.#index.putClass(name, toDeviceClass(object as V1DeviceClass));
    const claim = object as ResourceV1ResourceClaim;
    this.#index.putClaim(deviceClaimKey(claim), checked(toDeviceClaim(claim)));
  }

  addNode(node: NodeSpec): void {
    this.#index.putNode(node.name, node);
  }

  addPod(key: string, spec: PodSpec, raw: V1Pod): void {
    const pod = { spec: { ...spec, uid: spec.uid || key }, refs: claimRefsOf(raw) };
    this.#pods.set(key, pod);
    this.#index.putPod(pod.spec.uid, pod);
  }

  /** Once all is added: the nodes, the pods by key, and what the report should say of them. */
  count(): { nodes: NodeSpec[]; pods: Map<string, PodSpec>; assumptions: string[] } {
    const index = this.#index;
    const claiming = [...this.#pods.values()].filter(({ spec, refs }) => refs.length > 0 && !spec.finished).length;
    const isWhole = this.#kinds.has('ResourceSlice') && (claiming === 0 || this.#kinds.has('ResourceClaim'));
    index.configure(isWhole ? this.#settings : undefined);
    return {
      nodes: index.keysOf('nodes').map((name) => index.nodeSpec(name) as NodeSpec),
      pods: new Map([...this.#pods].map(([key, pod]) => [key, index.podSpec(pod)])),
      assumptions: claiming > 0 ? [this.#assumption(counted(claiming, 'pod'), isWhole)] : [],
    };
  }

  #assumption(pods: string, isWhole: boolean): string {
    const leftOut = `Left out: the devices that ${pods} would take through ResourceClaims, as`;
    if (!isWhole) return `${leftOut} the snapshot lacks claims or slices; make it with: ${COMMAND}`;
    return `The ResourceClaims of ${pods} count as they do at the moment of the snapshot, in every run. A pod that waits is charged the most that its claims may come to, and takes the least from its node.`;
  }
}

function checked(claim: DeviceClaim): DeviceClaim {
  for (const { count } of claim.requests.flat())
    if (count !== 'all' && !(Number.isInteger(count) && count > 0))
      throw new Error('a count is not a whole number above 0');
  return claim;
}
