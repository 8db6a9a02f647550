import { type Answer, type Denial, MAX_APP_PRIORITY } from '../core/values/override.js';
import { counted } from './amount-text.js';
import { durationText, excessText, quantity, quoted } from './refusal-phrases.js';
import { describeRefusal } from './refusal-text.js';

export const PRIORITY_RANGE = `a whole number from -${MAX_APP_PRIORITY} to ${MAX_APP_PRIORITY}`;

export function describeAnswer(answer: Answer): string {
  if ('denial' in answer) return (answer.pod ? `pod ${answer.pod}: ` : '') + denialText(answer.denial);
  const { override, running, waiting } = answer;
  const state = answer.overrideKind === 'move' ? `is in queue ${override.queue}` : `has priority ${override.priority}`;
  return `application ${override.app} ${state}, with ${counted(running, 'running pod')} and ${waiting} waiting`;
}

function denialText(denial: Denial): string {
  switch (denial.kind) {
    case 'bad-priority':
      return `the priority cannot be ${quoted(denial.value)}; valid: ${PRIORITY_RANGE}`;
    case 'not-queued':
      return "the pod is in none of Bobbin's queues";
    case 'app-ended':
      return 'the application has ended';
    case 'queue-max':
    case 'opportunistic-max':
    case 'app-max':
      return `its running pods would ${excessText(denial, 'they hold')}`;
    case 'user-limit': {
      const { user, queue, resource, limit } = denial;
      return `its running pods would take user ${quoted(user)} past the user limit of queue ${queue}, which is ${resource} ${quantity(resource, limit)}`;
    }
    case 'max-time-limit':
      if (denial.asked < Infinity) return describeRefusal(denial);
      return `it runs with no time limit, and the maxTimeLimit of queue ${denial.queue} is ${durationText(denial.limit)}`;
    default:
      return describeRefusal(denial);
  }
}
