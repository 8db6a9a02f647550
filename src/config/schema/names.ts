import { DOMAIN, LABEL_KEY } from '../../kube/name-forms.js';
import { text } from './scalars.js';

export const OBJECT_NAME = new RegExp(`^${DOMAIN}$`);
export const QUEUE_NAME = /^[A-Za-z0-9_][A-Za-z0-9_-]{0,62}$/;
export const NAMESPACE_GLOB = /^[a-z0-9*]([a-z0-9*-]{0,61}[a-z0-9*])?$/;

export const namespaceGlob = text(
  'a namespace (lower-case letters, digits and -), in which * stands for any text',
  NAMESPACE_GLOB,
);
export const labelKey = text('a label key such as example.com/pool', LABEL_KEY);
export const schedulerName = text('a name of lower-case letters, digits, - and .', OBJECT_NAME);
/** Judged with the tree in hand, so that a bad name hides no other fault. */
export const queueReference = text("a queue's name", /^.{1,1100}$/);
