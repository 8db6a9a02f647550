import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Daemon } from '../../e2e/harness/daemon.js';
import { bobbinMain, freePort, until } from '../../e2e/harness/index.js';
import { Metrics } from '../../e2e/harness/metrics.js';
import { podObject } from '../objects.js';
import type { Run } from '../run.js';
import type { Workload } from '../workload.js';
import { ApiServer, type Contents } from './api-server.js';

const HEAP_PROBE = `process.on('SIGUSR2', () => {
  gc();
  gc();
  require('node:fs').writeFileSync(__dirname + '/heap', String(process.memoryUsage().heapUsed));
});`;

/** `bobbin serve` before a stand-in API server, whose cluster is full and has a backlog. */
export class Service {
  readonly api: ApiServer;
  process!: Daemon;
  extenderUrl!: string;
  /** From the start of the process. */
  secondsToReady!: number;
  readonly #folder = mkdtempSync(join(tmpdir(), 'bobbin-bench-'));
  #statusUrl!: string;

  private constructor(api: ApiServer) {
    this.api = api;
  }

  static start(
    run: Run,
    workload: Workload,
    each: { running: number; waiting: number },
    flags: string[] = [],
  ): Promise<Service> {
    const { nodes } = workload;
    const running = nodes * each.running;
    const pod = (index: number) => {
      const { app, number, node } =
        index < running ? workload.filler(index, each.running) : workload.waiting(index - running);
      return podObject(app, number, node);
    };
    return Service.before(run, { nodes, pods: running + nodes * each.waiting, pod }, workload.config, flags);
  }

  static async before(run: Run, contents: Contents, config: string, flags: string[] = []): Promise<Service> {
    const service = run.own(new Service(new ApiServer(contents)));
    await service.#launch(config, run, flags);
    return service;
  }

  async metrics(): Promise<Metrics> {
    return new Metrics(await (await fetch(`${this.#statusUrl}/metrics`)).text());
  }

  /** Throws if an invariant has broken, or if a watch has failed and so may have lost events. */
  async check(): Promise<void> {
    const metrics = await this.metrics();
    const faults = metrics.sum('bobbin_invariant_breaches_total') + metrics.sum('bobbin_watch_restarts_total');
    if (faults > 0) throw new Error(this.process.tail());
  }

  /** The MB of heap that are left after full collections. */
  async liveHeap(): Promise<number> {
    const file = join(this.#folder, 'heap');
    rmSync(file, { force: true });
    process.kill(this.process.pid!, 'SIGUSR2');
    return until('a collection', () => existsSync(file) && Number(readFileSync(file, 'utf8')) / 1e6, {
      timeout: 300_000,
    });
  }

  async stop(): Promise<void> {
    await this.process?.stop();
    this.api.stop();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  async #launch(config: string, { nodeArgs, options }: Run, flags: string[]): Promise<void> {
    const kubeconfig = {
      clusters: [{ name: 'bench', cluster: { server: await this.api.start(), 'insecure-skip-tls-verify': true } }],
      users: [{ name: 'bench', user: {} }],
      contexts: [{ name: 'bench', context: { cluster: 'bench', user: 'bench' } }],
      'current-context': 'bench',
    };
    const [extender, status] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
    [this.extenderUrl, this.#statusUrl] = [`http://${extender}`, `http://${status}`];
    const args = [
      `--config=${this.#write('config.yaml', config)}`,
      `--kubeconfig=${this.#write('kubeconfig', JSON.stringify({ apiVersion: 'v1', kind: 'Config', ...kubeconfig }))}`,
      `--extender-listen=${extender}`,
      `--status-listen=${status}`,
    ];
    const probe = ['--expose-gc', `--require=${this.#write('probe.cjs', HEAP_PROBE)}`];
    const command = [process.execPath, ...probe, ...nodeArgs, bobbinMain(), 'serve', ...args, ...flags];
    this.process = new Daemon('bobbin', this.#folder, { command });
    const began = performance.now();
    this.process.start();
    const settled = async () => !this.process.running || (await fetch(`${this.#statusUrl}/readyz`)).ok;
    await until('Bobbin to be ready', settled, { timeout: options.minutes * 60_000 });
    if (!this.process.running) throw new Error(this.process.tail());
    this.secondsToReady = (performance.now() - began) / 1000;
  }

  #write(name: string, text: string): string {
    writeFileSync(join(this.#folder, name), text);
    return join(this.#folder, name);
  }
}
