import { createServer, type Server } from 'node:http';
import { hostname } from 'node:os';
import type { KubeConfig } from '@kubernetes/client-node';
import type { Express } from 'express';
import { type LoadedConfig, loadConfig } from '../config/load.js';
import { watchConfig } from '../config/reload.js';
import type { Settings } from '../core/values/settings.js';
import { type Address, formatAddress, isLoopback } from '../http/address.js';
import { apiServiceApp } from '../http/api-service.js';
import { serverOptionsFor } from '../http/app.js';
import { extenderApp } from '../http/extender/app.js';
import { mutualTlsRoute } from '../http/forwarding.js';
import { listen, type Listener } from '../http/listener.js';
import { ServingCertificate, type TlsFiles } from '../http/serving-certificate.js';
import { metricsApp, statusApp, statusRoutes } from '../http/status-app.js';
import { type ApiService, createTlsServer } from '../http/tls-server.js';
import { webhookApp } from '../http/webhook-app.js';
import type { Cluster, ObjectName } from '../kube/api/cluster.js';
import { KubeCluster } from '../kube/api/kube-cluster.js';
import { loadKubeConfig } from '../kube/api/kubeconfig.js';
import { systemClock } from '../runtime/clock.js';
import { FrontProxy } from '../runtime/front-proxy.js';
import { Runtime } from '../runtime/runtime.js';
import type { Log } from '../telemetry/log.js';
import { Metrics } from '../telemetry/metrics.js';
import { addProcessMetrics } from '../telemetry/process-metrics.js';

interface CommonOptions {
  /** A file, or a config that is loaded already. Default: as kubectl, then the pod's service account. */
  readonly kubeconfig?: string | KubeConfig;
  /** Stands in for the API server. */
  readonly cluster?: Cluster;
  readonly extender: Address;
  /** Serves the whole view, with no login. */
  readonly status: Address;
  /** Serves only the probes and the metrics. */
  readonly metrics?: Address;
  /** Plain HTTP without `tls`, which only an embedded cluster accepts. */
  readonly webhook?: Address;
  /** Serves the APIService and the other replicas, with `tls`. It may be the webhook's address. */
  readonly api?: Address;
  readonly tls?: TlsFiles;
  /** `identity` is the host name unless it is given. */
  readonly lease?: ObjectName & { readonly identity?: string };
  /** The ConfigMap that keeps the history. */
  readonly history?: ObjectName;
  /** The one that keeps the records. */
  readonly records?: ObjectName;
  /** Default: the Lease's. */
  readonly namespace?: string;
  readonly log: Log;
}

/** A `configFile` is reloaded when it changes. */
export type ServiceOptions = CommonOptions & ({ readonly configFile: string } | { readonly settings: Settings });

export interface Service {
  readonly ports: Readonly<
    Record<'extender' | 'status', number> & Partial<Record<'metrics' | 'webhook' | 'api', number>>
  >;
  readonly runtime: Runtime;
  stop(): Promise<void>;
}

/** Resolves once it listens, which is before it is ready. If it rejects, it has closed whatever it opened. */
export async function startService(options: ServiceOptions): Promise<Service> {
  const { log, kubeconfig, webhook, api, tls } = options;
  if (!isLoopback(options.extender)) {
    const address = formatAddress(options.extender);
    throw new Error(`the extender must listen on loopback, not ${address}: whoever reaches it can bind pods`);
  }
  const config: LoadedConfig =
    'configFile' in options ? loadConfig(options.configFile) : { ...options, warnings: [], digest: '' };
  if (config.needsHistory && !options.history) throw new Error(config.needsHistory);
  const load = (): KubeConfig => (typeof kubeconfig === 'object' ? kubeconfig : loadKubeConfig(kubeconfig));
  const cluster = options.cluster ?? new KubeCluster(load, { instance: hostname() });
  const metrics = new Metrics();
  const surroundings = { cluster, clock: systemClock, random: Math.random, log, metrics };
  const runtime = new Runtime({
    settings: config.settings,
    namespace: options.namespace ?? options.lease?.namespace,
    lease: options.lease && { ...options.lease, identity: options.lease.identity ?? hostname() },
    history: options.history,
    records: options.records,
    ...surroundings,
  });
  const frontProxy = api && new FrontProxy(surroundings);

  const listeners: Listener[] = [];
  const open = async (server: Server, address: Address, purpose: string): Promise<number> => {
    const listener = await listen(server, address, purpose);
    listeners.push(listener);
    return listener.port;
  };
  let certificate: ServingCertificate | undefined;
  let stopReloading: (() => void) | undefined;
  const stop = async (): Promise<void> => {
    stopReloading?.();
    certificate?.close();
    frontProxy?.stop();
    await runtime.saveHistory();
    runtime.stop();
    await Promise.all(listeners.splice(0).map((listener) => listener.close()));
    if (cluster instanceof KubeCluster) cluster.close();
  };

  try {
    certificate = tls && (await ServingCertificate.read(tls, log));
    const routes = statusRoutes(runtime, metrics, api && certificate && mutualTlsRoute(certificate, api.port));
    const apiService = frontProxy &&
      certificate && { frontProxy, app: apiServiceApp(routes.api, { certificate, frontProxy }, log) };
    const shared = api && webhook && formatAddress(api) === formatAddress(webhook) ? apiService : undefined;
    const secure = (app: Express, beside?: ApiService): Server =>
      certificate ? createTlsServer(app, certificate, beside) : serverOf(app);
    const ports = {
      extender: await open(serverOf(extenderApp(runtime.verbs, metrics, log)), options.extender, 'the extender'),
      webhook: webhook && (await open(secure(webhookApp(runtime, metrics, log), shared), webhook, 'the webhook')),
      api:
        api && apiService && !shared
          ? await open(secure(apiService.app, apiService), api, 'the APIService')
          : undefined,
      status: await open(serverOf(statusApp(routes, log)), options.status, 'status'),
      metrics: options.metrics && (await open(serverOf(metricsApp(routes, log)), options.metrics, 'metrics')),
    };
    log.info({ ports, server: cluster instanceof KubeCluster ? cluster.server : undefined }, 'listening');
    for (const warning of config.warnings) log.warn({}, warning);
    if ('configFile' in options) stopReloading = keepReloading(options.configFile, config, runtime, metrics, log);
    addProcessMetrics(metrics.registry);
    frontProxy?.start();
    runtime.start();
    return { ports, runtime, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function serverOf(app: Express): Server {
  return createServer(serverOptionsFor(app), app);
}

function keepReloading(file: string, current: LoadedConfig, runtime: Runtime, metrics: Metrics, log: Log): () => void {
  const onLoad = ({ settings, warnings, needsHistory }: LoadedConfig): void => {
    if (needsHistory && runtime.historyStorage === 'off') throw new Error(needsHistory);
    runtime.configure(settings);
    metrics.reloads.inc({ result: 'success' });
    metrics.reloadOk.set(1);
    log.info({ file }, 'reloaded the config');
    for (const warning of warnings) log.warn({}, warning);
  };
  const onError = ({ message }: Error): void => {
    metrics.reloads.inc({ result: 'failure' });
    metrics.reloadOk.set(0);
    log.error({ file, cause: message }, 'the config is bad; the last good one stays in force');
  };
  return watchConfig(file, onLoad, onError, { current });
}
