import type { V1ObjectMeta } from '@kubernetes/client-node';
import { parseDuration } from '../../core/values/duration.js';
import { MAX_GANG_SIZE, POD_CLASSES, type PodClass, type PodSpec } from '../../core/values/pod-spec.js';
import type { Refusal } from '../../core/values/refusal.js';
import type { Resources } from '../../core/values/resources.js';
import { NODE_POLICIES } from '../../core/values/settings.js';
import { intern, memoize } from '../memo.js';
import { LABEL_KEY } from '../name-forms.js';
import {
  APP,
  APP_MINIMUM,
  AUTO,
  CLASS,
  GANG,
  GANG_SIZE,
  NODE_POLICY,
  PREFER_NODES,
  QUEUE,
  TIME_LIMIT,
  TOPOLOGY_PREFERRED,
  TOPOLOGY_REQUIRED,
  USER,
} from '../names.js';
import { parseAmountList } from './amount-list.js';
import { MAX_SECONDS } from './time.js';

const MAX_QUEUE_LENGTH = 2048;
export const MAX_NAME_LENGTH = 253;
const MAX_PREFER_NODES_LENGTH = 4096;
const MAX_AMOUNTS_LENGTH = 1024;
/** A prefix, a slash and a name. */
const MAX_LABEL_KEY_LENGTH = 317;
const QUOTED_LENGTH = 64;
const NODE_NAME = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;

type GangWishes = 'gangSize' | 'gang' | 'topologyRequired' | 'topologyPreferred';

/** What a pod's author asks for. A bad value is left out, and the first is the flaw. */
export interface Wishes extends Pick<
  PodSpec,
  'queue' | 'statedUser' | 'nodePolicy' | 'preferNodes' | 'appMinimum' | 'askedTimeLimit' | GangWishes
> {
  readonly class: PodClass;
  readonly app?: string;
  readonly flaw?: Refusal;
}

interface Rule<Value> {
  readonly annotation: string;
  readonly maxLength: number;
  readonly valid: string;
  readonly parse: (text: string) => Value | undefined;
  /** What would be valid in place of this bad value, where that can be said more exactly than `valid`. */
  readonly advise?: (text: string) => string | undefined;
}

const amountList = memoize(1024, parseAmountList);

const RULES = {
  queue: text(QUEUE, MAX_QUEUE_LENGTH, "a queue's name or path"),
  class: oneOf(CLASS, POD_CLASSES),
  app: text(APP, MAX_NAME_LENGTH, 'a name'),
  user: text(USER, MAX_NAME_LENGTH, 'a name'),
  nodePolicy: oneOf(NODE_POLICY, NODE_POLICIES),
  gangSize: {
    annotation: GANG_SIZE,
    maxLength: MAX_NAME_LENGTH,
    valid: `a whole number from 1 to ${MAX_GANG_SIZE}, or ${AUTO}`,
    parse: gangSizeIn,
  },
  gang: text(GANG, MAX_NAME_LENGTH, 'a name'),
  topologyRequired: labelKey(TOPOLOGY_REQUIRED),
  topologyPreferred: labelKey(TOPOLOGY_PREFERRED),
  appMinimum: amounts(APP_MINIMUM),
  timeLimit: timeLimit(TIME_LIMIT),
  preferNodes: {
    annotation: PREFER_NODES,
    maxLength: MAX_PREFER_NODES_LENGTH,
    valid: `node names separated by commas, at most ${MAX_PREFER_NODES_LENGTH} characters in all`,
    parse: memoize(1024, nodeNames),
  },
};

/** The annotations that users write. */
export const USER_ANNOTATIONS = Object.values(RULES).map(({ annotation }) => annotation);

