import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { fileOf, RELEASES } from '../../compatibility/surface.js';
import { CHART, find, NAMESPACE, objectsIn, RELEASE, render, run } from '../harness/index.js';

const namesOf = (objects) => objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`);

describe.each(RELEASES)('the chart, with what release %s was given,', (release) => {
  // `helm upgrade --reuse-values` puts the old chart's defaults in place of the new one's.
  it('renders from its values alone', async () => {
    const chart = mkdtempSync(join(tmpdir(), 'bobbin-chart-'));
    onTestFinished(() => rmSync(chart, { recursive: true }));
    cpSync(CHART, chart, { recursive: true });
    cpSync(fileOf(release, 'values.yaml'), join(chart, 'values.yaml'));
    const objects = objectsIn(
      await run('helm', ['template', RELEASE, chart, '-n', NAMESPACE, '--kube-version=1.34.3']),
    );
    expect(namesOf(objects)).toEqual(
      expect.arrayContaining([
        'Deployment bobbin',
        'MutatingWebhookConfiguration bobbin',
        'APIService v1.status.bobbin.io',
        'ClusterRole bobbin-viewer',
        'FlowSchema bobbin-lease',
      ]),
    );
    expect(find(objects, 'Deployment').spec.template.spec.containers[0].args).toContain(
      '--status-listen=127.0.0.1:9080',
    );
  });

  it('takes its config file', async () => {
    const configFile = readFileSync(fileOf(release, 'configs/example.yaml'), 'utf8');
    expect(find(await render({ configFile }), 'ConfigMap', RELEASE).data['config.yaml'].trim()).toBe(configFile.trim());
  });
});
