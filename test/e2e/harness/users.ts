import type { ApiClient } from './api-client.js';
import type { ControlPlane } from './control-plane.js';
import { until } from './polling.js';

const RBAC = 'rbac.authorization.k8s.io';
export const STATUS_API = '/apis/status.bobbin.io/v1';

export interface User {
  readonly api: ApiClient;
  /** Its context's namespace is the user's own. */
  readonly kubeconfig: string;
}

/** A service account with a ClusterRole in its own namespace, or in all of them, or with no role. */
export async function user(
  plane: Pick<ControlPlane, 'api' | 'clientFor' | 'kubeconfigFor'>,
  metadata: { namespace: string; name: string },
  { role, everywhere = false }: { role?: string; everywhere?: boolean } = {},
): Promise<User> {
  await plane.api.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata });
  const api = await plane.clientFor(metadata.namespace, metadata.name);
  if (role) {
    await plane.api.apply({
      apiVersion: `${RBAC}/v1`,
      kind: everywhere ? 'ClusterRoleBinding' : 'RoleBinding',
      metadata: everywhere ? { name: metadata.name } : metadata,
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
      subjects: [{ kind: 'ServiceAccount', ...metadata }],
    });
    await until(`the rights of ${metadata.name}`, () =>
      api.get(`${STATUS_API}/namespaces/${metadata.namespace}/queues`),
    );
  }
  return { api, kubeconfig: plane.kubeconfigFor(api, {}, metadata.namespace) };
}
