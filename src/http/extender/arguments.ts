// Requests as k8s.io/kube-scheduler/extender/v1 defines them. Its types have no JSON tags, so keys are Go's field
// names, and Go reads them in any case.
import type { V1Node, V1Pod } from '@kubernetes/client-node';
import type { PodRef } from '../../core/values/pod-spec.js';
import { RequestError } from '../errors.js';
import { faultOfStoredPod, MAX_NAME_LENGTH } from '../pod-schema.js';

export interface ExtenderArgs {
  readonly pod: V1Pod;
  readonly names: readonly string[];
  /** In the order of `names`. Absent under `nodeCacheCapable`. */
  readonly nodes?: readonly V1Node[];
}

export interface Victims {
  readonly uids: readonly string[];
  readonly violations: number;
}

type Fields = Record<string, unknown>;

/** Lower-case DNS labels and dots. Nothing else may reach the path of an API call. */
const OBJECT_NAME = /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/;

export function readExtenderArgs(body: unknown): ExtenderArgs {
  const args = object(body, 'the body');
  const pod = podIn(args);
  const [names, nodes] = [field(args, 'NodeNames'), field(args, 'Nodes')];
  if (names !== undefined) {
    const index = list(names, 'NodeNames').findIndex((name) => !isNodeName(name));
    if (index >= 0) throw malformed(`NodeNames[${index}] must be a node's name`);
    return { pod, names: names as string[] };
  }
  if (nodes === undefined) throw malformed('one of NodeNames and Nodes must be given');
  const items = list(field(object(nodes, 'Nodes'), 'items') ?? [], 'Nodes.items') as (V1Node | null)[];
  const nameOf = (node: V1Node | null, index: number): string => {
    const name = node?.metadata?.name;
    if (!isNodeName(name)) throw malformed(`Nodes.items[${index}].metadata.name must be a node's name`);
    return name;
  };
  return { pod, names: items.map(nameOf), nodes: items as V1Node[] };
}

export function readBindingArgs(body: unknown): { pod: PodRef; node: string } {
  const args = object(body, 'the body');
  const named = (key: string): string => objectName(field(args, key), key);
  const pod = { name: named('PodName'), namespace: named('PodNamespace'), uid: text(field(args, 'PodUID'), 'PodUID') };
  return { pod, node: text(field(args, 'Node'), 'Node') };
}

export function readPreemptionArgs(body: unknown): { pod: V1Pod; victims: [node: string, Victims][] } {
  const args = object(body, 'the body');
  const pod = podIn(args);
  const slim = field(args, 'NodeNameToMetaVictims') !== undefined;
  const key = slim ? 'NodeNameToMetaVictims' : 'NodeNameToVictims';
  const victimsOn = (node: string, value: unknown): Victims => {
    const path = `${key}[${JSON.stringify(node.slice(0, MAX_NAME_LENGTH))}]`;
    const victims = object(value, path);
    const uids = list(field(victims, 'Pods') ?? [], `${path}.Pods`).map((each, index) => {
      const victim = object(each, `${path}.Pods[${index}]`);
      const uid = slim ? field(victim, 'UID') : (victim as V1Pod).metadata?.uid;
      return text(uid, `${path}.Pods[${index}].${slim ? 'UID' : 'metadata.uid'}`);
    });
    const violations = field(victims, 'NumPDBViolations') ?? 0;
    if (!Number.isInteger(violations)) throw malformed(`${path}.NumPDBViolations must be a whole number`);
    return { uids, violations: violations as number };
  };
  const byNode = Object.entries(object(field(args, key) ?? {}, key));
  return { pod, victims: byNode.map(([node, value]) => [node, victimsOn(node, value)]) };
}

function podIn(args: Fields): V1Pod {
  const pod = object(field(args, 'Pod'), 'Pod');
  const metadata = object(pod.metadata, 'Pod.metadata');
  objectName(metadata.name, 'Pod.metadata.name');
  objectName(metadata.namespace, 'Pod.metadata.namespace');
  text(metadata.uid, 'Pod.metadata.uid');
  for (const map of ['annotations', 'labels']) {
    const values = Object.values(object(metadata[map] ?? {}, `Pod.metadata.${map}`));
    if (values.some((value) => typeof value !== 'string')) throw malformed(`Pod.metadata.${map} must hold strings`);
  }
  const spec = object(pod.spec, 'Pod.spec');
  if (!Number.isInteger(spec.priority ?? 0)) throw malformed('Pod.spec.priority must be a whole number');
  const containers = list(spec.containers ?? [], 'Pod.spec.containers');
  containers.forEach((container, index) => object(container, `Pod.spec.containers[${index}]`));
  const fault = faultOfStoredPod(pod, ['Pod']);
  if (fault) throw malformed(fault);
  return pod;
}

function isNodeName(value: unknown): value is string {
  return typeof value === 'string' && value !== '' && value.length <= MAX_NAME_LENGTH;
}

/** Go writes an absent value as null. */
function field(fields: Fields, name: string): unknown {
  if (name in fields) return fields[name] ?? undefined;
  const key = Object.keys(fields).find((each) => each.toLowerCase() === name.toLowerCase());
  return key === undefined ? undefined : (fields[key] ?? undefined);
}

function object(value: unknown, path: string): Fields {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw malformed(`${path} must be an object`);
  return value as Fields;
}

function list(value: unknown, path: string): unknown[] {
  if (!Array.isArray(value)) throw malformed(`${path} must be a list`);
  return value;
}

function text(value: unknown, path: string): string {
  if (typeof value !== 'string' || value === '') throw malformed(`${path} must be a string that is not empty`);
  return value;
}

function objectName(value: unknown, path: string): string {
  if (!OBJECT_NAME.test(text(value, path))) throw malformed(`${path} is not a valid Kubernetes name`);
  return value as string;
}

function malformed(cause: string): RequestError {
  return new RequestError(400, cause);
}
