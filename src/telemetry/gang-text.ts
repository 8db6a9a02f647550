import type { Closest, Refusal } from '../core/values/refusal.js';
import { counted, firstOf } from './amount-text.js';
import { andBlocked, cut, quantity, timeText } from './refusal-phrases.js';

type Of<Kind extends Refusal['kind']> = Extract<Refusal, { kind: Kind }>;

/** Why a controller of that kind may never make the rest of a gang. */
const NEVER_COMPLETE = new Map([
  ['StatefulSet', 'a StatefulSet needs podManagementPolicy: Parallel, and as many replicas'],
  ['Job', "bobbin.io/gang-size must not be above the Job's parallelism or completions"],
  ['ReplicaSet', 'bobbin.io/gang-size must not be above the replicas'],
]);

export function gangIncompleteText({ present, size, controller }: Of<'gang-incomplete'>): string {
  const hint = NEVER_COMPLETE.get(controller ?? '');
  return `its gang is incomplete: ${present} of ${counted(size, 'pod')} present${hint ? `; if no more come, ${hint}` : ''}`;
}

function closestText({ label, name, isReserved }: Closest, which: string, holds: string): string {
  if (name === undefined) return `no node has the label ${cut(label)}`;
  return `${isReserved ? `the ${cut(label)} that it waits for` : `${which} ${cut(label)}`}, ${cut(name)}, ${holds}`;
}

export function gangNoRoomText({ seated, size, reserved, ties, domain }: Of<'gang-no-room'>): string {
  const share = `room for ${seated} of its gang of ${size}`;
  const until = domain?.widensAt === undefined ? '' : `; it looks wider from ${timeText(domain.widensAt)}`;
  const room =
    (domain ? closestText(domain, 'the best', `has ${share}`) : `the nodes have ${share}`) + andBlocked(ties) + until;
  return reserved ? `${room}; it has reserved on ${firstOf(reserved.first, reserved.nodes)}` : room;
}

export function gangTooLargeText({ size, queue, shortfall, ties, domain, failing }: Of<'gang-too-large'>): string {
  if (failing)
    return `its gang of ${size} does not fit without ${counted(failing, 'node')} avoided since the kubelet failed a pod like it`;
  if (domain)
    return `its gang of ${size} can never fit one domain: ${closestText(domain, 'the largest', `could hold ${domain.seated}`)}${andBlocked(ties)}`;
  const start = `its gang of ${size} can never fit ${queue === undefined ? 'the nodes' : `queue ${queue}`}`;
  if (!shortfall) return `${start}: the totals would do, but the members cannot be packed${andBlocked(ties)}`;
  const { resource, asked, limit } = shortfall;
  const bound = queue === undefined ? 'they hold' : 'the limit is';
  return `${start}: it asks for ${resource} ${quantity(resource, asked)}, and ${bound} ${quantity(resource, limit)}`;
}
