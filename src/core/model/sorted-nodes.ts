import type { Constraints } from '../values/constraints.js';
import { fits, type Resources } from '../values/resources.js';
import type { NodeScore } from './node-policies.js';
import type { Node } from './node.js';

export interface Search {
  readonly size: Resources;
  readonly constraints: Constraints;
}

interface Entry {
  readonly node: Node;
  readonly score: number;
}

interface Block {
  readonly entries: Entry[];
  /** No node of the block has more room than this. It may overstate, until a search finds that it does. */
  most: Record<string, number>;
  /** By key: constraints that no node of the block meets. Idle tainted nodes head an order, and are skipped so. */
  readonly barred: Map<string, Constraints>;
}

const BLOCK_SIZE = 64;
const MAX_BARRED = 32;

/**
 * Nodes in the order of one score. A plain sorted array would make each move, and each search past the nodes that
 * are full, cost as much as the cluster is large. So the order is cut into blocks, and a search skips every block in
 * which no node can have the room.
 */
export class SortedNodes {
  readonly #score: NodeScore;
  readonly #blocks: Block[] = [];
  readonly #entries = new Map<Node, Entry>();

  constructor(score: NodeScore) {
    this.#score = score;
  }

  /** Adds the node, or moves it to where its score and room now belong. */
  put(node: Node): void {
    this.#take(node);
    const entry = { node, score: node.scoreBy(this.#score) };
    this.#entries.set(node, entry);
    const at = this.#blockOf(entry);
    const block = (this.#blocks[at] ??= { entries: [], most: {}, barred: new Map() });
    block.entries.splice(positionOf(entry, block.entries), 0, entry);
    raise(block.most, node.room);
    for (const each of block.barred.values()) if (node.accepts(each)) block.barred.delete(each.key);
    if (block.entries.length > BLOCK_SIZE) {
      this.#blocks.splice(at + 1, 0, {
        entries: block.entries.splice(BLOCK_SIZE / 2),
        most: { ...block.most },
        barred: new Map(block.barred),
      });
    }
  }

  remove(node: Node): void {
    this.#take(node);
    this.#entries.delete(node);
  }

  /** The first node that has unreserved room for the size, meets the constraints, and that `accept` takes. */
  find({ size, constraints }: Search, accept: (node: Node) => boolean): Node | undefined {
    for (const block of this.#blocks) {
      if (!fits(size, block.most) || (block.barred.size > 0 && block.barred.has(constraints.key))) continue;
      let [hasRoom, isUsable] = [false, false];
      for (const { node } of block.entries) {
        if (!fits(size, node.room)) continue;
        hasRoom = true;
        if (!node.accepts(constraints)) continue;
        if (accept(node)) return node;
        isUsable = true;
      }
      if (!hasRoom) block.most = block.entries.reduce((most, { node }) => raise(most, node.room), {});
      else if (!isUsable && block.entries.every(({ node }) => !node.accepts(constraints))) {
        if (block.barred.size >= MAX_BARRED) block.barred.clear();
        block.barred.set(constraints.key, constraints);
      }
    }
    return undefined;
  }

  #take(node: Node): void {
    const entry = this.#entries.get(node);
    if (!entry) return;
    const at = this.#blockOf(entry);
    const [block, next] = [this.#blocks[at] as Block, this.#blocks[at + 1]];
    block.entries.splice(positionOf(entry, block.entries), 1);
    if (next && block.entries.length + next.entries.length <= BLOCK_SIZE / 2) {
      block.entries.push(...next.entries);
      raise(block.most, next.most);
      block.barred.clear();
      this.#blocks.splice(at + 1, 1);
    } else if (block.entries.length === 0) this.#blocks.splice(at, 1);
  }

  /** The first block that ends at or after the entry; else the last. */
  #blockOf(entry: Entry): number {
    let [low, high] = [0, this.#blocks.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      const { entries } = this.#blocks[middle] as Block;
      if (precedes(entries[entries.length - 1] as Entry, entry)) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

function precedes(a: Entry, b: Entry): boolean {
  return a.score < b.score || (a.score === b.score && a.node.name < b.node.name);
}

function positionOf(entry: Entry, entries: readonly Entry[]): number {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (precedes(entries[middle] as Entry, entry)) low = middle + 1;
    else high = middle;
  }
  return low;
}

function raise(most: Record<string, number>, room: Resources): Record<string, number> {
  for (const name in room) if ((room[name] ?? 0) > (most[name] ?? 0)) most[name] = room[name] ?? 0;
  return most;
}
