import { X509Certificate } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { useCluster } from '../cluster-fixture.js';
import { HAS } from '../harness/features.js';
import { bobbinMain, CHART, isGated, NAMESPACE, pathOf, pod, RELEASE, REPO, run, until } from '../harness/index.js';
import { runValidateHooks } from '../harness/validate-hook.js';

const cluster = await useCluster({ reset: false });
const { api, plane } = cluster;
const WEBHOOKS = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';
const helm = (...args) => run('helm', [...args, '-n', NAMESPACE, `--kubeconfig=${plane.kubeconfig}`]);
const gated = (name) =>
  pod(name, { spec: { schedulingGates: [{ name: 'bobbin.io/turn' }, { name: 'other.example/gate' }] } });

async function installed() {
  return {
    tls: (await api.get(`/api/v1/namespaces/${NAMESPACE}/secrets/bobbin-webhook`)).data,
    caBundles: [
      ...(await api.get(`${WEBHOOKS}/bobbin`)).webhooks.map(({ clientConfig }) => clientConfig.caBundle),
      (await api.get('/apis/apiregistration.k8s.io/v1/apiservices/v1.status.bobbin.io')).spec.caBundle,
    ],
    template: (await api.get(`/apis/apps/v1/namespaces/${NAMESPACE}/deployments/bobbin`)).spec.template,
    config: (await api.get(`/api/v1/namespaces/${NAMESPACE}/configmaps/bobbin`)).data['config.yaml'],
  };
}

/** Runs the next hook Job's command under the Job's own account. Gives a function that reports the Job complete. */
async function runHook() {
  const job = await until('the hook', async () => {
    const [found] = await api.list(`/apis/batch/v1/namespaces/${NAMESPACE}/jobs`);
    return !found?.status.succeeded && found;
  });
  const { serviceAccountName, containers } = job.spec.template.spec;
  const account = await plane.clientFor(NAMESPACE, serviceAccountName);
  await until("the hook's rights", () => account.get('/api/v1/pods'));
  await run(process.execPath, [bobbinMain(), ...containers[0].args], {
    env: { KUBECONFIG: plane.kubeconfigFor(account) },
  });
  const types = HAS.jobSuccessCriteria ? ['SuccessCriteriaMet', 'Complete'] : ['Complete'];
  const conditions = types.map((type) => ({ type, status: 'True' }));
  const now = new Date();
  return () =>
    api.patch(`${pathOf(job)}/status`, { status: { succeeded: 1, startTime: now, completionTime: now, conditions } });
}

describe('a Helm release', () => {
  it('is neither installed nor upgraded with a config that bobbin validate refuses', async () => {
    await runValidateHooks(plane, { withLogs: true });
    const queues = ['60%', '50%'].map((capacity, index) => ({ name: `q${index}`, capacity }));
    const file = plane.write('over.yaml', stringify({ apiVersion: 'bobbin.io/v1', queues }));
    const { stderr } = await run(process.execPath, [bobbinMain(), 'validate', file]).catch((error) => error);
    const cause = stderr.trim().replace(/^\S+ /, '');
    expect(cause).toContain('110%');
    const [asFile, asValues] = [`--set-file=configFile=${file}`, `--set-json=config=${JSON.stringify({ queues })}`];

    await expect(helm('install', RELEASE, CHART, asFile)).rejects.toThrow(cause);
    expect(await api.list(WEBHOOKS)).toEqual([]);
    expect(await api.list(`/apis/apps/v1/namespaces/${NAMESPACE}/deployments`)).toEqual([]);

    await helm('upgrade', '--install', RELEASE, CHART, '--set-json=config={"queues":[{"name":"good"}]}');
    const good = await installed();
    expect(good.config).toContain('good');
    await expect(helm('upgrade', RELEASE, CHART, asValues)).rejects.toThrow(cause);
    expect(await installed()).toEqual(good);
    await helm('uninstall', RELEASE, '--no-hooks');
  });

  it('keeps its certificate and its replicas through an upgrade of the queues and a rollback', async () => {
    await runValidateHooks(plane);
    await helm('install', RELEASE, CHART);
    const first = await installed();
    const [leaf, ca] = ['tls.crt', 'ca.crt'].map((key) => new X509Certificate(Buffer.from(first.tls[key], 'base64')));
    expect(leaf.verify(ca.publicKey)).toBe(true);
    expect(new Set(first.caBundles)).toEqual(new Set([first.tls['ca.crt']]));
    expect(first.template.spec.containers[1].image).toBe(
      `registry.k8s.io/kube-scheduler:${plane.version.match(/^v[\d.]+/)}`,
    );

    await helm(
      'upgrade',
      RELEASE,
      CHART,
      '--reuse-values',
      `--set-file=configFile=${REPO}/manifests/examples/queues.yaml`,
    );
    expect(await installed()).toEqual({ ...first, config: expect.stringContaining('prod.etl') });

    await helm('rollback', RELEASE, '1');
    expect(await installed()).toEqual(first);
  });

  it('leaves no gate behind when uninstalled, not even one added while it is under way', async () => {
    await helm('upgrade', '--install', RELEASE, CHART);
    const [early] = await cluster.create(gated('early'));
    const sweeps = async () => {
      const completeFirst = await runHook();
      expect(isGated(await api.get(early)), 'nothing changes while the uninstall may still fail').toBe(true);
      await cluster.create(gated('late'));
      await completeFirst();
      const completeSecond = await runHook();
      expect(await api.list(WEBHOOKS)).toEqual([]);
      await completeSecond();
    };
    await Promise.all([helm('uninstall', RELEASE), sweeps()]);

    const foreignOnly = [{ name: 'other.example/gate' }];
    expect((await cluster.pods()).map(({ spec }) => spec.schedulingGates)).toEqual([foreignOnly, foreignOnly]);
    const kinds =
      'all,cm,secret,sa,role,rolebinding,clusterrole,clusterrolebinding,validatingadmissionpolicy,flowschema,apiservice';
    const args = [
      'get',
      kinds,
      '-A',
      '--no-headers',
      '-l=app.kubernetes.io/name=bobbin',
      `--kubeconfig=${plane.kubeconfig}`,
    ];
    expect(await run('kubectl', args)).toBe('');
  });
});
