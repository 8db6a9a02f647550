import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { authority, clientPair } from '../../certificates.js';
import { ApiClient } from './api-client.js';
import { Daemon } from './daemon.js';
import { freePort } from './ports.js';
import { program } from './programs.js';

const CONTROLLERS =
  'job,deployment,replicaset,statefulset,daemonset,disruption,resourcequota,garbagecollector,persistentvolume-binder';
const WITH_NO_NODES = [
  '--endpoint-reconciler-type=none',
  // Each waits for a controller or a kubelet that does not run here.
  '--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection',
];

export interface ControlPlaneOptions {
  /** Runs the workload, disruption, resourcequota, garbage and volume controllers. */
  readonly controllerManager?: boolean;
  /** Further controllers for it. */
  readonly controllers?: string[];
  /** The requests a second that each controller may make. Default 500. */
  readonly controllerQps?: number;
  readonly apiServerArgs?: string[];
  /** Serves real nodes, which reach the API server at this address. The default admission plugins then stay on. */
  readonly nodesReachAt?: string;
}

/** Real etcd and kube-apiserver on loopback, with RBAC on. */
export class ControlPlane {
  /** Holds keys, logs and etcd's data. It is in memory where the machine allows, which makes fsync free. */
  readonly folder = mkdtempSync(join(existsSync('/dev/shm') ? '/dev/shm' : tmpdir(), 'bobbin-e2e-'));
  readonly daemons: Daemon[] = [];
  /** A cluster administrator's client, and the same as a kubeconfig file. */
  api!: ApiClient;
  kubeconfig!: string;
  apiServer!: Daemon;
  /** Such as `v1.34.3`. */
  version!: string;

  static async start(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
    const plane = new ControlPlane();
    try {
      await plane.#startApiServer(await plane.#startEtcd(), options);
      if (options.controllerManager) await plane.#startControllerManager(options);
      return plane;
    } catch (error) {
      await plane.stop();
      throw error;
    }
  }

  /** Kills the API server and waits until it is back on the same port. */
  async restartApiServer(): Promise<void> {
    await this.apiServer.kill();
    this.apiServer.start();
    await this.apiServer.until('to be ready', () => this.api.get('/readyz'));
  }

  /** A client with a token of an existing service account. */
  async clientFor(namespace: string, serviceAccount: string): Promise<ApiClient> {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${serviceAccount}/token`;
    const { status } = await this.api.request('POST', path, { spec: { expirationSeconds: 86_400 } });
    return new ApiClient({ ...this.api.credentials, token: status.token });
  }

  /** Writes a kubeconfig file with a client's credentials and any other keys of its user, and gives its path. */
  kubeconfigFor({ credentials: { server, ca, token } }: ApiClient, user: object = {}, namespace?: string): string {
    const cluster = { server, 'certificate-authority-data': Buffer.from(ca).toString('base64') };
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'test', user: { token, ...user } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', namespace } }],
      'current-context': 'test',
    };
    return this.write(`${randomUUID()}.kubeconfig`, JSON.stringify(config));
  }

  /** Writes a file that goes with the control plane, and gives its path. */
  write(name: string, content: string): string {
    const path = join(this.folder, name);
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }

  /** Starts a program that ends with the control plane. */
  launch(name: string, args: string[]): Daemon {
    const daemon = new Daemon(name, this.folder, { command: [program(name), ...args] });
    this.daemons.push(daemon);
    daemon.start();
    return daemon;
  }

  async stop(): Promise<void> {
    this.api?.close();
    await Promise.all(this.daemons.map((daemon) => daemon.kill()));
    rmSync(this.folder, { recursive: true, force: true });
  }

  async #startEtcd(): Promise<string> {
    const [url, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
    const etcd = this.launch('etcd', [
      `--data-dir=${this.folder}/etcd`,
      `--listen-client-urls=${url}`,
      `--advertise-client-urls=${url}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
      `--quota-backend-bytes=${8 * 2 ** 30}`,
    ]);
    await etcd.until('to be healthy', async () => (await fetch(`${url}/health`)).ok);
    return url;
  }

  async #startApiServer(etcd: string, { apiServerArgs = [], nodesReachAt }: ControlPlaneOptions): Promise<void> {
    const [address, port, token] = [nodesReachAt ?? '127.0.0.1', await freePort(), randomUUID()];
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const key = this.write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString());
    this.apiServer = this.launch('kube-apiserver', [
      `--etcd-servers=${etcd}`,
      `--cert-dir=${this.folder}`,
      `--secure-port=${port}`,
      `--bind-address=${address}`,
      `--advertise-address=${address}`,
      '--service-cluster-ip-range=10.96.0.0/16',
      '--authorization-mode=RBAC',
      `--token-auth-file=${this.write('tokens.csv', `${token},admin,admin,system:masters\n`)}`,
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${key}`,
      `--service-account-signing-key-file=${key}`,
      ...(await this.#aggregationArgs()),
      ...(nodesReachAt ? [] : WITH_NO_NODES),
      ...apiServerArgs,
    ]);
    await this.apiServer.until('to be ready', async () => {
      const ca = readFileSync(`${this.folder}/apiserver.crt`, 'utf8');
      this.api?.close();
      this.api = new ApiClient({ server: `https://${address}:${port}`, ca, token });
      return (await this.api.get('/readyz')) && this.api.get('/api/v1/namespaces/default');
    });
    this.kubeconfig = this.kubeconfigFor(this.api);
    this.version = (await this.api.get('/version')).gitVersion;
  }

  /** As kubeadm sets it up: the client certificate with which the API server calls an APIService. */
  async #aggregationArgs(): Promise<string[]> {
    const ca = await authority('front-proxy-ca');
    const { cert, key } = await clientPair('front-proxy-client', ca);
    return [
      `--requestheader-client-ca-file=${this.write('front-proxy-ca.crt', ca.cert)}`,
      '--requestheader-allowed-names=front-proxy-client',
      '--requestheader-username-headers=X-Remote-User',
      '--requestheader-group-headers=X-Remote-Group',
      '--requestheader-extra-headers-prefix=X-Remote-Extra-',
      `--proxy-client-cert-file=${this.write('front-proxy-client.crt', cert)}`,
      `--proxy-client-key-file=${this.write('front-proxy-client.key', key)}`,
    ];
  }

  async #startControllerManager({ controllers: more = [], controllerQps = 500 }: ControlPlaneOptions): Promise<void> {
    const manager = this.launch('kube-controller-manager', [
      `--kubeconfig=${this.kubeconfig}`,
      `--controllers=${[CONTROLLERS, ...more].join()}`,
      '--use-service-account-credentials',
      '--leader-elect=false',
      '--secure-port=0',
      `--kube-api-qps=${controllerQps}`,
      `--kube-api-burst=${controllerQps}`,
    ]);
    await manager.until('to start', () =>
      this.api.get('/api/v1/namespaces/kube-system/serviceaccounts/job-controller'),
    );
  }
}
