import { z } from 'zod';
import { memoize } from '../memo.js';
import { parseJson } from '../objects/json-annotation.js';
import type { Key } from './dialects.js';
import type { Finding } from './findings.js';

export interface FormContext {
  readonly namespace: string;
  readonly localQueues: Readonly<Record<string, string>>;
  /** The gang that the pod names. */
  readonly gang?: string;
}

const taskGroupList = z.array(z.object({ name: z.string(), minMember: z.number() }));
const taskGroups = memoize(256, (text) => taskGroupList.safeParse(parseJson(text)).data);

/** A key's text as Bobbin's own annotation would give it. Undefined if it says nothing of this pod. */
export function readKey({ name: key, form }: Key, written: string | undefined, at: FormContext): Finding | undefined {
  const value = written?.trim();
  if (!value) return undefined;
  switch (form) {
    case undefined:
      return { value, key };
    case 'local-queue':
      return { value: at.localQueues[`${at.namespace}/${value}`] ?? value, key };
    case 'seconds':
      return /^0*[1-9]\d{0,8}$/.test(value)
        ? { value: `${value}s`, key }
        : { value, key, valid: 'a number of seconds from 1 to 999999999' };
    case 'task-groups': {
      if (at.gang === undefined) return undefined;
      const group = taskGroups(value)?.find(({ name }) => name === at.gang);
      if (group) return { value: String(group.minMember), key };
      return { value, key, valid: "a JSON list that gives the name and the minMember of the pod's task group" };
    }
  }
}
