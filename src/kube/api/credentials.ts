import type { RequestOptions } from 'node:https';
import type { KubeConfig } from '@kubernetes/client-node';

const REREAD_AFTER = 60_000;
/** A storm of 401s reads the files, or runs the exec plugin, no more often than this. */
const REREAD_AT_MOST_EVERY = 250;

/**
 * The TLS options and the Authorization header that the kubeconfig gives. Asking the client for them reads files, so
 * they are kept for a minute, or until the API server rejects them.
 */
export class Credentials {
  readonly #load: () => KubeConfig;
  #config: KubeConfig;
  #options?: Promise<RequestOptions>;
  #readAt = -Infinity;
  #rejected = false;

  constructor(load: () => KubeConfig) {
    this.#load = load;
    this.#config = load();
  }

  get server(): string {
    return (this.#config.getCurrentCluster()?.server ?? '').replace(/\/+$/, '');
  }

  current(): Promise<RequestOptions> {
    const age = performance.now() - this.#readAt;
    if (!this.#options || age > (this.#rejected ? REREAD_AT_MOST_EVERY : REREAD_AFTER)) {
      const reload = this.#rejected;
      this.#readAt = performance.now();
      this.#rejected = false;
      this.#options = this.#read(reload);
      this.#options.catch(() => this.reject());
    }
    return this.#options;
  }

  /** The API server answered 401: the next call starts from the files again. */
  reject(): void {
    this.#rejected = true;
  }

  async #read(reload: boolean): Promise<RequestOptions> {
    if (reload) {
      // A kubeconfig that now points elsewhere must not move a running scheduler to another cluster.
      const config = this.#load();
      if (config.getCurrentCluster()?.server === this.#config.getCurrentCluster()?.server) this.#config = config;
    }
    return requestOptions(this.#config);
  }
}

/** The TLS options and the Authorization header of the current context, read now. */
export async function requestOptions(config: KubeConfig): Promise<RequestOptions> {
  const headers: Record<string, string> = {};
  const options: RequestOptions = { headers };
  await config.applyToHTTPSOptions(options);
  // A token file often ends in a newline.
  if (headers.Authorization) headers.Authorization = headers.Authorization.trim();
  // The client's agent keeps no connection, so it is used only where it leads through a proxy.
  if (!config.getCurrentCluster()?.proxyUrl) delete options.agent;
  return options;
}
