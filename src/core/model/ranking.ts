import { toleratesAll, type Toleration } from '../values/constraints.js';
import { footprintOf, type PodSpec } from '../values/pod-spec.js';
import { isDevice, MEASURED, NOTHING, type Resources } from '../values/resources.js';
import type { NodePolicy } from '../values/settings.js';
import { NODE_SCORES, type NodeScore } from './node-policies.js';
import type { Node } from './node.js';
import type { Read } from './read-only.js';

/** Weights in a node's score. Each outweighs all that follow it, and the node policy's score comes last. */
const SOFT_TAINT = 1e7;
const DEVICES = 1e4;
const STRANDING = 1e3;
const CPU_LEFT = 20;
const MAX_SCORING_INPUTS = 256;

/** An order of nodes: suspect ones and `PreferNoSchedule` taints last, then by devices, then by a node policy. */
export class Ranking {
  readonly key: string;
  readonly policy: NodePolicy;
  /** The devices that it packs. */
  readonly devices: readonly string[];
  /** The ranking is for pods without devices, and keeps them from using the CPU and memory that free devices need. */
  readonly spares: boolean;
  /** The lowest is the best node. */
  readonly score: NodeScore;
  readonly #tolerations: readonly Toleration[];

  constructor({ key, devices, tolerations }: ScoringInputs, policy: NodePolicy, packs: boolean) {
    this.key = `${policy}|${packs}|${packs ? devices.join() : ''}|${key}`;
    this.policy = policy;
    this.devices = packs ? devices : [];
    this.spares = packs && devices.length === 0;
    this.#tolerations = tolerations;
    const byPolicy = NODE_SCORES[policy];
    // Of nodes with equally many free devices, the least CPU left goes first, so large nodes stay free for large pods.
    const byCpu: NodeScore = ({ room }) => CPU_LEFT * Math.log2(1 + Math.max(0, room.cpu ?? 0) / 1000);
    this.score =
      this.devices.length > 0
        ? (node) => this.tierOf(node) + byCpu(node) + byPolicy(node)
        : (node) => this.tierOf(node) + byPolicy(node);
  }

  /** Whether the choice of node is left to kube-scheduler's own scores. */
  get isOpen(): boolean {
    return this.policy === 'none' && this.devices.length === 0;
  }

  /** Whether a gang's members are spread over the nodes, not packed. */
  get deals(): boolean {
    return this.policy !== 'most-allocated' && this.devices.length === 0;
  }

  /** Whether the node is in this order at all: it must have the devices that are being packed. */
  ranks(node: Read<Node>): boolean {
    return this.devices.every((name) => node.devices.includes(name));
  }

  avoids({ spec, isSuspect }: Read<Node>): boolean {
    return isSuspect || (spec?.softTaints !== undefined && !toleratesAll(this.#tolerations, spec.softTaints));
  }

  /** All of the score but the policy's part. A pod that must strand devices goes where the fewest are free. */
  tierOf(node: Read<Node>): number {
    let tier = this.avoids(node) ? SOFT_TAINT : 0;
    if (node.devices.length === 0) return tier;
    for (const name of this.spares && strands(node, NOTHING) ? node.devices : this.devices) {
      tier += DEVICES * Math.log2(1 + Math.max(0, node.room[name] ?? 0));
    }
    return tier;
  }

  /** What a pod of that size adds to the score of a node that it would be the first to strand. */
  penaltyOn(node: Read<Node>, size: Resources): number {
    return this.spares && node.devices.length > 0 && strands(node, size) && !strands(node, NOTHING) ? STRANDING : 0;
  }
}

/** Whether `size` would strand the node's free devices, leaving them no more than their share of CPU or memory. */
function strands({ devices, room, allocatable }: Read<Node>, size: Resources): boolean {
  const shareLeft = (name: string): number => ((room[name] ?? 0) - (size[name] ?? 0)) / (allocatable[name] || 1);
  const left = Math.min(...MEASURED.map((name) => (allocatable[name] ? shareLeft(name) : 1)));
  return devices.some(
    (name) => shareLeft(name) > 0 && (size === NOTHING ? left <= shareLeft(name) : left < shareLeft(name)),
  );
}

/** The scoring inputs: the parts of a pod's spec that affect the order of nodes. */
export class ScoringInputs {
  /** Equal for equal tolerations. */
  readonly key: string;
  readonly devices: readonly string[];
  readonly tolerations: readonly Toleration[];
  readonly #packing: Partial<Record<NodePolicy, Ranking>> = {};
  readonly #plain: Partial<Record<NodePolicy, Ranking>> = {};

  constructor(devices: readonly string[], tolerations: readonly Toleration[]) {
    this.key = JSON.stringify(tolerations);
    this.devices = devices;
    this.tolerations = tolerations;
  }

  ranking(policy: NodePolicy, packs = false): Ranking {
    return ((packs ? this.#packing : this.#plain)[policy] ??= new Ranking(this, policy, packs));
  }
}

const scoringInputs = new Map<string, ScoringInputs>();

export function scoringInputsOf(need: Pick<PodSpec, 'size' | 'footprint' | 'constraints'>): ScoringInputs {
  const [size, { constraints }] = [footprintOf(need), need];
  const devices = Object.keys(size).filter((name) => isDevice(name) && size[name] !== 0);
  const tolerations = constraints.tolerations.filter(({ effect }) => effect === '' || effect === 'PreferNoSchedule');
  const key = devices.length + tolerations.length > 0 ? JSON.stringify([devices.sort(), tolerations]) : '';
  if (!scoringInputs.has(key)) {
    if (scoringInputs.size >= MAX_SCORING_INPUTS) scoringInputs.clear();
    scoringInputs.set(key, new ScoringInputs(devices, tolerations));
  }
  return scoringInputs.get(key) as ScoringInputs;
}
