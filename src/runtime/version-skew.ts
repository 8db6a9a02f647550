import type { V1Pod } from '@kubernetes/client-node';
import { ApiError } from '../kube/api/api-error.js';
import { sleep } from '../kube/api/clock.js';
import type { ObjectName } from '../kube/api/cluster.js';
import type { Surroundings } from './surroundings.js';

export const SKEW_INTERVAL = 5 * 60_000;

/** The minor version in a `gitVersion` or an image's tag, such as `v1.34.1-eks-113cf36`. */
const MINOR = /^v?1\.(\d+)\b/;

/**
 * Compares the kube-scheduler in Bobbin's own pod with the API server, for as long as the clock runs. Kubernetes
 * supports the same minor version or the one before, and upgrading a cluster does not upgrade Bobbin's kube-scheduler.
 */
export async function watchVersionSkew(
  own: ObjectName,
  { cluster, clock, log, metrics }: Surroundings,
): Promise<never> {
  const read = async (): Promise<(string | undefined)[]> => [
    await cluster.serverVersion(),
    schedulerTagOf(await cluster.getPod(own)),
  ];
  let logged: string | undefined;
  for (; ; await sleep(clock, SKEW_INTERVAL)) {
    const [apiServer = '', kubeScheduler = ''] = await read().catch((error: unknown) => {
      log.debug({ cause: ApiError.from(error).message }, 'cannot compare versions');
      return [];
    });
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
