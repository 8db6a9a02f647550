// What one queue owes another: the grounds on which reclaim may evict a pod for a guarantee.
import type { Account, Node } from '../model/read-only.js';
import { dominantShare, isDevice, mapAmounts, minus, NOTHING, plus, type Resources } from '../values/resources.js';
import { excessOf, FULL, owedAgainst, owedOf, type Request, type Share, USABLE } from './standing.js';

/** A request, with what it lacks at one place. */
export interface Creditor {
  readonly request: Pick<Request, 'account' | 'size'>;
  readonly lacks: string[];
  /** What the victims chosen so far hold in an account. */
  readonly takenFrom: (account: Account) => Resources;
}

/** A running pod, or with no `node` any pod of the account. */
export interface Debtor {
  readonly account: Account;
  readonly size: Resources;
  readonly node?: Node;
  /** What its queue would lose with it: more than `size` if a gang goes. */
  readonly loss: Resources;
  /** The resources for which the pod has itself reclaimed. */
  readonly won?: readonly string[] | undefined;
}

export interface Debt {
  /** The resources in which the creditor stays within its share. */
  readonly owed: readonly string[];
  /** The resources in which the debtor is over its guarantee. None if it holds more than its part of another. */
  readonly borrowed: readonly string[];
}

interface Parties extends Creditor {
  readonly debtor: Debtor;
  /** The debtor's account, and those above it that the creditor is not in. All of them must owe. */
  readonly payers: readonly Account[];
  readonly share: Share;
  readonly tolerance: number;
}

/** Why the debtor must give its room to the creditor, if it must. */
export function debtOf(creditor: Creditor, debtor: Debtor, tolerance: number): Debt | undefined {
  const { request, lacks, takenFrom } = creditor;
  const { account, won = [] } = debtor;
  const payers = account.lineage.filter((each) => each === account || !each.covers(request.account));
  // Two queues, each over in one resource and under in another, would otherwise evict each other for ever.
  if (won.length > 0 && payers.some((each) => won.every((name) => excessOf(each, name) <= 0))) return undefined;
  // Both parties are measured by the same share, or each could be owed the other's room.
  for (const share of account.partition.usableShares ? [FULL, USABLE] : [FULL]) {
    const parties = { request, lacks, takenFrom, debtor, payers, share, tolerance };
    const debt =
      inGuarantee(parties) ?? besideGuarantee(parties) ?? (share === FULL ? inFairShare(parties) : undefined);
    if (debt) return debt;
  }
  return undefined;
}

/** Whether some pod of the account may owe the request something. */
export function mayOwe(request: Creditor['request'], account: Account): boolean {
  const size = mapAmounts(account.partition.size, () => 1);
  const debtor = { account, size, loss: NOTHING };
  return Object.keys(request.size).some((name) => debtOf({ request, lacks: [name], takenFrom: none }, debtor, 0));
}

/** Whether any queue could owe the request something. It is cheap, and turns most of a backlog away. */
export function mayBeOwed({ account, size }: Creditor['request']): boolean {
  return (
    Object.keys(size).some((name) => owedAgainst(account, undefined, size, [name]).length > 0) ||
    account.lineage.some((each) => isLevelled(each) && levelWith(each, size) < highestLevelBeside(each))
  );
}

function none(): Resources {
  return NOTHING;
}

/** The creditor lacks what it is guaranteed, and the debtor has borrowed that. */
function inGuarantee(parties: Parties): Debt | undefined {
  const { request, lacks, debtor, share } = parties;
  const owed = owedAgainst(request.account, debtor.account, request.size, lacks, share);
  return owed.some((name) => holds(parties, name) && isOver(parties, name)) ? { owed, borrowed: owed } : undefined;
}

/** The creditor is within its guarantee, but cannot use it for lack of something else that nodes have. */
function besideGuarantee(parties: Parties): Debt | undefined {
  const { request, debtor, share } = parties;
  const lacks = parties.lacks.filter((name) => !isDevice(name) && holds(parties, name));
  for (const owner of lacks.length > 0 ? request.account.lineage : []) {
    if (owner.covers(debtor.account)) break;
    const owed = owedOf(owner, request.size, undefined, share);
    const unnamed = owed.length > 0 ? lacks.filter((name) => share(owner)[name] === undefined) : [];
    const borrowed = unnamed.length > 0 ? borrowedBy(parties, owed) : [];
    if (borrowed.length > 0) return { owed, borrowed };
    const devices = Object.keys(owner.entitlement.amounts).filter((name) => isDevice(name) && request.size[name]);
    const isDeviceOwed = devices.length > 0 && owedOf(owner, request.size, devices, share).length > 0;
    const isOwed = (name: string): boolean =>
      (unnamed.includes(name) && isHogged(parties, owner, owed, name)) ||
      (isDeviceOwed && !(name in owner.entitlement.amounts) && strandsDevices(parties, devices, name));
    if (lacks.some((name) => isOwed(name) && !isWithinAmount(parties, name)))
      return { owed: isDeviceOwed ? devices : owed, borrowed };
  }
  return undefined;
}

/** The guaranteed resources that the debtor has borrowed. A pod that requests none of them goes by its queue. */
function borrowedBy(parties: Parties, owed: readonly string[]): string[] {
  const { debtor, share } = parties;
  const names = [...new Set([...owed, ...Object.keys(share(debtor.account))])];
  const held = names.filter((name) => (debtor.size[name] ?? 0) > 0);
  return (held.length > 0 && debtor.node ? held : names).filter((name) => isOver(parties, name));
}

