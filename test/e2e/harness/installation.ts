import { type ApiClient, pathOf } from './api-client.js';
import { Balancer } from './balancer.js';
import { find, NAMESPACE, RELEASE, render } from './chart.js';
import type { ControlPlane } from './control-plane.js';
import type { Metrics } from './metrics.js';
import { pod } from './objects.js';
import { until } from './polling.js';
import { freePort } from './ports.js';
import { Replica, type ReplicaOptions, type ReplicaSite } from './replica.js';
import { filesOf } from './volume.js';

export interface InstallOptions extends ReplicaOptions {
  /** Bobbin's config file, as the chart's `config` value. */
  readonly config?: object;
  /** Any other values of the chart. */
  readonly values?: object;
  /** `false` installs without the webhook. Pods must then name the scheduler. */
  readonly webhook?: boolean;
  /** How many replicas run here. Default 1. Several get the host names `bobbin-0`, `bobbin-1` and so on. */
  readonly replicas?: number;
}

/** The chart, applied to a control plane, with its Deployment's pods running as processes. */
export class Installation {
  readonly replicas: Replica[] = [];
  /** What the chart rendered, without its hooks. */
  objects: any[] = [];
  readonly #plane: ControlPlane;
  readonly #options: InstallOptions;
  #ports!: ReplicaSite['ports'];
  #balancer?: Balancer;

  constructor(plane: ControlPlane, options: InstallOptions) {
    this.#plane = plane;
    this.#options = options;
  }

  /** The first replica, which leads at the start. */
  get replica(): Replica {
    return this.replicas[0];
  }

