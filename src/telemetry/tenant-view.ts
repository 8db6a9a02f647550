// What a namespace may learn of its own pods. Events and a namespace's status documents are made from these views, which
// hold no name from another namespace, so no wording can give one away.
import type { Blocker, Explanation, PodView } from '../core/views/view.js';

/** The pod as its own namespace sees it: another namespace's pod in its way keeps only its queue and its end. */
export function tenantView<View extends PodView>(pod: View): View {
  const { namespace, blockedBy, refusal } = pod;
  const visible = (blocker: Blocker): Blocker => {
    const { queue, endsBy, isOverdue } = blocker;
    return blocker.pod?.startsWith(`${namespace}/`) ? blocker : { queue, endsBy, isOverdue };
  };
  return {
    ...pod,
    blockedBy: blockedBy?.map(visible),
    refusal: refusal?.kind === 'headroom-held' ? { ...refusal, foreignHolder: undefined } : refusal,
  };
}

/** All the pods ahead are counted, and only the namespace's own are named. */
export function tenantAhead(namespace: string, { count, first }: Explanation['ahead']): Explanation['ahead'] {
  return { count, first: first.filter((pod) => pod.namespace === namespace) };
}