/** A queue that is guaranteed a part of the CPUs, say, has a right to the same part of the pod slots or the memory. */
function isHogged(parties: Parties, owner: Account, owed: readonly string[], name: string): boolean {
  const { request, payers, share, takenFrom } = parties;
  const { partition, lineage } = owner;
  const total = (partition.size[name] ?? 0) - (share === USABLE ? (partition.unusable[name] ?? 0) : 0);
  const whole = share(lineage.at(-1) as Account);
  const partOf = (account: Account): number =>
    total * Math.max(...owed.map((each) => (share(account)[each] ?? 0) / (whole[each] || 1)));
  return (
    !owed.every(isDevice) &&
    (wantedBy(owner, request.size)[name] ?? 0) <= partOf(owner) &&
    payers.every((each) => (keptBy(each, takenFrom(each))[name] ?? 0) > partOf(each))
  );
}

/** Whether the debtor holds more of a resource than goes with its devices, where the creditor asks for no more. */
function strandsDevices({ request, debtor: { size, node } }: Parties, devices: string[], name: string): boolean {
  return !node || (goesWith(devices, request.size, node, name) && !goesWith(devices, size, node, name));
}

/** Whether `size` takes no greater part of the node's `name` than of one of those devices. */
function goesWith(
  devices: readonly string[],
  size: Resources,
  { capacity, wholeContribution }: Node,
  name: string,
): boolean {
  return devices.some((device) => {
    const count = wholeContribution[device] ?? 0;
    return count > 0 && (size[name] ?? 0) * count <= (capacity[name] ?? 0) * (size[device] ?? 0);
  });
}

/**
 * What siblings under `fair` leave of their shares is shared too. So the creditor may take from a sibling that would
 * still have as much as it for its weight, which cannot make the two take turns.
 */
function inFairShare(parties: Parties): Debt | undefined {
  const { request, lacks, debtor, payers, takenFrom } = parties;
  const mine = request.account.lineage.findLast((each) => !each.covers(debtor.account));
  const theirs = payers.at(-1) as Account;
  if (!mine || mine.parent !== theirs.parent || !isLevelled(mine)) return undefined;
  const level = levelWith(mine, request.size);
  if (level === Infinity || levelOf(theirs, keptBy(theirs, plus(takenFrom(theirs), debtor.loss))) < level)
    return undefined;
  // A sibling that is taken below its full guarantee would take the room back from a creditor that is over its own.
  const judged = owedOf(mine, request.size, lacks).length > 0 ? { ...parties, share: USABLE } : parties;
  const borrowed = lacks.filter((name) => name in FULL(mine) && holds(parties, name) && isOver(judged, name));
  return borrowed.length > 0 ? { owed: borrowed, borrowed } : undefined;
}

/** Under a half-life, history orders what siblings leave, and history never evicts. */
function isLevelled({ queue: { parent } }: Account): boolean {
  return parent?.policy === 'fair' && !parent.historyHalfLife;
}

function levelOf({ queue, partition }: Account, held: Resources): number {
  const { weight = 1 } = queue.settings;
  return weight > 0 ? dominantShare(held, partition.size) / weight : Infinity;
}

function levelWith(account: Account, size: Resources): number {
  return levelOf(account, wantedBy(account, size));
}

const highest = new WeakMap<Account, { readonly version: number; readonly level: number }>();

/** The highest level among the account and its siblings. */
function highestLevelBeside(account: Account): number {
  const [parent, { version }] = [account.parent as Account, account.partition];
  let known = highest.get(parent);
  if (known?.version !== version) {
    const levels = parent.children().map((each) => (each.allocated.pods > 0 ? levelOf(each, keptBy(each)) : 0));
    highest.set(parent, (known = { version, level: Math.max(...levels) }));
  }
  return known.level;
}

function wantedBy({ allocated, preemptions }: Account, size: Resources): Resources {
  return plus(plus(allocated.amounts, preemptions.amounts), size);
}

function keptBy({ allocated, leaving }: Account, taken = NOTHING): Resources {
  return minus(minus(allocated.amounts, leaving.amounts), taken);
}

/**
 * Whether the debtor holds some of the resource that could be taken. What goes with a guaranteed device cannot, except
 * for a queue that has the resource as a written amount.
 */
function holds({ request, debtor: { account, size, node }, payers, share, takenFrom }: Parties, name: string): boolean {
  if (!size[name]) return false;
  if (!node?.devices.length || isDevice(name)) return true;
  const isKept = (payer: Account): boolean => {
    const { amounts } = payer.entitlement;
    const devices = node.devices.filter(
      (each) => amounts[each] && excessOf(payer, each, takenFrom(payer), 0, share) <= 0,
    );
    return !(name in amounts) && goesWith(devices, size, node, name);
  };
  const isWritten = (each: Account): boolean => !each.covers(account) && name in each.entitlement.amounts;
  return !payers.some(isKept) || request.account.lineage.some(isWritten);
}

/** Reclaim starts once a queue is beyond the tolerance, and then goes on down to its guarantee. */
function isOver({ payers, takenFrom, share, tolerance }: Parties, name: string): boolean {
  return payers.every(
    (each) =>
      excessOf(each, name, takenFrom(each), 0, share) > 0 &&
      excessOf(each, name, NOTHING, tolerance, share) + each.leaving.of(name) > 0,
  );
}

/** A written amount comes before anything that another guarantee only implies. */
function isWithinAmount({ payers, takenFrom, share }: Parties, name: string): boolean {
  return payers.some(
    (each) => name in each.entitlement.amounts && excessOf(each, name, takenFrom(each), 0, share) <= 0,
  );
}
