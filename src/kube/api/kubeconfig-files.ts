// The loading rules of k8s.io/client-go/tools/clientcmd. The client's own differ: there the last file's context wins,
// and a missing file or a repeated name is an error.
import { readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { parseDocument } from 'yaml';
import { z } from 'zod';

const text = z.string().nullish();
const name = text.transform((given) => given ?? '');
const cluster = z.looseObject({ server: text, 'certificate-authority': text });
const context = z.looseObject({ cluster: text, user: text });
const user = z.looseObject({
  'client-certificate': text,
  'client-key': text,
  token: text,
  tokenFile: text,
  'token-file': text,
  exec: z.looseObject({ command: text }).nullish(),
});
const kubeconfig = z.object({
  'current-context': text,
  clusters: z.array(z.object({ name, cluster: cluster.nullish() })).nullish(),
  contexts: z.array(z.object({ name, context: context.nullish() })).nullish(),
  users: z.array(z.object({ name, user: user.nullish() })).nullish(),
});

export type UserEntry = z.infer<typeof user>;

/** Entries by name, as the files write them, but with absolute paths. */
export interface Merged {
  /** Those that exist. */
  readonly files: string[];
  currentContext: string;
  readonly clusters: Map<string, z.infer<typeof cluster>>;
  readonly contexts: Map<string, z.infer<typeof context>>;
  readonly users: Map<string, UserEntry>;
}

/** The first file to set the current context, or to name an entry, gives the whole of it. */
export function mergeFiles(files: readonly string[], { mustExist }: { mustExist: boolean }): Merged {
  const merged: Merged = { files: [], currentContext: '', clusters: new Map(), contexts: new Map(), users: new Map() };
  for (const file of new Set(files)) {
    try {
      addFile(merged, file);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code === 'ENOENT' && !mustExist) continue;
      throw new Error(`cannot read the kubeconfig ${file}: ${message}`, { cause: error });
    }
  }
  return merged;
}

function addFile(merged: Merged, file: string): void {
  const content = parse(readFileSync(file, 'utf8'));
  const anchor = (entry: Record<string, unknown>, ...keys: string[]): void => {
    for (const key of keys) if (entry[key]) entry[key] = resolve(dirname(file), entry[key] as string);
  };
  merged.files.push(file);
  merged.currentContext ||= content['current-context'] ?? '';
  addNew(merged.contexts, 'contexts', content.contexts, (entry) => ({ ...entry.context }));
  addNew(merged.clusters, 'clusters', content.clusters, (entry) => {
    const own = { ...entry.cluster };
    anchor(own, 'certificate-authority');
    return own;
  });
  addNew(merged.users, 'users', content.users, (entry) => {
    const own = { ...entry.user };
    anchor(own, 'client-certificate', 'client-key', 'tokenFile');
    // A bare command is looked up in $PATH.
    if (own.exec?.command && basename(own.exec.command) !== own.exec.command) anchor(own.exec, 'command');
    return own;
  });
}

function addNew<Entry extends { name: string }, Value>(
  known: Map<string, Value>,
  kind: string,
  entries: readonly Entry[] | null | undefined,
  valueOf: (entry: Entry) => Value,
): void {
  const inFile = new Set<string>();
  for (const entry of entries ?? []) {
    if (inFile.has(entry.name)) throw new Error(`two of its ${kind} are named "${entry.name}"`);
    inFile.add(entry.name);
    if (!known.has(entry.name)) known.set(entry.name, valueOf(entry));
  }
}

/** No error quotes the text, which holds credentials. */
function parse(source: string): z.infer<typeof kubeconfig> {
  const document = parseDocument(source, { uniqueKeys: false, merge: true, logLevel: 'error' });
  // kubectl reads the first document of several.
  const fault = document.errors.find(({ code }) => code !== 'MULTIPLE_DOCS');
  if (fault) throw new Error(`line ${fault.linePos?.[0].line} is not valid YAML`);
  const { data, error } = kubeconfig.safeParse(document.toJS() ?? {});
  if (data) return data;
  const [issue] = error.issues;
  throw new Error(`${issue?.path.join('.') || 'the file'}: ${issue?.message}`);
}
