import { MAX_AMOUNT, type Resources } from '../../core/values/resources.js';
import { intern } from '../memo.js';
import { RESOURCE_NAME } from '../name-forms.js';
import { parseQuantity } from '../quantity.js';

const FORM = 'amounts such as cpu=5,memory=20Gi';
/** A space separates too, if a name follows it. */
const SEPARATOR = /[,;]| (?=[^ =,;]+=)/;
const MIB = 2 ** 20;

/** Reads `cpu=5,memory=20Gi`, also with spaces, semicolons or colons. A string says what would be valid. */
export function parseAmountList(text: string): Resources | string {
  const tidy = text.replace(/\s+/g, ' ').replace(/ ?[=:] ?/g, '=');
  const pairs = tidy.split(SEPARATOR).filter((pair) => pair.trim() !== '');
  const amounts: Record<string, number> = {};
  for (const pair of pairs) {
    const [name = '', quantity, excess] = pair.trim().split('=');
    if (quantity === undefined || excess !== undefined) return FORM;
    if (!RESOURCE_NAME.test(name) || name.startsWith('requests.')) {
      return `${FORM}, of cpu, memory, ephemeral-storage, pods, hugepages-SIZE or a device such as nvidia.com/gpu`;
    }
    if (name in amounts) return `${FORM}, with ${name} only once`;
    const amount = parseQuantity(name, quantity.replace(/ (?=[A-Za-z]+$)/, ''));
    if (amount === undefined) return `${FORM}, with a Kubernetes quantity for ${name}, such as 4, 500m or 64Gi`;
    if (amount < 0 || amount > MAX_AMOUNT) return `${FORM}, with ${name} neither negative nor past 1Pi`;
    if (name === 'memory' && amount > 0 && amount < MIB) return `${FORM}, with a unit for memory, such as Mi or Gi`;
    amounts[intern(name)] = amount;
  }
  return pairs.length > 0 ? Object.freeze(amounts) : FORM;
}
