import { createServer } from 'node:http';
import { KubeConfig } from '@kubernetes/client-node';
import { parseConfig } from '../../config/load.js';
import { ApiStore } from '../../demo/cluster/api-store.js';
import { KubeScheduler } from '../../demo/cluster/kube-scheduler.js';
import { apiServer } from '../../demo/http/api-server.js';
import { admit, extenderClient } from '../../demo/http/bobbin-client.js';
import { SAMPLE_JOBS, SAMPLE_NODES, sampleConfig } from '../../demo/sample.js';
import { Workload } from '../../demo/workload.js';
import { type Address, formatAddress } from '../../http/address.js';
import { listen } from '../../http/listener.js';
import { sleep } from '../../kube/api/clock.js';
import { StoppableClock, systemClock } from '../../runtime/clock.js';
import { createLog } from '../../telemetry/log.js';
import { type Service, startService } from '../service.js';
import { Screen } from './screen.js';

export interface Session {
  /** Default: the usual port, or a free one if that is taken. */
  readonly status?: Address;
  /** Milliseconds from when the workload starts. Default: no end. */
  readonly duration?: number;
  readonly interrupted: Promise<void>;
}

const HOST = '127.0.0.1';
const ANY_PORT: Address = { host: HOST, port: 0 };
const USUAL_STATUS: Address = { host: HOST, port: 9080 };

/** Runs the real service against the model cluster, every call between them over HTTP, and leaves nothing open. */
export async function runDemo(session: Session): Promise<void> {
  const clock = new StoppableClock(systemClock);
  const store = new ApiStore(clock);
  for (const node of SAMPLE_NODES) store.nodes.put(node);
  const api = await listen(createServer(apiServer(store)), ANY_PORT, "the demo's cluster");
  let service: Service | undefined;
  try {
    service = await startBobbin(urlOf(api.port), session.status);
    await Promise.race([session.interrupted, play(service, store, clock, session)]);
  } finally {
    clock.stop();
    await service?.stop();
    await api.close();
  }
}

/** The kubeconfig is made here, so the user's is never read. */
async function startBobbin(server: string, status?: Address): Promise<Service> {
  const kubeconfig = new KubeConfig();
  kubeconfig.loadFromClusterAndUser({ name: 'demo', server, skipTLSVerify: true }, { name: 'demo' });
  const { settings } = parseConfig(sampleConfig(systemClock.now()), 'the sample config');
  const options = {
    settings,
    kubeconfig,
    extender: ANY_PORT,
    webhook: ANY_PORT,
    log: createLog('warn', process.stderr),
  };
  try {
    return await startService({ ...options, status: status ?? USUAL_STATUS });
  } catch (error) {
    if (status || (error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    return startService({ ...options, status: ANY_PORT });
  }
}

async function play(
  { ports, runtime }: Service,
  store: ApiStore,
  clock: StoppableClock,
  session: Session,
): Promise<void> {
  while (!runtime.leading) await sleep(clock, 10);
  new KubeScheduler(store, clock, extenderClient(urlOf(ports.extender)), runtime.core.settings.schedulerName);
  const workload = new Workload(store, clock, (pod) => admit(urlOf(ports.webhook ?? 0), pod));
  const screen = new Screen(runtime.core, store, workload, urlOf(ports.status, session.status?.host));
  const began = clock.monotonic();
  const watch = async (): Promise<void> => {
    screen.introduce();
    for (let shown = 0; shown < (session.duration ?? Infinity);) {
      shown = Math.min(Math.max(shown + screen.interval, clock.monotonic() - began), session.duration ?? Infinity);
      await sleep(clock, began + shown - clock.monotonic());
      screen.draw(shown);
    }
  };
  await Promise.race([workload.run(SAMPLE_JOBS), watch()]);
}

function urlOf(port: number, host = HOST): string {
  return `http://${formatAddress({ host, port })}`;
}
