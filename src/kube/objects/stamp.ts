import type { V1ObjectMeta } from '@kubernetes/client-node';
import { POD_CLASSES, type Stamp } from '../../core/values/pod-spec.js';
import { intern, Memo } from '../memo.js';
import {
  CHARGED_APP,
  CHARGED_CLASS,
  CHARGED_MOVED,
  CHARGED_PREEMPTIBLE,
  CHARGED_QUEUE,
  CHARGED_USER,
} from '../names.js';
import { stampedApp } from './application.js';

const shared = new Memo<Stamp>(8192);

export function stampAnnotations(stamp: Stamp): Record<string, string> {
  return {
    [CHARGED_QUEUE]: stamp.queue,
    [CHARGED_CLASS]: stamp.class,
    [CHARGED_USER]: stamp.user,
    [CHARGED_APP]: stamp.app,
    [CHARGED_PREEMPTIBLE]: String(stamp.preemptible === true),
    ...(stamp.moved && { [CHARGED_MOVED]: 'true' }),
  };
}

/** Queue, class, user and application are written together, so anything less is not Bobbin's. */
export function readStamp(metadata: V1ObjectMeta): Stamp | undefined {
  const annotations = metadata.annotations ?? {};
  const { [CHARGED_QUEUE]: queue, [CHARGED_USER]: user, [CHARGED_APP]: stamped } = annotations;
  const podClass = queue ? POD_CLASSES.find((known) => known === annotations[CHARGED_CLASS]) : undefined;
  if (!queue || !podClass || user === undefined || stamped === undefined) return undefined;
  const app = stampedApp(stamped, metadata);
  const preemptible = annotations[CHARGED_PREEMPTIBLE] === 'true';
  const moved = annotations[CHARGED_MOVED] === 'true';
  return shared.get(JSON.stringify([queue, podClass, user, app, preemptible, moved]), () => ({
    queue: intern(queue),
    class: podClass,
    user: intern(user),
    app: intern(app),
    ...(preemptible && { preemptible }),
    ...(moved && { moved }),
  }));
}
