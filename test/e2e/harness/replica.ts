import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { find } from './chart.js';
import { Daemon } from './daemon.js';
import { Metrics } from './metrics.js';
import { bobbinMain, program } from './programs.js';
import { filesOf, project } from './volume.js';

export interface ReplicaSite {
  readonly folder: string;
  /** The service account's. */
  readonly kubeconfig: string;
  /** A loopback address. Replicas share their ports, as pods do. */
  readonly address: string;
  readonly ports: { readonly extender: number; readonly status: number; readonly webhook: number };
  readonly hostname?: string;
}

export interface ReplicaOptions {
  /** Edits the chart's KubeSchedulerConfiguration in place. */
  readonly editScheduler?: (configuration: any) => void;
  /** `false` makes kube-scheduler send whole Node objects. */
  readonly nodeCacheCapable?: boolean;
  /** `false` runs one replica with no election, which spares each start the wait of a takeover. */
  readonly lease?: boolean;
  /** Such as `--cpu-prof`. */
  readonly nodeArgs?: string[];
}

/** One pod of the chart's Deployment, as two processes. Only addresses and paths differ from what the chart says. */
export class Replica {
  readonly bobbin: Daemon;
  readonly scheduler: Daemon;
  readonly site: ReplicaSite;
  /** Stands for the pod's loopback, which `kubectl port-forward` reaches. */
  readonly statusUrl: string;
  /** Stands for the same port on the pod's address. */
  readonly metricsUrl: string;
  readonly extenderUrl: string;
  readonly #folder: string;

  constructor(objects: any[], site: ReplicaSite, options: ReplicaOptions) {
    const { containers, volumes } = find(objects, 'Deployment').spec.template.spec;
    const [bobbin, scheduler] = containers;
    const { hostname } = site;
    this.site = site;
    this.statusUrl = `http://${site.address}:${site.ports.status}`;
    this.metricsUrl = this.statusUrl.replace('127.0.0.', '127.0.1.');
    this.extenderUrl = `http://${site.address}:${site.ports.extender}`;
    this.#folder = mkdtempSync(join(site.folder, 'replica-'));

    for (const { name, configMap, secret } of volumes) {
      const source = configMap
        ? find(objects, 'ConfigMap', configMap.name)
        : find(objects, 'Secret', secret.secretName);
      const files = filesOf(source);
      this.mount(name, name === 'scheduler' ? this.#schedulerFiles(files, options) : files);
    }
    const args = this.#argsOf(bobbin).filter((arg) => options.lease !== false || !arg.startsWith('--lease='));
    const node = [process.execPath, ...(options.nodeArgs ?? [])];
    this.bobbin = new Daemon(`bobbin${hostname ? `@${hostname}` : ''}`, this.#folder, {
      command: [...node, bobbinMain(), ...args, `--kubeconfig=${site.kubeconfig}`],
      env: { POD_NAMESPACE: find(objects, 'Deployment').metadata.namespace },
      hostname,
    });
    this.scheduler = new Daemon(`kube-scheduler${hostname ? `@${hostname}` : ''}`, this.#folder, {
      command: [program(scheduler.command[0]), ...this.#argsOf(scheduler)],
      hostname,
    });
  }

  /** Starts whichever of the two is not running, and waits until Bobbin is ready. */
  async start(): Promise<void> {
    this.bobbin.start();
    this.scheduler.start();
    await this.bobbin.until('to be ready', () => this.isReady());
  }

  /** Kills Bobbin alone, and starts it again. */
  async restart(): Promise<void> {
    await this.bobbin.kill();
    await this.start();
  }

  /** These four act on both processes. */
  async stop(): Promise<void> {
    await Promise.all([this.bobbin.stop(), this.scheduler.stop()]);
  }

  async kill(): Promise<void> {
    await Promise.all([this.bobbin.kill(), this.scheduler.kill()]);
  }

  pause(): void {
    this.bobbin.pause();
    this.scheduler.pause();
  }

  resume(): void {
    this.bobbin.resume();
    this.scheduler.resume();
  }

  /** Replaces the files of one of the pod's volumes: `config`, `tls` or `scheduler`. */
  mount(volume: string, files: Record<string, string | Buffer>): void {
    project(join(this.#folder, volume), files);
  }

  isReady(): Promise<boolean> {
    return this.#get('/readyz', 3000).then(Boolean, () => false);
  }

  async isLeader(): Promise<boolean> {
    return this.#get('/metrics', 3000).then(
      (text) => new Metrics(text).sum('bobbin_leader') === 1,
      () => false,
    );
  }

  async metrics(): Promise<Metrics> {
    return new Metrics(await this.#get('/metrics'));
  }

  /** Reads the status API: `status('/queues')`. */
  async status(path: string): Promise<any> {
    return JSON.parse(await this.#get(`/api/v1${path}`));
  }

  async #get(path: string, timeout = 30_000): Promise<string> {
    const response = await fetch(this.statusUrl + path, { signal: AbortSignal.timeout(timeout) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${response.status} GET ${path}: ${text}`);
    return text;
  }

  #argsOf({ args, volumeMounts }: any): string[] {
    return args.map((arg: string) => {
      if (arg.startsWith('--metrics-listen=')) return `--metrics-listen=${new URL(this.metricsUrl).host}`;
      const [flag, name] = /^--(extender|status|webhook|api)-listen=/.exec(arg) ?? [];
      if (flag) return `${flag}${this.site.address}:${this.site.ports[name === 'api' ? 'webhook' : name]}`;
      const mount = volumeMounts.find(({ mountPath }: any) => arg.includes(`=${mountPath}/`));
      return mount ? arg.replace(mount.mountPath, join(this.#folder, mount.name)) : arg;
    });
  }

  #schedulerFiles(files: any, options: ReplicaOptions): Record<string, string> {
    const configuration = parse(files['scheduler.yaml']);
    configuration.clientConnection.kubeconfig = this.site.kubeconfig;
    configuration.extenders[0].urlPrefix = this.extenderUrl;
    if (options.nodeCacheCapable === false) configuration.extenders[0].nodeCacheCapable = false;
    if (options.lease === false) configuration.leaderElection.leaderElect = false;
    options.editScheduler?.(configuration);
    return { 'scheduler.yaml': stringify(configuration) };
  }
}
