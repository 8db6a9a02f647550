import { nearest } from '../../config/nearest.js';
import { printable } from '../../config/problem.js';
import {
  ADOPTED,
  CHARGED_OVERRIDE,
  EVICT_AT,
  OPERATOR_KEYS,
  QUEUE,
  QUEUE_TIME_LIMIT,
  REQUESTS,
  STAMPS,
  TOOK_OVER,
  UNTRACKED,
  WOKEN,
} from '../../kube/names.js';
import { USER_ANNOTATIONS } from '../../kube/objects/annotations.js';

const PREFIX = 'bobbin.io/';
/** A prefix that may be meant for ours. helm/templates/_typos.tpl has the same pattern. */
const LIKE_OURS = /^bob+i*n+[./]/i;
const WRITTEN_BY_BOBBIN = new Set<string>([
  ...STAMPS,
  ...OPERATOR_KEYS,
  CHARGED_OVERRIDE,
  REQUESTS,
  WOKEN,
  EVICT_AT,
  QUEUE_TIME_LIMIT,
  TOOK_OVER,
  UNTRACKED,
  ADOPTED,
]);
const MOST_WARNINGS = 10;
/** A JobSet's pod template lies six levels down. */
const MAX_DEPTH = 8;

type Fields = Readonly<Record<string, unknown>>;

/** Metadata inside an object. The path is empty for the object's own, and otherwise ends with a dot. */
export interface Site {
  readonly path: string;
  readonly metadata: Fields;
  readonly spec: unknown;
}

interface Key {
  readonly map: 'annotation' | 'label';
  readonly typed: string;
  readonly value: unknown;
  /** The real key that it is, or is nearest to. */
  readonly meant?: string;
}

/**
 * Bobbin's keys that will have no effect in a pod, or in an object that holds pod templates: those that are misspelt,
 * and those that are not where pods get them. Nothing has validated the object yet.
 */
export function typosIn(object: unknown): string[] {
  const warnings: string[] = [];
  walk(object, '', 0, (site, templates) => {
    if (warnings.length < MOST_WARNINGS)
      warnings.push(...(templates ? typosOfOwner(site, templates) : typosOfPod(site)));
  });
  return warnings.slice(0, MOST_WARNINGS).map(printable);
}

export function templatesIn(object: unknown): Site[] {
  return walk(object, '', 0, () => undefined);
}

/** Gives the pods and pod templates at or below the value. `see` gets each, and each object around them with those it holds. */
function walk(value: unknown, path: string, depth: number, see: (site: Site, templates?: Site[]) => void): Site[] {
  if (depth > MAX_DEPTH) return [];
  if (Array.isArray(value))
    return value.flatMap((item, at) => walk(item, `${path.slice(0, -1)}[${at}].`, depth + 1, see));
  const { metadata, ...rest } = fieldsOf(value);
  const site = { path, metadata: fieldsOf(metadata), spec: rest.spec };
  if (Array.isArray(fieldsOf(rest.spec).containers)) {
    see(site);
    return [site];
  }
  const templates = Object.entries(rest).flatMap(([key, child]) =>
    typeof child === 'object' && key !== 'status' ? walk(child, `${path}${key}.`, depth + 1, see) : [],
  );
  see(site, templates);
  return templates;
}

function typosOfPod({ path, metadata }: Site): string[] {
  const keys = keysOf(metadata);
  const where = path && ` in ${path}metadata`;
  return keys.flatMap((key) => {
    const { map, typed, meant } = key;
    if (typed !== meant) {
      const guess = meant ? `; did you mean ${isRead(key) ? '' : 'the annotation '}${meant}?` : '';
      return `the ${map} ${typed.slice(0, 80)}${where} means nothing to Bobbin${guess}`;
    }
    if (isRead(key) || keys.some((other) => other.typed === typed && isRead(other))) return [];
    return `${typed} is read only as an annotation; move it from ${path}metadata.labels to ${path}metadata.annotations`;
  });
}

/** Tools such as Kustomize write a key on an owner and on its template alike, which is no mistake. */
function typosOfOwner({ path, metadata }: Site, templates: readonly Site[]): string[] {
  const [first, second] = templates;
  const keys = keysOf(metadata);
  if (!first || keys.length === 0) return [];
  const inherited = templates.flatMap((template) => keysOf(template.metadata));
  const target = `${first.path}metadata.annotations${second ? ', and likewise in each other pod template' : ''}`;
  return keys.flatMap(({ map, typed, value, meant }) => {
    if (inherited.some((key) => key.typed === typed && key.value === value)) return [];
    const typo = `the ${map} ${typed.slice(0, 80)} in ${path}metadata`;
    if (!meant) return `${typo} means nothing to Bobbin`;
    if (typed !== meant) return `${typo} means nothing to Bobbin; did you mean ${meant}, in ${target}?`;
    if (inherited.some((key) => key.typed === typed))
      return `${typo} does not reach the pods, whose template has another value; change it in ${target}`;
    return `${typo} does not reach the pods, so Bobbin ignores it; move it to ${target}`;
  });
}

function isRead({ map, meant }: Key): boolean {
  return map === 'annotation' || meant === QUEUE;
}

/** A key under another prefix may be someone else's, so it counts only if its name is near one of ours. */
function keysOf(metadata: Fields): Key[] {
  return (['annotation', 'label'] as const).flatMap((map) =>
    Object.entries(fieldsOf(metadata[`${map}s`]))
      .filter(([typed]) => LIKE_OURS.test(typed) && !WRITTEN_BY_BOBBIN.has(typed))
      .slice(0, USER_ANNOTATIONS.length + MOST_WARNINGS)
      .map(([typed, value]) => ({ map, typed, value, meant: meaningOf(typed) }))
      .filter(({ typed, meant }) => meant !== undefined || typed.startsWith(PREFIX)),
  );
}

function meaningOf(typed: string): string | undefined {
  // As in bobbin.io.queue, and in bobbin.io/queue-name after Kueue's label.
  const name = typed.slice((typed.includes('/') ? typed.lastIndexOf('/') : typed.lastIndexOf('.')) + 1);
  const names = USER_ANNOTATIONS.map((key) => key.slice(PREFIX.length));
  const meant = nearest(name, names) ?? nearest(name.replace(/-?name$/i, ''), names);
  return meant && PREFIX + meant;
}

export function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Fields) : {};
}
