import type { Constraints } from '../values/constraints.js';
import { fits, type Resources } from '../values/resources.js';
import type { NodeScore } from './node-policies.js';
import type { Node } from './node.js';

export interface Search {
  readonly size: Resources;
  readonly constraints: Constraints;
}

interface Block {
  readonly nodes: Node[];
  /** The nodes' scores, in the same order, so that a binary search need not read the nodes. */
  readonly scores: number[];
  /** An upper bound on the room of any node in the block. It is tightened when a search finds it too high. */
  most: Record<string, number>;
  /** By key: constraints that no node of the block meets. This skips the idle tainted nodes that sort first. */
  readonly barred: Map<string, Constraints>;
}

const BLOCK_SIZE = 64;
const MAX_EXCLUDED = 32;

/**
 * Nodes in the order of one score. A plain sorted array would make each move, and each search past the nodes that
 * are full, cost as much as the cluster is large. So the order is cut into blocks, and a search skips every block in
 * which no node can have the room.
 */
export class SortedNodes {
  readonly #score: NodeScore;
  readonly #blocks: Block[] = [];
  readonly #homes = new Map<Node, Block>();

  constructor(score: NodeScore) {
    this.#score = score;
  }

  /** Adds the node, or moves it to where its score and room now belong. */
  put(node: Node): void {
    this.#take(node);
    const score = node.scoreBy(this.#score);
    const at = this.#blockFor(node, score);
    const block = (this.#blocks[at] ??= { nodes: [], scores: [], most: {}, barred: new Map() });
    const { nodes, scores, most, barred } = block;
    const place = placeFor(block, node, score);
    nodes.splice(place, 0, node);
    scores.splice(place, 0, score);
    this.#homes.set(node, block);
    raise(most, node.room);
    if (barred.size > 0) for (const each of barred.values()) if (node.accepts(each)) barred.delete(each.key);
    if (nodes.length <= BLOCK_SIZE) return;
    const half = BLOCK_SIZE / 2;
    const rest = { nodes: nodes.splice(half), scores: scores.splice(half), most: { ...most }, barred: new Map(barred) };
    for (const each of rest.nodes) this.#homes.set(each, rest);
    this.#blocks.splice(at + 1, 0, rest);
  }

  remove(node: Node): void {
    this.#take(node);
    this.#homes.delete(node);
  }

  /** The first node that has unreserved room for the size, meets the constraints, and that `accept` takes. */
  find({ size, constraints }: Search, accept: (node: Node) => boolean): Node | undefined {
    for (const block of this.#blocks) {
      if (!fits(size, block.most) || (block.barred.size > 0 && block.barred.has(constraints.key))) continue;
      let [hasRoom, isUsable] = [false, false];
      for (const node of block.nodes) {
        if (!fits(size, node.room)) continue;
        hasRoom = true;
        if (!node.accepts(constraints)) continue;
        if (accept(node)) return node;
        isUsable = true;
      }
      if (!hasRoom) block.most = block.nodes.reduce((most, { room }) => raise(most, room), {});
      else if (!isUsable && block.nodes.every((node) => !node.accepts(constraints))) {
        if (block.barred.size >= MAX_EXCLUDED) block.barred.clear();
        block.barred.set(constraints.key, constraints);
      }
    }
    return undefined;
  }

  #take(node: Node): void {
    const block = this.#homes.get(node);
    if (!block) return;
    const { nodes, scores } = block;
    const place = nodes.indexOf(node);
    nodes.splice(place, 1);
    scores.splice(place, 1);
    if (nodes.length >= BLOCK_SIZE / 2) return;
    const at = this.#blocks.indexOf(block);
    const next = this.#blocks[at + 1];
    if (next && nodes.length + next.nodes.length <= BLOCK_SIZE / 2) {
      for (const each of next.nodes) this.#homes.set(each, block);
      nodes.push(...next.nodes);
      scores.push(...next.scores);
      raise(block.most, next.most);
      block.barred.clear();
      this.#blocks.splice(at + 1, 1);
    } else if (nodes.length === 0) this.#blocks.splice(at, 1);
  }

  /** The first block that ends after the node; else the last. */
  #blockFor(node: Node, score: number): number {
    let [low, high] = [0, this.#blocks.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      const block = this.#blocks[middle] as Block;
      if (precedes(block, block.scores.length - 1, node, score)) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** Whether the block's node at that place goes before the given one. */
function precedes({ nodes, scores }: Block, place: number, node: Node, score: number): boolean {
  const own = scores[place] as number;
  return own < score || (own === score && (nodes[place] as Node).name < node.name);
}

function placeFor(block: Block, node: Node, score: number): number {
  let [low, high] = [0, block.scores.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (precedes(block, middle, node, score)) low = middle + 1;
    else high = middle;
  }
  return low;
}

function raise(most: Record<string, number>, room: Resources): Record<string, number> {
  for (const name in room) if ((room[name] ?? 0) > (most[name] ?? 0)) most[name] = room[name] ?? 0;
  return most;
}
