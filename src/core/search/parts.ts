import { sizeOf } from '../model/ask.js';
import type { Account, Node, PendingAsk, Pod, Shape } from '../model/read-only.js';
import { sizeCharged } from '../rules/charged.js';
import { everFits, fixedObjection } from '../rules/eligibility.js';
import { maxRefusal } from '../rules/limits.js';
import { byChoiceOf, couldHold, mayJoin } from '../rules/partition-choice.js';
import { groupBy } from '../values/group-by.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits, NOTHING, plus, type Resources, sum, timesIn } from '../values/resources.js';
import type { AskRequest } from './proposal.js';

/**
 * Divides a gang between partitions, but only if no single one could hold every member. The shapes with the least
 * choice get a partition first. The divided request is made only in the partition of its first member.
 */
export function partsOf(
  ask: PendingAsk,
  account: Account,
  pods: readonly Pod[],
  own: readonly Pod[],
): AskRequest[] | undefined {
  const byShape = groupBy(pods, ({ shape }) => shape as Shape);
  if (byShape.size === 1) return undefined;
  const accounts = [...new Set([account, ...ask.tickets.map((ticket) => ticket.account)])];
  const kinds = [...byShape].map(([shape, like]) => ({
    shape,
    like,
    size: sizeOf(like),
    choices: accounts.filter(({ partition }) => everFits(shape, partition) && mayJoin(like[0] as Pod, partition)),
  }));
  const holds = (each: Account, size: Resources): boolean => fits(size, each.partition.total.amounts);
  const whole = sum(kinds.map(({ size }) => size));
  if (accounts.some((each) => holds(each, whole) && kinds.every(({ choices }) => choices.includes(each))))
    return undefined;

  const [homes, taken] = [new Map<Shape | undefined, Account>(), new Map<Account, Resources>()];
  for (const { shape, like, size, choices } of kinds.sort((a, b) => a.choices.length - b.choices.length)) {
    const large = choices.filter((each) => holds(each, plus(taken.get(each) ?? NOTHING, size)));
    const home = homeOf(ask, like, large, own) ?? choices[0] ?? account;
    homes.set(shape, home);
    taken.set(home, plus(taken.get(home) ?? NOTHING, size));
  }
  if (taken.size === 1 || homes.get(pods[0]?.shape) !== account) return undefined;
  return [...groupBy(pods, ({ shape }) => homes.get(shape) as Account)].map(([home, members]) => ({
    asker: ask,
    account: home,
    pods: members,
    own: own.filter(({ charge }) => charge?.account === home),
    size: sizeOf(members),
  }));
}

/** For members of one shape: the first choice with room now, else the first. One that they have reserved goes first. */
function homeOf(ask: PendingAsk, like: readonly Pod[], choices: Account[], own: readonly Pod[]): Account | undefined {
  if (choices.length <= 1) return choices[0];
  const [byChoice, reserved] = [byChoiceOf(like), like[0]?.charge];
  if (reserved?.kind === 'preemption') return reserved.account;
  const rankOf = (each: Account): number => (each === reserved?.account ? 0 : couldHold(each, like) ? 1 : 2);
  choices.sort((a, b) => rankOf(a) - rankOf(b) || byChoice(a, b));
  const hasHeadroom = (account: Account): boolean => !maxRefusal({ asker: ask, account, size: sizeOf(like) }, own);
  return choices.find((each) => hasHeadroom(each) && hasRoom(each, like, own)) ?? choices[0];
}

function hasRoom({ partition }: Account, like: readonly Pod[], own: readonly Pod[]): boolean {
  const pod = like[0] as Pod;
  const kept = groupBy(own, ({ charge }) => charge?.node);
  const roomOn = (node: Node): Resources => {
    const pods = kept.get(node);
    return pods
      ? plus(
          node.room,
          sizeCharged(pods, () => true, 'request'),
        )
      : node.room;
  };
  let places = 0;
  for (const node of partition.nodes) {
    const times = timesIn(footprintOf(pod), node.lendable(roomOn(node), pod.lender));
    if (times > 0 && !fixedObjection(pod, node) && (places += times) >= like.length) return true;
  }
  return false;
}
