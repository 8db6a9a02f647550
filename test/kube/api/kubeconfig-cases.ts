import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { generate } from 'selfsigned';
import { onTestFinished } from 'vitest';
import { listening } from '../../http/listening.js';

const { cert, private: key } = await generate([{ name: 'commonName', value: 'mock' }], {
  keyType: 'ec',
  algorithm: 'sha256',
  extensions: [
    { name: 'basicConstraints', cA: true },
    { name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] },
  ],
});

interface Layout {
  /** `@one` and `@two` stand for the URLs of two mock servers, and `@ca` for their certificate in base64. */
  readonly files: Record<string, string | object>;
  /** The files in $KUBECONFIG. */
  readonly path?: string[];
  readonly kubeconfig?: string;
  readonly context?: string;
}

/** A cluster, a user and a context, all of that name. */
const config = (name, server, user: object = { token: server }, more = {}) => ({
  apiVersion: 'v1',
  kind: 'Config',
  'current-context': name,
  clusters: [{ name, cluster: { server: `@${server}`, 'certificate-authority-data': '@ca' } }],
  users: [{ name, user }],
  contexts: [{ name, context: { cluster: name, user: name } }],
  ...more,
});
const [a, b] = [config('a', 'one'), config('b', 'two')];
const both = (files, more = {}): Layout => ({ files: { a, b, ...files }, path: ['a', 'b'], ...more });
const credential = { apiVersion: 'client.authentication.k8s.io/v1', kind: 'ExecCredential', status: { token: 'run' } };
const exec = { apiVersion: credential.apiVersion, command: './plugin', interactiveMode: 'Never' };

/** Each with the server that is called, and the token that it is sent. */
export const CHOICES: [string, Layout, string][] = [
  ["the first file's current context", both({}), 'one one'],
  ["a later file's, if the first sets none", both({ a: { ...a, 'current-context': '' } }), 'two two'],
  ['a context that a later file defines', both({ a: { ...a, 'current-context': 'b' } }), 'two two'],
  ['the context that is asked for', both({}, { context: 'b' }), 'two two'],
  ['only the file that is asked for', both({}, { kubeconfig: 'b' }), 'two two'],
  ['no notice of a missing file or an empty entry', both({}, { path: ['none', '', 'b', 'a'] }), 'two two'],
  ['no notice of an empty file', both({ a: '' }), 'two two'],
  ['a file that is named twice', both({}, { path: ['a', 'b', 'a'] }), 'one one'],
  ['the first of each repeated name', both({ b: config('a', 'two') }), 'one one'],
  ["the first file's user for a later context", both({ a: { users: config('b', 'one').users } }), 'two one'],
  ['nothing from a repeated user', both({ b: config('a', 'two', { as: 'x' }) }), 'one one'],
  ['the user to act as', both({ a: config('a', 'one', { token: 'one', as: 'x' }) }), 'one one x'],
  [
    'a tokenFile beside its own file',
    both(
      { 'x/b': config('b', 'two', { tokenFile: 't' }), 'x/t': 'near\n', t: 'far' },
      { path: ['a', 'x/b'], context: 'b' },
    ),
    'two near',
  ],
  [
    'a tokenFile before a token',
    both({ a: config('a', 'one', { token: 'old', tokenFile: 't' }), t: 'new' }),
    'one new',
  ],
  ['a token if the tokenFile is gone', both({ a: config('a', 'one', { token: 'old', tokenFile: 't' }) }), 'one old'],
  [
    'a certificate authority beside its own file',
    both(
      {
        'x/c': { clusters: [{ name: 'a', cluster: { server: '@two', 'certificate-authority': 'ca.crt' } }] },
        'x/ca.crt': cert,
      },
      { path: ['x/c', 'a'] },
    ),
    'two one',
  ],
  [
    'a credential plugin beside its own file',
    both(
      { 'x/b': config('b', 'two', { exec }), 'x/plugin': `#!/bin/sh\necho '${JSON.stringify(credential)}'` },
      { path: ['x/b', 'a'] },
    ),
    'two run',
  ],
  ['no notice of a flaw in an unused entry', both({ b: { clusters: [{ name: 'b', cluster: {} }] } }), 'one one'],
  ['~/.kube/config without $KUBECONFIG', { files: { '.kube/config': b } }, 'two two'],
];

export const FAULTS: [string, Layout, RegExp][] = [
  ['an unknown context', both({}, { context: 'c' }), /has no context c; it has a, b$/],
  ['a current context that is gone', both({ a: { ...a, 'current-context': 'c' } }), /has no context c;/],
  ['a context whose cluster is gone', both({ a: { ...a, clusters: [] } }), /has no server for cluster "a"/],
  ['a broken later file', both({ b: 'users: [' }), /^cannot read the kubeconfig \S+b: line 1 /],
  ['a mistyped later file', both({ b: { users: 7 } }), /^cannot read the kubeconfig \S+b: users: /],
  ['a name twice in one file', both({ a: { ...a, users: [...a.users, ...a.users] } }), /users are named "a"$/],
  ['a missing file that is asked for', both({}, { kubeconfig: 'none' }), /^cannot read the kubeconfig \S+none: ENOENT/],
  [
    'only missing files, though ~/.kube/config exists',
    { files: { '.kube/config': a }, path: ['none'] },
    /^found no kubeconfig/,
  ],
];

/** Writes the files and starts the mock servers, which list no pods. `calls` gets each call's server and token. */
export async function layOut({ files, path = [], kubeconfig, context }: Layout) {
  const HOME = mkdtempSync(join(tmpdir(), 'bobbin-kubeconfig-'));
  onTestFinished(() => rmSync(HOME, { recursive: true }));
  const calls: string[] = [];
  const words = { ca: Buffer.from(cert).toString('base64'), one: '', two: '' };
  for (const name of ['one', 'two']) {
    const server = createServer({ cert, key }, ({ headers }, response) => {
      const seen = [name, headers.authorization?.replace('Bearer ', ''), headers['impersonate-user']];
      calls.push(seen.filter(Boolean).join(' '));
      response.end(JSON.stringify({ kind: 'PodList', metadata: { resourceVersion: '1' }, items: [] }));
    });
    words[name] = `https://127.0.0.1:${(await listening(undefined, server)).port}`;
  }
  for (const [name, content] of Object.entries(files)) {
    const text =
      typeof content === 'string' ? content : JSON.stringify(content).replace(/@(\w+)/g, (_, word) => words[word]);
    mkdirSync(dirname(join(HOME, name)), { recursive: true });
    writeFileSync(join(HOME, name), text, { mode: 0o700 });
  }
  const KUBECONFIG = path.map((name) => name && join(HOME, name)).join(delimiter);
  const file = kubeconfig && join(HOME, kubeconfig);
  const flags = [...(file ? ['--kubeconfig', file] : []), ...(context ? ['--context', context] : [])];
  return { env: { HOME, KUBECONFIG, KUBERNETES_SERVICE_HOST: '' }, file, flags, calls, urls: words };
}