  /** Applies the chart, and waits until the API server enforces it. No process runs yet. */
  async apply(): Promise<void> {
    this.#ports = { extender: await freePort(), status: await freePort(), webhook: await freePort() };
    await this.#applyChart(this.#options.config);
    if (find(this.objects, 'MutatingWebhookConfiguration')) {
      const probe = pod('probe', { queue: 'any' });
      await until('the webhook to be called', () => refusedFor(this.#plane.api, probe, `:${this.#ports.webhook}`));
    }
  }

  /** Starts the replicas, and waits until the first leads and all are ready. */
  async start(): Promise<void> {
    const count = this.#options.replicas ?? 1;
    const account = await this.#plane.clientFor(NAMESPACE, RELEASE);
    const shared = { folder: this.#plane.folder, kubeconfig: this.#plane.kubeconfigFor(account), ports: this.#ports };
    for (let index = 0; index < count; index++) {
      const own =
        count > 1 ? { address: `127.0.0.${index + 2}`, hostname: `bobbin-${index}` } : { address: '127.0.0.1' };
      const replica = new Replica(this.objects, { ...shared, ...own }, this.#options);
      this.replicas.push(replica);
      if (count > 1) await this.#announce(replica);
      await replica.start();
      if (index === 0) await replica.scheduler.until('to make Bobbin the leader', () => replica.isLeader());
    }
    if (count > 1) {
      this.#balancer = new Balancer(this.replicas);
      await this.#balancer.start(this.#ports.webhook);
    }
    await this.#awaitApiService();
  }

  /** Changes the chart's `config` value as an upgrade would, and waits until each running replica has reloaded it. */
  async configure(config: object): Promise<void> {
    await this.#applyChart(config);
    await this.writeConfig(filesOf(find(this.objects, 'ConfigMap', RELEASE))['config.yaml'].toString());
    const metrics = await this.metrics();
    if (metrics.sum('bobbin_config_last_reload_successful') !== 1) throw new Error(this.replica.bobbin.tail(5));
  }

  /** Swaps the config file for any other text, good or bad, and waits until each running replica has tried it. */
  async writeConfig(text: string): Promise<void> {
    const reloads = async (replica: Replica) => (await replica.metrics()).sum('bobbin_config_reloads_total');
    const swap = async (replica: Replica) => {
      const before = replica.bobbin.running ? await reloads(replica) : undefined;
      // The comment makes the file differ from the last, so that it is always read.
      replica.mount('config', { 'config.yaml': `${text}\n# ${performance.now()}\n` });
      if (before !== undefined) await until('a reload', async () => (await reloads(replica)) > before);
    };
    await Promise.all(this.replicas.map(swap));
  }

  /** Waits until some replica leads. */
  leader(): Promise<Replica> {
    const leading = async (replica: Replica) => ((await replica.isLeader()) ? replica : Promise.reject());
    return until('a leader', () => Promise.any(this.replicas.map(leading)));
  }

  /** The leader's metrics. */
  async metrics(): Promise<Metrics> {
    return (await this.#reporter()).metrics();
  }

  async metric(name: string, labels?: Record<string, string>): Promise<number> {
    return (await this.metrics()).sum(name, labels);
  }

  /** Reads the status API: `status('/queues')`. */
  async status(path: string): Promise<any> {
    return (await this.#reporter()).status(path);
  }

  /** Kills the processes, and leaves the API objects. */
  async kill(): Promise<void> {
    await this.#balancer?.stop();
    await Promise.all(this.replicas.map((replica) => replica.kill()));
  }

  /** Kills the processes, and removes the chart's objects, the Lease, the history and the records. */
  async remove(): Promise<void> {
    const { api } = this.#plane;
    await this.kill();
    await Promise.all(this.objects.map((object) => api.delete(object)));
    await api.delete(`/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases`);
    for (const kept of ['history', 'records'])
      await api.delete(`/api/v1/namespaces/${NAMESPACE}/configmaps/${RELEASE}-${kept}`);
  }

  /** In a cluster, new endpoints have the API server check an APIService at once. Here an edit must do that. */
  async #awaitApiService(): Promise<void> {
    const apiService = find(this.objects, 'APIService');
    if (!apiService) return;
    await until('the APIService to be available', async () => {
      const edit = { metadata: { annotations: { checked: `${performance.now()}` } } };
      const { status } = await this.#plane.api.patch(pathOf(apiService), edit);
      return status.conditions?.[0].status === 'True';
    });
  }

  async #reporter(): Promise<Replica> {
    return this.replicas.length === 1 ? this.replica : this.leader();
  }

  async #applyChart(config: object = {}): Promise<void> {
    const values = { ...(this.#options.webhook === false && { webhook: { enabled: false } }), ...this.#options.values };
    const rendered = await render({ ...values, config }, this.#plane.version, ['--no-hooks']);
    // `helm template` cannot look up the certificate that an upgrade would keep.
    const secret = find(this.objects, 'Secret') ?? find(rendered, 'Secret');
    this.objects = rendered.map((object) => (object.kind === 'Secret' ? secret : this.#onLoopback(object, secret)));
    await Promise.all(this.objects.map((object) => this.#plane.api.apply(object)));
  }

  /** The API server still checks the certificate against the Service's name and the chart's authority. */
  #onLoopback(object: any, secret: any): any {
    if (object.kind === 'Service' && object.metadata.name.endsWith('-webhook')) {
      return { ...object, spec: { type: 'ExternalName', externalName: '127.0.0.1' } };
    }
    const clientConfigs = object.webhooks?.map(({ clientConfig }: any) => clientConfig) ?? [];
    for (const clientConfig of object.kind === 'APIService' ? [object.spec] : clientConfigs) {
      clientConfig.service.port = this.#ports.webhook;
      clientConfig.caBundle = secret.data['ca.crt'];
    }
    return object;
  }

  /** A standby finds the leader through the address of the pod that bears its host name. */
  async #announce({ site }: Replica): Promise<void> {
    const own = await this.#plane.api.apply(pod(site.hostname!, { namespace: NAMESPACE }));
    await this.#plane.api.patch(`${pathOf(own)}/status`, {
      status: { podIP: site.address, podIPs: [{ ip: site.address }] },
    });
  }
}

/** Whether a dry run of this object's creation is refused with these words. */
export function refusedFor(api: ApiClient, object: any, words: string): Promise<boolean> {
  return api.create(object, { dryRun: true }).then(
    () => false,
    (error) => error.message.includes(words),
  );
}
