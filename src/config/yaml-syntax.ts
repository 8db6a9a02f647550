import { Composer, type CST, isScalar, Lexer, type LineCounter, type ParsedNode, Parser } from 'yaml';
import { exceeds, LIMITS, type YamlLimits } from './limits.js';
import { ConfigError, type Located } from './problem.js';

const MOST_ERRORS = 1000;

/** The file's documents that are not empty. Throws its syntax errors. `lines` is filled on the way. */
export function parseYaml(text: string, file: string, lines: LineCounter, limits: YamlLimits): ParsedNode[] {
  // The library makes an Error of every bad token, and their stacks would cost more than all else.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return documentsOf(text, file, lines, limits);
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function documentsOf(text: string, file: string, lines: LineCounter, limits: YamlLimits): ParsedNode[] {
  const at = (offset: number, cause: string): Located => ({ ...lines.linePos(offset), cause });

  // The parser is driven by hand to stop at a limit before the whole tree is in memory.
  function* tokens(): Generator<CST.Token> {
    const parser = new Parser(lines.addNewLine);
    lines.addNewLine(0);
    let count = 0;
    for (const lexeme of new Lexer().lex(text)) {
      yield* parser.next(lexeme);
      if (++count > limits.tokens)
        throw new ConfigError(file, [at(parser.offset, exceeds('YAML tokens', limits.tokens))]);
      if (parser.stack.length > LIMITS.nesting) {
        throw new ConfigError(file, [at(parser.offset, exceeds('levels of nesting', LIMITS.nesting))]);
      }
    }
    yield* parser.end();
  }

  const contents: ParsedNode[] = [];
  // The library's search for repeated keys is quadratic; YamlValues finds them.
  for (const document of new Composer({ uniqueKeys: false, merge: false, schema: 'core' }).compose(tokens())) {
    const errors = [...document.errors, ...document.warnings].sort((a, b) => a.pos[0] - b.pos[0]);
    // Further errors on the same line, and later indentation errors, only follow from the first, so they are dropped.
    const byLine = new Map<number, Located>();
    for (const { pos, message, code } of errors.slice(0, MOST_ERRORS)) {
      const problem = at(pos[0], `invalid YAML: ${message.slice(0, 200)}`);
      if (byLine.has(problem.line) || (byLine.size > 0 && code === 'BAD_INDENT')) continue;
      const line = text.slice(lines.lineStarts[problem.line - 1], lines.lineStarts[problem.line]);
      byLine.set(problem.line, { ...problem, cause: problem.cause + hintFor(line) });
    }
    if (byLine.size > 0) throw new ConfigError(file, [...byLine.values()]);
    if (document.contents === null || (isScalar(document.contents) && document.contents.value === null)) continue;
    if (contents.length > 0 && !limits.severalDocuments)
      throw new ConfigError(file, [at(document.range[0], 'a second YAML document; a config is one')]);
    contents.push(document.contents);
  }
  return contents;
}

function hintFor(line: string): string {
  if (line.includes('{{')) return ' (is this a template that was not rendered?)';
  if (line.startsWith('```')) return ' (remove the Markdown code fence)';
  if (/^ *\t/.test(line)) return ' (indent with spaces, not tabs)';
  if (line.includes('\u00a0')) return ' (the line holds a no-break space)';
  if (/([:[,]|^ *-) *\*/.test(line)) return ' (put a value that starts with * in quotes)';
  return '';
}
