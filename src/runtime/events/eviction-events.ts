import type { Command } from '../../core/values/effect.js';
import { firstOf } from '../../telemetry/amount-text.js';
import { cut, durationText } from '../../telemetry/refusal-phrases.js';
import type { Clock } from '../clock.js';
import { motive } from './notices.js';
import type { Recorder } from './recorder.js';

type Evicted = Extract<Command, { kind: 'evict' }>;

/** An owner's pods that go for one cause within this time share an Event, so that a large gang makes few. */
const GATHER_FOR = 1000;
const NAMED = 3;

/** Why this pod, and no other. Empty where the motive says so already. */
function choiceText({ reason, grounds }: Evicted): string {
  const { node, isOnAssignedNode, priority, age, isDriver, together } = grounds;
  if (reason === 'broken-gang' || reason === 'start-failed') return '';
  const where = `it ran on node ${cut(node)}${isOnAssignedNode ? ', where the room is needed' : ''}`;
  const facts = `${where}, with priority ${priority} and an age of ${durationText(age)}`;
  if (together > 1) return `${facts}; its gang cannot spare a member, so all ${together} go together`;
  if (reason === 'node-hot') return `${facts}; a node's newest opportunistic pods go first`;
  if (reason === 'deadlock') return facts;
  if (reason === 'defragment')
    return `${facts}; the lowest priority is moved first, then the fewest pods, then the newest`;
  const drivers = isDriver ? ', and a driver only after the other pods' : '';
  return `${facts}; of the pods that would make room, the lowest priority goes first, then the newest${drivers}`;
}

function accountOf(victim: Evicted, subject: string): string {
  const choice = choiceText(victim);
  const grace = victim.grace === undefined ? '' : `; its termination grace is cut to ${durationText(victim.grace)}`;
  return motive(victim, victim.grounds.preemptorQueue) + grace + (choice && `. Why ${subject}: ${choice}`);
}

/** Tells of an eviction on the pod, and on its owner, where it can still be read once the pod is gone. */
export class EvictionEvents {
  readonly #recorder: Pick<Recorder, 'record'>;
  readonly #clock: Clock;
  readonly #gathering = new Map<string, Evicted[]>();

  constructor(recorder: Pick<Recorder, 'record'>, clock: Clock) {
    this.#recorder = recorder;
    this.#clock = clock;
  }

  add(victim: Evicted): void {
    const { pod, owner, reason, preemptor } = victim;
    const common = { pod, type: 'Warning', action: 'Evicting' } as const;
    this.#recorder.record({ ...common, reason: 'Evicted', note: `Evicted: ${accountOf(victim, 'this pod')}` });
    if (!owner) return;
    const key = [pod.namespace, owner.uid, reason, preemptor?.uid].join();
    if (this.#gathering.get(key)?.push(victim)) return;
    const victims = [victim];
    this.#gathering.set(key, victims);
    this.#clock.after(GATHER_FOR, () => {
      this.#gathering.delete(key);
      const names = victims.slice(0, NAMED).map((each) => cut(each.pod.name, 70));
      const account = accountOf(victim, victims.length === 1 ? 'this pod' : cut(pod.name, 70));
      const note = `Evicted ${firstOf(names, victims.length)}: ${account}`;
      this.#recorder.record({ ...common, owner, reason: 'PodEvicted', note });
    });
  }
}
