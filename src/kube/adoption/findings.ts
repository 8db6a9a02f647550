import { z } from 'zod';
import { SOURCED_FIELDS, type SourcedField } from '../../core/values/pod-spec.js';
import { memoize } from '../memo.js';
import { parseJson } from '../objects/json-annotation.js';

/** A value, and where it was found. */
export interface Finding {
  /** As Bobbin's own annotation would give it; or as written, if it is not valid. */
  readonly value: string;
  readonly key: string;
  /** The kind of the object that has the key. Default: the pod itself. */
  readonly on?: string;
  /** What would be valid, if the value is not. */
  readonly valid?: string;
}

export type Findings = Partial<Record<SourcedField, Finding>>;

const MAX_RECORD_LENGTH = 4096;
const name = z.string().max(128);
const finding = z.object({ value: z.string(), key: name, on: name.optional(), valid: name.optional() });
const record = z.partialRecord(z.enum(SOURCED_FIELDS), finding);

const parse = memoize(1024, (text): Findings | undefined => record.safeParse(parseJson(text)).data);

/** Reads `bobbin.io/adopted`. A pod's creator may have written it, which gives no more than the annotations do. */
export function readRecord(text: string | undefined): Readonly<Findings> | undefined {
  return text === undefined || text.length > MAX_RECORD_LENGTH ? undefined : parse(text);
}

export function sourceText({ key, on }: Finding): string {
  return `${key} on ${on === undefined ? 'the pod' : `its ${on}`}`;
}
