// The way to an install that has no APIService and has opened its status port.
import type { V1ServiceList } from '@kubernetes/client-node';
import { API_GROUP } from '../../telemetry/api-group.js';
import { type Get, hasStatus, StatusError } from './request.js';

const LABEL = 'app.kubernetes.io/name=bobbin';
const NO_API_SERVICE = `the cluster has no APIService v1.${API_GROUP}`;
const PORT = 'status';
/** Where the install guide puts the Service. */
const USUAL = { namespace: 'bobbin-system', name: 'bobbin' };

export interface ServiceOptions {
  readonly bobbinNamespace?: string;
  readonly service?: string;
}

/** Bobbin's Services, in one namespace or in all; undefined if the user may not list them. */
async function listServices(get: Get, namespace?: string): Promise<(typeof USUAL)[] | undefined> {
  const scope = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  try {
    const list = (await get(`/api/v1${scope}/services?labelSelector=${encodeURIComponent(LABEL)}`)) as V1ServiceList;
    return list.items
      .filter((service) => service.spec?.ports?.some((port) => port.name === PORT))
      .map(({ metadata }) => ({ namespace: metadata?.namespace ?? '', name: metadata?.name ?? '' }));
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}

async function findService(get: Get, options: ServiceOptions): Promise<typeof USUAL | undefined> {
  const { bobbinNamespace: namespace, service } = options;
  if (namespace !== undefined && service !== undefined) return { namespace, name: service };
  const listed =
    (await listServices(get, namespace)) ?? (namespace ? undefined : await listServices(get, USUAL.namespace));
  if (!listed) return undefined;
  const found = listed.filter(({ name }) => service === undefined || name === service);
  if (found.length === 1) return found[0];
  if (found.length > 1) {
    const choices = found.map((each) => `--bobbin-namespace ${each.namespace} --service ${each.name}`);
    throw new StatusError(`Bobbin is installed more than once; choose with ${choices.join(', or ')}`);
  }
  const where = namespace === undefined ? 'that you may list' : `in namespace ${namespace}`;
  const what = service === undefined ? 'no Service' : `no Service named ${service}`;
  throw new StatusError(`${NO_API_SERVICE}, and ${what} ${where} has the label ${LABEL} and a port named ${PORT}`);
}

/** Reaches Bobbin's status port through the API server that `get` reads. */
export async function throughServiceProxy(get: Get, options: ServiceOptions): Promise<Get> {
  const found = await findService(get, options);
  // Proxying needs no right to list, so a user without one gets the usual names.
  const { namespace, name } = found ?? {
    namespace: options.bobbinNamespace ?? USUAL.namespace,
    name: options.service ?? USUAL.name,
  };
  const proxy = `/api/v1/namespaces/${encodeURIComponent(namespace)}/services/${encodeURIComponent(name)}:${PORT}/proxy`;
  return async (path) => {
    try {
      return await get(`${proxy}/api/v1/${path}`);
    } catch (error) {
      const missing = hasStatus(error, 404) && !/^(pod|job) /.test(error.message);
      if (found || !(missing || hasStatus(error, 403))) throw error;
      const hint = `${NO_API_SERVICE} and you may not list Services, so ${namespace}/${name} was assumed; name another with --bobbin-namespace and --service`;
      throw new StatusError(`${error.message} (${hint})`, error.status);
    }
  };
}
