import type { Refusal } from '../../core/values/refusal.js';
import type { SchedulerViews } from '../../core/scheduler-views.js';
import type { PodView } from '../../core/views/view.js';
import { sleep } from '../../kube/api/clock.js';
import { outlookOf } from '../../telemetry/outlook.js';
import { outlookText } from '../../telemetry/outlook-text.js';
import { QUEUE_REFUSALS } from '../../telemetry/refusal-kinds.js';
import { timeText } from '../../telemetry/refusal-phrases.js';
import { describeRefusal } from '../../telemetry/refusal-text.js';
import { remedyFor } from '../../telemetry/remedy-text.js';
import { tenantView } from '../../telemetry/tenant-view.js';
import type { Clock } from '../clock.js';
import { Slicer } from '../slicer.js';
import { FairLine } from './fair-line.js';
import type { Recorder } from './recorder.js';

const SWEEP_EVERY = 2000;
/** A pod that starts sooner than this costs no Event. */
const QUIET = 3500;
/** The time between two looks at a pod that has been told. It doubles with each Event, so a flapping reason fades. */
const FIRST_GAP = 5000;
const LONGEST_GAP = 300_000;
/** The API server keeps an Event for an hour. */
const REPEAT_AFTER = 45 * 60_000;

/** Waiting will not cure these. */
const NEEDS_A_HAND: ReadonlySet<Refusal['kind']> = new Set([
  'bad-annotation',
  'too-large',
  'no-queue',
  ...QUEUE_REFUSALS,
  'max-time-limit',
  'gang-too-large',
  'no-node',
  'backoff',
]);

/** The parts of a reason that name its cause. Its numbers change all the time, and are not worth an Event. */
const CAUSES = ['kind', 'queue', 'resource', 'node', 'starved'];

/** A promise is part of it, to the second. The pods in the way are not, since they come and go. */
function gistOf(pod: PodView): string {
  return JSON.stringify(pod.refusal, CAUSES) + (outlookOf(pod).startsBy ?? '');
}

/** A note is cut at 1 kB, so a promise comes first, and the pods in the way last. */
function noteOf(pod: PodView, refusal: Refusal): string {
  const outlook = outlookText(outlookOf(pod), (time) => timeText(Date.parse(time)));
  const reason = [describeRefusal(refusal), remedyFor(refusal)];
  return (pod.startsBy === undefined ? [...reason, outlook] : [outlook, ...reason]).filter(Boolean).join('. ');
}

interface Waiter {
  sweep: number;
  /** When to look at its reason next. Infinity while it is in line. */
  due: number;
  told?: { readonly gist: string; readonly at: number; readonly gap: number };
}

/** Tells each waiting pod why, in an Event: soon after it begins to wait, and again when its reason or promise changes. */
export class WaitEvents {
  readonly #core: Pick<SchedulerViews, 'waiting' | 'brief' | 'pod'>;
  readonly #recorder: Recorder;
  readonly #clock: Clock;
  readonly #waiters = new Map<string, Waiter>();
  readonly #firsts = new FairLine();
  readonly #changes = new FairLine();
  #turns = 0;

  constructor(core: Pick<SchedulerViews, 'waiting' | 'brief' | 'pod'>, recorder: Recorder, clock: Clock) {
    this.#core = core;
    this.#recorder = recorder;
    this.#clock = clock;
  }

  /** Runs for as long as the clock does. */
  async run(): Promise<never> {
    for (let sweep = 0; ; sweep++) {
      const next = this.#clock.monotonic() + SWEEP_EVERY;
      const slicer = new Slicer(this.#clock);
      await slicer.forEach(this.#core.waiting(), ({ uid }) => this.#visit(uid, sweep));
      await slicer.forEach(this.#waiters, ([uid, waiter]) => waiter.sweep === sweep || this.#waiters.delete(uid));
      await this.#tell(slicer);
      await sleep(this.#clock, Math.max(SWEEP_EVERY / 4, next - this.#clock.monotonic()));
    }
  }

  #visit(uid: string, sweep: number): void {
    const now = this.#clock.monotonic();
    const waiter = this.#waiters.get(uid);
    if (!waiter) return void this.#waiters.set(uid, { sweep, due: now + QUIET });
    waiter.sweep = sweep;
    if (now < waiter.due) return;
    const pod = this.#core.brief(uid);
    if (!pod?.refusal) return;
    const { told } = waiter;
    if (told?.gist === gistOf(pod) && now - told.at < REPEAT_AFTER) {
      // However long the backlog, about a thousand reasons a second are worked out.
      waiter.due = now + Math.max(FIRST_GAP, this.#waiters.size);
    } else {
      waiter.due = Infinity;
      (told ? this.#changes : this.#firsts).add(pod.queue ?? '', `${pod.namespace}/${pod.app}`, uid);
    }
  }

  async #tell(slicer: Slicer): Promise<void> {
    while (this.#recorder.hasRoom) {
      // First reasons get three turns in four.
      const lines = ++this.#turns % 4 === 0 ? [this.#changes, this.#firsts] : [this.#firsts, this.#changes];
      const uid = lines[0]?.take() ?? lines[1]?.take();
      if (uid === undefined) return;
      this.#tellPod(uid);
      if (slicer.spent) await slicer.pause();
    }
  }

  #tellPod(uid: string): void {
    const waiter = this.#waiters.get(uid);
    if (waiter?.due !== Infinity) return;
    const now = this.#clock.monotonic();
    waiter.due = now;
    const pod = this.#core.pod(uid);
    if (!pod?.refusal) return;
    const { refusal, namespace, name } = pod;
    const gap = waiter.told ? Math.min(waiter.told.gap * 2, LONGEST_GAP) : FIRST_GAP;
    waiter.told = { gist: gistOf(pod), at: now, gap };
    waiter.due = now + gap;
    this.#recorder.record({
      pod: { uid, namespace, name },
      type: NEEDS_A_HAND.has(refusal.kind) ? 'Warning' : 'Normal',
      reason: 'Waiting',
      action: 'Scheduling',
      note: noteOf(tenantView(pod), refusal),
    });
  }
}
