import type { Scheduler } from '../core/scheduler.js';
import type { PodRef } from '../core/values/pod-spec.js';
import type { Answer, OverrideKind } from '../core/values/override.js';
import type { PodWrites } from '../kube/api/pod-writes.js';
import { jobOf } from '../kube/objects/job-template.js';
import { type Reply, restampAnnotations } from '../kube/objects/override.js';
import { describeAnswer } from '../telemetry/answer-text.js';
import { answered, nameOf } from './events/notices.js';
import type { Recorder } from './events/recorder.js';
import { patchJob } from './job-resumer.js';
import { type Task, type TaskResult, type WorkContext, WorkQueue } from './work-queue.js';
import { POD_WORKERS, resultOf } from './writes.js';

export interface RestamperParts {
  readonly core: Pick<Scheduler, 'requesters' | 'answerRequests' | 'unrecorded' | 'restampOf' | 'podSpec'>;
  readonly writes: Pick<PodWrites, 'restamp'>;
  readonly recorder: Pick<Recorder, 'record'>;
  readonly changed: () => void;
}

/**
 * Has the core hear operators' petitions, and writes each ruling on its application's pods. A petition is answered
 * last. So a new leader finds the petition, or the ruling on some pod, or both, and finishes the work from either.
 */
export function restampers({ core, writes, recorder, changed }: RestamperParts, context: WorkContext): WorkQueue[] {
  function queueOf(workers: number, uids: () => string[], run: (uid: string) => Promise<TaskResult>): WorkQueue {
    function* tasks(): Generator<Task> {
      for (const uid of uids()) yield { key: uid, version: core.podSpec(uid)?.version, run: () => run(uid) };
    }
    const backoff = (failures: number): number => Math.min(60_000, 1000 * 2 ** failures);
    return new WorkQueue({ name: 'moving applications', interval: 250, workers, backoff, tasks }, context);
  }

  async function answer(uid: string): Promise<TaskResult> {
    const answers = core.answerRequests(uid);
    changed();
    await overrides.drain();
    return write(uid, answers);
  }

  async function write(uid: string, answers: readonly Answer[] = []): Promise<TaskResult> {
    const restamp = core.restampOf(uid);
    // A petition that was edited since it was heard is another.
    const current = answers.filter(
      ({ overrideKind, asked }) => core.podSpec(uid)?.overrideRequests?.[overrideKind] === asked,
    );
    if (!restamp || (!restamp.override && current.length === 0)) return 'skipped';
    const replies = current.map((answer) => [answer.overrideKind, replyOf(answer)] as const);
    const { pod, version } = restamp;
    const [job, annotations] = [jobOf(pod), restampAnnotations(restamp, Object.fromEntries(replies))];
    const result = job
      ? await patchJob('restamp', { ...job, version }, { annotations }, context)
      : resultOf(await writes.restamp(pod, version, annotations), pod, 'could not restamp the pod', context);
    if (result === 'done') for (const [overrideKind, reply] of replies) tell(pod, overrideKind, reply);
    return result;
  }

  function tell(pod: PodRef, request: OverrideKind, reply: Reply): void {
    const { granted, message: answer } = reply;
    recorder.record(answered(pod, request, reply));
    context.log.info({ pod: nameOf(pod), request, granted, answer }, "answered an operator's request");
  }

  // One at a time, so that petitions are answered in the order in which they came.
  const overrideRequests = queueOf(1, () => core.requesters(), answer);
  // A pod with a petition gets its ruling together with the answer.
  const overrides = queueOf(
    POD_WORKERS,
    () => core.unrecorded().filter((uid) => !core.podSpec(uid)?.overrideRequests),
    write,
  );
  return [overrideRequests, overrides];
}

function replyOf(answer: Answer): Reply {
  return { asked: answer.asked, granted: 'override' in answer, message: describeAnswer(answer) };
}
