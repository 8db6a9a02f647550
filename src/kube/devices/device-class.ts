import type { V1DeviceClass } from '@kubernetes/client-node';

/** What Bobbin reads of a DeviceClass. The class may select fewer devices than this says, but never more. */
export interface DeviceClass {
  readonly extendedName?: string;
  /** The driver of all its devices. */
  readonly driver?: string;
  /** The string attributes that all its devices have, by `domain/name`. */
  readonly attributes: Readonly<Record<string, string>>;
}

const STRING_COMMENT_OR_SPACE = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\/\/.*|\s+/g;
const EQUALITY = /^(.+)==(.+)$/;
const LITERAL = /^"([^"\\]*)"$/;
const ATTRIBUTE = /^device\.attributes\["([^"\\]*)"\](?:\.(\w+)|\["(\w+)"\])$/;

/** Of the CEL selectors it reads only the conditions `device.driver == '…'` and `device.attributes['…'].x == '…'`. */
export function toDeviceClass({ spec }: V1DeviceClass): DeviceClass {
  const conditions = (spec.selectors ?? []).flatMap(({ cel }) => conjunctsOf(normalized(cel?.expression ?? '')));
  const attributes: Record<string, string> = {};
  let driver: string | undefined;
  for (const condition of conditions) {
    const [, left = '', right = ''] = EQUALITY.exec(condition) ?? [];
    const [subject, literal] = LITERAL.test(left) ? [right, left] : [left, right];
    const value = LITERAL.exec(literal)?.[1];
    const [, domain, field, index] = ATTRIBUTE.exec(subject) ?? [];
    if (value !== undefined && subject === 'device.driver') driver = value;
    else if (value !== undefined && domain !== undefined) attributes[`${domain}/${field ?? index}`] = value;
  }
  return { extendedName: spec.extendedResourceName, driver, attributes };
}

/** Whether no device can be of both classes. */
export function areDisjoint(a: DeviceClass, b: DeviceClass): boolean {
  return Object.entries(a.attributes).some(([name, value]) => (b.attributes[name] ?? value) !== value);
}

/**
 * Without comments and spaces, and with double quotes. A string that holds more than a plain name or phrase becomes
 * `text`, so that no bracket or operator inside one is taken for syntax.
 */
function normalized(expression: string): string {
  return expression.replace(STRING_COMMENT_OR_SPACE, (token) => {
    if (!/^["']/.test(token)) return '';
    return /^.[\w ./+-]*.$/.test(token) ? `"${token.slice(1, -1)}"` : 'text';
  });
}

/** The conditions that must all hold. There is none if the expression offers alternatives. */
function conjunctsOf(expression: string): string[] {
  const parts: string[] = [];
  let [depth, from, groups] = [0, 0, 0];
  for (const { 0: token, index } of expression.matchAll(/&&|\|\||[?()[\]{}]/g)) {
    if ('([{'.includes(token)) groups += Number(depth++ === 0);
    else if (')]}'.includes(token)) depth -= 1;
    else if (depth > 0) continue;
    else if (token !== '&&') return [];
    else {
      parts.push(expression.slice(from, index));
      from = index + token.length;
    }
  }
  if (parts.length > 0) return [...parts, expression.slice(from)].flatMap(conjunctsOf);
  const isBracketed = groups === 1 && expression.startsWith('(') && expression.endsWith(')');
  return isBracketed ? conjunctsOf(expression.slice(1, -1)) : [expression];
}
