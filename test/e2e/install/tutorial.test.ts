// Runs the `sh` blocks of docs/tutorial.md in bash, and expects what the `text` block after one shows.
// Helm, kubectl, the control plane, Bobbin and its kube-scheduler are real. These are not:
// - `kind` and `docker` do nothing. The cluster is the harness's, with one node of 4 CPUs.
// - No container runs. A stand-in kubelet marks bound pods as ready, and removes deleted ones.
// - In place of the image, the built checkout runs as a process, and is handed the config that Helm stored. The harness
//   points the release's webhook at that process, so `helm upgrade` gets `--force-conflicts`.
// - The API server cannot proxy to loopback, so the status commands get `--server`.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { useCluster } from '../cluster-fixture.js';
import { bobbinMain, CHART, NAMESPACE, node, program, REPO, run } from '../harness/index.js';
import { runValidateHooks } from '../harness/validate-hook.js';

const STAND_INS = `
  kind() { :; }
  docker() { :; }
  helm() { if [ "$1" = upgrade ]; then command helm "$@" --force-conflicts; else command helm "$@"; fi; }
  bobbin() { "$NODE" "$MAIN" "$@" \${STATUS:+--server "$STATUS"}; }
`;

const cluster = await useCluster({ controllerManager: true, reset: false });
const page = readFileSync(join(REPO, 'docs/tutorial.md'), 'utf8');
const steps = [...page.matchAll(/^```sh\n([^]*?)^```\n(?:\n```text\n([^]*?)^```)?/gm)];

const squeezed = (text) => text.trim().replace(/\s+/g, ' ');
/** In the page, `...` stands for any text. */
const patternOf = (shown) =>
  new RegExp(
    `^${squeezed(shown)
      .split('...')
      .map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
      .join('[^]*')}$`,
  );

it('goes as the tutorial says', { timeout: 400_000 }, async () => {
  expect(steps.filter(([, , shown]) => shown)).toHaveLength(page.split('```text').length - 1);
  const cwd = join(cluster.plane.folder, 'checkout');
  mkdirSync(cwd);
  symlinkSync(CHART, join(cwd, 'helm'));
  await cluster.create(node('bobbin-control-plane', { cpu: 4 }));
  await Promise.all([cluster.runStockScheduler(), cluster.runKubelet(), runValidateHooks(cluster.plane)]);

  let bobbin;
  const bash = (script) =>
    run('bash', ['-ec', STAND_INS + script], {
      cwd,
      env: {
        PATH: [dirname(program('helm')), dirname(program('kubectl')), process.env.PATH].join(':'),
        KUBECONFIG: cluster.plane.kubeconfig,
        KUBECACHEDIR: join(cwd, 'cache'),
        NODE: process.execPath,
        MAIN: bobbinMain(),
        STATUS: bobbin?.replica.statusUrl,
      },
    });

  for (const [, script, shown] of steps) {
    if (shown) await expect.poll(() => bash(script).then(squeezed), { timeout: 60_000 }).toMatch(patternOf(shown));
    else await bash(script);
    if (!/^helm /m.test(script)) continue;
    const { data } = await cluster.api.get(`/api/v1/namespaces/${NAMESPACE}/configmaps/bobbin`);
    const config = parse(data['config.yaml']);
    if (bobbin) await bobbin.configure(config);
    else bobbin = await cluster.install({ config, values: { replicas: 1 } });
  }
  expect(await bobbin.metric('bobbin_evictions_total', { reason: 'guarantee' })).toBe(2);
});
