import type { Refusal } from '../../core/values/refusal.js';
import { NOTHING, plus, type Resources } from '../../core/values/resources.js';
import type { GangView, PodView } from '../../core/views/view.js';
import { byTime } from '../../telemetry/outlook.js';
import type { FailingStatus, GangsStatus, Holding } from '../../telemetry/status-documents.js';
import { amounts, timestamp } from './documents.js';
import { byAge } from './pod-search.js';

const WORST_FIRST: readonly GangView['state'][] = ['healing', 'gathering', 'running'];

/** What some pods hold and ask for, in the core's units. */
export class Totals {
  runningPods = 0;
  waitingPods = 0;
  allocated: Resources = NOTHING;
  opportunistic: Resources = NOTHING;
  pending: Resources = NOTHING;
  createdAt = Infinity;
  startsBy = Infinity;

  addPod({ refusal, unmade, size, class: podClass, createdAt, startsBy = Infinity }: PodView): void {
    const [waits, count] = [refusal ?? unmade, unmade?.pods ?? 1];
    const part = waits ? 'pending' : podClass === 'guaranteed' ? 'allocated' : 'opportunistic';
    this[part] = this[part] === NOTHING && count === 1 ? size : plus(this[part], size, count);
    this[waits ? 'waitingPods' : 'runningPods'] += count;
    this.createdAt = Math.min(this.createdAt, createdAt);
    this.startsBy = Math.min(this.startsBy, startsBy);
  }

  add(other: Totals): void {
    for (const part of ['allocated', 'opportunistic', 'pending'] as const) this[part] = plus(this[part], other[part]);
    for (const count of ['runningPods', 'waitingPods'] as const) this[count] += other[count];
    for (const time of ['createdAt', 'startsBy'] as const) this[time] = Math.min(this[time], other[time]);
  }

  get holding(): Holding {
    return {
      runningPods: this.runningPods,
      waitingPods: this.waitingPods,
      allocated: amounts(this.allocated),
      opportunistic: amounts(this.opportunistic),
      pending: amounts(this.pending),
      createdAt: timestamp(this.createdAt),
      startsBy: this.startsBy < Infinity ? byTime(this.startsBy) : undefined,
    };
  }
}

interface Waiters {
  readonly kind: Refusal['kind'];
  pods: number;
  oldest: PodView;
}

/** The pods of one application or Job: their totals, their gangs, and why they wait. */
export class Workload extends Totals {
  oldest: PodView;
  #gangs: Map<string, GangView> | undefined;
  #waiters: Waiters[] | undefined;
  #hasFailingGang = false;
  #failing: FailingStatus | undefined;

  /** The pod is not counted until it is added. */
  constructor(first: PodView) {
    super();
    this.oldest = first;
  }

  override addPod(pod: PodView): void {
    super.addPod(pod);
    if (byAge(pod, this.oldest) < 0) this.oldest = pod;
    if (pod.gang) (this.#gangs ??= new Map()).set(pod.gang.name, pod.gang);
    if (pod.startError) this.#failing = { ...pod.startError, ...this.#failing, pods: (this.#failing?.pods ?? 0) + 1 };
    if (pod.startError && pod.gang) this.#hasFailingGang = true;
    const kind = pod.refusal?.kind;
    if (!kind) return;
    const like = this.#waiters?.find((each) => each.kind === kind);
    const pods = pod.unmade?.pods ?? 1;
    if (!like) return void (this.#waiters ??= []).push({ kind, pods, oldest: pod });
    like.pods += pods;
    if (byAge(pod, like.oldest) < 0) like.oldest = pod;
  }

  /** By reason, the commonest first. */
  get waiters(): readonly Waiters[] {
    return this.#waiters?.toSorted((a, b) => b.pods - a.pods || byAge(a.oldest, b.oldest)) ?? [];
  }

  get failing(): FailingStatus | undefined {
    return this.#failing;
  }

  get gang(): GangsStatus | undefined {
    const gangs = [...(this.#gangs?.values() ?? [])];
    const state = this.#hasFailingGang
      ? 'failing'
      : WORST_FIRST.find((each) => gangs.some((gang) => gang.state === each));
    const total = (key: 'size' | 'members'): number => gangs.reduce((sum, gang) => sum + gang[key], 0);
    return state && { state, size: total('size'), members: total('members'), count: gangs.length };
  }
}
