import type { V1Pod } from '@kubernetes/client-node';
import { ApiError } from '../kube/api/api-error.js';
import { sleep } from '../kube/api/clock.js';
import type { ObjectName } from '../kube/api/cluster.js';
import type { Surroundings } from './surroundings.js';

export const SKEW_INTERVAL = 5 * 60_000;

/** The minor version in a `gitVersion` or an image's tag, such as `v1.34.1-eks-113cf36`. */
const MINOR = /^v?1\.(\d+)\b/;

export interface VersionSource {
  getPod(pod: ObjectName): Promise<V1Pod>;
  serverVersion(): Promise<string>;
}

/**
 * Compares the kube-scheduler in Bobbin's own pod with the API server, for as long as the clock runs. Kubernetes
 * supports the same minor version or the one before, and upgrading a cluster does not upgrade Bobbin's kube-scheduler.
 */
export async function watchVersionSkew(
  own: ObjectName,
  source: VersionSource,
  { clock, log, metrics }: Omit<Surroundings, 'cluster' | 'random'>,
): Promise<never> {
  let logged: string | undefined;
  for (; ; await sleep(clock, SKEW_INTERVAL)) {
    const versions = await Promise.all([source.getPod(own).then(schedulerTagOf), source.serverVersion()]).catch(
      (error: unknown) => log.debug({ cause: ApiError.from(error).message }, 'cannot compare versions'),
    );
    const [kubeScheduler = '', apiServer = ''] = versions ?? [];
    const behind = minorOf(apiServer) - minorOf(kubeScheduler);
    if (Number.isNaN(behind)) continue;
    metrics.versionSkew.set(behind);
    const advice = `kube-scheduler ${kubeScheduler} is not supported with the API server's ${apiServer}; run helm upgrade, or set its image to v1.${minorOf(apiServer)}`;
    if ((behind < 0 || behind > 1) && advice !== logged) log.warn({ kubeScheduler, apiServer }, advice);
    logged = advice;
  }
}

function schedulerTagOf({ spec }: V1Pod): string | undefined {
  const image = spec?.containers.find(({ name }) => name === 'kube-scheduler')?.image;
  return /:([^:/@]+)$/.exec(image?.split('@')[0] ?? '')?.[1];
}

function minorOf(version: string): number {
  return Number(MINOR.exec(version)?.[1]);
}
