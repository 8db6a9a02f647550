import type { Command } from 'commander';
import { DEFAULT_SCHEDULER } from '../core/values/pod-spec.js';
import type { Released } from '../kube/api/gate-sweep.js';
import { counted } from '../telemetry/amount-text.js';
import { clusterCommand, type ClusterCommandOptions, type Connection, withCluster } from './cluster-command.js';

interface ReleaseOptions extends ClusterCommandOptions {
  readonly dryRun?: boolean;
}

const AFTERWORD = `
Run it after the webhook is removed, or new pods are gated again. A pod's
schedulerName cannot be changed: a released pod that names Bobbin's scheduler
starts only while a scheduler of that name runs. With Bobbin gone, delete such
pods, and their controllers make them anew for the default scheduler.

It also resumes the Jobs that Bobbin holds, and takes off nodes what
autoscaler.protectNodes wrote, if it may list them.

Exits with 0 if no such pod, Job or node is left, and with 1 otherwise. With
--dry-run, it exits with 0 if the pods could be listed.`;

export function releaseAllCommand(): Command {
  return clusterCommand('release-all')
    .description("Remove Bobbin's scheduling gate from every pod and resume held Jobs, as before an uninstall")
    .option('--dry-run', 'list the gated pods and the held Jobs, and change nothing')
    .addHelpText('after', AFTERWORD)
    .action((options: ReleaseOptions) => withCluster(options, (connection) => releaseAll(connection, options)));
}

async function releaseAll(connection: Connection, { dryRun = false }: ReleaseOptions): Promise<void> {
  const { sweepGates } = await import('../kube/api/gate-sweep.js');
  const { sweepNodes } = await import('../kube/api/node-sweep.js');
  const { sweepJobs } = await import('../kube/api/job-sweep.js');
  console.log(`server: ${withoutPassword(connection.cluster.server)}`);
  const verb = dryRun ? 'would release' : 'released';
  const schedulers = new Map<string, number>();
  let count = 0;
  const onPod = ({ pod, schedulerName }: Released): void => {
    console.log(`${verb} ${pod.namespace}/${pod.name}`);
    count++;
    if (schedulerName !== DEFAULT_SCHEDULER) schedulers.set(schedulerName, (schedulers.get(schedulerName) ?? 0) + 1);
  };
  const left = await sweepGates(connection, dryRun, onPod);
  console.log(`${verb} ${counted(count, 'pod')}`);
  for (const [name, waiting] of schedulers) {
    console.log(
      `${counted(waiting, 'pod')} can start only while the scheduler "${name}" runs, since schedulerName cannot be changed. ` +
        'If it is going away, delete them so that their controllers make them anew. To list them:\n' +
        `  kubectl get pods -A --field-selector spec.schedulerName=${name},spec.nodeName=`,
    );
  }
  for (const { pod, cause } of left) console.error(`still gated: ${pod.namespace}/${pod.name}: ${cause}`);
  const jobs = await sweepJobs(connection, dryRun, (job) =>
    console.log(`${dryRun ? 'would resume' : 'resumed'} Job ${job}`),
  );
  for (const { job, cause } of jobs) console.error(`still held: Job ${job}: ${cause}`);
  const nodes = await sweepNodes(connection, dryRun, (name) => console.log(`${verb} node ${name} to autoscalers`));
  if (nodes === 'forbidden') console.log('nodes were not checked, since this account may not list them');
  else for (const { name, cause } of nodes) console.error(`still protected: node ${name}: ${cause}`);
  if (left.length > 0) throw new Error(`the gate is still on ${counted(left.length, 'pod')}`);
  if (jobs.length > 0) throw new Error(`Bobbin still holds ${counted(jobs.length, 'Job')}`);
  if (nodes !== 'forbidden' && nodes.length > 0) throw new Error('nodes are still protected from autoscalers');
}

function withoutPassword(server: string): string {
  return server.replace(/\/\/[^/]*@/, '//');
}
