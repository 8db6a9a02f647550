import { exceeds, LIMITS } from '../../limits.js';
import { Draft } from '../draft.js';
import type { Field } from '../field.js';
import { annotationsOf, type KubeObject } from '../objects.js';

const HIERARCHY = 'volcano.sh/hierarchy';
const WEIGHTS = 'volcano.sh/hierarchy-weights';

/** The tree that `spec.parent` gives or, where weights divide the cluster, the hierarchy annotations. */
export function readTree(
  objects: readonly KubeObject[],
  byAmounts: boolean,
): { root: Draft; queues: Map<Draft, KubeObject> } {
  const byName = new Map(objects.map((object) => [object.name, object]));
  const root = new Draft((objects as [KubeObject])[0].field);
  const made = new Map([['root', root]]);
  const queues = new Map<Draft, KubeObject>();

  const place = (object: KubeObject, below: readonly string[]): Draft => {
    const { name, field, spec } = object;
    const known = made.get(name);
    if (known) return known;
    const reference = spec.get('parent');
    if (below.includes(name)) reference.fail(`the queues ${below.join(', ')} form a cycle`);
    if (below.length > LIMITS.depth) reference.fail(exceeds('levels of queues', LIMITS.depth));
    const parentName = reference.text() ?? 'root';
    const above = byName.get(parentName);
    if (!above && parentName !== 'root') reference.note('that queue is not in the input, so this one is below root');
    const parent = above ? place(above, [...below, name]) : root;

    const annotations = annotationsOf(object);
    const queue =
      (parent === root && !byAmounts && byAnnotations(root, object, annotations)) || parent.add(name, field);
    for (const each of annotations.all().filter(({ key }) => /(^|\.)volcano\.sh\//.test(key))) {
      if (![HIERARCHY, WEIGHTS].includes(each.key)) each.leave('Bobbin has nothing like it');
      else if (isNested(annotations) && (byAmounts || parent !== root)) each.leave('spec.parent gives the tree');
    }
    made.set(name, queue);
    queues.set(queue, object);
    return queue;
  };
  for (const object of objects) place(object, []);

  const rootSpec = byName.get('root')?.spec;
  for (const key of ['capability', 'deserved', 'guarantee'])
    rootSpec?.get(key).leave('root is always the whole cluster');
  for (const key of ['weight', 'reclaimable', 'priority', 'dequeueStrategy']) rootSpec?.get(key).skip();
  return { root, queues };
}

/** Volcano's webhook gives the default queue a path and weights that say nothing. */
function isNested(annotations: Field): boolean {
  const [path, weights] = [annotations.get(HIERARCHY).text(), annotations.get(WEIGHTS).text()];
  return path !== undefined && (path.split('/').length > 2 || !/^1(\/1)?$/.test(weights ?? '1'));
}

/** The last step of the path stands for the queue itself, which keeps the name that pods know. */
function byAnnotations(root: Draft, { name, field }: KubeObject, annotations: Field): Draft | undefined {
  if (!isNested(annotations)) return undefined;
  const written = annotations.get(WEIGHTS);
  const steps = annotations.get(HIERARCHY).required('the path').split('/');
  const weights = written.required('the list of weights').split('/').map(Number);
  if (weights.length !== steps.length || !weights.every((weight) => weight > 0))
    written.refuse(`${steps.length} numbers above 0, separated by /`);
  let queue = root;
  for (const [index, step] of steps.entries()) {
    if (index === steps.length - 1) queue = queue.add(name, field);
    else if (index > 0 || step !== 'root') queue = queue.child(step) ?? queue.add(step, field);
    if (queue !== root) queue.weigh(written, weights[index]);
  }
  return queue;
}
