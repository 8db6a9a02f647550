import { matchesGlob } from '../../core/values/glob.js';
import type { Problem } from '../problem.js';
import { lineage, type QueueTree } from '../queue-tree.js';
import type { ConfigFile } from '../schema/config.js';
import { Fault } from '../schema/scalars.js';

/** The search for a shadowed rule is quadratic, and a reload must not hold up scheduling for a warning. */
const GLOBS_COMPARED = 200;

/** References to queues, and rules that can never place a pod. */
export function* checkPlacement({ defaultQueue, placement }: ConfigFile, tree: QueueTree): Generator<Problem> {
  const fallback = defaultQueue === undefined ? undefined : tree.find(defaultQueue, 'leaf');
  if (fallback instanceof Fault) yield { path: ['defaultQueue'], cause: `defaultQueue: ${fallback.cause}` };

  const earlier = new Set<string>();
  const globs: string[] = [];
  for (const [index, { namespace, queue, perNamespace }] of placement.entries()) {
    const path = ['placement', index];
    const target = tree.find(queue, perNamespace ? 'parent' : 'leaf');
    if (target instanceof Fault) {
      yield { path: [...path, 'queue'], cause: `queue: ${target.cause}` };
    } else if (!namespace.includes('*')) {
      const closed = lineage(target).find(
        ({ settings }) => settings.namespaces?.some((glob) => matchesGlob(glob, namespace)) === false,
      );
      if (closed)
        yield {
          path,
          cause: `this rule's pods are refused: the namespaces of ${closed.fullName} leave out "${namespace}"`,
          warning: true,
        };
    }
    // A glob that matches the text of another, stars included, matches every namespace that the other does.
    const shadow = earlier.has(namespace) ? namespace : globs.find((glob) => matchesGlob(glob, namespace));
    if (shadow) yield { path, cause: `this rule never matches: the rule for "${shadow}" comes first`, warning: true };
    else if (namespace === 'kube-system')
      yield { path, cause: 'this rule never matches: placement skips kube-system', warning: true };
    earlier.add(namespace);
    if (namespace.includes('*') && globs.length < GLOBS_COMPARED) globs.push(namespace);
  }
}
