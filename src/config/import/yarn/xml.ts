import { parseXml, XmlElement, XmlError } from '@rgrove/parse-xml';
import { LineCounter } from 'yaml';
import { exceeds, LIMITS } from '../../limits.js';
import { ConfigError, shown } from '../../problem.js';
import { cleanText } from '../../text-file.js';
import type { Place } from '../field.js';

export interface Property {
  readonly name: string;
  /** As written: the spaces of an ACL matter. */
  readonly value: string;
  readonly final: boolean;
  readonly line: number;
  readonly col: number;
}

export interface XmlFile {
  readonly file: string;
  readonly root: XmlElement;
  readonly placeOf: (element: XmlElement) => Place;
}

/** No DTD is read, and only XML's own entities are known. */
export function readXml(xml: string, file: string): XmlFile {
  // Hadoop refuses blank lines before the declaration, but a pasted file often has them.
  const text = cleanText(xml, file, LIMITS.xmlBytes).replace(/^(\s+)(<\?xml\s[^>]*>)/, '$2$1');
  if (text.trim() === '') throw new ConfigError(file, 'is empty');
  const lines = new LineCounter();
  lines.addNewLine(0);
  let tags = 0;
  for (let index = 0; index < text.length; index++) {
    if (text[index] === '\n') lines.addNewLine(index + 1);
    else if (text[index] === '<' && ++tags > LIMITS.xmlTags)
      throw new ConfigError(file, exceeds('tags', LIMITS.xmlTags));
  }
  try {
    const { root } = parseXml(text, { includeOffsets: true });
    if (!root) throw new ConfigError(file, 'is empty');
    return { file, root, placeOf: ({ start }) => ({ file, ...lines.linePos(start) }) };
  } catch (error) {
    if (error instanceof RangeError) throw new ConfigError(file, 'elements are nested too deeply');
    if (!(error instanceof XmlError)) throw error;
    const cause = error.message.replace(/ \(line \d+, column \d+\)\n[^]*/, '').slice(0, 200);
    const hint = cause.includes('entity') ? '; entities and DTDs are not expanded, so write the text itself' : '';
    throw new ConfigError(file, [{ line: error.line, col: error.column, cause: `invalid XML: ${cause}${hint}` }]);
  }
}

/** The properties of a Hadoop configuration file, in order. */
export function readProperties({ file, root, placeOf }: XmlFile): Property[] {
  const refuse = (element: XmlElement, cause: string): ConfigError =>
    new ConfigError(file, [{ ...placeOf(element), cause }]);

  const read = (element: XmlElement, depth = 0): Property[] => {
    if (depth > LIMITS.nesting) throw refuse(element, 'elements are nested too deeply');
    if (element.name === 'configuration') return childrenOf(element).flatMap((child) => read(child, depth + 1));
    if (element.name.endsWith(':include'))
      throw refuse(element, 'XInclude is not followed; paste the included properties here');
    if (element.name !== 'property')
      throw refuse(element, `expected <configuration> or <property>, found ${shown(element.name)}`);
    // Direct children only: Ambari nests other <value> elements in <value-attributes>.
    const field = (name: string): string => {
      const [first, second] = childrenOf(element).filter((child) => child.name === name);
      if (second) throw refuse(second, `a property has two <${name}> elements`);
      return first?.text ?? element.attributes[name] ?? '';
    };
    const nested = childrenOf(element).find((child) => child.name === 'property');
    if (nested) throw refuse(nested, 'a property inside another');
    const name = field('name')
      .replace(/\s*\n\s*/g, '')
      .trim();
    if (name === '' && field('value').trim() === '') return [];
    if (name === '') throw refuse(element, 'a property has a value and no <name>');
    return [{ name, value: field('value'), final: field('final').trim() === 'true', ...placeOf(element) }];
  };

  return read(root);
}

function childrenOf(element: XmlElement): XmlElement[] {
  return element.children.filter((child) => child instanceof XmlElement);
}
