import type { StartError } from '../core/values/start-error.js';
import type { GangsStatus } from './status-documents.js';

/** `healing 7/8`: the members that count, of the minimum. */
export function gangsText({ state, members, size, count }: GangsStatus): string {
  return `${state} ${members}/${size}${count > 1 ? ` in ${count} gangs` : ''}`;
}

/** `8 ImagePullBackOff`. */
export function failingText({ pods, reason }: StartError & { readonly pods: number }): string {
  return `${pods} ${reason}`;
}

export function startErrorText({ reason, message }: StartError): string {
  return message ? `${reason}: ${message.replace(/\s+/g, ' ')}` : reason;
}
