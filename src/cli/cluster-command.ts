import { Command } from 'commander';
import type { Clock } from '../kube/api/clock.js';
import type { KubeCluster } from '../kube/api/kube-cluster.js';

export interface ClusterCommandOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
}

export interface Connection {
  readonly cluster: KubeCluster;
  readonly clock: Clock;
  readonly random: () => number;
}

/** A command that writes to the API server as the user of a kubeconfig. */
export function clusterCommand(name: string): Command {
  return new Command(name)
    .option('--kubeconfig <file>', "default: $KUBECONFIG, ~/.kube/config, then the pod's service account")
    .option('--context <name>', "the kubeconfig's context; default: its current one");
}

/** Closes the connection when `work` ends. */
export async function withCluster(
  { kubeconfig, context }: ClusterCommandOptions,
  work: (connection: Connection) => Promise<void>,
): Promise<void> {
  // The Kubernetes client takes most of a second to load, which other commands need not pay.
  const { KubeCluster } = await import('../kube/api/kube-cluster.js');
  const { loadKubeConfig } = await import('../kube/api/kubeconfig.js');
  const { systemClock } = await import('../runtime/clock.js');
  const cluster = new KubeCluster(() => loadKubeConfig(kubeconfig, context));
  try {
    await work({ cluster, clock: systemClock, random: Math.random });
  } finally {
    cluster.close();
  }
}
