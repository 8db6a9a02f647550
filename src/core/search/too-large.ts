import { footprintOfAll } from '../model/ask.js';
import type { PendingAsk, Pod, Shape, State } from '../model/read-only.js';
import { blocksOf } from '../rules/eligibility.js';
import { type Outlook, Plan } from '../rules/plan.js';
import { basisOf, overMaxAlone } from '../rules/quota.js';
import { shortfall } from '../values/ceiling.js';
import type { ConstraintBlock, Refusal } from '../values/refusal.js';
import { keyOf } from '../values/resources.js';
import { areasEver, nodesOf } from './areas.js';
import { DomainGauge } from './domains.js';
import { membersOf } from './gang.js';
import type { AskRequest } from './proposal.js';
import { assign } from './assign.js';

type TooLarge = Extract<Refusal, { kind: 'gang-too-large' }>;

const packings = new WeakMap<PendingAsk, { key: string; refusal: TooLarge | undefined }>();

/** Why the gang could not start even if no managed pod ran. */
export function tooLarge(state: State, request: AskRequest): TooLarge | undefined {
  const { asker: ask } = request;
  const refusal = { kind: 'gang-too-large', size: ask.gangSize ?? 1 } as const;
  const parts = request.parts ?? [request];
  for (const { account, size, pods } of parts) {
    for (const each of account.lineage) {
      const short = overMaxAlone(each, basisOf(ask.class), size);
      if (short) return { ...refusal, queue: each.queue.path, shortfall: short };
    }
    const short = shortfall(footprintOfAll(pods), { amounts: account.partition.total.amounts, rest: 0 }, () => 0);
    if (short) return { ...refusal, shortfall: short };
  }
  const key = [
    ...parts.flatMap(({ account: { partition }, size }) => [partition.name, partition.topology, keyOf(size)]),
    ask.gang?.members,
    ...new Set(request.pods.map((pod) => pod.shape?.id)),
  ].join();
  if (packings.get(ask)?.key !== key) packings.set(ask, { key, refusal: unpackable(state, request, refusal) });
  return packings.get(ask)?.refusal;
}

/** Whether inter-pod constraints would block the request even if all room were free: a peer is missing, say. */
export function breaksRule(state: State, request: AskRequest): boolean {
  if (!request.pods.some(({ interPod }) => interPod)) return false;
  return !(['soon', 'ever'] as const).some((rulesAt) =>
    areasEver(state, request).some((area) => {
      const candidates = { nodesFor: nodesOf(area, request) };
      return (
        assign(state, new Plan('ever', request.own, rulesAt), membersOf(request), candidates) === request.pods.length
      );
    }),
  );
}

function unpackable(state: State, request: AskRequest, refusal: TooLarge): TooLarge | undefined {
  const areas = areasEver(state, request);
  let [ties, most]: [ConstraintBlock[], number] = [[], 0];
  for (const area of areas) {
    const nodesFor = nodesOf(area, request);
    const onStuck = (pod: Pod, plan: Outlook): void => {
      if (area === areas[0]) ties = blocksOf(state, pod, nodesFor(pod.shape as Shape), plan);
    };
    most = Math.max(most, assign(state, new Plan('ever', [], 'alone'), membersOf(request), { nodesFor, onStuck }));
    if (most === request.pods.length) return undefined;
  }
  const label = DomainGauge.of(state, request)?.required?.label;
  const name = areas[0]?.domain?.name;
  const domain = label !== undefined && { domain: { label, ...(name !== undefined && { name }), seated: most } };
  return { ...refusal, ...(ties.length > 0 && { ties }), ...domain };
}
