import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import type { Shape } from '../model/shape.js';
import { dominantShare, fits, plus, type Resources } from '../values/resources.js';

/** How often a search may take a member off a node again. Packing is NP-hard, and the cycle must stay short. */
const MAX_BACKTRACKS = 2000;

export interface Floor {
  /** The nodes that a shape may use, the best first. */
  readonly nodesFor: (shape: Shape) => readonly Node[];
  readonly roomOn: (node: Node) => Resources;
}

/** The largest first, and like members together. */
export function largestFirst(members: readonly Pod[], total: Resources): Pod[] {
  const share = (pod: Pod): number => dominantShare(pod.spec.size, total);
  return members.toSorted((a, b) => share(b) - share(a) || (a.shape?.id ?? 0) - (b.shape?.id ?? 0));
}

/**
 * A node for each member, or for as many as could be seated. With `spread` it first deals the members out in turn;
 * failing that it fills node after node, and backtracks where members differ.
 */
export function pack(members: readonly Pod[], floor: Floor, spread: boolean): Map<Pod, Node> {
  const lists = new Map<Shape, readonly Node[]>();
  for (const { shape } of members) if (shape && !lists.has(shape)) lists.set(shape, floor.nodesFor(shape));
  const dealt = spread ? deal(members, new Rooms(floor), lists) : undefined;
  return dealt?.size === members.length ? dealt : fill(members, new Rooms(floor), lists);
}

type Lists = ReadonlyMap<Shape | undefined, readonly Node[]>;

class Rooms {
  readonly #floor: Floor;
  readonly #left = new Map<Node, Resources>();

  constructor(floor: Floor) {
    this.#floor = floor;
  }

  holds(node: Node, pod: Pod): boolean {
    return fits(pod.spec.size, this.#on(node));
  }

  add(node: Node, pod: Pod, sign: 1 | -1): void {
    this.#left.set(node, plus(this.#on(node), pod.spec.size, sign));
  }

  #on(node: Node): Resources {
    return this.#left.get(node) ?? this.#floor.roomOn(node);
  }
}

function deal(members: readonly Pod[], rooms: Rooms, lists: Lists): Map<Pod, Node> {
  const seats = new Map<Pod, Node>();
  let cursor = 0;
  for (const pod of members) {
    const nodes = lists.get(pod.shape) ?? [];
    for (let tried = 0; tried < nodes.length && !seats.has(pod); tried++) {
      const node = nodes[cursor++ % nodes.length] as Node;
      if (!rooms.holds(node, pod)) continue;
      rooms.add(node, pod, -1);
      seats.set(pod, node);
    }
    if (!seats.has(pod)) break;
  }
  return seats;
}

function fill(members: readonly Pod[], rooms: Rooms, lists: Lists): Map<Pod, Node> {
  const nodeAt = (index: number, choice: number): Node | undefined => lists.get(members[index]?.shape)?.[choice];
  const choices: number[] = [];
  let best: number[] = [];
  let [from, backtracks] = [0, lists.size > 1 ? MAX_BACKTRACKS : 0];
  while (choices.length < members.length) {
    const index = choices.length;
    const pod = members[index] as Pod;
    let node = nodeAt(index, from);
    while (node && !rooms.holds(node, pod)) node = nodeAt(index, ++from);
    if (node) {
      rooms.add(node, pod, -1);
      choices.push(from);
      // Like members are interchangeable, so the next need not try the nodes before this one.
      if (members[index + 1]?.shape !== pod.shape) from = 0;
      continue;
    }
    if (choices.length > best.length) best = [...choices];
    const last = choices.pop();
    if (last === undefined || backtracks-- === 0) break;
    rooms.add(nodeAt(index - 1, last) as Node, members[index - 1] as Pod, 1);
    from = last + 1;
  }
  if (choices.length === members.length) best = choices;
  return new Map(best.map((choice, index) => [members[index] as Pod, nodeAt(index, choice) as Node]));
}
