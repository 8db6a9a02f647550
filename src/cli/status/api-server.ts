import type { KubeConfig } from '@kubernetes/client-node';
import { Credentials } from '../../kube/api/credentials.js';
import { loadKubeConfig } from '../../kube/api/kubeconfig.js';
import { API_GROUP, API_PATH } from '../../telemetry/api-group.js';
import { type Get, getJson, hasStatus, StatusError } from './request.js';
import { type ServiceOptions, throughServiceProxy } from './service-proxy.js';

export interface ClusterOptions extends ServiceOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
}

function configOf({ kubeconfig, context }: ClusterOptions): KubeConfig {
  try {
    return loadKubeConfig(kubeconfig, context);
  } catch (error) {
    throw new StatusError((error as Error).message);
  }
}

/** The namespace that kubectl would take without `-n`. */
export function contextNamespace(options: ClusterOptions): string {
  const config = configOf(options);
  return config.getContextObject(config.getCurrentContext())?.namespace || 'default';
}

/** Credentials are read again as they expire, since a dashboard stays open for days. */
function apiServer(options: ClusterOptions, timeout: number): Get {
  const credentials = new Credentials(() => configOf(options));
  return async (path) => {
    const request = await credentials.current().catch((error: Error) => {
      throw new StatusError(`cannot use context ${configOf(options).getCurrentContext()}: ${error.message}`);
    });
    try {
      return await getJson(new URL(credentials.server + path), request, timeout);
    } catch (error) {
      if (hasStatus(error, 401)) credentials.reject();
      throw error;
    }
  };
}

/** Reaches the status API as the user of the kubeconfig: through the APIService, or without one the service proxy. */
export async function throughApiServer(options: ClusterOptions, timeout: number): Promise<Get> {
  const get = apiServer(options, timeout);
  try {
    // Every user may read discovery, so this tells a missing APIService from missing rights.
    await get(API_PATH);
    return (path) => get(`${API_PATH}/${path}`);
  } catch (error) {
    if (hasStatus(error, 404)) return throughServiceProxy(get, options);
    if (!hasStatus(error, 503)) throw error;
    const check = `kubectl get apiservice v1.${API_GROUP}`;
    throw new StatusError(`the API server reaches no ready replica of Bobbin; \`${check}\` says why`, 503);
  }
}
