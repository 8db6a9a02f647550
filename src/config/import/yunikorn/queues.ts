import type { Resources } from '../../../core/values/resources.js';
import { shown } from '../../problem.js';
import { amountsText, readAmount } from '../amounts.js';
import { Draft, sparedIf } from '../draft.js';
import type { Field } from '../field.js';

export interface YuniKornOptions {
  /** Reads each user or group of a rule or ACL as the namespace of that name. */
  readonly usersAsNamespaces?: boolean;
  /** Reads bare numbers as YuniKorn did before 1.0: memory in megabytes, and vcore in thousandths. */
  readonly oldUnits?: boolean;
}

const SORT_POLICY = 'application.sort.policy';
const PREEMPTION_POLICY = 'preemption.policy';

/** The file may leave root out. */
export function readTree(partition: Field): Draft {
  const top = partition.get('queues').all();
  const [only] = top;
  const written =
    top.length === 1 && only?.get('name').text()?.toLowerCase() === 'root' ? only.titled('root') : undefined;
  const root = new Draft(written ?? partition, written);
  const grow = (parent: Draft, fields: readonly Field[]): void => {
    for (const field of fields) {
      const name = field.get('name').required("the queue's name");
      if (parent.child(name)) field.fail(`${parent.fullName} has two queues named ${shown(name)}`);
      const queue = parent.add(name, field, field);
      field.titled(queue.fullName);
      grow(queue, field.get('queues').all());
    }
  };
  grow(root, written ? written.get('queues').all() : top);
  return root;
}

/** Parents go before their children. */
export function carryQueue(queue: Draft, options: YuniKornOptions): void {
  const { settings, keys } = queue;
  const isParent = settings.get('parent');
  if (isParent.flag() && queue.isLeaf) isParent.note('no placement rule makes leaves below it, so it became a leaf');
  const apps = settings.get('maxapplications');
  const limit = apps.integer(0, Number.MAX_SAFE_INTEGER);
  if (limit) queue.limitApps(apps, limit);

  const preemption = settings.get('properties').get(PREEMPTION_POLICY);
  const policy = choiceOf(preemption, 'default', 'fence', 'disabled');
  if (policy === 'fence' && queue.parent) preemption.note('reclaim may evict outside this queue too');
  // Root has no keys of its own in the config.
  if (policy === 'disabled') for (const each of queue.parent ? [queue] : queue.children) each.keys.preemptible = false;

  const resources = settings.get('resources');
  if (!queue.parent) return resources.leave('root is always the whole cluster');
  const guaranteed = resources.get('guaranteed');
  queue.quota = {
    capacity: readResources(guaranteed, options),
    max: readResources(resources.get('max'), options),
    from: guaranteed.isSet ? guaranteed : undefined,
  };

  const properties = settings.get('properties');
  if (queue.isLeaf) keys.policy = policyOf(queue.lineage.map((each) => each.settings));
  const offset = properties.get('priority.offset');
  keys.priority = offset.integer() || undefined;
  if (keys.priority) offset.note('priority only breaks ties; policy: fifo on the parent makes it strict');
  // Bobbin fences every queue: a pod's priority counts inside its leaf.
  choiceOf(properties.get('priority.policy'), 'default', 'fence');
}

/** The keys of the leaves that are made below a parent, from the nearest child template. */
export function templateOf(parent: Draft, options: YuniKornOptions): object {
  const branch = parent.lineage.map(({ settings }) => settings);
  const owner = branch.find((settings) => settings.peek('childtemplate')?.isSet) ?? parent.settings;
  const template = owner.get('childtemplate');
  const resources = template.get('resources');
  resources.get('guaranteed').leave('leaves made per namespace share their parent equally');
  const policies = [template, ...branch].map((settings) => settings.get('properties').get(PREEMPTION_POLICY));
  const isSpared = policies.some((field) => /^disabled$/i.test(field.raw?.trim() ?? '') && field.text());
  const limits = [template, ...branch].map((each) => each.get('maxapplications').integer(0, Number.MAX_SAFE_INTEGER));
  const apps = Math.min(...limits.map((limit) => limit || Infinity));
  return {
    ...sparedIf(isSpared, amountsText(readResources(resources.get('max'), options))),
    maxRunningApps: apps <= 1e9 ? apps : undefined,
    policy: policyOf([template, ...branch]),
  };
}

/** A property passes down from the nearest queue that sets it. */
function policyOf(branch: readonly Field[]): string | undefined {
  const policies = branch.map((settings) => settings.get('properties').get(SORT_POLICY));
  for (const field of policies) {
    if (choiceOf(field, 'fifo', 'fair', 'stateaware') === 'stateaware')
      field.note('it became fifo, as it does from YuniKorn 1.6');
  }
  return policies
    .find(({ isSet }) => isSet)
    ?.text()
    ?.toLowerCase() === 'fair'
    ? 'fair'
    : undefined;
}

/** YuniKorn runs on with a property's default when it does not know the value, so files in use hold such values. */
function choiceOf(field: Field, ...choices: string[]): string | undefined {
  const text = field.text()?.toLowerCase();
  if (text === undefined || choices.includes(text)) return text;
  return field.leave(`not one of ${choices.join(', ')}, so YuniKorn ignores it too`);
}

/** Amounts that are all zero count as unset. */
function readResources(map: Field, { oldUnits }: YuniKornOptions): Resources {
  const amounts: Record<string, number> = {};
  for (const field of map.all()) {
    const { key } = field;
    let text = field.text() ?? '0';
    if (key === 'cpu') {
      field.leave('YuniKorn calls it vcore, and no pod asks it for cpu');
      continue;
    }
    const isBare = /^\d+$/.test(text) && Number(text) > 0;
    if (oldUnits && isBare) text += key === 'vcore' ? 'm' : key === 'memory' ? 'M' : '';
    const amount = readAmount(field, key === 'vcore' ? 'cpu' : key, text);
    if (!oldUnits && isBare && key === 'memory' && Number(text) < 1e8)
      field.note('before YuniKorn 1.0 it meant megabytes, and vcore thousandths; for such a file, use --old-units');
    if (amount !== undefined) amounts[key === 'vcore' ? 'cpu' : key] = amount;
  }
  const values = Object.values(amounts);
  if (values.some(Boolean)) return amounts;
  if (values.length > 0) map.note('YuniKorn ignores amounts that are all 0');
  return {};
}
