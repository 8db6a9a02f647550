import { setFlagsFromString } from 'node:v8';
import { Command, InvalidArgumentError, Option } from 'commander';
import { type Address, formatAddress, isLoopback, parseAddress } from '../http/address.js';
import type { ObjectName } from '../kube/api/cluster.js';
import { LOG_LEVELS, type LogLevel } from '../telemetry/log-levels.js';

interface ServeOptions {
  readonly config: string;
  readonly kubeconfig?: string;
  readonly extenderListen: Address;
  readonly statusListen: Address;
  readonly metricsListen?: Address;
  readonly webhookListen?: Address;
  readonly apiListen?: Address;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly lease?: ObjectName;
  readonly history?: ObjectName;
  readonly records?: ObjectName;
  readonly namespace?: string;
  readonly logLevel: LogLevel;
}

export function serveCommand(): Command {
  const listenOption = (flag: string, serves: string, port: number, parse = address): Option => {
    const fallback = { host: '127.0.0.1', port };
    return new Option(`${flag} <host:port>`, serves).argParser(parse).default(fallback, formatAddress(fallback));
  };
  return new Command('serve')
    .description('Run the scheduler extender, its webhook and its status API')
    .requiredOption('--config <file>', 'the queues; reloaded when the file changes')
    .option('--kubeconfig <file>', "default: $KUBECONFIG, ~/.kube/config, then the pod's service account")
    .addOption(
      listenOption('--extender-listen', '/filter, /prioritize, /bind, /preempt; loopback only', 8888, loopback),
    )
    .addOption(
      listenOption('--status-listen', '/healthz, /readyz, /metrics, /api/v1 and the dashboard, with no login', 9080),
    )
    .option('--metrics-listen <host:port>', 'only /healthz, /readyz and /metrics; off unless given', address)
    .option('--webhook-listen <host:port>', '/mutate, /warn and /config, over TLS; off unless given', address)
    .option(
      '--api-listen <host:port>',
      "status for the API server and other replicas, over TLS; may be the webhook's",
      address,
    )
    .option('--tls-cert <file>', 'the certificate of those two; reloaded when the file changes')
    .option('--tls-key <file>', 'its private key, which all replicas share')
    .option('--lease <namespace/name>', "act only while this host's kube-scheduler holds this Lease", objectName)
    .option('--history <namespace/name>', 'the ConfigMap in which past use is saved; off unless given', objectName)
    .option('--records <namespace/name>', 'another, for the records of finished applications', objectName)
    .addOption(
      new Option('--namespace <name>', "Bobbin's own, which placement rules skip; default: the Lease's").env(
        'POD_NAMESPACE',
      ),
    )
    .addOption(new Option('--log-level <level>', 'logs are JSON lines on stdout').choices(LOG_LEVELS).default('info'))
    .action(serve);
}

async function serve(options: ServeOptions, command: Command): Promise<void> {
  const { webhookListen: webhook, apiListen: api, tlsCert: certFile, tlsKey: keyFile } = options;
  const tls = (webhook ?? api) && certFile && keyFile ? { certFile, keyFile } : undefined;
  if (!tls && (webhook || api || certFile || keyFile)) {
    const listener = api && !webhook ? '--api-listen' : '--webhook-listen';
    command.error(`error: ${listener}, --tls-cert and --tls-key go together`, { exitCode: 2 });
  }
  if (options.records && JSON.stringify(options.records) === JSON.stringify(options.history))
    command.error('error: --records and --history need a ConfigMap each, or they write over each other', {
      exitCode: 2,
    });
  // Left alone, V8 lets the heap grow to four times what is live, and a busy watch fills that with garbage.
  // With much less slack than this it collects without pause, and `/filter` waits.
  setFlagsFromString('--heap-growing-percent=20');
  // Pods that come and go leave holes in the heap, which this has V8 close. Given to `node`, it would also cut the young
  // generation to 1 MB, and slow every call.
  setFlagsFromString('--optimize-for-size');
  const signal = nextSignal();
  const [{ startService }, { createLog }] = await Promise.all([import('./service.js'), import('../telemetry/log.js')]);
  const log = createLog(options.logLevel);
  const service = await startService({
    configFile: options.config,
    kubeconfig: options.kubeconfig,
    extender: options.extenderListen,
    status: options.statusListen,
    metrics: options.metricsListen,
    webhook,
    api,
    tls,
    lease: options.lease,
    history: options.history,
    records: options.records,
    namespace: options.namespace || undefined,
    log,
  });
  // All state is rebuilt on start, so a restart is safer than running on after the unforeseen.
  process.on('uncaughtException', (err) => {
    log.error({ err }, 'exiting on an unexpected error');
    process.exit(1);
  });
  log.info({ signal: await signal }, 'stopping');
  await service.stop();
}

/** A second signal finds no handler, and ends the process at once. */
function nextSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    const onSignal = (signal: NodeJS.Signals): void => {
      process.off('SIGTERM', onSignal).off('SIGINT', onSignal);
      resolve(signal);
    };
    process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
  });
}

function address(text: string): Address {
  const parsed = parseAddress(text);
  if (!parsed) throw new InvalidArgumentError('Give HOST:PORT, such as 127.0.0.1:9080, [::1]:9080 or :9080.');
  return parsed;
}

function loopback(text: string): Address {
  const parsed = address(text);
  if (!isLoopback(parsed)) throw new InvalidArgumentError('Give a loopback address: whoever reaches it can bind pods.');
  return parsed;
}

function objectName(text: string): ObjectName {
  const [, namespace, name] = /^([a-z0-9-]+)\/([a-z0-9.-]+)$/.exec(text) ?? [];
  if (!namespace || !name) throw new InvalidArgumentError('Give NAMESPACE/NAME, such as bobbin-system/bobbin.');
  return { namespace, name };
}
