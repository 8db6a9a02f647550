import { expect, it } from 'vitest';
import { find, render } from '../harness/index.js';

const bobbinOf = (objects) => find(objects, 'Deployment').spec.template.spec.containers[0];
const statusListeners = (objects) => bobbinOf(objects).args.filter((arg) => /^--(status|metrics)-listen/.test(arg));

it.each([{}, { status: { apiService: false }, webhook: { enabled: false }, networkPolicy: { enabled: false } }])(
  'keeps the whole view on loopback, and gives the replicas a key for each other, with %j',
  async (values) => {
    const objects = await render(values);
    expect(statusListeners(objects)).toEqual(['--status-listen=127.0.0.1:9080', '--metrics-listen=[$(POD_IP)]:9080']);
    expect(bobbinOf(objects).env).toContainEqual({
      name: 'POD_IP',
      valueFrom: { fieldRef: { fieldPath: 'status.podIP' } },
    });
    expect(bobbinOf(objects).args).toContain('--api-listen=0.0.0.0:9443');
    expect(find(objects, 'Secret', 'bobbin-webhook')).toBeDefined();
  },
);

it('opens the whole view with one value', async () => {
  const objects = await render({ status: { open: true } });
  expect(statusListeners(objects)).toEqual(['--status-listen=0.0.0.0:9080']);
  expect(find(objects, 'Role', 'bobbin-viewer')).toBeDefined();
});

it('leaves the APIService out with one value', async () => {
  expect(JSON.stringify(await render({ status: { apiService: false } }))).not.toContain('status.bobbin.io');
});

it("lets standbys through a NetworkPolicy that admits only the API server to the webhook's port", async () => {
  const apiServer = { ipBlock: { cidr: '172.16.0.0/28' } };
  const { spec } = find(await render({ networkPolicy: { webhookFrom: [apiServer] } }), 'NetworkPolicy');
  expect(spec.ingress).toContainEqual({
    ports: [{ port: 9443 }],
    from: [{ podSelector: spec.podSelector }, apiServer],
  });
});
