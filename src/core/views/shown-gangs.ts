import type { PendingAsk, State } from '../model/read-only.js';
import { goesLast, holdRefusal } from '../rules/spending.js';
import { groupBy } from '../values/group-by.js';
import type { PodRef } from '../values/pod-spec.js';

/** A gang whose minimum waits for nodes, with its gates lifted. */
export interface ShownGang {
  /** The same under every leader, and through the replacement of a member. */
  readonly id: string;
  /** Its minimum, by shape. */
  readonly podSets: readonly (readonly PodRef[])[];
}

export function shownGangs({ tree }: State): ShownGang[] {
  return [...tree.shown.in(tree.root)].flatMap((ask) => {
    const id = idOf(ask);
    const pods = id === undefined ? [] : ask.batch();
    if (id === undefined || pods.some(({ gate }) => gate === 'on')) return [];
    return { id, podSets: [...groupBy(pods, ({ shape }) => shape).values()].map((like) => like.map(({ ref }) => ref)) };
  });
}

/** The `id` of the waiting pod's gang, if all of its minimum has yet to start. */
export function shownGangOf({ pods }: State, uid: string): string | undefined {
  const ask = pods.get(uid)?.ask;
  return ask && idOf(ask);
}

function idOf(ask: PendingAsk): string | undefined {
  const { app, gang, isWhole, count, quorum } = ask;
  if (goesLast(ask) || holdRefusal({ asker: ask }, [...ask.reserved])) return undefined;
  return gang && !gang.hasStarted && isWhole && count >= quorum ? `${app.id}|${gang.name}` : undefined;
}
