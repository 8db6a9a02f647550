import { XmlElement } from '@rgrove/parse-xml';
import { exceeds, LIMITS } from '../../limits.js';
import { carryAccess } from '../access.js';
import type { Draft } from '../draft.js';
import { Field, notesOf, type Reasons } from '../field.js';
import { fitGuarantees } from '../guarantees.js';
import { type Imported, writeConfig } from '../output.js';
import { NAMED_QUEUE_WINS, NOT_MADE_BY_NAME, Placement } from '../placement.js';
import { NOT_NAMESPACES } from '../principals.js';
import { FAIR_CAVEATS, RECLAIM } from '../yarn/caveats.js';
import type { XmlFile } from '../yarn/xml.js';
import { carryQueue, readTree, templateOf } from './queues.js';

const REASONS: Reasons = [
  [/: (default|queue\w+Default|userMax|queuePlacementPolicy)/, 'the Fair Scheduler ignores it inside a queue'],
  [/^user/, 'no limit counts the applications of one user; userLimitFactor limits what each holds'],
  [/Preemption(Timeout|Threshold)$/, 'reclaim.grace and reclaim.tolerance hold for all queues'],
  [/maxChildResources$/, 'no placement rule makes leaves below it'],
  [/maxAMShare$/, 'it is a key for leaves'],
  [/maxContainerAllocation$/, 'a LimitRange caps the size of one pod'],
  [/reservation/i, 'there is no booking of capacity ahead of time'],
  [
    /(Maps|Reduces|Jobs|JobsDefault|PoolSchedulingMode)$/,
    "a key of MapReduce 1, which YARN's Fair Scheduler ignores too",
  ],
  [/^(queue\w+Default|defaultQueue)/, 'no queue falls back on it'],
];

/** Turns the Fair Scheduler's allocation file into a config. Throws a ConfigError if it is malformed. */
export function importFair(xml: XmlFile, usersAsNamespaces: boolean): Imported {
  const allocations = fill(new Field('', xml.placeOf(xml.root)), xml.root, xml, 0);
  const root = readTree(allocations);
  const placement = carryRules(allocations, root, usersAsNamespaces);
  if (root.children.length === 0 && !root.makesLeaves) root.add('default', allocations);
  carryQueue(root, allocations, 100);
  fitGuarantees(root);
  carryAccess(root, {
    lists: ({ settings }) => [settings.get('aclSubmitApps'), settings.get('aclAdministerApps')],
    rootIsOpen: true,
    usersAsNamespaces,
  });
  const config = {
    ...placement.written(),
    policy: 'fair',
    reclaim: RECLAIM,
    queues: root.written(),
  };
  return writeConfig('import-yarn', [xml.file], config, notesOf([allocations], REASONS), FAIR_CAVEATS);
}

/** Attributes and elements alike become keys. Text between elements counts for nothing, as in Hadoop. */
function fill(field: Field, element: XmlElement, xml: XmlFile, depth: number): Field {
  if (depth > LIMITS.nesting) field.fail(exceeds('levels of nesting', LIMITS.nesting));
  for (const [key, value] of Object.entries(element.attributes))
    if (!/^(xmlns|xsi:)/.test(key)) field.add(key, field.place, value);
  for (const child of element.children.filter((node) => node instanceof XmlElement)) {
    const isText =
      !child.children.some((node) => node instanceof XmlElement) && Object.keys(child.attributes).length === 0;
    const added = fill(
      field.add(child.name, xml.placeOf(child), isText ? child.text : undefined),
      child,
      xml,
      depth + 1,
    );
    if (child.name.endsWith(':include')) added.fail('XInclude is not followed; paste the included elements here');
    if (['user', 'rule'].includes(child.name)) added.titled(`${child.name} ${child.attributes.name ?? ''}`);
  }
  return field;
}

function carryRules(allocations: Field, root: Draft, usersAsNamespaces: boolean): Placement {
  const placement = new Placement(root);
  const kindOf = (rule: Field): string => rule.get('name').required("the rule's name");
  const creates = (rule: Field): boolean => rule.get('create').flag() ?? true;
  const queueOf = (rule: Field, top = rule): Draft | undefined =>
    placement.find(rule.get('queue').text() ?? 'default', top, creates(rule));

  let heedsNames = false;
  placement.carry(allocations.get('queuePlacementPolicy').all('rule'), (rule) => {
    const kind = kindOf(rule);
    if (kind === 'specified') {
      heedsNames = true;
      return creates(rule) ? rule.note(NOT_MADE_BY_NAME) : undefined;
    }
    if (kind === 'reject') return placement.fixed(rule);
    const nested = rule.get('rule');
    if (!['default', 'user'].includes(kind) && (kind !== 'nestedUserQueue' || kindOf(nested) !== 'default'))
      return rule.leave('a pod has no group to choose a queue by');
    if (kind !== 'default' && !usersAsNamespaces)
      return rule.leave(`${NOT_NAMESPACES}; write a placement rule, or import with --users-as-namespaces`);
    const queue = kind === 'user' ? root : queueOf(kind === 'default' ? rule : nested, rule);
    if (!queue) return;
    if (!heedsNames) rule.note(NAMED_QUEUE_WINS);
    if (kind === 'default') placement.fixed(rule, queue);
    else placement.byNamespace(queue, creates(rule) ? () => templateOf(queue, allocations) : undefined);
  });
  return placement;
}
