// Decayed usage changes with time, but the keys of a heap must not change unnoticed. So the order of turns reads
// copies, which the accounts hold. Only this file changes them, and it repairs the heaps as it does.
import type { Contender } from '../model/history.js';
import type { Lane, Ticket } from '../model/lane.js';
import { rankOfUser, withUser } from '../model/policies.js';
import type { State } from '../model/state.js';
import { bindUsages } from './history.js';

/** A copy is refreshed at each charge, and after this part of its half-life, in which it moves by under 0.01%. */
const FRESH_FOR = { part: 1e-4, least: 1000 };

/** To be called before the ticket is put in the order. */
export function addContenders(state: State, ticket: Ticket): void {
  const { history, now } = state;
  if (!history.isOn) return;
  const contenders: Contender[] = [];
  for (const [memory, account] of history.usagesFor(ticket.account, ticket.ask.class, ticket.ask.user, now)) {
    let contender = history.contenders.get(memory);
    if (!contender) {
      history.contenders.set(memory, (contender = { memory, account, tickets: new Set() }));
      rank(state, contender);
    }
    contender.tickets.add(ticket);
    contenders.push(contender);
  }
  history.contendersOf.set(ticket, contenders);
}

export function dropContenders({ history }: State, ticket: Ticket): void {
  if (history.contendersOf.size === 0) return;
  for (const contender of history.contendersOf.get(ticket) ?? []) {
    const { memory, account, tickets } = contender;
    tickets.delete(ticket);
    if (tickets.size > 0) continue;
    history.contenders.delete(memory);
    history.stale.delete(contender);
    const { class: podClass, user } = memory.subject;
    if (user === undefined) account.past[podClass] = undefined;
    else account.userRanks[podClass]?.delete(user);
  }
  history.contendersOf.delete(ticket);
}

/** Brings the order up to date with the charges made, and the time that has passed. */
export function refreshRanks(state: State): void {
  const { history, now } = state;
  bindUsages(state);
  if (history.contenders.size === 0) return;
  const isDue = now >= history.ranksAt;
  if (isDue) history.ranksAt = Infinity;
  for (const contender of isDue ? history.contenders.values() : history.stale) rank(state, contender);
  history.stale.clear();
}

function rank({ history, now }: State, { memory, account, tickets }: Contender): void {
  const { class: podClass, user } = memory.subject;
  history.ranksAt = Math.min(history.ranksAt, now + Math.max(FRESH_FOR.least, memory.halfLife * FRESH_FOR.part));
  if (user === undefined) account.past[podClass] = memory.averageAt(now);
  else {
    const ranks = (account.userRanks[podClass] ??= new Map<string, number>());
    const userRank = rankOfUser(memory.averageAt(now), memory.held.amounts, account.partition.size);
    if (ranks.get(user) === userRank) return;
    ranks.set(user, userRank);
    shift(tickets, userRank);
  }
  account.partition.turns[podClass].rerank(account);
}

/** A lane holds one user's tickets, which all move alike. So only the lanes are re-sorted, and none is woken. */
function shift(tickets: ReadonlySet<Ticket>, userRank: number): void {
  for (const ticket of tickets) {
    ticket.rank = withUser(ticket.rank, userRank);
    if (ticket.slot !== 0) continue;
    const lane = ticket.lane as Lane;
    lane.rank = ticket.rank;
    if (lane.slot >= 0) lane.branch.awake.put(lane);
  }
}
