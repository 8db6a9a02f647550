import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { type Merged, mergeFiles, type UserEntry } from './kubeconfig-files.js';

const SERVICE_ACCOUNT_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';

/**
 * The cluster and user that kubectl would take, given these as `--kubeconfig` and `--context`. Without a file it reads
 * those in $KUBECONFIG, or else ~/.kube/config; if they hold no context, it takes the pod's service account.
 */
export function loadKubeConfig(file?: string, context?: string): KubeConfig {
  const merged = mergeFiles(file ? [file] : defaultFiles(), { mustExist: Boolean(file) });
  const chosen = context || merged.currentContext;
  const config = new KubeConfig();
  if (file || chosen || merged.contexts.size > 0) config.loadFromString(JSON.stringify(narrowed(merged, chosen)));
  else if (process.env.KUBERNETES_SERVICE_HOST && existsSync(SERVICE_ACCOUNT_TOKEN)) config.loadFromCluster();
  else {
    const tried = defaultFiles().join(', ') || '$KUBECONFIG';
    throw new Error(`found no kubeconfig and no service account: pass --kubeconfig or set KUBECONFIG (tried ${tried})`);
  }
  // The client takes plain HTTP, as `kubectl proxy` serves it, only with this flag.
  config.clusters = config.clusters.map((cluster) =>
    cluster.server.startsWith('http:') ? { ...cluster, skipTLSVerify: true } : cluster,
  );
  return config;
}

function defaultFiles(): string[] {
  const { KUBECONFIG } = process.env;
  return KUBECONFIG ? KUBECONFIG.split(delimiter).filter(Boolean) : [join(homedir(), '.kube', 'config')];
}

/** A kubeconfig of that one context, so that a flaw in any other entry does no harm. */
function narrowed({ files, contexts, clusters, users }: Merged, name: string): object {
  const source = ['the kubeconfig', files.join(delimiter)].join(' ').trim();
  if (!name) throw new Error(`${source} has no current context that names a cluster`);
  const context = contexts.get(name);
  if (!context)
    throw new Error(`${source} has no context ${name}; it has ${[...contexts.keys()].join(', ') || 'none'}`);
  const cluster = clusters.get(context.cluster ?? '');
  if (!cluster?.server)
    throw new Error(`${source} has no server for cluster "${context.cluster ?? ''}" of context ${name}`);
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new Error(`${source} gives the server as "${cluster.server}", which is not an http or https URL`);
  }
  // Without a user, the client would also leave out the cluster's certificate authority.
  const names = { cluster: context.cluster || name, user: context.user || name };
  return {
    'current-context': name,
    contexts: [{ name, context: { ...context, ...names } }],
    clusters: [{ name: names.cluster, cluster }],
    users: [{ name: names.user, user: withTokenFile(users.get(context.user ?? '') ?? {}) }],
  };
}

/** The client overlooks `tokenFile`, though it has an authenticator for one. A `token` beside it is the fallback. */
function withTokenFile(user: UserEntry): object {
  const { tokenFile, token } = user;
  if (!tokenFile || (token && !existsSync(tokenFile))) return user;
  return { ...user, token: undefined, exec: undefined, 'auth-provider': { name: 'tokenFile', config: { tokenFile } } };
}
