import { expect, it, onTestFinished, vi } from 'vitest';
import { appsCommand } from '../../../src/cli/apps.js';
import { explainCommand } from '../../../src/cli/explain.js';
import { nodesCommand } from '../../../src/cli/nodes.js';
import { queuesCommand } from '../../../src/cli/queues.js';
import { usageCommand } from '../../../src/cli/usage.js';
import { statusRouter } from '../../../src/http/status/router.js';
import { crowdedScheduler } from '../../http/status/fixture.js';
import { mockApiServer } from './api-server.js';

const COMMANDS = {
  apps: appsCommand,
  explain: explainCommand,
  nodes: nodesCommand,
  queues: queuesCommand,
  usage: usageCommand,
};
const [OPERATOR, TENANT] = [/^/, /^\/namespaces\/(team|data)\//];

/** Runs a command in the context of the namespace `data`. Gives the last path that Bobbin was asked, or the error. */
async function ask(mayRead: RegExp, line: string) {
  const { kubeconfig, proxied, close } = await mockApiServer(statusRouter(crowdedScheduler()), { mayRead });
  const errors: string[] = [];
  vi.spyOn(console, 'log').mockImplementation(() => {});
  vi.spyOn(console, 'error').mockImplementation((text) => errors.push(text));
  onTestFinished(() => {
    close();
    vi.restoreAllMocks();
    process.exitCode = undefined;
  });
  const [name, ...args] = line.split(' ');
  await COMMANDS[name]().parseAsync(['--kubeconfig', kubeconfig, '--context', 'data', ...args], { from: 'user' });
  return process.exitCode ? errors.at(-1) : proxied.at(-1);
}

it.each([
  ['apps', '/namespaces/data/apps', '/namespaces/data/apps'],
  ['apps -n team', '/namespaces/team/apps', '/namespaces/team/apps'],
  ['apps -A', '/apps', 'error: /apps is forbidden'],
  ['usage', '/namespaces/data/usage', '/namespaces/data/usage'],
  ['queues', '/queues', '/namespaces/data/queues'],
  ['queues -A', '/queues', 'error: /queues is forbidden'],
  ['nodes', '/nodes', '/namespaces/data/nodes'],
  ['nodes -n team', '/namespaces/team/nodes', '/namespaces/team/nodes'],
  ['nodes -n other', '/namespaces/other/nodes', 'error: /namespaces/other/nodes is forbidden'],
  ['explain driver', '/pods/data/driver', '/namespaces/data/pods/driver'],
  ['explain pod/driver', '/pods/data/driver', '/namespaces/data/pods/driver'],
  ['explain team/train-1', '/pods/team/train-1', '/namespaces/team/pods/train-1'],
  ['explain team/train-1 -n bobbin-system', '/pods/team/train-1', '/namespaces/team/pods/train-1'],
  ['explain -n team job/train', '/jobs/team/train', '/namespaces/team/jobs/train'],
  ['explain team/job.batch/train', '/jobs/team/train', '/namespaces/team/jobs/train'],
])('`%s` reads %s for an operator, and %s for a tenant', async (line, ofOperator, ofTenant) => {
  expect([await ask(OPERATOR, line), await ask(TENANT, line)]).toEqual([ofOperator, ofTenant]);
});
