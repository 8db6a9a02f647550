import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { parseConfig } from '../../../src/config/load.js';
import { DEFAULT_SETTINGS } from '../../../src/core/values/settings.js';
import { CHART, find, render, REPO, run } from '../harness/index.js';

const EXAMPLE = readFileSync(`${REPO}/manifests/examples/queues.yaml`, 'utf8');
const templateOf = (objects) => find(objects, 'Deployment').spec.template;
const settingsOf = (objects) => parseConfig(find(objects, 'ConfigMap', 'bobbin').data['config.yaml'], 'chart').settings;
const conditionsOf = (objects) =>
  find(objects, 'MutatingWebhookConfiguration').webhooks.map((hook) => hook.matchConditions);

describe("the chart's values", () => {
  it('pass helm lint', async () => {
    expect(await run('helm', ['lint', '--strict', CHART, '--kube-version=1.34.3'])).toContain('0 chart(s) failed');
  });

  it.each([
    ['v1.31.4-eks-2d5f260', 'v1.31.4'],
    ['v1.33.5-gke.1080000', 'v1.33.5'],
    ['v1.30.0+k3s1', 'v1.30.0'],
  ])('run the stock kube-scheduler of a cluster at %s', async (cluster, tag) => {
    expect(templateOf(await render({}, cluster)).spec.containers[1].image).toBe(
      `registry.k8s.io/kube-scheduler:${tag}`,
    );
  });

  it('give rights over devices by default, with the one that 1.36 asks for', async () => {
    const { rules } = find(await render({}), 'ClusterRole', 'bobbin');
    expect(rules.filter(({ apiGroups }) => apiGroups.includes('resource.k8s.io'))).toMatchObject([
      { resources: ['deviceclasses', 'resourceclaims', 'resourceslices'], verbs: ['list', 'watch'] },
      { resources: ['resourceclaims/status', 'resourceclaims/binding'], verbs: ['patch'] },
    ]);
  });

  it('refuse a cluster too old for gates and policies', async () => {
    await expect(render({}, 'v1.29.9')).rejects.toThrow('>=1.30.0-0');
  });

  it.each([{}, { config: null }])('give one default queue for %j', async (values) => {
    expect(settingsOf(await render(values))).toMatchObject({
      defaultQueue: 'root.default',
      queues: [{ name: 'default' }],
    });
  });

  it('leave nothing of the default queue once there are others, and keep large numbers whole', async () => {
    const settings = settingsOf(await render({ config: { queues: [{ name: 'a', max: { memory: 68719476736 } }] } }));
    expect(settings.defaultQueue).toBeUndefined();
    expect(settings.queues).toEqual(
      parseConfig('{apiVersion: bobbin.io/v1, queues: [{name: a, max: {memory: 64Gi}}]}', 'x').settings.queues,
    );
  });

  it.each([
    ['as it is', EXAMPLE],
    ['with a BOM and CRLF', `\uFEFF${EXAMPLE.replaceAll('\n', '\r\n')}`],
  ])('take a config file %s as they take its content', async (_, configFile) => {
    const [fromFile, fromValues] = [await render({ configFile }), await render({ config: parse(EXAMPLE) })];
    expect(settingsOf(fromFile)).toEqual(parseConfig(EXAMPLE, 'example').settings);
    expect(settingsOf(fromValues)).toEqual(settingsOf(fromFile));
    expect(conditionsOf(fromFile)).toEqual(conditionsOf(fromValues));
  });

  it('restart the replicas for a change to the scheduler, but not for a change to the queues', async () => {
    const before = templateOf(await render());
    expect(templateOf(await render({ configFile: EXAMPLE }))).toEqual(before);
    expect(templateOf(await render({ scheduler: { qps: 5 } }))).not.toEqual(before);
  });

  it("set one figure of a probe, and keep the probe's others", async () => {
    const slow = {
      probes: { startup: { failureThreshold: 300 } },
      scheduler: { probes: { liveness: { timeoutSeconds: 9 } } },
    };
    const expected = templateOf(await render()).spec.containers;
    expected[0].startupProbe.failureThreshold = 300;
    expected[1].livenessProbe.timeoutSeconds = 9;
    expect(templateOf(await render(slow)).spec.containers).toEqual(expected);
  });

  it('give the same probes where they lack the keys', async () => {
    const lacking = await render({ probes: null, scheduler: { probes: null } });
    expect(templateOf(lacking)).toEqual(templateOf(await render()));
  });

  it('keep the extender on loopback, with time for a gang to meet', async () => {
    const objects = await render({ listenAddress: '[::]' });
    const [extender] = parse(find(objects, 'ConfigMap', 'bobbin-scheduler').data['scheduler.yaml']).extenders;
    expect(templateOf(objects).spec.containers[0].args).toContain('--extender-listen=127.0.0.1:8888');
    expect(extender).toMatchObject({ urlPrefix: 'http://127.0.0.1:8888', ignorable: false });
    expect(parseInt(extender.httpTimeout) * 1000).toBeGreaterThan(DEFAULT_SETTINGS.gangs.bindTimeout);
  });

  it.each([
    [{ replica: 3 }, 'replica'],
    [{ scheduler: { probes: { startup: { periodSeconds: 0 } } } }, 'startup/periodSeconds'],
    [{ webhook: { port: 9080 } }, 'webhook/port'],
    [{ config: { queues: [{ name: 'a', capcity: '10%' }] } }, 'capcity'],
    [{ guards: { strictNamespaces: ["a')"] } }, 'strictNamespaces'],
    [{ config: { policy: 'fair' }, configFile: EXAMPLE }, 'not both'],
    [{ config: { schedulerName: 'default-scheduler' } }, 'schedulerName cannot be default-scheduler'],
    [{ configFile: 'queues.yaml' }, 'configFile is not a config file'],
    [{ configFile: EXAMPLE.replace('"etl-*"', 'no') }, 'put quotes around'],
  ])('are refused with the cause (%#)', async (values, cause) => {
    expect(
      await render(values).then(
        () => 'rendered',
        (error) => error.stderr,
      ),
    ).toContain(cause);
  });
});
