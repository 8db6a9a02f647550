import type { Account, Node, PendingAsk } from '../model/read-only.js';
import {
  dominantShare,
  fits,
  isDevice,
  mapAmounts,
  MEASURED,
  minus,
  NOTHING,
  plus,
  type Resources,
  sum,
} from '../values/resources.js';

export interface UnlentProposal {
  readonly rooms: ReadonlyMap<Node, Resources>;
  /** All of it was found, on no more nodes than an empty partition would need. */
  readonly isBest: boolean;
}

/** Where to reserve the amounts that the account does not lend: in free room, on as few nodes as will hold them. */
export function proposeUnlent(account: Account, amounts: Resources): UnlentProposal {
  const nodes = candidatesOf(account, amounts);
  const beside =
    (stands: (ask: PendingAsk) => boolean) =>
    (node: Node): Resources => {
      if (node.unlent.size + node.reservedBy.size === 0) return node.free;
      const unlent = [...node.unlent].filter(([owner]) => owner !== account).map(([, room]) => room);
      // A preemptor that lost its room would evict again, so it always keeps it.
      const reserved = [...node.reservedBy].filter(
        ([ask]) => !ask.app.queue.lineage.includes(account.queue) && (node.hasPreemptions || stands(ask)),
      );
      // Preemptors take their victims' room, and of the free room only what that lacks.
      const freed = node.hasPreemptions ? node.leaving.amounts : NOTHING;
      const needed = minus(sum(reserved.map(([, each]) => each.amounts)), freed);
      return minus(node.free, sum([...unlent, mapAmounts(needed, (amount) => Math.max(0, amount))]));
    };
  const fewest = (): number => new Layout(account, amounts, nodes).fill((node) => node.capacity).rooms.size;
  const apart = new Layout(account, amounts, nodes).fill(beside(() => true));
  const least = apart.isMet && apart.rooms.size <= 1 ? 1 : fewest();
  if (apart.isMet && apart.rooms.size <= least) return { rooms: apart.rooms, isBest: true };

  // Other asks' reservations give way, or under a backlog the room would never come together. A promise does so last.
  const anyRoom = beside(() => false);
  const found = new Layout(account, amounts, nodes).fill(beside(({ promise }) => promise !== undefined)).fill(anyRoom);
  const isBest = found.isMet && found.rooms.size <= least;
  // The CPU and memory that these devices lack are reserved as they come free.
  for (const name of Object.keys(amounts).filter(isDevice)) found.take([name], anyRoom, false);
  return { rooms: found.rooms, isBest };
}

/** The queue's future pods may tolerate no taint, so tainted nodes are used only if the others could never do. */
function candidatesOf({ partition }: Account, amounts: Resources): Node[] {
  const open = [...partition.nodes].filter(({ spec }) => !spec?.closed);
  const plain = open.filter(({ spec }) => spec?.taints.length === 0);
  return plain.length === open.length || fits(amounts, sum(plain.map(({ capacity }) => capacity))) ? plain : open;
}

interface Offer {
  readonly node: Node;
  readonly room: Resources;
  /** How many times over the node holds what is sought. */
  readonly times: number;
}

/** Amounts being laid out over nodes. */
class Layout {
  readonly rooms = new Map<Node, Resources>();
  left: Resources;
  readonly #account: Account;
  readonly #amounts: Resources;
  readonly #nodes: readonly Node[];

  constructor(account: Account, amounts: Resources, nodes: readonly Node[]) {
    this.#account = account;
    this.#amounts = this.left = amounts;
    this.#nodes = nodes;
  }

  get isMet(): boolean {
    return Object.values(this.left).every((amount) => amount <= 0);
  }

  /** Devices first, then CPU together with memory, since a pod needs both on one node; then whatever is left. */
  fill(roomOn: (node: Node) => Resources): this {
    const names = Object.keys(this.#amounts);
    for (const name of names.filter(isDevice)) this.take([name], roomOn);
    this.take(MEASURED, roomOn);
    for (const name of names.filter((each) => !isDevice(each))) this.take([name], roomOn);
    return this;
  }

  take(names: readonly string[], roomOn: (node: Node) => Resources, needsShare = true): void {
    const sought = (): Resources =>
      Object.fromEntries(names.flatMap((name) => ((this.left[name] ?? 0) > 0 ? [[name, this.left[name] ?? 0]] : [])));
    const all = sought();
    if (Object.keys(all).length === 0) return;
    const timesOn = (node: Node, room: Resources, amounts: Resources): number => {
      const size = needsShare ? this.#withShare(node, amounts) : amounts;
      return Math.min(
        ...Object.entries(size).map(([name, amount]) => (amount > 0 ? (room[name] ?? 0) / amount : Infinity)),
      );
    };
    const offers: Offer[] = [];
    for (const node of this.#nodes) {
      const room = this.rooms.has(node) ? minus(roomOn(node), this.rooms.get(node) ?? NOTHING) : roomOn(node);
      if (names.every((name) => !all[name] || (room[name] ?? 0) > 0))
        offers.push({ node, room, times: timesOn(node, room, all) });
    }
    // CPU that is reserved beside free devices would strand them.
    const strands = ({ node }: Offer): number => Number(!names.some(isDevice) && node.devices.length > 0);
    const isNew = ({ node }: Offer): number => Number(!this.rooms.has(node) && !node.unlent.has(this.#account));
    offers.sort((a, b) => strands(a) - strands(b) || b.times - a.times || isNew(a) - isNew(b));
    for (const [index, { node, room }] of offers.entries()) {
      const rest = sought();
      const times = timesOn(node, room, rest);
      if (times === Infinity) return;
      if (times < 1) {
        this.#add(
          node,
          mapAmounts(rest, (amount) => Math.max(0, Math.floor(amount * times + 1e-9))),
        );
        continue;
      }
      // The fullest node that holds the rest, so that empty nodes stay whole for large pods.
      const able = offers.slice(index).filter((each) => timesOn(each.node, each.room, rest) >= 1);
      able.sort((a, b) => strands(a) - strands(b) || a.times - b.times || isNew(a) - isNew(b));
      return this.#add((able[0] as Offer).node, rest);
    }
  }

  #add(node: Node, amounts: Resources): void {
    if (Object.values(amounts).every((amount) => amount === 0)) return;
    const room = this.#withShare(node, amounts);
    const total = plus(this.rooms.get(node) ?? NOTHING, room);
    this.rooms.set(node, node.capacity.pods ? { ...total, pods: 1 } : total);
    this.left = mapAmounts(this.left, (amount, name) => amount - (room[name] ?? 0));
  }

  /** Devices with their share of the node's CPU and memory, but no more than their share of a limit on those. */
  #withShare({ capacity }: Node, amounts: Resources): Resources {
    if (!Object.keys(amounts).some(isDevice)) return amounts;
    const [ofNode, ofAll] = [dominantShare(amounts, capacity), dominantShare(amounts, this.#amounts)];
    const shareOf = (name: string): number =>
      Math.floor(Math.min(ofNode * (capacity[name] ?? 0), ofAll * (this.#amounts[name] ?? Infinity)));
    return { ...amounts, cpu: shareOf('cpu'), memory: shareOf('memory') };
  }
}
