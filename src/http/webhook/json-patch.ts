import type { V1Pod } from '@kubernetes/client-node';

export type PatchOperation =
  | { readonly op: 'add'; readonly path: string; readonly value: unknown }
  | { readonly op: 'remove'; readonly path: string };

/** The RFC 6902 operations for the fields that the webhook changes. What it leaves alone is the same object in both. */
export function patchBetween(before: V1Pod, after: V1Pod): PatchOperation[] {
  const patch: PatchOperation[] = [];
  const compare = (path: (string | number)[], old: unknown, value: unknown): void => {
    if (old === value) return;
    patch.push(value === undefined ? { op: 'remove', path: pointer(path) } : { op: 'add', path: pointer(path), value });
  };

  const [had, has = {}] = [before.metadata?.annotations, after.metadata?.annotations];
  if (had) for (const key in { ...had, ...has }) compare(['metadata', 'annotations', key], had[key], has[key]);
  else if (Object.keys(has).length > 0) compare(['metadata', 'annotations'], undefined, has);

  for (const field of [
    'schedulerName',
    'schedulingGates',
    'resources',
    'activeDeadlineSeconds',
    'tolerations',
  ] as const) {
    compare(['spec', field], before.spec?.[field], after.spec?.[field]);
  }
  for (const list of ['containers', 'initContainers'] as const) {
    after.spec?.[list]?.forEach(({ resources }, index) => {
      compare(['spec', list, index, 'resources'], before.spec?.[list]?.[index]?.resources, resources);
    });
  }
  return patch;
}

function pointer(path: (string | number)[]): string {
  return path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}