/** Spaces around a value are dropped, and a blank one is as good as none. */
export function readWishes({ annotations, labels }: V1ObjectMeta, role: PodSpec['role']): Wishes {
  let flaw: Refusal | undefined;
  function read<Value>(rule: Rule<Value>, written = annotations?.[rule.annotation]): Value | undefined {
    const trimmed = written?.trim();
    if (!written || !trimmed) return undefined;
    const fits = written.length <= rule.maxLength;
    const value = fits ? rule.parse(trimmed) : undefined;
    if (value === undefined)
      flaw ??= badAnnotation(rule.annotation, written, (fits && rule.advise?.(trimmed)) || rule.valid);
    return value;
  }

  const named = annotations?.[QUEUE]?.trim() ? annotations[QUEUE] : labels?.[QUEUE];
  // A pod that names a queue is managed, even if the name is too long to keep.
  const queue = read(RULES.queue, named) ?? (flaw && quoted(named ?? ''));
  const asked = read(RULES.class) ?? 'guaranteed';
  const written = read(RULES.gangSize);
  // Where the owner is known, its number has taken the place of `auto` by now.
  const members = written === AUTO ? 1 : written;
  // One template often serves a driver and its workers, so what cannot apply to one of them is passed over.
  function readOfGang(rule: Rule<string>): string | undefined {
    const value = read(rule);
    if (value === undefined || role === 'driver') return undefined;
    if (members !== undefined) return value;
    flaw ??= badAnnotation(rule.annotation, value, `only together with ${GANG_SIZE}, which may be 1`);
    return undefined;
  }
  const gang = readOfGang(RULES.gang);
  const topologyRequired = readOfGang(RULES.topologyRequired);
  const topologyPreferred = readOfGang(RULES.topologyPreferred);
  const appMinimum = read(RULES.appMinimum);
  // Pods with a minimum of one need not start together, so they are a gang only if they must share a domain.
  const isGang = members !== 1 || topologyRequired !== undefined || topologyPreferred !== undefined;
  const gangSize = role !== 'driver' && isGang ? members : undefined;
  const asksForGang = gangSize !== undefined || (written === AUTO && role !== 'driver');
  if (asksForGang && asked === 'opportunistic')
    flaw ??= badAnnotation(CLASS, asked, `guaranteed, since the pod has ${GANG_SIZE}`);
  return {
    queue,
    class: role === 'driver' || gangSize ? 'guaranteed' : asked,
    gangSize,
    gang: gangSize === undefined ? undefined : gang,
    topologyRequired,
    topologyPreferred,
    appMinimum: role === 'worker' ? undefined : appMinimum,
    app: read(RULES.app),
    statedUser: read(RULES.user),
    nodePolicy: read(RULES.nodePolicy),
    preferNodes: read(RULES.preferNodes),
    askedTimeLimit: read(RULES.timeLimit),
    flaw,
  };
}

function gangSizeIn(size: string): number | typeof AUTO | undefined {
  if (size === AUTO) return AUTO;
  return /^\d+$/.test(size) && +size >= 1 && +size <= MAX_GANG_SIZE ? +size : undefined;
}

function text(annotation: string, maxLength: number, what: string): Rule<string> {
  return { annotation, maxLength, valid: `${what} of at most ${maxLength} characters`, parse: intern };
}

function labelKey(annotation: string): Rule<string> {
  const parse = (key: string): string | undefined => (LABEL_KEY.test(key) ? intern(key) : undefined);
  const valid = 'the key of one node label, without a value, such as topology.kubernetes.io/zone';
  return { annotation, maxLength: MAX_LABEL_KEY_LENGTH, valid, parse };
}

function amounts(annotation: string): Rule<Resources> {
  return {
    annotation,
    maxLength: MAX_AMOUNTS_LENGTH,
    valid: `amounts such as cpu=5,memory=20Gi, at most ${MAX_AMOUNTS_LENGTH} characters in all`,
    parse(list) {
      const parsed = amountList(list);
      return typeof parsed === 'string' ? undefined : parsed;
    },
    advise(list) {
      const parsed = amountList(list);
      return typeof parsed === 'string' ? parsed : undefined;
    },
  };
}

function timeLimit(annotation: string): Rule<number> {
  return {
    annotation,
    maxLength: QUOTED_LENGTH,
    valid: 'a duration such as 90s, 45m, 1h30m or 2d',
    parse(written) {
      const seconds = Math.ceil((parseDuration(written) ?? 0) / 1000);
      return seconds >= 1 && seconds <= MAX_SECONDS ? seconds * 1000 : undefined;
    },
    advise(written) {
      const limit = parseDuration(written);
      if (limit === 0) return 'a duration above zero; for no limit of its own, leave the annotation out';
      if (limit !== undefined) return `a duration of at most ${Math.floor(MAX_SECONDS / 86_400)}d`;
      return /^\d+(\.\d+)?$/.test(written)
        ? `a number with its unit: ${written}s, ${written}m or ${written}h`
        : undefined;
    },
  };
}

function oneOf<Value extends string>(annotation: string, values: readonly Value[]): Rule<Value> {
  const parse = (written: string): Value | undefined => values.find((value) => value === written);
  return { annotation, maxLength: MAX_NAME_LENGTH, valid: values.join(', '), parse };
}

/** No node's name holds a space or a semicolon, so those separate too. */
function nodeNames(list: string): readonly string[] | undefined {
  const names = [...new Set(list.split(/[\s,;]+/))].filter((name) => name !== '');
  const valid = names.length > 0 && names.every((name) => name.length <= MAX_NAME_LENGTH && NODE_NAME.test(name));
  return valid ? names : undefined;
}

export function badAnnotation(annotation: string, value: string, valid: string): Refusal {
  return { kind: 'bad-annotation', annotation, value: quoted(value), valid };
}

/** Copies what it keeps: a slice would hold the whole text in memory. */
function quoted(value: string): string {
  return value.length <= QUOTED_LENGTH ? value : [...value.slice(0, QUOTED_LENGTH), '…'].join('');
}
